// Command hushrun skips a check that this exact code already passed.
package main

import (
	"os"
	"runtime/debug"

	"github.com/hushrun/hushrun/internal/cli"
	"github.com/hushrun/hushrun/internal/part/gotest"
)

func main() {
	// Nearly all that a skip allocates lives to the end, so an early collection frees nothing.
	// This puts the first one off from 4 MiB to 28, which a skip on 100,000 files stays below.
	debug.SetGCPercent(700)
	if exit, isHelper := gotest.Helper(os.Args); isHelper {
		exit.Mirror()
	}
	cli.Main(os.Args[1:]).Mirror()
}
