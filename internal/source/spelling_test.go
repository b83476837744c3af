//go:build unix

package source

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hushrun/hushrun/internal/sys/cache"
)

// It needs a temp folder on a disk that ignores case, as on macOS.
func TestARenameByCaseAloneKeepsGitsSpelling(t *testing.T) {
	root := t.TempDir()
	dir := cache.Dir(t.TempDir())
	shell(t, root, "git init -q; mkdir Lib; echo 1 >Lib/Price.js; echo 2 >b; git add -A; git commit -qm one")
	if !scanned(t, t, root, dir).IgnoresCase() {
		t.Skip("this disk tells names apart by case")
	}
	for _, step := range []string{
		"mv Lib/Price.js x; mv x Lib/price.js",
		"mv Lib x; mv x lib; echo 3 >lib/new",
		"git rm -rq --cached Lib; git add lib",
	} {
		shell(t, root, step)
		want := shell(t, root, `cp .git/index .git/oracle; export GIT_INDEX_FILE=.git/oracle; git add -A; git write-tree`)
		for _, w := range []*Worktree{scanned(t, t, root, dir), scanned(t, t, root, "")} {
			if got := w.Select(Scope{}); got.ID != want {
				t.Errorf("after %q it has %q, and git has\n%s", step, got.Files(), shell(t, root, "git ls-tree -r "+want))
			}
			if changes, err := w.Rescan(t.Context()); len(changes) > 0 || err != nil {
				t.Errorf("after %q a second scan found %v, %v", step, changes, err)
			}
		}
	}
}

// It needs a temp folder on a disk that finds a name however its accents are encoded, as on macOS.
func TestADecomposedNameKeepsGitsSpelling(t *testing.T) {
	const composed, decomposed = "caf\u00e9", "cafe\u0301"
	root := t.TempDir()
	shell(t, root, "git init -q; git config core.precomposeunicode true; mkdir "+composed+"; echo 1 >"+composed+"/"+composed)
	want := shell(t, root, "git add -A; git write-tree")
	shell(t, root, fmt.Sprintf("mv %[1]s/%[1]s x; rmdir %[1]s; mkdir %[2]s; mv x %[2]s/%[2]s", composed, decomposed))
	if _, err := os.Stat(filepath.Join(root, composed)); err != nil {
		t.Skip("this disk tells names apart by their encoding")
	}
	if got := scanned(t, t, root, "").Select(Scope{}); got.ID != want {
		t.Errorf("it has %+q", got.Files())
	}
}
