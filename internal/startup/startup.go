// Package startup makes use of the time before main, which is half of a
// small skip. Only cmd/hushrun imports it.
//
// Go initialises a package once its imports are, so this one must import
// nothing that waits for regexp, net or a parser. A test holds it to that.
package startup

import (
	"context"
	"os"
	"slices"

	"github.com/hushrun/hushrun/internal/checkout"
	"github.com/hushrun/hushrun/internal/safely"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/stack"
	"github.com/hushrun/hushrun/internal/startup/heap" // earlier still
	"github.com/hushrun/hushrun/internal/sysmon"
)

// Opening is the working tree of `hushrun run`, which another core opens and
// scans while the libraries initialise. It is nil for any other command line.
var Opening checkout.Opening

func init() {
	if len(os.Args) > 1 && os.Args[1] == "run" && slices.Contains(os.Args, "--") && os.Getenv("HUSHRUN_OFF") == "" {
		sysmon.Yield()
		Opening = open()
	}
	stack.Grow()
}

func open() checkout.Opening {
	var opened checkout.Checkout
	wait := safely.Start(func() (err error) {
		heap.Enter() // this core may have taken small pages before the move
		opened, err = checkout.Open(context.Background(), source.Options{WillScan: true})
		return err
	})
	return func() (checkout.Checkout, error) {
		err := wait()
		return opened, err
	}
}
