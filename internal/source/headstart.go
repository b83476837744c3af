package source

import (
	"context"
	"runtime"

	"github.com/hushrun/hushrun/internal/sys/safely"
)

// headStart is a first scan that runs in the background, before anyone asks for it.
type headStart struct {
	on     *Worktree
	cancel context.CancelFunc
	wait   func() error
}

func (w *Worktree) startAhead(ctx context.Context) *headStart {
	h := &headStart{on: w}
	ctx, h.cancel = context.WithCancel(ctx)
	h.wait = safely.Start(func() error {
		_, err := w.scanFiles(ctx, false)
		return err
	})
	return h
}

// guess returns a twin of w with the usual settings, to scan before git has said
// what they are. In a small new clone, that wait is as long as the scan.
func (w *Worktree) guess() *Worktree {
	twin := newWorktree(w.repo, w.options)
	twin.settings.FileMode, twin.settings.Symlinks = runtime.GOOS != "windows", runtime.GOOS != "windows"
	return twin
}

// fits reports whether a guess was right about all that a scan depends on.
func (h *headStart) fits(w *Worktree) bool {
	guess, is := h.on.settings, w.settings
	return guess.FileMode == is.FileMode && guess.Symlinks == is.Symlinks && !is.SHA256 && w.outer == 0
}

// catchUp waits for the head start and makes its scan w's own. It reports whether there was one that succeeded.
func (w *Worktree) catchUp() bool {
	h := w.ahead
	if h == nil {
		return false
	}
	w.ahead = nil
	defer h.cancel()
	if h.wait() != nil {
		w.top, w.root = entry{}, nil // a panic may have left half a scan
		return false
	}
	if h.on != w {
		w.top, w.index, w.root, w.nested = h.on.top, h.on.index, h.on.root, h.on.nested
		w.newRules, w.unsaved = false, true
	}
	return true
}

// abandon ends the head start, if there is one, and keeps nothing of it.
func (w *Worktree) abandon() {
	if h := w.ahead; h != nil {
		h.cancel()
		_ = h.wait()
		w.ahead, w.top, w.root = nil, entry{}, nil
	}
}
