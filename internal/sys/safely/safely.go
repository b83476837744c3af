// Package safely keeps a fault in hushrun from costing a check its run or its
// exit code. A panic in any goroutine would otherwise end the whole process.
package safely

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// Do runs work, and turns its panic into an error.
func Do(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}

// Start is Do on another goroutine. The function that it returns waits for the outcome.
func Start(work func() error) (wait func() error) {
	done := make(chan error, 1)
	go func() { done <- Do(work) }()
	return sync.OnceValue(func() error { return <-done })
}

// Group is a sync.WaitGroup that hands a goroutine's panic to whoever waits, where Do can catch it.
type Group struct {
	running  sync.WaitGroup
	panicked atomic.Pointer[string]
}

// Go starts work.
func (g *Group) Go(work func()) {
	g.running.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				g.panicked.CompareAndSwap(nil, new(fmt.Sprint(cause)))
			}
		}()
		work()
	})
}

// Wait returns when all the work has, and panics if any did.
func (g *Group) Wait() {
	g.running.Wait()
	if cause := g.panicked.Load(); cause != nil {
		panic(*cause)
	}
}
