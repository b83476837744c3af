package setup

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

func isReport(name string) bool {
	return mentions(name, "cover", "lcov", "junit", "report", "result", "jacoco", "surefire", "screenshot", "snapshot", "video", "trace",
		"log", ".trx", ".xml", ".sarif", ".out", ".json")
}

// mayRead reports whether a command may read files that a test wrote.
func (cmd command) mayRead() bool {
	if cmd.role == walk.Neutral {
		return cmd.Line != nil && cmd.Kind != walk.Followed && !cmd.tool.Is("echo", "mkdir")
	}
	return cmd.role != walk.Lints
}

// readsReports reports whether a command is there to read or upload what a check reported.
func (cmd command) readsReports() bool {
	return cmd.mayRead() && !cmd.role.Checks() && cmd.role != walk.Prepares && !strings.Contains(cmd.words[0], "-artifact") &&
		mentions(strings.Join(cmd.words, " "), "cover", "codecov", "lcov", "junit", "report", "sonar", "jacoco", "codeclimate",
			"test-result", "test-summary", "nyc")
}

// uploads returns the paths, from the root, that the job keeps after a call that passed.
func (c *call) uploads() (paths []string) {
	for _, cmd := range c.later() {
		paths = append(paths, cmd.uploads()...)
	}
	if leg := c.sequence.leg; leg != nil {
		paths = append(paths, leg.Artifacts...)
	}
	return slices.DeleteFunc(paths, func(name string) bool { return strings.HasPrefix(strings.TrimSpace(name), "!") })
}

// uploads returns the paths that an action is told to keep or to read reports from.
func (cmd command) uploads() (paths []string) {
	if cmd.Line != nil || cmd.Step == nil || !cmd.readsReports() && !strings.Contains(cmd.words[0], "upload-") {
		return nil
	}
	for _, name := range []string{"path", "paths", "file", "files", "directory", "path-to-lcov", "report_paths", "sarif_file"} {
		value, _ := cmd.Step.Input(name)
		paths = append(paths, strings.FieldsFunc(value, func(r rune) bool { return r == '\n' || r == ',' })...)
	}
	return paths
}

// captures returns the files into which a command's output goes.
func (cmd command) captures() (files []string) {
	if cmd.Line == nil {
		return nil
	}
	if cmd.Line.Writes() {
		files = append(files, strings.Trim(cmd.Line.Output, `"';)`))
	}
	if cmd.tool.Is("tee") {
		files = append(files, cmd.words[1:]...)
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		return strings.HasPrefix(file, "-") || strings.HasPrefix(file, "/dev/") || isSummary(file)
	})
	return within(cmd.Line.Dir, files)
}

// named returns the reports that a command's words ask for, and those that its configuration may.
func (cmd command) named() (sure, usual []string) {
	tools := []*tool.Tool{cmd.tool.Tool}
	for i, word := range cmd.Words {
		option, value, attached := strings.Cut(word, "=")
		if !attached && i+1 < len(cmd.Words) && !strings.HasPrefix(cmd.Words[i+1], "-") {
			value = cmd.Words[i+1]
		}
		tools = append(tools, tool.Named(option)) // such as c8 before it
		switch _, file, typed := strings.Cut(value, ":"); {
		case option == "--cov-report" && typed && file != "skip-covered":
			sure = append(sure, file)
		case value == "", value == "stdout", option == "--html" && !attached:
		case slices.Contains(tool.Any.ReportOptions, option), slices.Contains(cmd.tool.ReportOptions, option),
			option == "--coverage" && attached && cmd.tool.Is("deno"):
			sure = append(sure, value)
		}
	}
	explicit := sure != nil
	for _, t := range tools {
		if t.ReportsWith.In(cmd.Words) && (!explicit || !cmd.tool.Is("deno")) {
			sure = appendNew(sure, t.Reports...)
		} else {
			usual = appendNew(usual, t.Reports...)
		}
	}
	return within(cmd.Dir, sure), within(cmd.Dir, usual)
}

