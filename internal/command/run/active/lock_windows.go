package active

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// tryLock takes a lock that ends with the process, however that ends. It
// covers a byte far past the content, which others must still read and write.
func tryLock(file *os.File) bool {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1})
	return !errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

// discard removes a file, unless another process has it open.
func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}
