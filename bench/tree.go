package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// generate writes a repository of five projects, with about eight files a
// directory and 3 KB a file, beside an ignored node_modules. A shape makes
// that one folder, 20 submodules or 200 projects, or converts line endings.
func generate(root string, files int, seed uint64, shape string) {
	random := rand.New(rand.NewPCG(seed, 0))
	dirs := []string{"p0", "p1", "p2", "p3", "p4"}
	switch shape {
	case "wide":
		dirs = dirs[:1]
	case "submodules", "scopes":
		for len(dirs) < map[string]int{"submodules": 20, "scopes": 200}[shape] {
			dirs = append(dirs, fmt.Sprint("p", len(dirs)))
		}
	case "text-auto":
		write(filepath.Join(root, ".gitattributes"), "* text=auto\n")
	}
	for len(dirs) < files/8 && shape != "wide" {
		if parent := dirs[random.IntN(len(dirs))]; strings.Count(parent, "/") < 6 {
			dirs = append(dirs, fmt.Sprintf("%s/dir%d", parent, len(dirs)))
		}
	}
	for n := range files {
		line := fmt.Sprintf("export const value%d = %d\n", n, random.Uint64())
		write(filepath.Join(root, dirs[random.IntN(len(dirs))], fmt.Sprintf("file%d.ts", n)), strings.Repeat(line, 1+int(random.ExpFloat64()*70)))
	}
	for n := range 2000 {
		write(filepath.Join(root, "node_modules", fmt.Sprint("package", n/20), fmt.Sprint(n, ".js")), "")
	}
	shell(root, "git init -q")
	if shape == "submodules" {
		shell(root, `for p in p*; do (cd "$p"; git init -q; git add -A; `+commit+`); git submodule -q add "./$p" "$p"; done`)
	}
}

func write(path, text string) {
	must(os.MkdirAll(filepath.Dir(path), 0o755))
	must(os.WriteFile(path, []byte(text), 0o644))
}

// prepare makes the tree one package whose task "check" depends on every file,
// gives it 20 checks in 5 scopes for `ready`, and returns how many files it has.
func (r race) prepare(shape string) int {
	shell(r.tree, "rm -rf .github/workflows .gitlab-ci.yml hushrun.yaml turbo.json* pnpm-workspace.yaml")
	shell(r.tree, "printf '\nnode_modules/\n.turbo/\n' >>.gitignore; git add -A")
	tops := strings.Fields(shell(r.tree, "git ls-tree -d --name-only $(git write-tree)"))
	scopes, workflow := "scopes:\n", "on: push\njobs:\n"
	for n := range 5 {
		scopes += fmt.Sprintf("  s%d: {include: [%q]}\n", n, tops[n%len(tops)])
		workflow += fmt.Sprintf("  s%d:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v5\n", n)
		for _, name := range []string{"test", "lint", "types", "format"} {
			workflow += fmt.Sprintf("      - run: hushrun run --scope s%d %s -- true\n", n, name)
		}
	}
	for n := 5; shape == "scopes" && n < len(tops); n++ {
		scopes += fmt.Sprintf("  s%d: {include: [%q]}\n", n, tops[n])
	}
	for name, text := range map[string]string{
		"hushrun.yaml": scopes, ".github/workflows/ci.yml": workflow, "turbo.json": `{"tasks": {"check": {}}}`, editedFile: "",
		"package.json":      `{"name": "bench", "packageManager": "npm@11.0.0", "scripts": {"check": "true"}}`,
		"package-lock.json": `{"name": "bench", "lockfileVersion": 3, "packages": {"": {"name": "bench"}}}`,
	} {
		write(filepath.Join(r.tree, name), text)
	}
	shell(r.tree, "git add -A; "+commit+"; git tag -f bench")
	return strings.Count(shell(r.tree, "git ls-files --recurse-submodules"), "\n")
}
