package gitref

import (
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

func TestPushesAreSpacedOutAfterABurst(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	laptop := m.laptop()
	start := time.Now()
	for range pushBurst {
		if laptop.nextTurn().After(time.Now()) {
			t.Fatal("a push of the first burst has to wait")
		}
		record(t, laptop, "test", check.Passed)
		must(t, laptop.SyncInTurn(t.Context()))
	}
	if turn := laptop.last(lastPush).NextTurn; turn.Before(start.Add(pushSpacing)) || len(m.segments()) != pushBurst {
		t.Errorf("after %d pushes the next may begin %v after the first", len(m.segments()), turn.Sub(start))
	}

	laptop.note(lastPush, attempt{NextTurn: time.Now().AddDate(1, 0, 0)})
	if wait := time.Until(laptop.nextTurn()); wait > pushSpacing {
		t.Errorf("after the clock was set back, a push waits %v", wait)
	}
}
