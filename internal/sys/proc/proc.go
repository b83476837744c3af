// Package proc runs a check's command so that it behaves as it would bare: it
// inherits the terminal, the streams and the process group.
package proc

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// The statuses of a command that didn't start, as a shell gives them.
const (
	CannotStart = 126
	NotFound    = 127
)

// Command is a child to run.
type Command struct {
	Args []string
	Env  []string
	// Recorder, if set, gets a copy of stdout and stderr. The command then has a pipe in place of a terminal.
	Recorder Recorder
}

// Recorder takes a copy of a command's output. Its methods may be called at once.
type Recorder interface {
	io.Writer
	// WriteSection takes output that went straight to a file.
	WriteSection(*io.SectionReader)
}

// Exit is how a command ended.
type Exit struct {
	// Code is the exit status, or 128 plus the number of the signal that ended it.
	Code int
	// Signal is the signal that ended it, or nil.
	Signal os.Signal
	// Crashed says that Signal came from a fault of its own, such as SIGSEGV.
	Crashed bool
	// Interrupted says that it was asked to stop, whatever it made of that.
	Interrupted bool
	// Interactive says that it took the terminal raw, as a watcher does to read keys.
	Interactive bool
	// StartErr is why it didn't start.
	StartErr error
}

var errNoInterpreter = errors.New("the interpreter that it names isn't there")

func startFailed(err error) Exit {
	var pathErr *fs.PathError
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return Exit{Code: NotFound, StartErr: errors.New("command not found")}
	case errors.Is(err, errNoInterpreter):
		return Exit{Code: NotFound, StartErr: err}
	case errors.As(err, &pathErr):
		err = pathErr.Err
	}
	return Exit{Code: CannotStart, StartErr: err}
}

// lookPath finds a program as a shell does, relative PATH entries included.
func lookPath(program string) (string, error) {
	path, err := exec.LookPath(program)
	if errors.Is(err, exec.ErrDot) {
		err = nil
	}
	return path, err
}

// plainFileOnPath returns the file that a program's name stands for, executable or not, or "".
func plainFileOnPath(program string) string {
	dirs := []string{""}
	if filepath.Base(program) == program {
		dirs = filepath.SplitList(os.Getenv("PATH"))
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, program)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

func isText(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 80)
	n, _ := file.Read(head)
	return !slices.Contains(head[:n], 0)
}

// watchRaw polls the terminal until stop is called, which reports whether it
// was ever raw. Nothing announces a change of mode. Polls thin out after the
// first second, as a person takes longer than 20 ms to see a prompt and quit.
func watchRaw(isRaw func() bool) (stop func() bool) {
	done := make(chan struct{})
	seen := make(chan bool, 1)
	go func() {
		for polls := 0; !isRaw(); polls++ {
			pause := 2 * time.Millisecond
			if polls >= 500 {
				pause = 20 * time.Millisecond
			}
			select {
			case <-done:
				seen <- isRaw()
				return
			case <-time.After(pause):
			}
		}
		seen <- true
	}()
	return func() bool {
		close(done)
		return <-seen
	}
}
