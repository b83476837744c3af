package sysmon

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// policyOfChild returns the scheduling policy of a process that this thread starts: 0 is the usual one, and 3 is batch.
func policyOfChild(t *testing.T) string {
	t.Helper()
	stat, err := exec.Command("cat", "/proc/self/stat").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(stat))[40]
}

func TestAThreadThatTheMonitorStartedPassesNothingOn(t *testing.T) {
	runtime.LockOSThread() // and it ends with the test
	if !changePolicy(unix.Gettid(), unix.SCHED_NORMAL, unix.SCHED_BATCH) {
		t.Skip("this process can't change its threads from the usual policy")
	}
	Restore()
	if got := policyOfChild(t); got != "3" {
		t.Fatalf("without Yield the policy is the user's, but it became %s", got)
	}
	yielding = os.Getpid()
	defer func() { yielding = 0 }()
	Restore()
	if got := policyOfChild(t); got != "0" {
		t.Fatalf("the child has policy %s", got)
	}
}
