package catalog

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/message"
)

const ci = ".github/workflows/ci.yml"

// repo is a locked npm package whose test script is wrapped, with more files as name, text, name, text.
func repo(files ...string) fstest.MapFS {
	fsys := fstest.MapFS{
		"package.json":      {Data: []byte(`{"scripts": {"test": "hushrun run -- vitest run", "lint": "eslint .", "build": "tsc"}}`)},
		"package-lock.json": {},
	}
	for i := 0; i < len(files); i += 2 {
		fsys[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return fsys
}

// workflow has one job, test, with the given lines and then the given steps.
func workflow(job string, steps ...string) string {
	return "on: [push, pull_request]\njobs:\n  test:\n    runs-on: ubuntu-latest\n    " + strings.ReplaceAll(job, "\n", "\n    ") +
		"\n    steps:\n      - " + strings.ReplaceAll(strings.ReplaceAll(strings.Join(steps, "\x00"), "\n", "\n        "), "\x00", "\n      - ") + "\n"
}

func npmTest() Call { return Call{Name: "test", Args: []string{"vitest", "run"}, Dir: "."} }

func onPush(job string) place.Here {
	return place.Here{Provider: place.GitHub, Workflow: ci, Job: job, Platform: "linux/amd64", Event: "push", Ref: "refs/heads/main"}
}

func onPullRequest(job string) place.Here {
	here := onPush(job)
	here.Event, here.Ref, here.HeadRef, here.BaseRef = "pull_request", "refs/pull/7/merge", "topic", "main"
	return here
}

func onGitLab(job string) place.Here {
	return place.Here{Provider: place.GitLab, Workflow: ".gitlab-ci.yml", Job: job, Platform: "linux/amd64", Event: "push", Ref: "refs/heads/topic", DefaultBranch: "main"}
}

func askerOf(t *testing.T, fsys fstest.MapFS, here place.Here) check.Asker {
	t.Helper()
	asker, err := Load(fsys).Running(here, nil, npmTest(), Needs{})
	if err != nil {
		t.Fatal(err)
	}
	return asker
}

// takes reports whether asker skips on a pass that was recorded with the other asker.
func takes(asker, recorded check.Asker) bool {
	now := time.Now()
	pass := check.Result{Outcome: check.Passed, At: now, Place: recorded.Place, Setup: recorded.Setup}
	return check.Decide([]check.Result{pass}, check.Question{Asker: asker, Now: now, MaxAge: time.Hour}).Skip()
}

// expect compares an asker with "plain", or with "not plain: ", "never: " or "error: " and part of the reason.
func expect(t *testing.T, asker check.Asker, err error, want string) {
	t.Helper()
	got := "plain"
	switch {
	case err != nil:
		got = "error: " + err.Error()
	case asker.MustRun.Exists():
		got = "never: " + message.Cause(asker.MustRun)
	case asker.OwnPassesOnly.Exists():
		got = "not plain: " + message.Cause(asker.OwnPassesOnly)
	}
	if kind, part, _ := strings.Cut(want, ": "); !strings.HasPrefix(got, kind) || !strings.Contains(got, part) {
		t.Errorf("got %q, want %q", got, want)
	}
}
