package install

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/git"
)

// managed is a repository whose hooks come from a real tool.
type managed struct {
	name  string
	tools []string
	files map[string]string
	// setUp writes the tool's hooks, as each install of packages does again.
	setUp    string
	via      Via
	hasOther bool
}

func managers() []managed {
	husky := []string{"node", "husky"}
	lefthook := []string{"node", "lefthook", "uname", "tr", "sed"}
	simple := []string{"node", "simple-git-hooks"}
	script := "#!/bin/sh\n" + otherHook
	return []managed{
		{"husky", husky, map[string]string{".husky/pre-push": otherHook + "\n"}, "husky", Husky, true},
		{"husky without pre-push", husky, map[string]string{".husky/pre-commit": "true"}, "husky", Husky, false},
		{"lefthook", lefthook, map[string]string{
			"lefthook.yml":                "# Hooks\npre-push:\n    parallel: true\n    scripts:\n        other.sh: {runner: sh, use_stdin: true}",
			".lefthook/pre-push/other.sh": script,
		}, "lefthook install", Lefthook, true},
		{"lefthook with jobs", lefthook, map[string]string{
			".lefthook.yaml":       "source_dir: ci\r\npre-push:\r\n  jobs:\r\n    - {script: other.sh, runner: sh, use_stdin: true}\r\n",
			"ci/pre-push/other.sh": script,
		}, "lefthook install", Lefthook, true},
		{"lefthook in TOML", lefthook, map[string]string{"lefthook.toml": "[pre-push.commands.a]\nrun = 'true'\n"}, "lefthook install", Lefthook, false},
		{"lefthook without pre-push", lefthook, map[string]string{
			"lefthook.yml": "pre-commit:\n  commands:\n    a: {run: 'true'}\n", hookPath: script,
		}, "lefthook install", HookFile, true},
		{"simple-git-hooks", simple, map[string]string{
			"package.json": `{"scripts": {"pre-push": "x"}, "simple-git-hooks": {"pre-push": "` + otherHook + `"}}`,
		}, "simple-git-hooks", SimpleGitHooks, true},
		{"simple-git-hooks without pre-push", simple, map[string]string{
			"package.json": "{\r\n\t\"simple-git-hooks\": {\r\n\t\t\"pre-commit\": \"true\"\r\n\t},\r\n\t\"scripts\": {\"pre-push\": \"x\"}\r\n}",
		}, "simple-git-hooks", SimpleGitHooks, false},
		{"simple-git-hooks in JavaScript", simple, map[string]string{
			".simple-git-hooks.cjs": "module.exports = {\n  // 'pre-push': 'old',\n  'pre-push': '" + otherHook + "',\n}\n",
		}, "simple-git-hooks", SimpleGitHooks, true},
		{"simple-git-hooks preserving", simple, map[string]string{
			"simple-git-hooks.json": `{"pre-commit": "true", "preserveUnused": true}`, hookPath: script,
		}, "simple-git-hooks", HookFile, true},
		{"pre-commit", []string{"pre-commit", "bash"}, map[string]string{
			".pre-commit-config.yaml": "repos: []\n", hookPath: script,
		}, "git add . && pre-commit install -t pre-push", PreCommit, true},
	}
}

func (m managed) project(t *testing.T, wantConfig bool) *project {
	p := newProject(t, wantConfig, m.tools...)
	p.fake("node_modules/.bin/hushrun", "local")
	for path, text := range m.files {
		p.write(path, text)
	}
	return p
}

func TestBesideHookManagers(t *testing.T) {
	for _, m := range managers() {
		t.Run(m.name, func(t *testing.T) {
			p := m.project(t, fileHooks)
			p.run(m.setUp)
			before := p.snapshot()
			p.install(m.via)
			if got := p.push(""); !got.ok || strings.Count(got.hushrun, got.refs) != 1 {
				t.Errorf("right after Install: %+v", got)
			}
			p.run(m.setUp)
			p.wantWorking(m.hasOther)
			p.install(m.via)
			p.uninstall()
			if m.name == "simple-git-hooks without pre-push" {
				p.run(m.setUp) // It wrote git's file, and now deletes it.
			}
			p.wantFiles(before)
		})
	}
}

