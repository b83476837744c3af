package main

import (
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"time"
)

// editedFile gets new text before each run of the case "miss".
const editedFile = "edited.txt"

const commit = "git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit -qm bench"

// contest prepares the tree for a case.
func (r race) contest(name string) contest {
	shell(r.tree, "git reset -q --hard bench; git clean -qfd")
	switch name {
	case "skip":
		return contest{tools: r.runners("skipped", "cache hit")}
	case "dirty": // 200 edited files, and 200 new ones beside them
		shell(r.tree, `git ls-files -s |
awk '$1 == 100644 && NF == 4 && $4 !~ /(json|ya?ml|^\..*|\/\..*)$/ && NR % 3 == 0 {print $4}' | head -n 200 |
while read -r file; do echo >>"$file"; echo new >"$file.new"; done`)
		return contest{tools: r.runners("skipped", "cache hit")}
	case "miss":
		return contest{r.runners("passed in", "cache miss"), func() string {
			write(filepath.Join(r.tree, editedFile), time.Now().String())
			return r.tree
		}}
	case "fresh": // at a new path each time, so that no snapshot is of use
		return contest{r.runners("skipped", "cache hit"), func() string {
			dir := filepath.Join(r.work, fmt.Sprint("clone", time.Now().UnixNano()))
			shell(r.work, `rm -rf clone*; git clone -q "$1" "$2"`, r.tree, dir)
			return dir
		}}
	case "switch": // back from a branch on which every other file differs
		shell(r.tree, `git ls-files | awk 'NR % 2 && /\.ts$/' | while read -r file; do echo >>"$file"; done
`+commit+` -a; git tag -f far >/dev/null; git reset -q --hard bench`)
		return contest{r.runners("skipped", "cache hit"), func() string {
			shell(r.tree, "git checkout -q far; git checkout -q -")
			return r.tree
		}}
	case "ready":
		return contest{tools: []*tool{{args: []string{r.hushrun, "ready"}, says: "would run 20 checks"}, gitStatus()}}
	case "hook":
		shell(r.tree, `git init -q --bare "$2"; git remote add bench "$2" 2>/dev/null || true; "$1" hook install 2>/dev/null`,
			r.hushrun, filepath.Join(r.work, "remote.git"))
		push := []string{"git", "push", "--dry-run", "bench", "HEAD:refs/heads/main"}
		return contest{tools: []*tool{
			{args: push, says: "CI will run"},
			{name: "no hook", args: append(slices.Clone(push), "--no-verify"), says: "new branch"},
		}}
	case "npm", "pnpm":
		return r.script(name)
	case "restore":
		return r.restore()
	case "learn":
		return r.learn()
	case "pipe":
		return r.print("| cat >/dev/null")
	case "file":
		return r.print(`>"$HOME/printed"`)
	}
	log.Panicf("there is no case %q", name)
	return contest{}
}

func gitStatus() *tool {
	return &tool{name: "git status", args: []string{"git", "status", "--porcelain"}}
}

// runners returns the tools that run the task "check", with what each is to say.
func (r race) runners(ours, turbos string) []*tool {
	return append([]*tool{{args: []string{r.hushrun, "run", "check", "--", "true"}, says: ours}, gitStatus()}, r.turboSaying(turbos)...)
}

func (r race) turboSaying(says string) []*tool {
	if r.turbo == "" {
		return nil
	}
	return []*tool{{name: "turbo", args: []string{r.turbo, "run", "check", "--cache-dir", filepath.Join(r.work, "turbo-cache")}, says: says}}
}

// script compares a package script that skips, through this checkout's npm package, with one that runs `true`.
func (r race) script(manager string) contest {
	dist := filepath.Join(r.work, "dist")
	shell(".", `[ -d "$1" ] ||
go run github.com/hushrun/hushrun/packaging/release --out "$1" \
--version 1.0.0 --platforms host --programs hushrun >/dev/null 2>&1`, dist)
	write(filepath.Join(r.tree, "package.json"), `{"name": "bench", "scripts": {"check": "hushrun run -- true", "bare": "true"}}`)
	shell(r.tree, `rm -rf node_modules package-lock.json; "$1" add -D "$2/hushrun-1.0.0.tgz" >/dev/null`, manager, dist)
	return contest{tools: []*tool{
		{args: []string{manager, "run", "check"}, says: "skipped"},
		{name: "true", args: []string{manager, "run", "bare"}},
	}}
}
