package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// editedFile gets new text before each run of the case "miss".
const editedFile = "edited.txt"

// race times the tools on one tree.
type race struct {
	work, tree     string
	hushrun, turbo string
	runs           int
}

// tool is a command, and the words that show that it did what the case expects.
type tool struct {
	name      string
	args      []string
	hit, miss string
	times     []time.Duration
}

func (r race) tools(name string) []*tool {
	status := &tool{name: "git status", args: []string{"git", "status", "--porcelain"}}
	if name == "ready" {
		return []*tool{{name: "hushrun", args: []string{r.hushrun, "ready"}, hit: "would run 20 checks"}, status}
	}
	tools := []*tool{{name: "hushrun", args: []string{r.hushrun, "run", "check", "--", "true"}, hit: "skipped", miss: "passed in"}, status}
	if r.turbo != "" {
		args := []string{r.turbo, "run", "check", "--cache-dir", filepath.Join(r.work, "turbo-cache")}
		tools = append(tools, &tool{name: "turbo", args: args, hit: "cache hit", miss: "cache miss"})
	}
	return tools
}

// time runs the tools in turns, and returns their medians.
func (r race) time(name string) string {
	shell(r.tree, "git reset -q --hard; git clean -qfd")
	if name == "dirty" { // 200 edited files, and 200 new ones beside them
		shell(r.tree, `git ls-files -s | awk '$1 == 100644 && NF == 4 && $4 !~ /(json|ya?ml|^\..*|\/\..*)$/ && NR % 3 == 0 {print $4}' | head -n 200 |
while read -r file; do echo >>"$file"; echo new >"$file.new"; done`)
	}
	time.Sleep(2 * time.Second) // git reads a file again while it is as young as the index
	tools := r.tools(name)
	for _, t := range slices.Concat(tools, tools) {
		r.once(t, r.tree)
	}
	for range r.runs {
		for _, t := range tools {
			dir, want := r.tree, t.hit
			switch name {
			case "miss":
				write(filepath.Join(dir, editedFile), time.Now().String())
				want = t.miss
			case "fresh": // at a new path each time, so that no snapshot is of use
				dir = filepath.Join(r.work, fmt.Sprint("clone", time.Now().UnixNano()))
				shell(r.work, `rm -rf clone*; git clone -q "$1" "$2"`, r.tree, dir)
			}
			took, said := r.once(t, dir)
			if t.times = append(t.times, took); !strings.Contains(said, want) {
				log.Panicf("%s didn't say %q:\n%s", t.name, want, said)
			}
		}
	}
	median := func(t *tool) float64 { return slices.Sorted(slices.Values(t.times))[len(t.times)/2].Seconds() * 1000 }
	row := fmt.Sprintf("hushrun %6.1f ms", median(tools[0]))
	for _, t := range tools[1:] {
		row += fmt.Sprintf("   %s %6.1f ms (%.1fx)", t.name, median(t), median(t)/median(tools[0]))
	}
	return row
}

func (r race) once(t *tool, dir string) (time.Duration, string) {
	cmd := exec.Command(t.args[0], t.args[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.work, "TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "npm_config_update_notifier=false"}
	start := time.Now()
	said, _ := cmd.CombinedOutput() // what it says shows whether it worked
	return time.Since(start), string(said)
}

// shell runs a script in dir, with args as $1 and so on.
func shell(dir, script string, args ...string) string {
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	must(err)
	return string(out)
}