// within returns paths from the root, as globs. One that lies elsewhere or isn't known becomes "".
func within(dir string, names []string) (globs []string) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		for _, root := range [...]string{expr.Root, "$CI_PROJECT_DIR", "${CI_PROJECT_DIR}"} {
			if rest, ok := strings.CutPrefix(name, root); ok {
				name = path.Join(strings.Repeat("../", strings.Count(path.Join("x", dir), "/")), "."+rest)
			}
		}
		glob := strings.ReplaceAll(expr.Show(path.Join(dir, name)), "…", "*")
		if name == "" || !expr.Known(dir+string([]rune(name)[:1])) || strings.ContainsAny(name[:1], "/~") || strings.ContainsAny(glob, `$\`) ||
			!fs.ValidPath(glob) || strings.Trim(glob, "*/.") == "" {
			glob = ""
		}
		globs = append(globs, glob)
	}
	return globs
}

// reports finds the files that a skip has to put back.
func (c *call) reports() (v verdict) {
	var asked, usual []string
	tests := false
	for _, cmd := range c.commands() {
		if cmd.generates { // what it writes is for git to compare
			continue
		}
		if cmd.Line != c.Line || c.compound {
			v.writes = appendNew(v.writes, cmd.captures()...)
		}
		if cmd.role.Checks() || cmd.Kind == walk.Other {
			sure, maybe := cmd.named()
			asked = append(asked, sure...)
			usual = append(usual, maybe...)
			tests = tests || cmd.role == walk.Tests || cmd.role == walk.Compiles
		}
	}
	v.writes = appendNew(v.writes, asked...)
	// If every reader names its files, a skip that puts back just what the run left there misleads none.
	readsUnnamedFiles := func(cmd command) bool { return cmd.readsReports() && cmd.uploads() == nil }
	v.mayWriteNone = asked == nil && !slices.ContainsFunc(c.later(), readsUnnamedFiles)
	uploads := within(".", c.uploads())
	read := slices.ContainsFunc(c.later(), command.readsReports)
	reported := slices.DeleteFunc(slices.Clone(uploads), func(glob string) bool { return glob != "" && !isReport(glob) })
	switch {
	case v.writes != nil && (len(uploads) > 0 || slices.ContainsFunc(c.later(), command.mayRead)):
		v.outputs = slices.Clone(v.writes)
		if tests {
			v.outputs = append(v.outputs, reported...)
		}
		if read && asked == nil { // the report may be another file than those that hold its output
			v.outputs = append(v.outputs, usual...)
		}
	case !tests:
		v.outputs = slices.DeleteFunc(reported, func(glob string) bool { return !c.mayWrite(glob) })
	case !read && !slices.ContainsFunc(reported, func(glob string) bool { return !onFailure(glob) }), c.anotherReports(reported):
	case usual == nil && len(reported) == 0:
		v.why = "a later step reads a report, and hushrun can't tell which files it is"
	case read:
		v.outputs = slices.Concat(reported, usual)
	default:
		v.outputs = reported
	}
	if slices.Contains(v.outputs, "") {
		v.why = "a later step reads a report from outside the repository"
	}
	return v
}

// mayWrite reports whether a linter may be what writes a kept file: its words name the file, or the job has no other check.
func (c *call) mayWrite(glob string) bool {
	names := func(cmd command) bool { return strings.Contains(strings.Join(cmd.Words, " "), path.Base(glob)) }
	return slices.ContainsFunc(c.commands(), names) || !slices.ContainsFunc(slices.Concat(c.earlier(), c.later()), isCheck)
}

// onFailure reports whether a kept path holds only what helps with a failure, so that a skip needn't bring it back.
func onFailure(glob string) bool {
	return glob != "" && mentions(glob, "screenshot", "video", "trace", "log") && !mentions(glob, "cover", "junit")
}

// anotherReports reports whether the job's reports are all accounted for by another of its checks.
func (c *call) anotherReports(uploads []string) bool {
	var written []string
	for _, cmd := range slices.Concat(c.earlier(), c.later()) {
		if cmd.Line != nil {
			sure, _ := cmd.named()
			written = append(written, sure...)
		}
	}
	return written != nil && !slices.ContainsFunc(uploads, func(upload string) bool {
		return !slices.ContainsFunc(written, func(file string) bool {
			return file != "" && (strings.HasPrefix(upload, file) || strings.HasPrefix(file, upload))
		})
	})
}
