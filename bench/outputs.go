package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// restore puts back 1,000 files of Go's own source, 50 MB in all.
func (r race) restore() contest {
	goroot := strings.TrimSpace(shell(".", "go env GOROOT"))
	script := fmt.Sprintf(`mkdir -p out
find '%s/src' -name '*.go' | sort | xargs cat 2>/dev/null | head -c 50000000 | split -b 50000 -a 3 - out/`, goroot)
	for name, text := range map[string]string{
		"make.sh":      script,
		"hushrun.yaml": "checks: {check: {outputs: [out]}}",
		"turbo.json":   `{"tasks": {"check": {"outputs": ["out/**"]}}}`,
		"package.json": `{"name": "bench", "packageManager": "npm@11.0.0", "scripts": {"check": "sh make.sh"}}`,
	} {
		write(filepath.Join(r.tree, name), text)
	}
	shell(r.tree, "echo /out >>.gitignore")
	ours := &tool{args: []string{r.hushrun, "run", "check", "--", "sh", "make.sh"}, says: "put back 1000 files"}
	return contest{append([]*tool{ours}, r.turboSaying("cache hit")...), func() string {
		shell(r.tree, "rm -r out")
		return r.tree
	}}
}

// print passes on 1 GB of output to a pipe or a file, beside the bare command.
func (r race) print(redirection string) contest {
	command := "seq 112000000 " + redirection
	ours := &tool{args: []string{"sh", "-c", `"$0" run --force check -- ` + command, r.hushrun}, says: "passed in"}
	return contest{[]*tool{ours, {name: "bare", args: []string{"sh", "-c", command}}}, func() string {
		shell(r.work, "rm -f printed")
		return r.tree
	}}
}
