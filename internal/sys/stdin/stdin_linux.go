package stdin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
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

// writesToStdin reports whether a process has this one's stdin open for writing alone. That isn't known of another user's.
func writesToStdin(id int) (writes, known bool) {
	pipe, _ := os.Readlink("/proc/self/fd/0")
	dir := fmt.Sprintf("/proc/%d/fd/", id)
	files, err := os.ReadDir(dir)
	writes = slices.ContainsFunc(files, func(file os.DirEntry) bool {
		target, _ := os.Readlink(dir + file.Name())
		if target != pipe {
			return false
		}
		link, err := file.Info() // its mode says how the file was opened
		return err == nil && link.Mode()&0o600 == 0o200
	})
	return writes, !os.IsPermission(err)
}

// onlyWaits knows the two commands with which people hold a pipe open and write nothing.
func onlyWaits(id int) bool {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id))
	program, args, _ := strings.Cut(string(line), "\x00")
	program = filepath.Base(program)
	return program == "sleep" || program == "tail" && args == "-f\x00/dev/null\x00"
}
