package git

import "testing"

// A writer that is late looks the same to exec as a reader that a busy machine has held up.
func TestAnAnswerThatIsSlowToReadComesWhole(t *testing.T) {
	t.Parallel()
	call := Call{Dir: t.TempDir(), Args: []string{"-c", "alias.slow=!(sleep 1.5; echo rest) & echo start", "slow"}}
	if out, err := call.Output(t.Context()); err != nil || string(out) != "start\nrest\n" {
		t.Errorf("git printed %q: %v", out, err)
	}
}
