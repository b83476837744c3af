package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// generate writes a repository of five projects, with about eight files a
// directory and 3 KB a file, beside an ignored node_modules.
func generate(root string, files int, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	dirs := []string{"p0", "p1", "p2", "p3", "p4"}
	for len(dirs) < files/8 {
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
}

func write(path, text string) {
	must(os.MkdirAll(filepath.Dir(path), 0o755))
	must(os.WriteFile(path, []byte(text), 0o644))
}

// prepare makes the tree one package whose task "check" depends on every file,
// gives it 20 checks in 5 scopes for `ready`, and returns how many files it has.
func (r race) prepare() int {
	shell(r.tree, "rm -rf .github/workflows .gitlab-ci.yml hushrun.yaml turbo.json* pnpm-workspace.yaml; printf '\nnode_modules/\n.turbo/\n' >>.gitignore; git add -A")
	tops := strings.Fields(shell(r.tree, "git ls-tree -d --name-only $(git write-tree)"))
	scopes, workflow := "scopes:\n", "on: push\njobs:\n"
	for n := range 5 {
		scopes += fmt.Sprintf("  s%d: {include: [%q]}\n", n, tops[n%len(tops)])
		workflow += fmt.Sprintf("  s%d:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v5\n", n)
		for _, name := range []string{"test", "lint", "types", "format"} {
			workflow += fmt.Sprintf("      - run: hushrun run --scope s%d %s -- true\n", n, name)
		}
	}
	for name, text := range map[string]string{
		"hushrun.yaml": scopes, ".github/workflows/ci.yml": workflow, "turbo.json": `{"tasks": {"check": {}}}`, editedFile: "",
		"package.json":      `{"name": "bench", "packageManager": "npm@11.0.0", "scripts": {"check": "true"}}`,
		"package-lock.json": `{"name": "bench", "lockfileVersion": 3, "packages": {"": {"name": "bench"}}}`,
	} {
		write(filepath.Join(r.tree, name), text)
	}
	shell(r.tree, "git add -A; git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit -qm bench")
	return strings.Count(shell(r.tree, "git ls-files"), "\n")
}
