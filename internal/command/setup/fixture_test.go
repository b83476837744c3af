package setup

import (
	"flag"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/release"
)

const ci = ".github/workflows/ci.yml"

type files map[string]string

func TestMain(m *testing.M) {
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30") // the command line comes later, and wins
	os.Exit(m.Run())
}

// job writes a job with a checkout and the given steps. One that doesn't start with a key is a command.
func job(name, settings string, steps ...string) string {
	if !strings.Contains(settings, "runs-on") {
		settings = strings.TrimSpace("runs-on: ubuntu-latest\n" + settings)
	}
	text := edit.Indent("  ", settings+"\nsteps:\n  - uses: actions/checkout@v5\n")
	for _, step := range steps {
		if !strings.HasPrefix(step, "uses:") && !strings.HasPrefix(step, "run:") {
			step = "run: " + step
		}
		text += "    - " + strings.TrimSpace(edit.Indent("      ", step)) + "\n"
	}
	return edit.Indent("  ", name+":\n"+text)
}

func workflow(jobs ...string) string {
	return "on: [push, pull_request]\njobs:\n" + strings.Join(jobs, "")
}

func manifest(scripts string) string {
	return "{\n  \"name\": \"shop\",\n  \"scripts\": {" + scripts + "},\n  \"devDependencies\": {\n    \"eslint\": \"9\"\n  }\n}\n"
}

// fixture is a repository on disk.
type fixture struct {
	t testing.TB
	Options
}

func newFixture(t testing.TB, given files) *fixture {
	root := t.TempDir()
	for name, text := range given {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o755))
	}
	must(t, exec.Command("git", "init", "-q", "--template=", root).Run())
	repo, err := git.Find(root)
	must(t, err)
	return &fixture{t, Options{Repo: repo, Repository: func() string { return "github.com/acme/shop" }}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) plan() *Plan {
	f.t.Helper()
	var err error
	f.Config, err = config.Load(os.DirFS(f.Repo.Root))
	must(f.t, err)
	plan, err := Make(f.t.Context(), f.Options)
	must(f.t, err)
	return plan
}

func (f *fixture) files() files {
	found := files{}
	must(f.t, fs.WalkDir(os.DirFS(f.Repo.Root), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		} else if !entry.IsDir() {
			found[name] = string(*edit.Read(f.Repo.Root, name))
		}
		return err
	}))
	return found
}

// roundTrip writes a plan's files and returns them. A second plan must change
// nothing, and an undo with no record must give the first files back.
func (f *fixture) roundTrip() (*Plan, files) {
	f.t.Helper()
	before, plan := f.files(), f.plan()
	must(f.t, edit.Apply(f.Repo.Root, plan.Changes))
	after := f.files()
	lintWorkflows(f.t, before, after)
	if again := f.plan(); len(again.Changes) > 0 {
		f.t.Errorf("a second run changes:\n%s", again.Report().Files[0].Diff)
	}
	undo, err := Undo(f.t.Context(), f.Repo)
	must(f.t, err)
	must(f.t, edit.Apply(f.Repo.Root, undo.Changes))
	if undone := f.files(); !maps.Equal(undone, before) {
		f.t.Errorf("undo left %q\nwant      %q", undone, before)
	}
	return plan, after
}

// expect checks that text holds each wanted string, and none of those that start with "!".
func expect(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if absent, negated := strings.CutPrefix(want, "!"); strings.Contains(text, absent) == negated {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

// shown is a plan's edited files, jobs and notes as one text.
func shown(plan *Plan, after files) string {
	var text strings.Builder
	for _, c := range plan.Changes {
		if c.Path != agentsFile && !release.InRepositoryFolder(c.Path) {
			text.WriteString(after[c.Path])
		}
	}
	for _, j := range plan.Jobs {
		text.WriteString(map[bool]string{true: "wrapped ", false: "left "}[j.Wrapped] + j.Job + ": " + j.Why + "\n")
	}
	return text.String() + strings.Join(append(plan.Scripts, plan.Notes...), "\n")
}

type example struct {
	files files
	wants []string
}

func want(given files, wants ...string) example { return example{given, wants} }

func tryEach(t *testing.T, examples map[string]example, adjust func(*Options)) {
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, e.files)
			if adjust != nil {
				adjust(&f.Options)
			}
			expect(t, shown(f.roundTrip()), e.wants...)
		})
	}
}
