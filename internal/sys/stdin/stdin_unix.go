//go:build unix

package stdin

import (
	"io"

	"golang.org/x/sys/unix"
)

func currentState() (in State) {
	var st unix.Stat_t
	if unix.Fstat(0, &st) != nil {
		return in
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		in.waiting = st.Size
		in.offset, _ = unix.Seek(0, 0, io.SeekCurrent)
	case unix.S_IFIFO, unix.S_IFSOCK: // Node.js gives its children sockets for pipes
		poll := []unix.PollFd{{Events: unix.POLLIN}}
		ready, _ := unix.Poll(poll, 0)
		in.waiting = int64(BytesInPipe(0))
		in.open = ready <= 0 || in.waiting > 0 && poll[0].Revents&unix.POLLHUP == 0
	}
	return in
}

// BytesInPipe returns how much waits to be read from a pipe or a socket.
func BytesInPipe(fd int) int {
	count, _ := unix.IoctlGetInt(fd, countBytes)
	return int(int32(count))
}

func peek() ([]byte, bool) {
	waiting := make([]byte, peekSize)
	if n, err := unix.Pread(0, waiting, 0); err == nil {
		return waiting[:n], true
	}
	if n, _, err := unix.Recvfrom(0, waiting, unix.MSG_PEEK|unix.MSG_DONTWAIT); err == nil {
		return waiting[:n], true
	}
	return peekPipe()
}
