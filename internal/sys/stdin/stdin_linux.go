package stdin

import (
	"fmt"
	"os"
	"strconv"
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

// hasProducer reports whether a command before this one in a shell's pipeline is still running.
func hasProducer() bool {
	pipe, err := os.Readlink("/proc/self/fd/0")
	if err != nil {
		return false
	}
	has := func(id string, fd int) bool {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%s/fd/%d", id, fd))
		return target == pipe
	}
	shell := os.Getppid()
	for has(strconv.Itoa(shell), 0) {
		shell = process.Find(shell).Parent
	}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", shell))
	for child := range strings.FieldsSeq(string(children)) {
		if id, err := strconv.Atoi(child); err == nil && has(child, 1) {
			name := process.Find(id).Name
			return name != "" && name != "sleep" && name != "tail"
		}
	}
	return false
}
