//go:build unix

package active

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock takes a lock that ends with the process, however that ends. It
// reports true where the file system has no locks, so that nobody waits there.
func tryLock(file *os.File) bool {
	return !errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// discard removes a file while its lock is still held.
func discard(file *os.File) {
	_ = os.Remove(file.Name())
	_ = file.Close()
}
