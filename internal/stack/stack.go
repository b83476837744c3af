// Package stack gives a goroutine its stack in one step. Each time a stack
// doubles, the runtime looks up every frame on it, and in a new process each
// such look is a page fault in the binary's tables.
package stack

// Grow makes room for 32 KiB of frames. Call it first, while there are few.
func Grow() { reserve(false) }

//go:noinline
func reserve(fill bool) {
	if fill { // the frame is there either way
		use(new([32 << 10]byte))
	}
}

//go:noinline
func use(*[32 << 10]byte) {}
