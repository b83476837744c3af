package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// learn times what finding a run's ignored files adds to it. The tree gets an ignored folder of half
// its own size, of which the check reads one file. The second check calls that folder harmless, and so learns nothing.
func (r race) learn() contest {
	files := strings.Count(shell(r.tree, "git ls-files"), "\n") / 2
	for n := range files { // eight to a folder, and eight folders to each above
		folder := strings.Join(strings.Split(fmt.Sprintf("%o", n/8), ""), "/")
		write(filepath.Join(r.tree, "generated", folder, fmt.Sprint("file", n, ".js")), "")
	}
	shell(r.tree, `echo /generated >>.gitignore; echo "checks: {blind: {ignore: {files: [generated]}}}" >>hushrun.yaml`)
	run := func(name string, env ...string) *tool {
		args := append(env, r.hushrun, "run", "--force", name, "--", "cat", "generated/0/file0.js")
		return &tool{name: name, args: append([]string{"env"}, args...), says: "passed in"}
	}
	return contest{tools: []*tool{run("watched"), run("blind"), run("inferred", "HUSHRUN_WATCH=off")}}
}
