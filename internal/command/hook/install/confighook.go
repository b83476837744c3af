package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/git"
)

const configSection = "hook.hushrun"

// configHook is the section hook.hushrun of the repository's config. It runs
// beside any hook file, in every worktree, and no hook manager touches it.
type configHook struct {
	// supported is false before git 2.54, which ignores the section.
	supported bool
	present   bool
	command   string
	onPush    bool
	disabled  bool
}

func (c configHook) works() bool { return c.supported && c.command != "" && c.onPush && !c.disabled }

func readConfigHook(ctx context.Context, repo git.Repo) (configHook, error) {
	version, err := repo.Line(ctx, "version")
	if err != nil {
		return configHook{}, err
	}
	var major, minor int
	_, err = fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	hook := configHook{supported: err == nil && (major > 2 || major == 2 && minor >= 54)}

	entries, err := repo.Line(ctx, "config", "--local", "--null", "--get-regexp", `^hook\.hushrun\.[^.]*$`)
	if err != nil && !git.Exited(err, 1) {
		return configHook{}, fmt.Errorf("reading git's config: %w", err)
	}
	hook.present = entries != ""
	for entry := range strings.SplitSeq(entries, "\x00") {
		switch key, value, _ := strings.Cut(entry, "\n"); strings.TrimPrefix(key, configSection) {
		case ".command":
			hook.command = value
		case ".event":
			hook.onPush = value == hookName || hook.onPush && value != ""
		case ".enabled":
			hook.disabled = slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
		}
	}
	return hook, nil
}

func (c ConfigChange) apply(ctx context.Context, repo git.Repo, command string) error {
	var calls [][]string
	switch c {
	case RemoveConfig:
		calls = [][]string{{"--remove-section", configSection}}
	case SetConfig:
		// The command goes first: git stops at an event that has none.
		calls = [][]string{
			{"--replace-all", configSection + ".command", command},
			{"--replace-all", configSection + ".event", hookName},
			{"--replace-all", configSection + ".enabled", "true"},
		}
	}
	for _, args := range calls {
		if _, err := repo.Line(ctx, append([]string{"config", "--local"}, args...)...); err != nil {
			return fmt.Errorf("changing git's config: %w", err)
		}
	}
	return nil
}
