//go:build unix

package source

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

func TestMain(m *testing.M) {
	home, _ := os.MkdirTemp("", "hushrun-home-")
	path := os.Getenv("PATH")
	temp := os.TempDir()
	os.Clearenv()
	for name, value := range map[string]string{
		"PATH": path, "HOME": home, "TMPDIR": temp, "TMP": temp, "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "test", "GIT_COMMITTER_NAME": "test", "EMAIL": "test@example.com",
	} {
		_ = os.Setenv(name, value)
	}
	_ = flag.Set("rapid.checks", "12") // the command line may ask for more, or for another seed
	_ = flag.Set("rapid.seed", "1")
	code := m.Run()
	_ = os.RemoveAll(home)
	os.Exit(code)
}

// failer is what the helpers need of testing.T and rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// shell runs a script in dir, with args as $1 and so on.
func shell(t failer, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// scanned does what one run of hushrun does.
func scanned(t *testing.T, f failer, root string, dir cache.Dir) *Worktree {
	f.Helper()
	repo, _ := git.At(root)
	w, err := Open(t.Context(), repo, Options{Cache: dir})
	if err == nil {
		err = w.Scan(t.Context())
	}
	if err != nil {
		f.Fatalf("scanning: %v", err)
	}
	w.Save()
	return w
}

// gitsTree is the oracle. Its index has the real one's paths and ids but no
// stat data, since git itself misses some edits made within one second.
const gitsTree = `git ls-files -s -z >../entries; rm -f ../oracle; export GIT_INDEX_FILE="$PWD/../oracle"
git="git -c core.splitIndex=false"; $git update-index -z --index-info <../entries; $git add -A; $git write-tree`

// edits may each fail, as when a path is in the way. $1 and $2 are paths, and $3 is a line of text.
var edits = []string{
	`mkdir -p "$(dirname "$1")"; printf "$3" >"$1"`,
	`mkdir -p "$(dirname "$1")"; printf "$3" >"$1"`,
	`mkdir -p "$(dirname "$1")"; printf "$3" >"$1"; git add -f "$1"`,
	`cp -p "$1" ../old; tr ab ba <../old >"$1"; touch -r ../old "$1"`,
	`rm -rf "$1"`,
	`rm -rf "$1"; mkdir -p "$1"`,
	`rm -rf "$1"; ln -s "$2" "$1"`,
	`mv "$1" "$2"`,
	`mv "$1" ../swap; mv "$2" "$1"; mv ../swap "$2"`,
	`chmod u+x "$1"`,
	`test -f "$1" && chmod a-x "$1"`,
	`touch -c "$1"`,
	`echo "$(basename "$2")" >"$(dirname "$1")/.gitignore"`,
	`echo "!$(basename "$2")" >>"$(dirname "$1")/.gitignore"`,
	`echo '*' >"$(dirname "$1")/.gitignore"`,
	`rm "$(dirname "$1")/.gitignore"`,
	`basename "$1" >.git/info/exclude`,
	`basename "$1" >../ignore; git config core.excludesFile "$PWD/../ignore"`,
	`git add -A`,
	`git add -A; git commit -qm change`,
	`git add -N "$1"`,
	`git rm -rq --cached "$1"`,
	`git stash -qu`,
	`git stash apply -q || git reset -q --hard`,
	`git reset -q --hard`,
	`git reset -q HEAD~`,
	`git status`,
	`git update-index --index-version 4`,
	`git update-index --split-index`,
	`git update-index --chmod=+x "$1"`,
}

var setups = []string{
	`git init -q`,
	`git init -q --object-format=sha256`,
	`git init -q; git config core.autocrlf true; git config core.safecrlf false`,
	`git init -q; git config core.safecrlf false; printf 'a\r\n' >a; git add a; echo '* text=auto' >.git/info/attributes`,
	`git init -q; git config core.fileMode false`,
	`git init -q; git config filter.upper.clean 'tr a-z A-Z'; echo 'a filter=upper' >.git/info/attributes`,
}

func TestWarmColdAndGitAgree(t *testing.T) {
	name := rapid.SampledFrom([]string{"a", "a", "a", "b", "b", "a.b", "a-b", "A", "x y", ":(top)", "日本\n語"})
	path := rapid.Map(rapid.SliceOfN(name, 1, 3), func(names []string) string { return "./" + strings.Join(names, "/") })
	text := rapid.SampledFrom([]string{"", `a\n`, `b\n`, `a\r\n`, `b\r\n`, `a\0\r\n`})
	rapid.Check(t, func(r *rapid.T) {
		base := t.TempDir()
		root, dir := filepath.Join(base, "repo"), cache.Dir(filepath.Join(base, "cache"))
		shell(r, base, "mkdir repo; cd repo; "+rapid.SampledFrom(setups).Draw(r, "setup"))
		for range 15 {
			for range rapid.IntRange(1, 3).Draw(r, "edits") {
				shell(r, root, "("+rapid.SampledFrom(edits).Draw(r, "edit")+") || true", path.Draw(r, "$1"), path.Draw(r, "$2"), text.Draw(r, "$3"))
			}
			if rapid.Bool().Draw(r, "aged") {
				time.Sleep(fineTick) // so that the snapshot trusts these stamps
			}
			warm, cold := scanned(t, r, root, dir).Select(Scope{}), scanned(t, r, root, "").Select(Scope{})
			if want := shell(r, root, gitsTree); warm.ID != want || cold.Fingerprint != warm.Fingerprint {
				r.Fatalf("git has %s\nwarm is %v %q\ncold is %v %q\n%s", want, warm.Fingerprint, warm.Files(), cold.Fingerprint, cold.Files(), shell(r, root, "git ls-tree -r "+want))
			}
		}
	})
}

func TestRescanNamesWhatHappened(t *testing.T) {
	root := t.TempDir()
	shell(t, root, "git init -q; mkdir d moved; for f in kept edited undone gone d/gone moved/f; do echo 1 >$f; done; echo out >.gitignore")
	time.Sleep(fineTick)
	w := scanned(t, t, root, "")
	shell(t, root, "echo 2 >edited; echo 2 >undone; echo 1 >undone; rm -r gone d; echo 1 | tee new out tmp; rm tmp; mv moved away; mv away moved")
	changes, err := w.Rescan(t.Context())
	var got []string
	for _, change := range changes {
		got = append(got, change.Path+" "+string(change.Kind))
	}
	if want := "d/gone removed, edited modified, gone removed, moved touched, new added, undone touched"; err != nil || strings.Join(got, ", ") != want {
		t.Errorf("got %q, %v\nwant %s", got, err, want)
	}
}

// A coarse clock can give two writes the same stamp. This file system may not, so the test makes it so.
func TestASecondWriteWithinOneTickIsSeen(t *testing.T) {
	root := t.TempDir()
	shell(t, root, "git init -q; echo 0 >f")
	w, file := scanned(t, t, root, ""), filepath.Join(root, "f")
	for range 100 { // until the scan comes soon enough after the write, even on a busy machine
		if os.WriteFile(file, []byte("1\n"), 0o644) != nil || w.Scan(t.Context()) != nil || w.root.find("f").is(young) {
			break
		}
	}
	shell(t, root, "echo 2 >f")
	w.root.find("f").stamp, _ = cwd.lstat(file)
	if changes, err := w.Rescan(t.Context()); err != nil || len(changes) != 1 || changes[0].Kind != Modified {
		t.Errorf("the scan found %v, %v", changes, err)
	}
}

// Here the index has a file's present stamp beside the id of what it held before.
func TestAnIndexAsYoungAsAFileDoesNotVouchForIt(t *testing.T) {
	root := t.TempDir()
	shell(t, root, "git init -q; echo 2 >f; git add f")
	path := filepath.Join(root, ".git", "index")
	data, _ := os.ReadFile(path)
	st, _ := cwd.lstat(filepath.Join(root, "f"))
	data = bytes.Replace(data, []byte(hashKind{}.id("blob", []byte("2\n"))), []byte(hashKind{}.id("blob", []byte("1\n"))), 1)
	for written, want := range map[int64]string{st.ctime: "2\n", st.ctime + 1e9: "1\n"} {
		if err := errors.Join(os.WriteFile(path, data, 0o644), os.Chtimes(path, time.Time{}, time.Unix(0, written))); err != nil {
			t.Fatal(err)
		}
		if got := scanned(t, t, root, "").root.find("f").id; got != (hashKind{}).id("blob", []byte(want)) {
			t.Errorf("with an index %d ns after the file, its id isn't that of %q", written-st.ctime, want)
		}
	}
}

func TestKeptTreeShowsTheDifference(t *testing.T) {
	root, dir := t.TempDir(), cache.Dir(t.TempDir())
	shell(t, root, "git init -q; mkdir d; for f in same edited d/gone swapped; do echo 1 >$f; done")
	id := scanned(t, t, root, dir).Keep()
	shell(t, root, "echo 2 >edited; rm -r d swapped; mkdir swapped; echo 1 >swapped/new")
	w := scanned(t, t, root, dir)
	kept, ok := w.Kept(id)
	if !ok {
		t.Fatal("the tree wasn't kept")
	}
	var got []string
	for _, change := range w.Select(Scope{}).Diff(kept.Select(Scope{})) {
		got = append(got, change.Path+" "+string(change.Kind))
	}
	if want := "d/gone removed, edited modified, swapped removed, swapped/new added"; strings.Join(got, ", ") != want {
		t.Errorf("got %q\nwant %s", got, want)
	}
}

func FuzzSnapshot(f *testing.F) {
	root, dir := f.TempDir(), cache.Dir(f.TempDir())
	shell(f, root, "git init -q; mkdir d; echo 1 >d/f; ln -s d l")
	repo, _ := git.At(root)
	w, err := Open(f.Context(), repo, Options{Cache: dir})
	if err != nil || w.Scan(f.Context()) != nil {
		f.Fatal("can't scan the seed")
	}
	w.Save()
	seed, _ := os.ReadFile(w.snapshots().Path(w.snapshotName()))
	if !newWorktree(repo, Options{}).decode(seed) {
		f.Fatal("the seed isn't a snapshot")
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		if w := newWorktree(repo, Options{}); w.decode(data) {
			if _, entries := w.top.dir.count(); entries > len(data) {
				t.Errorf("%d bytes gave %d entries", len(data), entries)
			}
		}
	})
}
