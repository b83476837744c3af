package watch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hushrun/hushrun/internal/sys/safely"
)

const (
	reading = unix.IN_ACCESS | unix.IN_CLOSE_NOWRITE // the second shows a file that is empty or mapped
	writing = unix.IN_MODIFY | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
	// pause lets events gather, so that the check doesn't wake this process for each.
	// The kernel keeps 16,384 of them, which takes the quickest reader some 20 ms to make.
	pause = 2 * time.Millisecond
)

var errLostEvents = errors.New("files were opened faster than the watch could follow")

// Watch is a watch that has begun. A process has one at a time.
type Watch struct {
	root    string
	inotify int
	// paths holds what each of the kernel's watches stands for. Links can give one several names.
	paths map[int32][]string
	seen  Seen
	opens int
	// A write to stop ends the listener, and finished waits for that.
	stop     int
	finished func() error
}

// Start returns once everything in the plan is watched. It fails if anything that exists can't be.
func Start(plan Plan) (*Watch, error) {
	// Folders are listed before any is watched, or the listing would be seen.
	below, err := foldersBelow(plan)
	if err != nil {
		return nil, err
	}
	w := &Watch{root: plan.Root, paths: map[int32][]string{}, seen: Seen{}}
	w.inotify, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("can't start a watch: %w", err)
	}
	err = w.add(slices.Concat(plan.Folders, below, plan.Links))
	if err == nil {
		w.stop, err = unix.Eventfd(0, unix.EFD_CLOEXEC)
	}
	if err != nil {
		go unix.Close(w.inotify) //nolint:errcheck // It was only read.
		return nil, err
	}
	own.Lock()
	defer own.Unlock()
	own.opens = map[string]int{}
	w.finished = safely.Start(w.listen)
	return w, nil
}

func (w *Watch) add(names []string) error {
	type outcome struct {
		id  int
		err error
	}
	outcomes := onEveryCore(names, func(share []string) (outcomes []outcome) {
		for _, name := range share {
			id, err := unix.InotifyAddWatch(w.inotify, w.root+"/"+name, unix.IN_OPEN|reading|writing)
			outcomes = append(outcomes, outcome{id, err})
		}
		return outcomes
	})
	for i, added := range outcomes {
		switch {
		case added.err == nil:
			w.paths[int32(added.id)] = append(w.paths[int32(added.id)], names[i])
		case !isOutOfReach(added.err):
			return fmt.Errorf("can't watch %s: %w", names[i], added.err)
		}
	}
	return nil
}

// isOutOfReach reports whether an error means that the check can't read the path either.
func isOutOfReach(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// Stop ends the watch, and must be called once. After an error, what it returns is true but not all.
func (w *Watch) Stop() (Seen, error) {
	_, _ = unix.Write(w.stop, binary.NativeEndian.AppendUint64(nil, 1)) // it fails only when the counter is full
	err := w.finished()
	_ = unix.Close(w.stop)
	go unix.Close(w.inotify) //nolint:errcheck // It was only read, and the kernel takes milliseconds over it.
	w.leaveOutOwnOpens()
	return w.seen, err
}

func (w *Watch) leaveOutOwnOpens() {
	own.Lock()
	defer own.Unlock()
	for file, count := range own.opens {
		name, _ := filepath.Rel(w.root, file)
		use := w.seen[name]
		use.Opens = max(0, use.Opens-count)
		use.Read = use.Read && use.Opens > 0
		w.seen[name] = use
		if use.Opens == 0 && !use.Written {
			delete(w.seen, name)
		}
	}
	own.opens = nil
}

// listen notes events until Stop is called, and then those that are still waiting.
func (w *Watch) listen() error {
	buffer := make([]byte, 64<<10)
	var lost error
	for {
		sources := []unix.PollFd{{Fd: int32(w.stop), Events: unix.POLLIN}, {Fd: int32(w.inotify), Events: unix.POLLIN}}
		if _, err := unix.Poll(sources, -1); err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		// Only what waits now is read, since a process that the check left behind may go on for ever.
		waiting, err := unix.IoctlGetUint32(w.inotify, unix.TIOCINQ)
		if err != nil {
			return err
		}
		for left := int(waiting); left > 0; {
			size, err := unix.Read(w.inotify, buffer)
			if err != nil {
				return err
			}
			left -= size
			if !w.noteAll(buffer[:size]) {
				lost = errLostEvents
			}
		}
		if sources[0].Revents != 0 {
			return lost
		}
		_, _ = unix.Poll(sources[:1], int(pause.Milliseconds()))
	}
}

// noteAll reads a run of inotify_event structures, and reports whether none was lost before them.
func (w *Watch) noteAll(events []byte) (complete bool) {
	complete = true
	for len(events) >= unix.SizeofInotifyEvent {
		id := int32(binary.NativeEndian.Uint32(events))
		mask := binary.NativeEndian.Uint32(events[4:])
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
		name := unix.ByteSliceToString(events[unix.SizeofInotifyEvent:end])
		events = events[end:]
		if mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 {
			complete = false
		}
		for _, watched := range w.paths[id] {
			w.note(watched, name, mask)
		}
	}
	return complete
}

// note records an event on a name in a watched folder or, with no name, on the watched path itself.
func (w *Watch) note(watched, name string, mask uint32) {
	isFolder := mask&unix.IN_ISDIR != 0
	// A folder's opening is told twice: to its own watch, and to its parent's.
	if mask&(unix.IN_OPEN|reading|writing) == 0 || isFolder && name != "" && mask&writing == 0 {
		return
	}
	file := path.Join(watched, name)
	use := w.seen[file]
	use.Folder = isFolder
	switch {
	case mask&unix.IN_OPEN != 0:
		w.opens++
		use.Opens++
		use.LastOpen = w.opens
	case mask&writing != 0:
		use.Written = true
	case !use.Written:
		use.Read = true
	}
	w.seen[file] = use
}
