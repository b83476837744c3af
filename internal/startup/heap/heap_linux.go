package heap

import (
	"syscall"
	"unsafe"
)

const (
	hugePage = 2 << 20
	// Blocks of these sizes are taken from the pages that the runtime has set
	// aside for a core, of which there are at most 512 KiB. They aren't touched.
	large, small = 120 << 10, 8 << 10
)

var (
	// huge is where the heap's huge pages begin.
	huge uintptr
	// passedOver holds the pages before them, so that nothing else gets them.
	passedOver = make([][]byte, 0, 128)
)

// init moves allocation on to the heap's next huge page. One fault then serves
// a whole small skip, in place of 250. A second serves CI files, where the heap reaches that far.
func init() {
	huge = take(large)&^(hugePage-1) + hugePage
	Enter()
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, huge, 2*hugePage, syscall.MADV_HUGEPAGE) // it is only slower without
}

// Enter uses up the small pages that are set aside for the calling goroutine's core.
// It isn't safe for concurrent use.
func Enter() {
	for _, size := range [...]int{large, small} {
		for at := uintptr(0); at < huge && len(passedOver) < cap(passedOver); {
			at = take(size)
		}
	}
}

func take(size int) uintptr {
	block := make([]byte, size)
	passedOver = append(passedOver, block)
	return uintptr(unsafe.Pointer(unsafe.SliceData(block)))
}
