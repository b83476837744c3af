package source

import (
	"context"
	"runtime"

	"github.com/hushrun/hushrun/internal/safely"
)

// headStart is a first scan that begins before git has said what its settings
// are, on a guess at them. In a small new clone, that wait is as long as the scan.
type headStart struct {
	guess *Worktree
	stop  context.CancelFunc
	done  chan error
}

func (w *Worktree) startAhead(ctx context.Context) *headStart {
	h := &headStart{guess: newWorktree(w.repo, w.options), done: make(chan error, 1)}
	h.guess.settings.FileMode, h.guess.settings.Symlinks = runtime.GOOS != "windows", runtime.GOOS != "windows"
	ctx, h.stop = context.WithCancel(ctx)
	go func() { h.done <- safely.Do(func() error { return h.guess.Scan(ctx) }) }()
	return h
}

// fits reports whether the guess was right about all that a scan depends on.
func (h *headStart) fits(w *Worktree) bool {
	guess, is := h.guess.settings, w.settings
	return guess.FileMode == is.FileMode && guess.Symlinks == is.Symlinks && !is.SHA256 && w.outer == 0
}

// adopt makes the head start's scan w's own, and reports whether it could.
func (h *headStart) adopt(w *Worktree) bool {
	defer h.stop()
	if <-h.done != nil {
		return false
	}
	w.top, w.index, w.root, w.nested = h.guess.top, h.guess.index, h.guess.root, h.guess.nested
	w.newRules, w.unsaved = false, true
	return true
}
