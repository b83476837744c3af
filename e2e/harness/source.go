package harness

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// dependOnSource makes a change to the product void go test's cached results.
// That cache doesn't see what `go build` reads, only what a running test opens:
// for a directory, the size and time of each file in it.
func dependOnSource() {
	if flag.Parsed() { // in TestMain, nothing watches yet
		listSource()
	}
}

var listSource = sync.OnceFunc(func() {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(err)
	}
	root := filepath.Dir(strings.TrimSpace(string(out)))
	_, _ = os.ReadDir(root)
	for _, dir := range []string{"cmd", "internal", "docs", "packaging"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), func(string, fs.DirEntry, error) error { return nil })
	}
})