func TestManagerSetUpAfterHushrun(t *testing.T) {
	for _, m := range managers() {
		if !strings.Contains(m.name, " ") {
			for name, wantConfig := range map[string]bool{"file": fileHooks, "config": configHooks} {
				t.Run(m.name+"/"+name, func(t *testing.T) {
					p := m.project(t, wantConfig)
					if _, err := Install(t.Context(), p.Repo, p.opts); err != nil || !p.status().Installed() {
						t.Fatalf("Install gave %v, %+v", err, p.status())
					}
					p.run(m.setUp)
					p.wantWorking(m.hasOther)
					p.uninstall()
				})
			}
		}
	}
}

func TestSharedPrefersTheManager(t *testing.T) {
	p := managers()[0].project(t, configHooks)
	p.run("husky")
	p.opts.Shared = true
	p.install(Husky)
	p.opts.Shared = false
	p.install(Husky)
	p.wantWorking(true)
}

func TestHuskyInANewWorktree(t *testing.T) {
	p := managers()[0].project(t, fileHooks)
	p.run("husky")
	p.install(Husky)
	p.run("git add .husky && git commit -q -m hooks && git worktree add -q ../linked")
	p.Repo, _ = git.At(filepath.Join(p.base, "linked"))
	if state := p.status(); state.Installed() || !strings.Contains(state.Problem, "husky isn't set up") {
		t.Errorf("the state is %+v", state)
	}
	p.run("husky")
	p.fake("node_modules/.bin/hushrun", "local")
	p.wantWorking(true)
}

func TestBesideGitLFS(t *testing.T) {
	for name, installFirst := range map[string]bool{"LFS first": false, "hushrun first": true} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, fileHooks, "git-lfs")
			if installFirst {
				p.install(HookFile)
			}
			p.write("big.bin", "content")
			p.run(`git remote set-url origin "file://$HOME/remote.git"; git lfs install --local; git lfs track '*.bin' && git add . && git commit -q -m big`)
			p.install(HookFile)
			got := p.push("")
			objects, _ := filepath.Glob(filepath.Join(p.base, "remote.git/lfs/objects/*/*/*"))
			if !got.ok || !strings.HasSuffix(got.hushrun, got.refs) || len(objects) != 1 {
				t.Errorf("%d objects arrived: %+v", len(objects), got)
			}
		})
	}
}

func TestBlockGoesBelowTheLineThatRestartsTheScript(t *testing.T) {
	top := "#!/usr/bin/env sh\n. \"$(dirname -- \"$0\")/_/husky.sh\"\n"
	if got := withBlock(top+"npm test\n", block("")); got != top+block("")+"npm test\n" {
		t.Errorf("got %s", got)
	}
}

// FuzzEditsComeOutAgain covers the three kinds of text that hushrun adds to.
func FuzzEditsComeOutAgain(f *testing.F) {
	for _, m := range managers() {
		for _, text := range m.files {
			f.Add(text)
		}
	}
	for _, text := range []string{"", "{ }", "pre-push:\n", "pre-push: {}\n", "a: |\n  b", "\uFEFFa: 1", "#!/bin/sh"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "hushrun") {
			t.Skip()
		}
		edited := []string{withBlock(text, block("/bin/hushrun"))}
		if config, ok := withJob(text); ok {
			edited = append(edited, config)
		}
		for _, got := range edited {
			if before, after, found := cutBlock(got); !found || before+after != text {
				t.Errorf("%q became %q", text, got)
			}
		}
		if got, ok := withSimpleCall(file{path: "simple-git-hooks.json", text: text}); ok {
			if withoutSimpleCall(got) != text || gjson.Valid(text) && !gjson.Valid(got) {
				t.Errorf("%q became %q", text, got)
			}
		}
	})
}
