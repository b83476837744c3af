// Package probe finds the programs that a command would start, and asks them for their versions.
package probe

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/shell"
)

// Path finds programs for a command. exec.LookPath would search this
// process's PATH from this process's directory.
type Path struct {
	Dirs []string
	// Suffixes is PATHEXT on Windows, where they alone make a file a program.
	Suffixes []string
}

// PathOf returns the PATH of a command that starts in dir, which is absolute.
func PathOf(dir string, env []string) Path {
	var path Path
	list, _ := shell.LookupEnv(env, "PATH")
	for _, entry := range filepath.SplitList(list) {
		path.Dirs = append(path.Dirs, shell.Resolve(dir, entry))
	}
	if runtime.GOOS == "windows" {
		suffixes, _ := shell.LookupEnv(env, "PATHEXT")
		path.Suffixes = strings.FieldsFunc(strings.ToLower(cmp.Or(suffixes, ".com;.exe;.bat;.cmd")), func(r rune) bool { return r == ';' })
	}
	return path
}

// Find returns the program with any of the names in the earliest directory, or "".
func (p Path) Find(names ...string) string {
	for _, dir := range p.Dirs {
		for _, name := range names {
			if file := p.program(filepath.Join(dir, name)); file != "" {
				return file
			}
		}
	}
	return ""
}

// program returns the file that starts when this one is named, or "".
func (p Path) program(file string) string {
	if len(p.Suffixes) == 0 {
		if info, err := os.Stat(file); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return file
		}
		return ""
	}
	suffixes := p.Suffixes
	if slices.Contains(suffixes, strings.ToLower(filepath.Ext(file))) {
		suffixes = []string{""}
	}
	for _, suffix := range suffixes {
		if info, err := os.Stat(file + suffix); err == nil && !info.IsDir() {
			return file + suffix
		}
	}
	return ""
}

// In returns a path of only the given directories.
func (p Path) In(dirs ...string) Path { return Path{Dirs: dirs, Suffixes: p.Suffixes} }

// WithoutPackages drops what a package manager put on the path for a script.
func (p Path) WithoutPackages() Path {
	return p.In(slices.DeleteFunc(slices.Clone(p.Dirs), func(dir string) bool {
		return strings.HasSuffix(filepath.ToSlash(dir), "/node_modules/.bin")
	})...)
}

// Packages is each node_modules/.bin from dir up to root.
func (p Path) Packages(root, dir string) Path {
	var dirs []string
	for _, level := range Upwards(root, dir) {
		dirs = append(dirs, filepath.Join(level, "node_modules", ".bin"))
	}
	return p.In(dirs...)
}

// Upwards returns dir and the directories above it, up to top or, if that isn't among them, to the disk's own top.
func Upwards(top, dir string) (dirs []string) {
	for dir = filepath.Clean(dir); ; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if dir == filepath.Clean(top) || dir == filepath.Dir(dir) {
			return dirs
		}
	}
}
