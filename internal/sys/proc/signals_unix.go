//go:build unix

package proc

import (
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hushrun/hushrun/internal/sys/process"
)

var (
	// stopSignals end a Go program as they end any other.
	stopSignals = []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP}
	// crashSignals are those by which a program dies of its own fault.
	crashSignals = []os.Signal{unix.SIGSEGV, unix.SIGABRT, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGTRAP}
	// mishandledSignals end other programs, where Go drops them or prints its stacks.
	// SIGPIPE and SIGXFSZ are left out, since this process's own writes can raise them.
	mishandledSignals = slices.Concat(crashSignals, systemSignals,
		[]os.Signal{unix.SIGQUIT, unix.SIGALRM, unix.SIGVTALRM, unix.SIGXCPU, unix.SIGSYS, unix.SIGUSR1, unix.SIGUSR2})
)

var (
	// childRuns is held while signals go to a child.
	childRuns sync.Mutex
	// ownSignals takes the mishandled signals at other times.
	ownSignals = make(chan os.Signal, 1)
)

// EndOnSignals has this process die quietly of any signal that would end another
// program, except while Run passes signals on. That starts after a few
// milliseconds, since setting it up would be a tenth of a quick skip's time.
func EndOnSignals() {
	time.AfterFunc(10*time.Millisecond, func() {
		childRuns.Lock()
		inheritIgnoredSignals()
		notify(ownSignals, mishandledSignals)
		childRuns.Unlock()
		sig := (<-ownSignals).(syscall.Signal)
		Exit{Code: 128 + int(sig), Signal: sig}.Mirror()
	})
}

// catchSignals sends every signal that would end this process to a channel, until
// release is called. Once release has returned, the channel holds all that came before.
func catchSignals() (signals chan os.Signal, release func()) {
	childRuns.Lock()
	inheritIgnoredSignals()
	signals = make(chan os.Signal, 16)
	notify(signals, slices.Concat(stopSignals, mishandledSignals))
	signal.Stop(ownSignals)
	return signals, sync.OnceFunc(func() {
		notify(ownSignals, mishandledSignals)
		signal.Stop(signals)
		childRuns.Unlock()
	})
}

// inheritIgnoredSignals ignores what the program that started this process ignores, so that a child will too.
//
// Go keeps an ignored SIGHUP or SIGINT, and replaces the others with its own handlers before any
// of our code runs. So the parent has to tell. Not every parent can: Node.js and Python
// ignore SIGPIPE for themselves alone, as shells do SIGQUIT and SIGTERM.
var inheritIgnoredSignals = sync.OnceFunc(func() {
	parent := process.Find(os.Getppid())
	passesOn := []string{"make", "gmake", "perl", "timeout", "time", "xargs", "find", "flock", "systemd"}
	if !parent.IsShell() && !slices.Contains(passesOn, parent.Name) {
		return
	}
	for _, sig := range []syscall.Signal{unix.SIGPIPE, unix.SIGXFSZ, unix.SIGXCPU, unix.SIGALRM, unix.SIGUSR1, unix.SIGUSR2} {
		if parent.IgnoredSignals&(1<<(sig-1)) != 0 {
			signal.Ignore(sig)
		}
	}
})

// interrupts reports whether a signal asks a program to stop. The two others mean what the program makes of them.
func interrupts(sig os.Signal) bool { return sig != unix.SIGUSR1 && sig != unix.SIGUSR2 }
