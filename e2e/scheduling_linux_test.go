package e2e

import (
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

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

// A hardened service may be killed for changing a thread's policy.
func TestTheCheckRunsWhereSchedulingCallsAreFatal(t *testing.T) {
	m := newMachine(t)
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_SCHED_SETATTR, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_KILL_PROCESS},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // only this thread and its children get the filter, and it ends with the test
	m.must(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(program))); errno != 0 {
		t.Skip("this kernel takes no seccomp filter:", errno)
	}
	for range 5 { // on a busy machine hushrun doesn't always find the thread
		m.start("hushrun run -- sh -c 'exit 7'").exits(7)
	}
}
