package stdin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hushrun/hushrun/internal/sys/process"
)

const countBytes = unix.TIOCINQ

// peekPipe returns the start of what waits in stdin, and leaves it there.
func peekPipe() (waiting []byte, ok bool) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return nil, false
	}
	defer unix.Close(ends[0])
	defer unix.Close(ends[1])
	copied, err := unix.Tee(0, ends[1], peekSize, unix.SPLICE_F_NONBLOCK)
	if err != nil || copied == 0 {
		return nil, false
	}
	waiting = make([]byte, peekSize)
	n, err := unix.Read(ends[0], waiting)
	return waiting[:max(n, 0)], err == nil
}

// hasProducer reports whether a process beside this one may still write to stdin, as an earlier
// command of a pipeline does. The runners and agents that merely hold stdin open are ancestors.
func hasProducer() bool {
	pipe, err := os.Readlink("/proc/self/fd/0")
	if err != nil {
		return false
	}
	family := append(process.Ancestors(), os.Getpid())
	return slices.ContainsFunc(process.Group(), func(p process.Process) bool {
		return !slices.Contains(family, p.ID) && canWrite(p.ID, pipe) && !onlyWaits(p.ID)
	})
}

// canWrite reports whether a process has the named pipe open for writing alone.
func canWrite(id int, pipe string) bool {
	dir := fmt.Sprintf("/proc/%d/fd/", id)
	files, _ := os.ReadDir(dir)
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		if target, _ := os.Readlink(dir + file.Name()); target != pipe {
			return false
		}
		link, err := file.Info() // its mode says how the file was opened
		return err == nil && link.Mode()&0o600 == 0o200
	})
}

// onlyWaits knows the two commands with which people hold a pipe open and write nothing.
func onlyWaits(id int) bool {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id))
	program, args, _ := strings.Cut(string(line), "\x00")
	program = filepath.Base(program)
	return program == "sleep" || program == "tail" && args == "-f\x00/dev/null\x00"
}
