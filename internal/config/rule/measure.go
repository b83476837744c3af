package rule

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/tool"
	"github.com/hushrun/hushrun/internal/tool/probe"
)

// Target is a run of a check.
type Target struct {
	// Root is the repository's root, and absolute. Dir is where the command
	// runs: absolute, or relative to Root.
	Root, Dir string
	// Args and Env are what the command gets.
	Args, Env []string
}

// Measurement is how a machine compares with a rule.
type Measurement struct {
	// Unmet says why the run doesn't count, as in "needs go 1.25, this is
	// go1.24.3". It is empty when the run counts.
	Unmet string
	// Summary says where it ran, as in "linux, go1.25.14".
	Summary string
	// Tools is the versions that were found.
	Tools []check.Tool
}

// Measure compares this machine and the command with the rule. It asks the
// rule's tools all at once, and returns in little more than 10 seconds at worst.
// It starts none for the zero Rule, or when something else already rules the
// run out. Call it before the command, to warn, and after it, to decide.
func (r Rule) Measure(ctx context.Context, target Target) Measurement {
	return r.measure(ctx, target, probe.AnswerLimit)
}

func (r Rule) measure(ctx context.Context, target Target, limit time.Duration) Measurement {
	if r.IsZero() {
		return Measurement{}
	}
	m := Measurement{Summary: thisOS(), Unmet: r.UnmetHere(target.Env)}
	if len(r.arch) > 0 {
		m.Summary += "/" + runtime.GOARCH
	}
	commands := tool.Started(target.Args)
	if m.Unmet == "" {
		m.Unmet = r.unmetBy(commands)
	}
	if m.Unmet != "" {
		return m
	}
	// A version manager may answer otherwise in a directory that the command enters.
	start := shell.Resolve(target.Root, target.Dir)
	dirs := slices.DeleteFunc(shell.Visited(start, commands), func(dir string) bool {
		_, err := os.Stat(dir)
		return err != nil && dir != start
	})
	var probes []*versionQuery
	for _, n := range r.tools {
		for _, target.Dir = range dirs {
			probes = append(probes, probesFor(n, target, commands)...)
		}
	}
	var running safely.Group
	for _, p := range probes {
		running.Go(func() { p.ask(ctx, limit) })
	}
	running.Wait()

	var unmet []string
	for _, p := range probes {
		if why := p.unmet(); why != "" {
			unmet = append(unmet, p.need.unmetTool(why))
		}
		found := check.Tool{Name: p.runtime.Name, Version: p.version}
		if p.version != "" && !slices.Contains(m.Tools, found) {
			m.Tools = append(m.Tools, found)
			m.Summary += ", " + p.runtime.Label + p.version
		}
	}
	m.Unmet = strings.Join(slices.Compact(unmet), "; ")
	return m
}

// unmetBy says how the command's own words escape the rule, or returns "".
func (r Rule) unmetBy(commands []shell.Command) string {
	for _, c := range commands {
		for _, v := range r.env {
			if v.overriddenBy(c) {
				return v.unmetVariable("the command changes it")
			}
		}
		for _, n := range r.tools {
			if c.Context.Has(shell.Unread) {
				return n.unmetTool("hushrun can't read which one the command starts")
			}
			if how := pickedBy(c, tool.RuntimeNamed(n.name)); how != "" {
				return n.unmetTool("the command picks its own toolchain (" + how + ")")
			}
		}
	}
	return ""
}

// probesFor returns a probe for each copy of a tool that the command may run on.
func probesFor(n need, target Target, commands []shell.Command) []*versionQuery {
	t := tool.RuntimeNamed(n.name)
	path := probe.PathOf(target.Dir, target.Env)
	var probes []*versionQuery
	add := func(in probe.Path, whose string, programs ...string) {
		file := in.Find(programs...)
		if !slices.ContainsFunc(probes, func(p *versionQuery) bool { return p.file == file }) {
			probes = append(probes, &versionQuery{need: n, target: target, runtime: t, program: programs[0], file: file, whose: whose})
		}
	}
	if t == tool.Node {
		// npm test runs on the repository's node, and node t.js on the machine's.
		// A package script's PATH holds both, with the repository's in front.
		add(path.WithoutPackages(), "this", "node")
		for _, in := range [...]probe.Path{path.Packages(target.Root, target.Dir), path} {
			if in.Find("node") != "" {
				add(in, "the one in node_modules/.bin", "node")
			}
		}
		return probes
	}
	// python and python3 can differ, so the command's own choice is the one to ask.
	for _, c := range commands {
		if slices.Contains(t.Programs, c.Program()) {
			add(path, "this", c.Program())
		}
	}
	if len(probes) == 0 {
		add(path, "this", t.Programs...)
	}
	// Maven and Gradle start the java in JAVA_HOME, whatever PATH finds.
	if home, _ := shell.LookupEnv(target.Env, "JAVA_HOME"); t == tool.Java && home != "" {
		path.Dirs = []string{filepath.Join(home, "bin")}
		if path.Find("java") != "" {
			add(path, "the one in JAVA_HOME", "java")
		}
	}
	return probes
}
