//go:build unix

package source

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"github.com/hushrun/hushrun/internal/git/index"
)

const directoriesAreStamped = true

// folder is an open directory. Looking a name up in it spares the kernel the walk from the root.
type folder int

const cwd = folder(unix.AT_FDCWD)

func (f folder) open(path string) (folder, error) {
	fd, err := retry(func() (int, error) {
		return unix.Openat(int(f), path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	})
	return folder(fd), err
}

func (f folder) close() { _ = unix.Close(int(f)) }

func (f folder) names(buffer []byte) (names []string, err error) {
	for {
		n, err := retry(func() (int, error) { return unix.ReadDirent(int(f), buffer) })
		if n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

func (f folder) lstat(name string) (stamp, error) {
	var st unix.Stat_t
	_, err := retry(func() (int, error) { return 0, unix.Fstatat(int(f), name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	//nolint:unconvert // Mode is narrower on macOS
	return stamp{size: st.Size, inode: st.Ino, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano(), mode: uint32(st.Mode)}, err
}

func (f folder) readLink(name string, buffer []byte) (string, error) {
	n, err := unix.Readlinkat(int(f), name, buffer)
	return string(buffer[:max(n, 0)]), err
}

// openFile doesn't block if the file has just become a FIFO.
func (f folder) openFile(name string) (io.ReadCloser, error) {
	fd, err := retry(func() (int, error) {
		return unix.Openat(int(f), name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	})
	return descriptor(fd), err
}

// descriptor is a file without os.File's registration with the poller, which
// costs more system calls than reading a small file does.
type descriptor int

func (d descriptor) Read(buffer []byte) (int, error) {
	n, err := retry(func() (int, error) { return unix.Read(int(d), buffer) })
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() error { return unix.Close(int(d)) }

// retry repeats a call that a signal interrupted, as happens on FUSE and network file systems.
func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// matches reports whether git saw this very stamp, to the nanosecond.
func (s stamp) matches(seen index.Stat) bool {
	return seen == index.Stat{
		CtimeSec: uint32(s.ctime / 1e9), CtimeNano: uint32(s.ctime % 1e9),
		MtimeSec: uint32(s.mtime / 1e9), MtimeNano: uint32(s.mtime % 1e9),
		Inode: uint32(s.inode), Size: uint32(s.size),
	}
}
