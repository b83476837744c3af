package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/hushrun/hushrun/internal/config"
)

// replay checks out the last commits of the tree's first-parent history in
// order. On each it runs one check for the whole tree, and one for each scope
// of the given hushrun.yaml, and it returns how often each of them skipped.
func (r race) replay(commits int, configPath string) string {
	history := strings.Fields(shell(r.tree, `git rev-list --first-parent --reverse -n "$1" HEAD`, fmt.Sprint(commits+1)))
	text, err := os.ReadFile(configPath)
	must(err)
	loaded, err := config.Load(fstest.MapFS{config.FileName: {Data: text}})
	must(err)
	report := fmt.Sprintf("skips in %d commits\n%5d  one scope", len(history)-1, r.skips(history, nil, []string{""})[""])
	scopes := slices.Sorted(maps.Keys(loaded.Scopes))
	skipped := r.skips(history, text, scopes)
	for _, scope := range scopes {
		report += fmt.Sprintf("\n%5d  %s", skipped[scope], scope)
	}
	return report
}

// skips counts by scope, where "" is the whole tree.
func (r race) skips(history []string, configText []byte, scopes []string) map[string]int {
	write(filepath.Join(r.tree, config.FileName), string(configText))
	write(filepath.Join(r.tree, ".git", "info", "exclude"), config.FileName+"\n")
	r.once(&tool{args: []string{r.hushrun, "forget"}}, r.tree)
	skipped := map[string]int{}
	for _, commit := range history { // the first only leaves passes for the next
		shell(r.tree, `git checkout -qf "$1"`, commit)
		for i, scope := range scopes {
			name := fmt.Sprint("check-", i) // or two scopes with the same globs would share their passes
			_, said := r.once(&tool{args: []string{r.hushrun, "run", "--scope=" + scope, name, "--", "true"}}, r.tree)
			if strings.Contains(said, "skipped") {
				skipped[scope]++
			} else if !strings.Contains(said, "passed in") || strings.Contains(said, "wasn't recorded") {
				log.Panicf("at %s, hushrun said:\n%s", commit, said)
			}
		}
	}
	return skipped
}
