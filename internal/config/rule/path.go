package rule

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/shell"
)

// searchPath finds programs for a command. exec.LookPath would search this
// process's PATH from this process's directory.
type searchPath struct {
	dirs []string
	// suffixes is PATHEXT on Windows, where they alone make a file a program.
	suffixes []string
}

func searchPathOf(target Target) searchPath {
	var path searchPath
	list, _ := shell.LookupEnv(target.Env, "PATH")
	for _, dir := range filepath.SplitList(list) {
		path.dirs = append(path.dirs, shell.Resolve(target.Dir, dir))
	}
	if runtime.GOOS == "windows" {
		suffixes, _ := shell.LookupEnv(target.Env, "PATHEXT")
		path.suffixes = strings.FieldsFunc(strings.ToLower(cmp.Or(suffixes, ".com;.exe;.bat;.cmd")), func(r rune) bool { return r == ';' })
	}
	return path
}

// find returns the program with any of the names in the earliest directory, or "".
func (p searchPath) find(names ...string) string {
	for _, dir := range p.dirs {
		for _, name := range names {
			file := filepath.Join(dir, name)
			for _, suffix := range p.suffixes {
				if info, err := os.Stat(file + suffix); err == nil && !info.IsDir() {
					return file + suffix
				}
			}
			if len(p.suffixes) > 0 {
				continue
			}
			if info, err := os.Stat(file); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
				return file
			}
		}
	}
	return ""
}

// withoutPackages drops what a package manager put on the path for a script.
func (p searchPath) withoutPackages() searchPath {
	p.dirs = slices.DeleteFunc(slices.Clone(p.dirs), func(dir string) bool {
		return strings.HasSuffix(filepath.ToSlash(dir), "/node_modules/.bin")
	})
	return p
}

// packagesOf is each node_modules/.bin from the check's directory up to the root.
func (p searchPath) packagesOf(target Target) searchPath {
	p.dirs = nil
	for dir := filepath.Clean(target.Dir); ; dir = filepath.Dir(dir) {
		p.dirs = append(p.dirs, filepath.Join(dir, "node_modules", ".bin"))
		if dir == filepath.Clean(target.Root) || dir == filepath.Dir(dir) {
			return p
		}
	}
}
