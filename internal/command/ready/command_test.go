package ready

import (
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/shell"
)

func TestAPrintedCommandReadsBack(t *testing.T) {
	t.Setenv("UNWANTED", "1")
	t.Setenv("MODE", "old")
	word := rapid.StringOfN(rapid.RuneFrom([]rune("a =-'\"$*~\\\n;é")), 0, 5, -1)
	rapid.Check(t, func(t *rapid.T) {
		dir := rapid.SampledFrom([]string{".", "a b/c", "-x"}).Draw(t, "dir")
		args, mode := append([]string{"hushrun", "run", "--", "env"}, rapid.SliceOf(word).Draw(t, "args")...), word.Draw(t, "mode")
		variables := changes{unset: []string{"UNWANTED"}, set: []string{"MODE=" + mode}}
		l, err := readCommand(variables.before(npm.In(dir, args)), "root")
		_, unwanted := shell.LookupEnv(l.env, "UNWANTED")
		if got, _ := shell.LookupEnv(l.env, "MODE"); err != nil || l.dir != filepath.Join("root", dir) || !slices.Equal(l.args, args) || got != mode || unwanted {
			t.Fatalf("got %q in %s with MODE=%q: %v", l.args, l.dir, got, err)
		}
	})
}
