package safely

import "testing"

func TestAGoroutinesPanicBecomesTheWaitersError(t *testing.T) {
	finished := false
	err := Do(func() error {
		var group Group
		group.Go(func() { panic("broken") })
		group.Go(func() { finished = true })
		group.Wait()
		return nil
	})
	if err == nil || err.Error() != "internal error: broken" || !finished {
		t.Errorf("got %v, and the other goroutine finished: %t", err, finished)
	}
}
