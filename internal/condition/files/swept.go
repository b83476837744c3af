package files

import (
	"math"
	"path"
	"strings"

	"github.com/hushrun/hushrun/internal/tool"
)

// Jest and ESLint open each file of their kind that they find, old build output
// too. Such a file must not keep a clone that lacks it from skipping.

// onlyCameAcross reports whether a file was opened only for lying in a folder that a tool went through.
func (l *Learner) onlyCameAcross(file string) bool {
	name := path.Base(file)
	use := l.seen[file]
	folder := l.seen[path.Dir(file)]
	switch {
	case !l.behaviour.sweeps || use.Opens > 1 || !folder.Read:
		return false
	case isDotenv(file) || tool.MatchesAny(l.behaviour.settings, name):
		return false
	case !l.behaviour.runsSource && strings.HasSuffix(name, ".d.ts"): // a linter may take types from it
		return false
	case l.behaviour.runsSource && !isCode(file) && name != "package.json": // a test's data
		return false
	case l.behaviour.runsSource && (folder.Opens > 1 || use.LastOpen > l.testsBegan()):
		return false
	}
	top, _ := l.ignoredAbove(file)
	return !l.search().mentioned[top.Path]
}

// findTests returns the check's test files, if it goes through the tree before it runs them.
func (l *Learner) findTests() []string {
	if !l.behaviour.sweeps || !l.behaviour.runsSource || len(l.ignored) == 0 {
		return nil
	}
	var tests []string
	for _, file := range l.run.Files.Files() {
		if tool.HoldsAny(file, "test", "spec") && l.behaviour.isTest(file) {
			tests = append(tests, file)
		}
	}
	return tests
}

// firstTest returns the point in the watch's order of opens after which any file may have been opened for a test.
func (l *Learner) firstTest() int {
	first := math.MaxInt
	for _, file := range l.tests {
		if use := l.seen[file]; use.Opens > 0 {
			first = min(first, use.LastOpen)
		}
	}
	if first == math.MaxInt {
		return 0
	}
	return first
}
