package proc

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// bulk passes on a flood of output without copying it. The kernel moves pages
// from pipe to pipe, and a pipe of its own holds on to the last of them for the Recorder.
type bulk struct {
	kept [2]int
	held int // bytes in kept
	null *os.File
}

const pipeBytes = 1 << 20 // the most that Linux gives a pipe by default

// newBulk returns nil if a relay has to go on copying.
func newBulk(r *relay) *bulk {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return nil
	}
	kept, err := newPipe()
	if err != nil {
		_ = null.Close()
		return nil
	}
	// With room to get ahead of its reader, a writer takes turns with it less often.
	for _, fd := range []int{kept[0], r.outlet, r.to} {
		if size, err := unix.FcntlInt(uintptr(fd), unix.F_GETPIPE_SZ, 0); err == nil && size < pipeBytes {
			_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, pipeBytes) // it is only slower without
		}
	}
	return &bulk{kept: kept, null: null}
}

// pass moves what waits in the relay's pipe, and returns how much. Without an
// error, 0 means that the relay is to copy it.
func (b *bulk) pass(r *relay) (int, error) {
	waiting := pending(r.outlet)
	if waiting < relayBytes/2 { // a moment's worth is far cheaper to move than each write
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 50_000}, nil)
		waiting = pending(r.outlet)
	}
	if waiting < os.Getpagesize() { // each short write would take a page's place in kept
		b.flush(r)
		return 0, nil
	}
	n, err := unix.Tee(r.outlet, b.kept[1], relayBytes, unix.SPLICE_F_NONBLOCK)
	if errors.Is(err, unix.EAGAIN) {
		if dropped, err := unix.Splice(b.kept[0], nil, int(b.null.Fd()), nil, min(b.held, relayBytes), 0); err == nil {
			b.held -= int(dropped)
			r.recorder.Skip(int64(dropped)) //nolint:unconvert // It is an int on 32-bit systems.
		}
		n, err = unix.Tee(r.outlet, b.kept[1], relayBytes, unix.SPLICE_F_NONBLOCK)
	}
	if err != nil {
		b.flush(r)
		return 0, nil //nolint:nilerr // Copying needs no tee.
	}
	b.held += int(n)
	for left := int(n); left > 0; {
		moved, err := unix.Splice(r.outlet, nil, r.to, nil, left, 0)
		if err != nil { // the stream is full, closed or of a kind that takes no splice; a write tells which
			read, readErr := unix.Read(r.outlet, r.buffer[:left])
			if readErr != nil {
				return 0, readErr
			}
			if err := writeAll(r.to, r.buffer[:read]); err != nil {
				return 0, err
			}
			left -= read
		} else {
			left -= int(moved)
		}
	}
	return int(n), nil
}

// flush gives the Recorder what is held.
func (b *bulk) flush(r *relay) {
	for b.held > 0 {
		n, err := unix.Read(b.kept[0], r.buffer)
		if err != nil {
			return
		}
		b.held -= n
		_, _ = r.recorder.Write(r.buffer[:n])
	}
}

func (b *bulk) close(r *relay) {
	b.flush(r)
	_, _, _ = unix.Close(b.kept[0]), unix.Close(b.kept[1]), b.null.Close()
}
