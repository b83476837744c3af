package harness

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// gitConfig lets scripts use local submodules, and fixes the first branch's name.
const gitConfig = "[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n[advice]\ndetachedHead = false\n"

// Scripts runs the testscript files in dir, after setup if it isn't nil. Beside
// testscript's own commands they have these:
//
//	repo DIR          makes DIR a repository with its files committed, and enters it
//	commit            commits everything
//	sh SCRIPT         runs a line of shell
//	exits N CMD...    runs a program, which must exit with status N
//	runs [ARGS...]    `hushrun run ARGS` must run the program "check" and exit 0
//	skips [ARGS...]   `hushrun run ARGS` must skip it
//	github JOB [EVENT] enters a new run of that job of ci.yml, started by a push unless given
//	laptop            leaves CI
//
// ARGS is "-- check" unless given.
func Scripts(t *testing.T, dir string, setup func(*testscript.Env) error) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(env.Vars, Env(home)...)
			if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o644); err != nil || setup == nil {
				return err
			}
			return setup(env)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo": repo, "commit": commit, "sh": sh, "exits": exits, "runs": runs, "skips": skips,
			"github": github, "laptop": laptop,
		},
	})
}

func repo(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.MkdirAll(ts.MkAbs(args[0]), 0o755))
	ts.Check(ts.Chdir(args[0]))
	ts.Check(ts.Exec("git", "init", "-q"))
	commit(ts, false, nil)
}

func commit(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-c", "git add -A && git commit -q --allow-empty -m change"))
}

func sh(ts *testscript.TestScript, mustFail bool, args []string) {
	if err := ts.Exec("sh", "-ec", strings.Join(args, " ")); (err != nil) != mustFail {
		ts.Fatalf("the shell ended with: %v", err)
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("the exit status is %d, not %d", got, want)
	}
}

func runs(ts *testscript.TestScript, _ bool, args []string) {
	if !ran(ts, args) {
		ts.Fatalf("the check didn't run")
	}
}

func skips(ts *testscript.TestScript, _ bool, args []string) {
	if ran(ts, args) || !strings.Contains(ts.ReadFile("stderr"), " skipped: this exact code passed ") {
		ts.Fatalf("the check wasn't skipped")
	}
}

func ran(ts *testscript.TestScript, args []string) bool {
	if len(args) == 0 {
		args = []string{"--", "check"}
	}
	ts.Check(ts.Exec("hushrun", append([]string{"run"}, args...)...))
	return strings.Contains(ts.ReadFile("stdout"), Marker)
}
