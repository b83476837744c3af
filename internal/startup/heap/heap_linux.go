package heap

import (
	"syscall"
	"unsafe"
)

const (
	hugePage = 2 << 20
	// A block of this size is taken from the pages that the runtime has set
	// aside for this core, of which there are at most 512 KiB. It isn't touched.
	block = 120 << 10
)

// passedOver holds the pages before the huge one, so that nothing else gets them.
var passedOver [hugePage/block + 2][]byte

// init moves allocation on to the heap's next huge page. One fault then serves
// a whole small skip, in place of 250. A second serves CI files, where the heap reaches that far.
func init() {
	var next uintptr
	for i := range passedOver {
		passedOver[i] = make([]byte, block)
		at := uintptr(unsafe.Pointer(unsafe.SliceData(passedOver[i])))
		if i == 0 {
			next = at&^(hugePage-1) + hugePage
		} else if at >= next {
			break
		}
	}
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, next, 2*hugePage, syscall.MADV_HUGEPAGE) // it is only slower without
}
