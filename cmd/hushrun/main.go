// Command hushrun skips a check that this exact code already passed.
package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/hushrun/hushrun/internal/cli"
)

func main() {
	deferCollection()
	cli.Main(os.Args[1:]).Mirror()
}

// deferCollection holds the garbage collector off until 40 MiB are in use,
// which a skip on 100,000 files stays below. From the first collection on, the
// heap is kept tight, since most of it lives to the end.
func deferCollection() {
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(40 << 20)
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		debug.SetGCPercent(25)
		debug.SetMemoryLimit(math.MaxInt64)
	}, struct{}{})
}
