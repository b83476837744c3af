package sysmon

import (
	"os"

	"golang.org/x/sys/unix"
)

// yielding is the monitor's thread id once Yield has changed its policy.
var yielding int

// Yield has the monitor wait for its turn on a busy core. It keeps its share of
// time, and a policy that the user chose stays. Call it before main.
func Yield() {
	if mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err != nil || mode != unix.SECCOMP_MODE_DISABLED {
		return // a filter may kill the process for the calls below
	}
	// The monitor is the first thread that the runtime starts. Where another process got that id, nothing is done.
	pid := os.Getpid()
	if unix.Tgkill(pid, pid+1, 0) == nil && changePolicy(pid+1, unix.SCHED_NORMAL, unix.SCHED_BATCH) {
		yielding = pid + 1
	}
}

// Restore undoes Yield for the monitor and for the calling thread, which the
// monitor may have started. A locked thread can then start a process that inherits nothing of it.
func Restore() {
	if yielding != 0 {
		changePolicy(yielding, unix.SCHED_BATCH, unix.SCHED_NORMAL)
		changePolicy(unix.Gettid(), unix.SCHED_BATCH, unix.SCHED_NORMAL)
	}
}

func changePolicy(thread int, from, to uint32) bool {
	attr, err := unix.SchedGetAttr(thread, 0)
	if err != nil || attr.Policy != from {
		return false
	}
	attr.Policy, attr.Runtime = to, 0 // the default slice, which would otherwise become a chosen one
	return unix.SchedSetAttr(thread, attr, 0) == nil
}
