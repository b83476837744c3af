package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hushrun/hushrun/internal/config"
)

// replay checks out the last commits of the tree's first-parent history in
// order. On each it runs one check for the whole tree, and one for each scope
// of the given hushrun.yaml, and it returns how many of them skipped.
func (r race) replay(commits int, configPath string) string {
	history := strings.Fields(shell(r.tree, `git rev-list --first-parent --reverse -n "$1" HEAD`, fmt.Sprint(commits+1)))
	text, err := os.ReadFile(configPath)
	must(err)
	row := fmt.Sprintf("%d commits   one scope: %s", len(history)-1, r.skips(history, ""))
	return row + "   with the file's scopes: " + r.skips(history, string(text))
}

func (r race) skips(history []string, configText string) string {
	write(filepath.Join(r.tree, config.FileName), configText)
	write(filepath.Join(r.tree, ".git", "info", "exclude"), config.FileName+"\n")
	loaded, err := config.Load(os.DirFS(r.tree))
	must(err)
	calls := [][]string{{r.hushrun, "run", "check", "--", "true"}}
	if len(loaded.Scopes) > 0 {
		calls = nil
	}
	for scope := range loaded.Scopes {
		calls = append(calls, []string{r.hushrun, "run", "--scope", scope, "check", "--", "true"})
	}
	shell(r.tree, `HOME="$1" "$2" forget 2>/dev/null`, r.work, r.hushrun)
	skipped := 0
	for _, commit := range history { // the first only leaves passes for the next
		shell(r.tree, `git checkout -qf "$1"`, commit)
		for _, args := range calls {
			if _, said := r.once(&tool{args: args}, r.tree); strings.Contains(said, "skipped") {
				skipped++
			}
		}
	}
	all := (len(history) - 1) * len(calls)
	return fmt.Sprintf("%d of %d checks skipped (%.0f%%)", skipped, all, 100*float64(skipped)/float64(all))
}
