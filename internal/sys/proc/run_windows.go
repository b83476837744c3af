package proc

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Run runs a command to its end. The console sends Ctrl-C to the child itself.
// It doesn't wait for what the command leaves in the background.
func Run(c Command) Exit {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	cmd := Cmd(context.Background(), c.Args)
	cmd.Env = c.Env
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	if c.Recorder != nil {
		cmd.Stdout = io.MultiWriter(os.Stdout, c.Recorder)
		cmd.Stderr = io.MultiWriter(os.Stderr, c.Recorder)
		cmd.WaitDelay = 2 * time.Second // for a process in the background that holds the pipes
		if sameFile(os.Stdout, os.Stderr) {
			cmd.Stderr = cmd.Stdout // one pipe for both keeps their order
		}
	}
	stopWatching := func() bool { return false }
	if _, isConsole := consoleMode(); isConsole && !rawConsole() {
		stopWatching = watchRaw(rawConsole)
	}
	if err := cmd.Start(); err != nil {
		stopWatching()
		return startFailed(err)
	}
	release := bind(cmd.Process.Pid)
	_ = cmd.Wait() // the status is in ProcessState, and is -1 without one
	release()
	signal.Stop(signals)
	code := cmd.ProcessState.ExitCode()
	interrupted := len(signals) > 0 || uint32(code) == uint32(windows.STATUS_CONTROL_C_EXIT)
	return Exit{Code: code, Interactive: stopWatching(), Interrupted: interrupted}
}

// sameFile compares the objects behind two handles, since pipes have no identity that os.SameFile could use.
func sameFile(a, b *os.File) bool {
	compare := windows.NewLazySystemDLL("kernelbase.dll").NewProc("CompareObjectHandles")
	if compare.Find() != nil {
		return a.Fd() == b.Fd()
	}
	same, _, _ := compare.Call(a.Fd(), b.Fd())
	return same != 0
}

// bind has the child and its own children die if this process is killed before release.
func bind(id int) (release func()) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return func() {}
	}
	limit := func(flags uint32) {
		info := windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{}
		info.BasicLimitInformation.LimitFlags = flags | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
		_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
			uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	}
	limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	if child, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(id)); err == nil {
		_ = windows.AssignProcessToJobObject(job, child)
		_ = windows.CloseHandle(child)
	}
	return func() {
		limit(0)
		_ = windows.CloseHandle(job)
	}
}

func consoleMode() (mode uint32, isConsole bool) {
	err := windows.GetConsoleMode(windows.Stdin, &mode)
	return mode, err == nil
}

func rawConsole() bool {
	mode, isConsole := consoleMode()
	return isConsole && mode&windows.ENABLE_LINE_INPUT == 0
}

// EndOnSignals does nothing, since Windows has no signal that Go mishandles.
func EndOnSignals() {}

// Mirror ends this process with the command's status.
func (e Exit) Mirror() { os.Exit(e.Code) }

// Stderr returns the error stream.
func Stderr() *os.File { return os.Stderr }
