package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/git"
)

const hookPath = ".git/hooks/pre-push"

func eachGit(t *testing.T, test func(p *project, via Via)) {
	t.Run("file", func(t *testing.T) { test(newProject(t, fileHooks), HookFile) })
	t.Run("config", func(t *testing.T) { test(newProject(t, configHooks), GitConfig) })
}

func TestWithNoOtherHook(t *testing.T) {
	eachGit(t, func(p *project, via Via) { p.roundTrip(via, false) })
}

func TestBesideAHandWrittenHook(t *testing.T) {
	for name, text := range map[string]string{
		"strict sh":     "#!/bin/sh -eu\n" + otherHook,
		"bash":          "#!/usr/bin/env bash\nset -euo pipefail\n" + otherHook + "\n",
		"uses its name": "#!/bin/sh\n[ $(basename $0) = pre-push ] || exit 0\n" + otherHook,
		"perl":          "#!/usr/bin/env perl\nexec 'sh', '-c', '" + otherHook + "', 'hook', @ARGV;\n",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, fileHooks, "bash", "perl")
			p.write(hookPath, text)
			p.roundTrip(HookFile, true)
		})
	}
	t.Run("link", func(t *testing.T) {
		eachGit(t, func(p *project, via Via) {
			p.write("scripts/check", "#!/bin/sh\n"+otherHook)
			if err := os.Symlink("../../scripts/check", filepath.Join(p.Root, hookPath)); err != nil {
				p.Fatal(err)
			}
			p.roundTrip(via, true)
		})
	})
	t.Run("switched off", func(t *testing.T) {
		p := newProject(t, fileHooks)
		p.write(hookPath, "exit 1")
		p.roundTrip(HookFile, false)
	})
	t.Run("own hooksPath", func(t *testing.T) {
		p := newProject(t, fileHooks)
		p.fake("node_modules/.bin/hushrun", "local")
		p.write(".githooks/pre-push", "#!/bin/sh\n"+otherHook)
		p.run("git config core.hooksPath .githooks")
		p.roundTrip(HookFile, true)
	})
}

func TestStdinAndStatusPassThrough(t *testing.T) {
	p := newProject(t, fileHooks)
	p.write(hookPath, "#!/bin/sh\n"+otherHook)
	p.install(HookFile)
	for _, refs := range []string{"", "refs/heads/$(x)`y`\\z é\nHUSHRUN\n", strings.Repeat("refs/tags/v1 1111 refs/tags/v1 0000\n", 5000)} {
		p.write("refs", refs)
		out, _ := p.try("cat refs | OTHER_STATUS=7 " + hookPath + " origin url; echo $?")
		if out != "7\n" || p.takeLog("other") != "origin\n"+refs || p.takeLog("hushrun") != "recorded hook pre-push origin url\n"+refs {
			t.Errorf("%d bytes of refs didn't reach both hooks, or the status is lost: %q", len(refs), out)
		}
	}
}

func TestFindingTheBinary(t *testing.T) {
	eachGit(t, func(p *project, via Via) {
		p.install(via)
		paths := map[string]string{
			"local":    filepath.Join(p.Root, "node_modules/.bin/hushrun"),
			"path":     filepath.Join(p.base, "bin/hushrun"),
			"recorded": p.opts.Binary,
		}
		for label, path := range paths {
			p.fake(path, label)
		}
		for _, label := range []string{"local", "path", "recorded"} {
			if got := p.push(""); !strings.HasPrefix(got.hushrun, label) || p.status().Problem != "" {
				p.Errorf("want the %s binary: %+v, %+v", label, got, p.status())
			}
			os.Remove(paths[label])
		}
		if got := p.push(""); !got.ok || strings.Count(got.output, "hushrun: ") != 1 || !strings.Contains(p.status().Problem, "can't find") {
			p.Errorf("with no binary: %+v, %+v", got, p.status())
		}
	})
}

func TestATrackedBinaryIsPassedOver(t *testing.T) {
	eachGit(t, func(p *project, via Via) {
		p.install(via)
		p.fake("node_modules/.bin/hushrun", "tracked")
		p.run("git add -f node_modules")
		for _, env := range []string{"", "PATH=node_modules/.bin:$PATH"} {
			if got := p.push(env); !strings.HasPrefix(got.hushrun, "recorded") {
				p.Errorf("with %q: %+v", env, got)
			}
		}
		os.Remove(p.opts.Binary)
		if got := p.push(""); !got.ok || got.hushrun != "" || !strings.Contains(p.status().Fix, "git tracks") {
			p.Errorf("with no other binary: %+v, %+v", got, p.status())
		}
	})
}

