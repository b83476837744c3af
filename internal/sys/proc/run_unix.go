//go:build unix

package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/hushrun/hushrun/internal/sys/process"
)

// Run runs a command to its end, passing on the signals that this process gets
// meanwhile. It doesn't wait for what the command leaves in the background.
func Run(c Command) Exit {
	signals, release := catchSignals()
	defer release()
	stopWatching := func() bool { return false }
	if term.IsTerminal(0) && !rawTerminal() {
		stopWatching = watchRaw(rawTerminal)
	}
	streams := newCapture(c.Recorder)
	defer streams.finish()
	child, err := start(c, streams.files)
	streams.started()
	if err != nil {
		stopWatching()
		return startFailed(err)
	}
	ended := make(chan unix.WaitStatus)
	go func() { ended <- wait(child) }()
	var exit Exit
	var family []int
	for {
		select {
		case sig := <-signals:
			exit.Interrupted = exit.Interrupted || interrupts(sig)
			if sig == unix.SIGTERM || sig == unix.SIGHUP {
				family = append(family, descendants(child)...)
			}
			// A terminal sends these two to the whole foreground group itself.
			if sig != unix.SIGINT && sig != unix.SIGQUIT || !inForeground() {
				_ = unix.Kill(child, sig.(syscall.Signal))
			}
		case status := <-ended:
			release() // which first delivers a Ctrl-C that the child was quicker to act on
			for len(signals) > 0 {
				exit.Interrupted = interrupts(<-signals) || exit.Interrupted
			}
			endOrphans(family)
			exit.Interactive = stopWatching()
			exit.Code = status.ExitStatus()
			if status.Signaled() {
				exit.Code = 128 + int(status.Signal())
				exit.Signal = status.Signal()
				exit.Crashed = slices.Contains(crashSignals, exit.Signal)
			}
			return exit
		}
	}
}

func start(c Command, files []uintptr) (int, error) {
	path, err := lookPath(c.Args[0])
	if err != nil {
		if !strings.Contains(c.Args[0], "/") && plainFileOnPath(c.Args[0]) != "" {
			err = fs.ErrPermission // it is there, and can't be executed
		}
		return 0, err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	attr := &syscall.ProcAttr{Env: c.Env, Files: files, Sys: childAttributes()}
	child, err := syscall.ForkExec(path, c.Args, attr)
	if errors.Is(err, unix.ENOEXEC) && isText(path) { // a script without #!, which a shell would run itself
		return syscall.ForkExec("/bin/sh", append([]string{"sh", path}, c.Args[1:]...), attr)
	}
	if errors.Is(err, fs.ErrNotExist) { // lookPath has just found it
		err = errNoInterpreter
	}
	return child, err
}

func wait(child int) (status unix.WaitStatus) {
	for {
		_, err := unix.Wait4(child, &status, 0, nil)
		if err == nil {
			return status
		} else if !errors.Is(err, unix.EINTR) {
			return CannotStart << 8 // never a pass
		}
	}
}

// descendants returns the processes below parent that share this one's group.
// One that has left the group, such as a daemon, is meant to outlive it.
func descendants(parent int) []int {
	group := process.Group()
	ids := []int{parent}
	for i := 0; i < len(ids); i++ {
		for _, p := range group {
			if p.Parent == ids[i] && !slices.Contains(ids, p.ID) {
				ids = append(ids, p.ID)
			}
		}
	}
	return ids[1:]
}

// endOrphans ends what a terminated child left behind, as `sh -c` does with its command.
func endOrphans(family []int) {
	for _, id := range family {
		if process.Find(id).Group == unix.Getpgrp() {
			_ = unix.Kill(id, unix.SIGTERM)
		}
	}
}

func inForeground() bool {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer unix.Close(tty)
	group, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// rawTerminal reports whether stdin is raw for this job. While the job is in
// the background, the mode is that of the shell's line editor.
func rawTerminal() bool {
	if group, err := unix.IoctlGetInt(0, unix.TIOCGPGRP); err == nil && group != unix.Getpgrp() {
		return false
	}
	mode, err := unix.IoctlGetTermios(0, getTermios)
	return err == nil && mode.Lflag&unix.ICANON == 0
}

// Mirror ends this process the way the command ended: by the same signal, or with the same status.
func (e Exit) Mirror() {
	if sig, ok := e.Signal.(syscall.Signal); ok {
		_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) // the child's core is the one to keep
		if slices.Contains(stopSignals, e.Signal) || sig == unix.SIGKILL {
			_ = unix.Kill(os.Getpid(), sig)
			time.Sleep(time.Second) // another thread may take the signal
		} else { // Go would print a stack or ignore it; exec restores the default action
			_ = unix.Exec("/bin/sh", []string{"sh", "-c", fmt.Sprintf("kill -%d $$; exit %d", sig, e.Code)}, nil)
		}
	}
	os.Exit(e.Code)
}

// Stderr returns the error stream as a file whose closed pipe is only an error.
// Writing to a closed os.Stderr would end the process with SIGPIPE.
func Stderr() *os.File {
	fd, err := unix.FcntlInt(2, unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return os.Stderr
	}
	return os.NewFile(uintptr(fd), "stderr")
}
