package proc

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// PutOffSignals has a signal that would end this process cancel the returned
// context instead, so that work can stop its children and tidy up. If one
// came, resume ends the process by it.
func PutOffSignals(ctx context.Context) (_ context.Context, resume func()) {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 1)
	caught := make(chan os.Signal)
	notify(signals, []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP})
	go func() {
		sig := <-signals
		cancel()
		caught <- sig
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		if sig, ok := (<-caught).(syscall.Signal); ok {
			Exit{Code: 128 + int(sig), Signal: sig}.Mirror()
		}
	}
}

// notify leaves an ignored signal ignored, as under nohup, where a child must inherit that.
func notify(to chan<- os.Signal, signals []os.Signal) {
	for _, sig := range signals {
		if !signal.Ignored(sig) {
			signal.Notify(to, sig)
		}
	}
}
