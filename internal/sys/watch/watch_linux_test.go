package watch

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func start(t *testing.T, setup string, plan Plan) *Watch {
	t.Helper()
	plan.Root, _ = filepath.EvalSymlinks(t.TempDir())
	shell(t, plan.Root, setup)
	w, err := Start(plan)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func expect(t *testing.T, w *Watch, want Seen) {
	t.Helper()
	seen, err := w.Stop()
	for name, use := range seen {
		use.LastOpen = 0 // it has a test of its own
		seen[name] = use
	}
	if err != nil || !maps.Equal(seen, want) {
		t.Errorf("got %+v, %v\nwant %+v", seen, err, want)
	}
}

func TestTellsReadingFromMaking(t *testing.T) {
	setup := "for f in read replaced appended updated untouched; do echo old >$f; done; : >empty"
	w := start(t, setup, Plan{Folders: []string{"."}})
	shell(t, w.root, `cat read empty; test -f untouched
		echo new >made; cat made
		echo new >replaced; cat replaced
		echo new >>appended
		cat updated; echo new >updated`)
	expect(t, w, Seen{
		"read":     {Opens: 1, Read: true},
		"empty":    {Opens: 1, Read: true},
		"made":     {Opens: 2, Written: true},
		"replaced": {Opens: 2, Written: true},
		"appended": {Opens: 1, Written: true},
		"updated":  {Opens: 2, Read: true, Written: true},
	})
}

func TestKeepsTheOrderOfOpens(t *testing.T) {
	w := start(t, "touch a b", Plan{Folders: []string{"."}})
	shell(t, w.root, "cat a b a")
	seen, err := w.Stop()
	if err != nil || seen["b"].LastOpen != 2 || seen["a"].LastOpen != 3 {
		t.Errorf("got %+v, %v", seen, err)
	}
}

func TestFollowsTreesAndLinks(t *testing.T) {
	setup := "mkdir -p out/a/b out/cache other; for d in out/a/b out/cache other; do echo x >$d/f; done; ln -s other/f link"
	leaveOut := func(folder string) bool { return path.Base(folder) == "cache" }
	w := start(t, setup, Plan{Trees: []string{"out", "gone"}, LeaveOut: leaveOut, Links: []string{"link"}})
	shell(t, w.root, "cat out/a/b/f out/cache/f link; ls out/a")
	expect(t, w, Seen{
		"out/a/b/f": {Opens: 1, Read: true},
		"link":      {Opens: 1, Read: true},
		"out/a":     {Opens: 1, Read: true, Folder: true},
	})
}

func TestLeavesOutItsOwnReads(t *testing.T) {
	w := start(t, "echo x >ours; echo x >both; ln -s ours link", Plan{Folders: []string{"."}})
	for _, name := range []string{"ours", "link", "both"} {
		if _, err := fs.ReadFile(FS(w.root), name); err != nil {
			t.Fatal(err)
		}
	}
	shell(t, w.root, "cat both")
	expect(t, w, Seen{"both": {Opens: 1, Read: true}})
}

func TestSaysWhenEventsWereLost(t *testing.T) {
	limit, _ := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	queue, err := strconv.Atoi(strings.TrimSpace(string(limit)))
	if err != nil || queue > 100_000 {
		t.Skip("the kernel's queue is too long to fill")
	}
	w := start(t, "echo x >file", Plan{Folders: []string{"."}})
	// With the listener gone, the queue fills. The second listener finds it so.
	if _, err := syscall.Write(w.stop, []byte{1, 0, 0, 0, 0, 0, 0, 0}); err != nil {
		t.Fatal(err)
	}
	_ = w.finished()
	for range queue {
		_, _ = os.ReadFile(filepath.Join(w.root, "file"))
	}
	w.finished = w.listen
	if _, err := w.Stop(); !errors.Is(err, errLostEvents) {
		t.Errorf("got %v", err)
	}
}
