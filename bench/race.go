package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// race times tools on one tree.
type race struct {
	work, tree     string
	hushrun, turbo string
	runs           int
}

// tool is a command, and the words that show that it did what the case expects.
type tool struct {
	name  string
	args  []string
	says  string
	times []time.Duration
}

// contest is one case. The first tool is hushrun.
type contest struct {
	tools []*tool
	// before prepares each timed run, and returns the directory for it.
	before func() string
}

// time runs the tools in turns, and returns their medians.
func (r race) time(c contest) string {
	time.Sleep(2 * time.Second) // git reads a file again while it is as young as the index
	for _, t := range slices.Concat(c.tools, c.tools) {
		r.once(t, r.tree)
	}
	for range r.runs {
		for _, t := range c.tools {
			dir := r.tree
			if c.before != nil {
				dir = c.before()
			}
			took, said := r.once(t, dir)
			t.times = append(t.times, took)
			if !strings.Contains(said, t.says) {
				log.Panicf("%s didn't say %q:\n%s", t.name, t.says, said)
			}
		}
	}
	median := func(t *tool) float64 { return slices.Sorted(slices.Values(t.times))[len(t.times)/2].Seconds() * 1000 }
	row := fmt.Sprintf("hushrun %6.1f ms", median(c.tools[0]))
	for _, t := range c.tools[1:] {
		row += fmt.Sprintf("   %s %6.1f ms (%.2fx)", t.name, median(t), median(t)/median(c.tools[0]))
	}
	return row
}

func (r race) once(t *tool, dir string) (time.Duration, string) {
	cmd := exec.Command(t.args[0], t.args[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + r.work,
		"TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "npm_config_update_notifier=false",
	}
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
