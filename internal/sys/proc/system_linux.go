package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	getTermios = unix.TCGETS
	countBytes = unix.TIOCINQ
)

// childAttributes has the child die with this process, which can't pass on a SIGKILL.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL} }

func describe(id int) process {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id)) // "ID (NAME) STATE PARENT GROUP ..."
	text := string(stat)
	open, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
	fields := strings.Fields(text[end+1:])
	if open < 0 || end < open || len(fields) < 3 {
		return process{}
	}
	p := process{id: id, name: text[open+1 : end], stopped: fields[0] == "T"}
	p.parent, _ = strconv.Atoi(fields[1])
	p.group, _ = strconv.Atoi(fields[2])
	return p
}

func processes() (table []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			table = append(table, describe(id))
		}
	}
	return table
}

// peekPipe returns the start of what waits in stdin, and leaves it there.
func peekPipe() (waiting []byte, ok bool) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return nil, false
	}
	defer unix.Close(ends[0])
	defer unix.Close(ends[1])
	if n, err := unix.Tee(0, ends[1], peekSize, unix.SPLICE_F_NONBLOCK); err != nil || n == 0 {
		return nil, false
	}
	waiting = make([]byte, peekSize)
	n, err := unix.Read(ends[0], waiting)
	return waiting[:max(n, 0)], err == nil
}

// producer returns the name of the command before this one in a shell's
// pipeline: a sibling, of this process or of a wrapper such as npm, whose
// stdout is our stdin. The runners and agents that hold stdin open are parents.
func producer() string {
	pipe, err := os.Readlink("/proc/self/fd/0")
	if err != nil {
		return ""
	}
	has := func(id string, fd int) bool {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%s/fd/%d", id, fd))
		return target == pipe
	}
	shell := os.Getppid()
	for has(strconv.Itoa(shell), 0) {
		shell = describe(shell).parent
	}
	children, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(shell), "task", strconv.Itoa(shell), "children"))
	for child := range strings.FieldsSeq(string(children)) {
		if id, err := strconv.Atoi(child); err == nil && has(child, 1) {
			return describe(id).name
		}
	}
	return ""
}

// pathOf returns a path by which an open file can be opened again.
func pathOf(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
