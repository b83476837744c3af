// Package program finds the programs and runtimes that a check starts on this
// machine, with their versions. It asks a plain binary once, and again only when that file has changed.
package program

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/sys/watch"
	"github.com/hushrun/hushrun/internal/tool"
	"github.com/hushrun/hushrun/internal/tool/probe"
)

// Finder looks for programs as a check would. It is safe for concurrent use.
type Finder struct {
	Context context.Context
	// Root is the repository's root, and Dir the check's folder from there.
	Root, Dir string
	Env       []string
	Cache     cache.Dir
	// StartsNothing makes do with what programs said earlier.
	StartsNothing bool

	answers safely.Once[string, check.Reading]
}

// Getenv returns a variable of the check's, or "".
func (f *Finder) Getenv(name string) string {
	value, _ := shell.LookupEnv(f.Env, name)
	return value
}

// Home returns the user's home folder, as the check sees it.
func (f *Finder) Home() string {
	if profile := f.Getenv("USERPROFILE"); filepath.Separator == '\\' && profile != "" {
		return profile
	}
	return f.Getenv("HOME")
}

// Inside reports whether a file lies in the repository.
func (f *Finder) Inside(file string) bool {
	name, err := filepath.Rel(f.Root, file)
	return err == nil && filepath.IsLocal(name)
}

// path returns the PATH of a command that starts in a folder of the repository.
// It leaves out the folder that Yarn makes anew for each script, which only leads to the programs behind it.
func (f *Finder) path(dir string) probe.Path {
	path := probe.PathOf(filepath.Join(f.Root, dir), f.Env)
	path.Dirs = slices.DeleteFunc(path.Dirs, func(dir string) bool {
		name := filepath.Base(dir)
		return strings.HasPrefix(name, "yarn--") || strings.HasPrefix(name, "xfs-")
	})
	return path
}

// find returns the file that a command's first word starts, or "".
func (f *Finder) find(dir, word string) string {
	path := f.path(dir)
	if !strings.ContainsAny(word, `/\`) {
		return path.Find(word)
	}
	file := shell.Resolve(filepath.Join(f.Root, dir), word)
	return path.In(filepath.Dir(file)).Find(filepath.Base(file))
}

// Stamp returns a text that changes when a program outside the repository does.
// It is absent for one that isn't installed, or that the repository or its packages hold.
func (f *Finder) Stamp(name string) check.Reading {
	found := f.find(f.Dir, name)
	if found == "" && strings.ContainsAny(name, `/\`) { // a script that an interpreter is given
		found = shell.Resolve(filepath.Join(f.Root, f.Dir), name)
	}
	file, err := filepath.EvalSymlinks(found)
	if found == "" || err != nil || f.Inside(found) {
		return check.Reading{State: check.Absent}
	}
	info, err := os.Stat(file)
	if err != nil {
		return check.Reading{}
	}
	if !info.Mode().IsRegular() || f.Inside(file) {
		return check.Reading{State: check.Absent}
	}
	stamp := fmt.Sprint(file, " ", info.Size(), " ", info.ModTime().UnixNano())
	// A version manager's shim stays as it is while the runtime behind it changes.
	if runtime := tool.Named(name).Runtime; runtime != nil && slices.Contains(runtime.Programs, name) && !isPlain(found) {
		version := f.runtimeVersion(runtime, found, f.Dir)
		if version.State == check.Unknown {
			return version
		}
		stamp += " " + version.Value
	}
	return check.Found(stamp)
}

// Presence says whether the check would find a program, on PATH or among the repository's packages.
func (f *Finder) Presence(name string) check.Reading {
	if f.find(f.Dir, name) == "" && f.path(f.Dir).Packages(f.Root, filepath.Join(f.Root, f.Dir)).Find(name) == "" {
		return check.Reading{State: check.Absent}
	}
	return check.Found(name)
}

// IsShim reports whether a version manager stands in for a program.
func (f *Finder) IsShim(name string) bool { return inShims(f.find(f.Dir, name)) }

// Interpreter returns the program that a script's first line names, such as "node". It is empty for any other file.
func (f *Finder) Interpreter(dir, word string) string { return interpreterOf(f.find(dir, word)) }

func interpreterOf(file string) string {
	line, isScript := strings.CutPrefix(firstLine(file), "#!")
	if !isScript {
		return ""
	}
	for word := range strings.FieldsSeq(line) {
		if filepath.Base(word) != "env" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}

func firstLine(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	opened, err := watch.Open(file)
	if err != nil {
		return ""
	}
	defer opened.Close()
	var head [512]byte
	n, _ := opened.Read(head[:])
	line, _, _ := strings.Cut(string(head[:n]), "\n")
	return line
}

func inShims(file string) bool { return filepath.Base(filepath.Dir(file)) == "shims" }

// isPlain reports whether a program is the tool itself, so that its version changes only with
// its file. A script or a version manager's proxy may start another version at any time.
func isPlain(found string) bool {
	file, err := filepath.EvalSymlinks(found)
	if err != nil || inShims(found) || inShims(file) || strings.HasPrefix(firstLine(file), "#!") {
		return false
	}
	// A link may add a version to the name, as from python3 to python3.12. Any other name is a manager's.
	stem := func(file string) string { return strings.TrimRight(check.ProgramName(file), "0123456789.") }
	if stem(file) != stem(found) {
		return false
	}
	return !slices.ContainsFunc(tool.ProxyMarks, func(mark string) bool {
		_, err := os.Lstat(filepath.Join(filepath.Dir(file), mark))
		return err == nil
	})
}