func TestThePushGoesOn(t *testing.T) {
	eachGit(t, func(p *project, via Via) {
		p.install(via)
		if got := p.push(`FAKE_END='kill -KILL $$'`); !got.ok || strings.Count(got.output, "hushrun: ") != 1 {
			p.Errorf("after a crash: %+v", got)
		}
		for _, tool := range []string{"cat", "sh", "env"} {
			os.Remove(filepath.Join(p.base, "bin", tool))
		}
		if got := p.push(""); !got.ok || !strings.HasSuffix(got.hushrun, got.refs) {
			p.Errorf("with a bare PATH: %+v", got)
		}
	})
}

func TestLinkedWorktrees(t *testing.T) {
	eachGit(t, func(p *project, via Via) {
		p.run("git worktree add -q ../linked")
		main := p.Repo
		p.Repo, _ = git.At(filepath.Join(p.base, "linked"))
		p.run("git remote set-url origin ../remote.git")
		p.install(via)
		p.wantWorking(false)
		p.Repo = main
		p.wantWorking(false)
		p.uninstall()
	})
}

func TestHooksOfOtherRepositoriesAreLeftAlone(t *testing.T) {
	for _, scope := range []string{"--global", "--local"} {
		t.Run(scope, func(t *testing.T) {
			eachGit(t, func(p *project, via Via) {
				shared, text := filepath.Join(p.base, "shared/pre-push"), "#!/bin/sh\n"+otherHook
				p.write(shared, text)
				p.run("git config " + scope + ` core.hooksPath "$HOME/shared"`)
				if via == GitConfig {
					p.roundTrip(via, true)
				} else if _, err := Install(p.Context(), p.Repo, p.opts); err == nil || !strings.Contains(err.Error(), "outside this repository") {
					p.Errorf("Install gave %v", err)
				}
				if entries, _ := os.ReadDir(filepath.Dir(shared)); len(entries) != 1 || read(shared).text != text {
					p.Error("the shared directory changed")
				}
			})
		})
	}
}

func TestAHookThatCantBeMovedIsLeft(t *testing.T) {
	p := newProject(t, fileHooks)
	p.write(hookPath, "#!/usr/bin/env ruby\nrun(File.basename($0))\n")
	before := p.snapshot()
	if _, err := Install(t.Context(), p.Repo, p.opts); err == nil || !strings.Contains(err.Error(), "its own name") {
		t.Errorf("Install gave %v", err)
	}
	p.wantFiles(before)
}

func TestPlanChangesNothingAndApplyLosesNothing(t *testing.T) {
	p := newProject(t, fileHooks)
	before := p.snapshot()
	plan, err := Plan(t.Context(), p.Repo, p.opts)
	if err != nil || len(plan.Edits) != 1 || plan.Edits[0].Action != Create {
		t.Fatalf("Plan gave %+v, %v", plan, err)
	}
	p.wantFiles(before)
	p.write(hookPath, "#!/bin/sh\n")
	if err := plan.Apply(t.Context(), p.Repo); err == nil || p.text(hookPath) != "#!/bin/sh\n" {
		t.Errorf("a stale plan gave %v", err)
	}
}

func TestUninstallKeepsLaterEdits(t *testing.T) {
	p := newProject(t, fileHooks)
	p.install(HookFile)
	p.write(hookPath, p.text(hookPath)+otherHook)
	p.wantWorking(true)
	p.uninstall()
	if got := p.push(""); got.hushrun != "" || got.other != "origin\n"+got.refs {
		t.Errorf("got %+v", got)
	}
}

func TestStatusNamesWhatIsWrong(t *testing.T) {
	for script, want := range map[string]string{
		"chmod -x " + hookPath:                            "isn't executable",
		"git config --global core.hooksPath elsewhere":    "hides the hook",
		"git config core.hooksPath elsewhere":             "git doesn't reach it",
		"git config hook.hushrun.event x; rm " + hookPath: "only from version 2.54",
	} {
		t.Run(want, func(t *testing.T) {
			p := newProject(t, fileHooks, "chmod", "rm")
			p.install(HookFile)
			p.run(script)
			if state := p.status(); state.Installed() || !strings.Contains(state.Problem, want) || state.Fix == "" || p.push("").hushrun != "" {
				t.Errorf("the state is %+v", state)
			}
		})
	}
	t.Run("switched off", func(t *testing.T) {
		p := newProject(t, configHooks)
		p.install(GitConfig)
		p.run("git config hook.hushrun.enabled false")
		if state := p.status(); state.Installed() || state.Problem == "" || p.push("").hushrun != "" {
			t.Errorf("the state is %+v", state)
		}
		p.install(GitConfig)
		p.wantWorking(false)
	})
	t.Run("twice", func(t *testing.T) {
		p := newProject(t, configHooks)
		p.install(GitConfig)
		p.write(hookPath, header+block(""))
		if state := p.status(); !strings.Contains(state.Problem, "twice") {
			t.Errorf("the state is %+v", state)
		}
		p.install(HookFile)
		p.wantWorking(false)
	})
}
