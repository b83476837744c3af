package catalog

import (
	"fmt"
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

func askerOf(t *testing.T, fsys fstest.MapFS, here place.Here) Terms {
	t.Helper()
	asker, err := Load(fsys).Running(here, nil, npmTest(), Needs{})
	if err != nil {
		t.Fatal(err)
	}
	return asker
}

// takes reports whether asker skips on a pass that was recorded with the other asker.
func takes(asker, recorded Terms) bool {
	now := time.Now()
	pass := check.Result{Outcome: check.Passed, At: now, Place: recorded.Place, Setup: recorded.Setup}
	return check.Decide([]check.Result{pass}, check.Question{Asker: asker.Asker, Now: now, MaxAge: time.Hour}).Skip()
}

// expect compares a job's terms with "plain", or with "compares: ", "own: ", "never: " or "error: " and part of the reason.
func expect(t *testing.T, asker Terms, err error, want string) {
	t.Helper()
	got := "plain"
	switch {
	case err != nil:
		got = "error: " + err.Error()
	case asker.MustRun.Exists():
		got = "never: " + message.Cause(asker.MustRun)
	case asker.OwnPassesOnly.Exists():
		got = "own: " + message.Cause(asker.OwnPassesOnly)
	case compared(asker.Compare) != "":
		got = "compares:" + compared(asker.Compare)
	}
	if kind, part, _ := strings.Cut(want, ": "); !strings.HasPrefix(got, kind) || !strings.Contains(got, part) || kind == "compares" && got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// compared lists what a pass from outside CI must have recorded.
func compared(needs check.JobNeeds) (text string) {
	add := func(present bool, value any) {
		if present {
			text += " " + strings.Trim(fmt.Sprint(value), "[]")
		}
	}
	add(needs.System != "", needs.System)
	for _, pinned := range needs.Pinned {
		add(true, pinned.Name+"@"+pinned.Version)
	}
	for _, pinned := range needs.MayUse {
		add(true, pinned.Name+"@"+pinned.Version+"?")
	}
	add(len(needs.Variables) > 0, needs.Variables)
	add(len(needs.Packages) > 0, needs.Packages)
	add(needs.Watched, "watched")
	add(len(needs.Files) > 0, needs.Files)
	return text
}
