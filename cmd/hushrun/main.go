// Command hushrun skips a check that this exact code already passed.
package main

import (
	"os"

	"github.com/hushrun/hushrun/internal/cli"
)

func main() { cli.Main(os.Args[1:]).Mirror() }
