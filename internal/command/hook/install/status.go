package install

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/git"
)

const reinstall = "hushrun hook install"

// State is whether a push from this working tree would run the hook.
type State struct {
	// Via is empty when it wouldn't.
	Via Via
	// Problem and Fix are clauses. Both are empty when the hook works, and when it
	// was never installed.
	Problem, Fix string
}

// Installed reports whether a push would run the hook.
func (s State) Installed() bool { return s.Via != "" }

// Status follows git's way to the hook. It starts nothing but git.
func Status(ctx context.Context, repo git.Repo) (State, error) {
	s, err := survey(ctx, repo)
	if err != nil {
		return State{}, err
	}
	via, script := s.throughFiles()
	switch {
	case via != "" && s.config.works():
		return State{via, fmt.Sprintf("the hook runs twice, through %s and through %s", GitConfig, via), "run " + reinstall}, nil
	case s.config.works():
		via, script = GitConfig, s.config.command
	case via == "":
		return s.whyNot(), nil
	}
	onPath, _ := exec.LookPath("hushrun") // it is empty if there is none
	places := []string{s.inTree(packageBin), onPath, recordedBinary(script)}
	fix := "install the repository's packages, or put hushrun on PATH"
	if _, err := repo.Line(ctx, strings.Fields(askTracked)...); !git.Exited(err, 1) {
		places = slices.DeleteFunc(places, func(path string) bool { return strings.Contains(filepath.ToSlash(path), "node_modules/") })
		fix = "put hushrun on PATH: the hook starts none from a node_modules that git tracks"
	}
	if !slices.ContainsFunc(places, func(path string) bool { return read(path).executable }) {
		return State{via, "the hook can't find hushrun, so pushes go on unchecked", fix}, nil
	}
	return State{Via: via}, nil
}

// throughFiles returns how git's pre-push file leads to hushrun, if it does, and
// the script in which it ends.
func (s *site) throughFiles() (Via, string) {
	live := s.liveHook()
	via, script := HookFile, live
	switch {
	case !live.executable:
		return "", ""
	case hasBlock(live.text):
	case s.huskyIsSetUp():
		via, script = Husky, read(s.huskyScript())
	case isLefthook(live) && slices.ContainsFunc(s.lefthookConfigs(), listsJob):
		via, script = Lefthook, read(s.lefthookScript())
	case strings.Contains(live.text, simpleCall):
		via, script = SimpleGitHooks, read(s.inTree(simpleScript))
	case isPreCommit(live):
		if legacy := read(filepath.Join(s.hooksDir, legacyName)); legacy.executable {
			via, script = PreCommit, legacy
		}
	}
	if !hasBlock(script.text) {
		return "", ""
	}
	return via, script.text
}

// whyNot explains a hook that was installed and doesn't run.
func (s *site) whyNot() State {
	live, traces := s.liveHook(), s.removals(slices.Concat(s.managerFiles(), s.hookFiles()))
	switch {
	case s.config.present && !s.config.supported:
		return State{Problem: "the hook is in git's config, which git reads only from version 2.54", Fix: "run " + reinstall}
	case s.config.present:
		return State{Problem: "the hook in git's config is switched off or incomplete", Fix: "run " + reinstall}
	case len(traces) == 0:
		return State{}
	case s.inherited:
		return State{
			Problem: "a core.hooksPath from outside this repository hides the hook",
			Fix:     "unset it, or update git to 2.54 or later and run " + reinstall,
		}
	case live.exists && !live.executable:
		return State{Problem: s.show(live.path) + " isn't executable", Fix: "run chmod +x on it"}
	case s.huskyIsSetUp() && !live.exists:
		return State{Problem: "husky isn't set up in this working tree", Fix: "install the repository's packages"}
	}
	return State{Problem: "the hook is in " + s.show(traces[0].Path) + ", but git doesn't reach it", Fix: "run " + reinstall}
}
