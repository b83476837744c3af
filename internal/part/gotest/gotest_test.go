package gotest

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/hushrun/hushrun/internal/part/adapter"
)

func TestWhichDependenciesOpenFilesPastPackageOS(t *testing.T) {
	for text, want := range map[string]bool{
		"import \"syscall\"\nvar stop = syscall.SIGTERM":                          false,
		"import \"golang.org/x/sys/unix\"\nvar get = unix.IoctlGetTermios":        false,
		"import \"golang.org/x/sys/unix\"\nvar open = unix.Openat":                true,
		"import \"syscall\"\nvar call = syscall.RawSyscall6":                      true,
		"import (\n\tsystem \"golang.org/x/sys/unix\"\n)\nvar open = system.Open": true,
	} {
		p := &pkg{Dir: t.TempDir(), GoFiles: []string{"a.go"}, Imports: []string{"syscall"}}
		if err := os.WriteFile(filepath.Join(p.Dir, "a.go"), []byte("package a\n"+text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := searchForSystemCalls(p); got != want {
			t.Errorf("got %v for:\n%s", got, text)
		}
	}
}

func TestAnUpdateChangesOnlyItsOwnModule(t *testing.T) {
	facts := func(version string) (settings, updated, other string) {
		m := modules{files: fstest.MapFS{
			"go.mod": {Data: []byte("module shop\ngo 1.27\nrequire (\n\ta.test/a " + version + "\n\ta.test/b v1.0.0\n)\n")},
			"go.sum": {Data: []byte("a.test/a " + version + " h1:" + version + "\na.test/b v1.0.0 h1:b\n")},
		}}
		return m.fact("go.mod"), m.fact(moduleFact("go.mod", "a.test/a").Path), m.fact(moduleFact("go.mod", "a.test/b").Path)
	}
	settings, updated, other := facts("v1.0.0")
	newSettings, newUpdated, newOther := facts("v1.1.0")
	if updated == newUpdated {
		t.Error("the updated module is the same")
	}
	if settings != newSettings || other != newOther {
		t.Error("the rest of go.mod has changed with it")
	}
}

func FuzzLog(f *testing.F) {
	f.Add("getenv HOME\nstat ../a\nchdir /elsewhere\nopen b\n")
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		for _, input := range parseLog("# test log\n"+text, filepath.Join(root, "shop"), adapter.NewPaths(root), nil).inputs {
			if !filepath.IsLocal(input.Path) && !fs.ValidPath(input.Path) {
				t.Errorf("%q is taken for a path in the repository", input.Path)
			}
		}
	})
}
