//go:build unix

package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/hushrun/hushrun/internal/sys/stdin"
)

// capture copies a child's stdout and stderr to a Recorder. A stream that it
// can't copy without harm is left alone.
type capture struct {
	// files is the child's stdin, stdout and stderr.
	files  []uintptr
	relays []*relay
	marks  []mark
}

func newCapture(recorder Recorder) *capture {
	c := &capture{files: []uintptr{0, 1, 2}}
	if recorder == nil {
		return c
	}
	var stdout, stderr unix.Stat_t
	if unix.Fstat(1, &stdout) != nil || unix.Fstat(2, &stderr) != nil {
		return c
	}
	c.add(1, &stdout, recorder)
	if stderr.Dev != stdout.Dev || stderr.Ino != stdout.Ino || stderr.Ino == 0 {
		c.add(2, &stderr, recorder)
	} else if len(c.relays) > 0 {
		c.files[2] = c.files[1] // one pipe for both keeps their order
	}
	return c
}

func (c *capture) add(fd int, stream *unix.Stat_t, recorder Recorder) {
	switch kind := stream.Mode & unix.S_IFMT; {
	case kind == unix.S_IFREG:
		c.marks = append(c.marks, markFile(fd, stream.Size, recorder))
	case kind == unix.S_IFIFO, kind == unix.S_IFSOCK, kind == unix.S_IFCHR && (isNull(stream) || term.IsTerminal(fd)):
		if r, err := startRelay(fd, recorder); err == nil {
			c.relays = append(c.relays, r)
			c.files[fd] = uintptr(r.inlet)
		}
	}
}

func isNull(device *unix.Stat_t) bool {
	var null unix.Stat_t
	return unix.Stat(os.DevNull, &null) == nil && device.Rdev == null.Rdev
}

// started closes this process's own way into each pipe.
func (c *capture) started() {
	for _, r := range c.relays {
		_ = unix.Close(r.inlet)
	}
}

// finish returns once all that the child wrote has been passed on.
func (c *capture) finish() {
	for _, r := range c.relays {
		_ = unix.Close(r.stop)
	}
	for _, r := range c.relays {
		r.running.Wait()
	}
	for _, m := range c.marks {
		m.readBack()
	}
}

// mark is where a file stood before the child. The child writes to the file
// itself, since a pipe would slow it and make Node.js drop output at exit.
type mark struct {
	fd       int
	offset   int64
	recorder Recorder
}

func markFile(fd int, size int64, recorder Recorder) mark {
	m := mark{fd, size, recorder}
	if flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); flags&unix.O_APPEND == 0 {
		m.offset, _ = unix.Seek(fd, 0, io.SeekCurrent)
	}
	return m
}

func (m mark) readBack() {
	file, err := os.Open(pathOf(m.fd))
	if err != nil {
		return
	}
	defer file.Close()
	if end, err := unix.Seek(m.fd, 0, io.SeekCurrent); err == nil && end > m.offset {
		m.recorder.WriteSection(io.NewSectionReader(file, m.offset, end-m.offset))
	}
}

// relay passes on what comes through a pipe, as it comes.
type relay struct {
	inlet, outlet int
	// Closing stop makes stopped readable.
	stop, stopped int
	to            int
	recorder      Recorder
	buffer        []byte
	running       sync.WaitGroup
}

func startRelay(to int, recorder Recorder) (*relay, error) {
	data, err := newPipe()
	if err != nil {
		return nil, err
	}
	signal, err := newPipe()
	if err != nil {
		return nil, errors.Join(err, unix.Close(data[0]), unix.Close(data[1]))
	}
	r := &relay{outlet: data[0], inlet: data[1], stopped: signal[0], stop: signal[1], to: to, recorder: recorder}
	r.buffer = make([]byte, 64<<10) // what a pipe holds
	r.running.Go(r.run)
	return r, nil
}

func newPipe() (ends [2]int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	err = unix.Pipe(ends[:])
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	return ends, err
}

// run ends by closing the pipe. So when nobody reads this process's output any
// more, the child gets the SIGPIPE that it would have got bare.
func (r *relay) run() {
	defer unix.Close(r.outlet)
	defer unix.Close(r.stopped)
	watched := []unix.PollFd{{Fd: int32(r.stopped), Events: unix.POLLIN}, {Fd: int32(r.outlet), Events: unix.POLLIN}, {Fd: int32(r.to)}}
	for {
		switch _, err := unix.Poll(watched, -1); {
		case err != nil: // a signal
		case watched[0].Revents != 0:
			r.drain()
			return
		case watched[1].Revents != 0:
			if r.pass() == 0 {
				return
			}
		case watched[2].Revents&unix.POLLNVAL != 0: // macOS can't poll a device
			watched = append(watched[:2], unix.PollFd{Fd: -1})
		default:
			return
		}
	}
}

// pass moves what one read gives. It returns 0 when either end has closed.
func (r *relay) pass() int {
	n, err := unix.Read(r.outlet, r.buffer)
	for errors.Is(err, unix.EINTR) {
		n, err = unix.Read(r.outlet, r.buffer)
	}
	if err != nil {
		return 0
	}
	err = writeAll(r.to, r.buffer[:n])
	_, _ = r.recorder.Write(r.buffer[:n])
	if err != nil {
		return 0
	}
	return n
}

// writeAll also waits on a stream that a parent has made non-blocking.
func writeAll(fd int, data []byte) error {
	for len(data) > 0 {
		switch n, err := unix.Write(fd, data); {
		case err == nil:
			data = data[n:]
		case errors.Is(err, unix.EAGAIN):
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, -1)
		case !errors.Is(err, unix.EINTR):
			return err
		}
	}
	return nil
}

// drain passes on what the child left in the pipe, and no more, since a
// process in the background may write for ever. If one holds the pipe, cat
// takes it over, so that it can go on printing after this process has ended.
func (r *relay) drain() {
	for left := stdin.BytesInPipe(r.outlet); left > 0; {
		n := r.pass()
		if n == 0 {
			return
		}
		left -= n
	}
	watched := []unix.PollFd{{Fd: int32(r.outlet), Events: unix.POLLIN}}
	if _, err := unix.Poll(watched, 0); err == nil && watched[0].Revents&unix.POLLHUP != 0 {
		for r.pass() > 0 { //nolint:revive // The last writer has gone, so this ends.
		}
		return
	}
	cat, err := exec.LookPath("cat")
	if err != nil {
		cat = "/bin/cat"
	}
	// In a session of its own, it outlasts a signal that the background process outlasts.
	_, _ = syscall.ForkExec(cat, []string{"cat"}, &syscall.ProcAttr{
		Dir: "/", Files: []uintptr{uintptr(r.outlet), uintptr(r.to)}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
}
