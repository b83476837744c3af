package e2e

import "testing"

// hushrun changes the policy of one of its own threads while it scans.
func TestTheCheckIsScheduledAsItsCallerIs(t *testing.T) {
	m := newMachine(t)
	const niceAndPolicy = "cut -d' ' -f19,41 /proc/self/stat"
	for _, caller := range []string{"env", "nice -n 5", "chrt --batch 0", "chrt --idle 0"} {
		bare, wrapped := m.sh(caller+" "+niceAndPolicy), m.sh(caller+" hushrun run --force -- "+niceAndPolicy+" 2>/dev/null")
		if wrapped != bare {
			t.Errorf("under %s the check has %q, and the bare command %q", caller, wrapped, bare)
		}
	}
}
