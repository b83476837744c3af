//go:build unix

package source

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"github.com/hushrun/hushrun/internal/git/index"
)

const directoriesAreStamped = true

// folder is a directory, as a path below an open one. Measured, that is faster
// than opening each directory for the nine or so files in it.
type folder struct {
	base int
	path string // empty, or ending in a slash
}

var cwd = folder{base: unix.AT_FDCWD}

// openRoot returns a folder that must be closed. Threads that share one
// contend for its reference count, so each opens its own.
func openRoot(path string) (folder, error) {
	var root, here unix.Stat_t
	if unix.Stat(path, &root) == nil && unix.Stat(".", &here) == nil && root.Dev == here.Dev && root.Ino == here.Ino {
		return cwd, nil // which has no such count, and which nothing changes during a scan
	}
	fd, err := cwd.open(path, unix.O_DIRECTORY)
	return folder{base: int(fd)}, err
}

func (f folder) close() { _ = unix.Close(f.base) }

// below returns the folder at a path below the root f.
func (f folder) below(path string) folder { return folder{f.base, path} }

// open doesn't block if the name has just become a FIFO.
func (f folder) open(name string, flags int) (descriptor, error) {
	fd, err := retry(func() (int, error) {
		return unix.Openat(f.base, f.path+name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC|flags, 0)
	})
	return descriptor(fd), err
}

func (f folder) openFile(name string) (io.ReadCloser, error) { return f.open(name, 0) }

func (f folder) names(buffer []byte) (names []string, err error) {
	dir, err := f.open(".", unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	for {
		n, err := retry(func() (int, error) { return unix.ReadDirent(int(dir), buffer) })
		if n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

func (f folder) lstat(name string) (stamp, error) {
	var st unix.Stat_t
	_, err := retry(func() (int, error) { return 0, f.fstatat(name, &st) })
	//nolint:unconvert // Mode is narrower on macOS
	return stamp{size: st.Size, inode: st.Ino, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano(), mode: uint32(st.Mode)}, err
}

func (f folder) readLink(name string, buffer []byte) (string, error) {
	n, err := unix.Readlinkat(f.base, f.path+name, buffer)
	return string(buffer[:max(n, 0)]), err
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
