//go:build unix

package outputs

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/gittest"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newTree returns a repository that ignores out and logs, and declares out and notes.
// Its parent folder is the test's own too.
func newTree(t *testing.T) (Declared, blob.Store) {
	t.Setenv("HOME", t.TempDir())
	root := filepath.Join(t.TempDir(), "repo")
	gittest.Git(t, filepath.Dir(root), "init", "-q", root)
	must(t, os.WriteFile(filepath.Join(root, ".gitignore"), []byte("out\nlogs\n"), 0o644))
	repo, _ := git.At(root)
	isCode := func(path string) bool { return path == "out/tracked" || path == "out/submodule" }
	d := Declared{Repo: repo, Globs: []string{"out", "notes"}, IsCode: isCode, Notes: cache.Dir(t.TempDir())}
	return d, blob.In(cache.Dir(t.TempDir()), check.OutputsBlob)
}

func listing(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		paths = append(paths, path)
		return nil
	})
	return paths
}

// forged is a bundle of one frame whose index may say anything.
func forged(content []byte, files ...file) []byte {
	var bundle bytes.Buffer // which takes every write
	out := &counter{Writer: &bundle}
	_ = compress(out, func(w io.Writer) error { _, err := w.Write(content); return err })
	_ = writeIndex(out, []frame{{files: files, stored: out.written}})
	return bundle.Bytes()
}

func put(t *testing.T, store blob.Store, bundle []byte) check.Blob {
	b, err := store.Put(func(w io.Writer) error { _, err := w.Write(bundle); return err })
	must(t, err)
	return b
}

func TestABadBundleChangesNothing(t *testing.T) {
	d, store := newTree(t)
	outside := filepath.Dir(d.Repo.Root)
	must(t, os.MkdirAll(d.onDisk("out/folder"), 0o755))
	must(t, os.Symlink(outside, d.onDisk("out/link")))
	must(t, os.Symlink(filepath.Join(outside, "target"), d.onDisk("out/pointer")))
	named := func(paths ...string) []byte {
		files := []file{{path: "out/a", size: 1}} // it is fine, and mustn't be written either
		for _, path := range paths {
			files = append(files, file{path: path, size: 1})
		}
		slices.SortFunc(files, func(a, b file) int { return strings.Compare(a.path, b.path) })
		return forged(make([]byte, len(files)), files...)
	}
	many := make([]file, maxFiles+1)
	for i := range many {
		many[i].path = fmt.Sprintf("out/%06d", i)
	}
	const path, malformed = "isn't a path", "malformed"
	for name, c := range map[string]struct {
		bundle []byte
		want   string
	}{
		"above the root":       {named("out/../../x"), path},
		"absolute":             {named(outside + "/x"), path},
		"in .git":              {named("out/.git/config"), path},
		"in .git on macOS":     {named("out/.G\u200cit/config"), path},
		"in .git on Windows":   {named("out/GIT~1/config"), path},
		"ignore rules":         {named("out/.gitignore"), path},
		"undeclared":           {named("logs/x"), "isn't among the declared"},
		"not ignored":          {named("notes/x"), "git doesn't ignore notes/x"},
		"tracked":              {named("out/tracked"), "part of the code"},
		"in a submodule":       {named("out/submodule/x"), "another repository"},
		"through a link":       {named("out/link/x"), "out/link is a link"},
		"onto a link":          {named("out/pointer"), "out/pointer is a link"},
		"onto a folder":        {named("out/folder"), "out/folder is a folder"},
		"twice":                {named("out/a"), malformed},
		"a file and a folder":  {named("out/a/b"), "file exists"},
		"too many":             {forged(nil, many...), "over 20000 files"},
		"too large":            {forged(nil, file{path: "out/a", size: maxBytes}, file{path: "out/b", size: 1}), "over 1024 MiB"},
		"more than it says":    {forged(make([]byte, 32<<20), file{path: "out/a", size: 1}), malformed},
		"more, when streamed":  {forged(make([]byte, 32<<20), file{path: "out/a", size: 2 * frameBytes}), malformed},
		"less than it says":    {forged([]byte("x"), file{path: "out/a", size: 2}), malformed},
		"less, when streamed":  {forged([]byte("x"), file{path: "out/a", size: 2 * frameBytes}), malformed},
		"of some other format": {[]byte("tar"), "format"},
	} {
		before := listing(outside)
		if _, err := d.Restore(t.Context(), store, put(t, store, c.bundle)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		if !slices.Equal(listing(outside), before) {
			t.Fatalf("%s: files were written", name)
		}
	}
	_, err := d.Restore(t.Context(), store, put(t, store, named("out/b")))
	must(t, err)
}

func TestWhatWasKeptComesBackUnderConcurrentRestores(t *testing.T) {
	d, store := newTree(t)
	names := rapid.StringMatching(`out/([ab]/){0,3}[c-e é*\n]{1,3}`)
	sizes := rapid.SampledFrom([]int{0, 1, 63, 70_000, frameBytes - 1, frameBytes, frameBytes + 1})
	for seed := range 10 {
		want := map[string][]byte{}
		must(t, os.RemoveAll(d.onDisk("out")))
		for name, size := range rapid.MapOfN(names, sizes, 1, 8).Example(seed) {
			want[name] = bytes.Repeat([]byte(name), size)[:size]
			must(t, os.MkdirAll(filepath.Dir(d.onDisk(name)), 0o755))
			must(t, os.WriteFile(d.onDisk(name), want[name], 0o644))
		}
		b, err := d.Keep(t.Context(), nil, store)
		must(t, err)
		before := listing(d.Repo.Root)
		must(t, os.RemoveAll(d.onDisk("out")))
		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				if count, err := d.Restore(t.Context(), store, b); err != nil || count != len(want) {
					t.Errorf("%d files of %d came back: %v", count, len(want), err)
				}
			})
		}
		group.Wait()
		for name, content := range want {
			if got, err := os.ReadFile(d.onDisk(name)); err != nil || !bytes.Equal(got, content) {
				t.Errorf("%q differs: %v", name, err)
			}
		}
		if after := listing(d.Repo.Root); !slices.Equal(after, before) {
			t.Fatalf("the tree has %q, and had %q", after, before)
		}
	}
}

func FuzzParseIndex(f *testing.F) {
	f.Add(encodeIndex([]frame{{files: []file{{"a", 3, true}, {"b/c", 0, false}}, stored: 9}}), uint32(9))
	f.Fuzz(func(t *testing.T, index []byte, stored uint32) {
		frames, err := parseIndex(index, int64(stored))
		if err != nil {
			return
		}
		var size int64
		for _, f := range frames {
			if size += f.size(); size > maxBytes || f.size() < 0 || f.offset+f.stored > int64(stored) {
				t.Fatalf("the frame %+v is past the limits", f)
			}
		}
	})
}
