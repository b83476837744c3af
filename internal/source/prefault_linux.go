package source

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// prefault maps a new block's pages with one call. Taking a fault for each
// page otherwise costs more than filling the block does.
func prefault[T byte | entry | dir](block []T) []T {
	start, page := unsafe.Pointer(unsafe.SliceData(block)), uintptr(os.Getpagesize())
	size := uintptr(len(block)) * unsafe.Sizeof(*new(T))
	if skip := -uintptr(start) % page; size > 512<<10 {
		pages := unsafe.Slice((*byte)(unsafe.Add(start, skip)), (size-skip)/page*page)
		_ = unix.Madvise(pages, unix.MADV_HUGEPAGE)
		_ = unix.Madvise(pages, unix.MADV_POPULATE_WRITE) // since Linux 5.14
	}
	return block
}
