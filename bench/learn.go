package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// learn times what finding a run's conditions adds to it. The tree gets an ignored folder of half
// its own size, and the check is a Node.js program that loads one file of it and takes two seconds.
//
// "true" is hushrun's own cost where there is nothing to learn. So learning adds what is left of a run after "bare" and "true".
func (r race) learn() contest {
	files := strings.Count(shell(r.tree, "git ls-files"), "\n") / 2
	for n := range files { // eight to a folder, and eight folders to each above
		folder := strings.Join(strings.Split(fmt.Sprintf("%o", n/8), ""), "/")
		write(filepath.Join(r.tree, "generated", folder, fmt.Sprint("file", n, ".js")), "")
	}
	write(filepath.Join(r.tree, "check.js"), `require("./generated/0/file0.js"); setTimeout(() => {}, 2000)`)
	shell(r.tree, `echo /generated >>.gitignore; echo "checks: {blind: {ignore: {files: [generated]}}}" >>hushrun.yaml`)
	run := func(label, watch, check string, command ...string) *tool {
		args := []string{"env", "HUSHRUN_WATCH=" + watch, r.hushrun, "run", "--force", check, "--"}
		return &tool{name: label, args: append(args, command...), says: "passed in"}
	}
	return contest{tools: []*tool{
		run("watched", "on", "watched", "node", "check.js"),
		run("inferred", "off", "inferred", "node", "check.js"),
		{name: "bare", args: []string{"node", "check.js"}},
		run("true", "on", "blind", "true"),
	}}
}
