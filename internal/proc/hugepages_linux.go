package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// HastenNextStart asks the kernel to cache this program's file in huge pages.
// Mapping and unmapping it in small ones is a sixth of a small skip. It takes
// about 40 ms the first time, and next to nothing while the pages stay cached.
// Where the kernel or the file system can't, it returns an error at once.
func HastenNextStart() error {
	const hugePage = 2 << 20
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer self.Close()
	info, err := self.Stat()
	for at := int64(0); err == nil && at+hugePage <= info.Size(); at += hugePage {
		var page []byte // one at a time, since each counts as this process's memory
		if page, err = unix.Mmap(int(self.Fd()), at, hugePage, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE); err == nil {
			err = unix.Madvise(page, unix.MADV_COLLAPSE)
			_ = unix.Munmap(page)
		}
	}
	return err
}
