package program

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/memo"
	"github.com/hushrun/hushrun/internal/tool"
	"github.com/hushrun/hushrun/internal/tool/probe"
)

// NoVersion stands for the version of a program that fails, or doesn't give one.
const NoVersion = "unknown"

// NPM is the manager of whatever a package script or npx starts.
const NPM = "npm"

// Version returns the version of the runtime that a route leads to.
func (f *Finder) Version(runtime *tool.Runtime, route check.Route) check.Reading {
	// uv makes its environment anew if that is for another Python.
	if wanted := f.Getenv("UV_PYTHON"); route.Manager == "uv" && strings.Contains(wanted, ".") && strings.Trim(wanted, "0123456789.") == "" {
		return check.Found(wanted)
	}
	file := f.locate(runtime, route)
	if file == "" {
		return check.Reading{State: check.Absent}
	}
	return f.runtimeVersion(runtime, file, route.Dir)
}

// Series returns the release series of a version, such as 1.26 for Go 1.26.3 or 1.26rc1.
func Series(runtime *tool.Runtime, version string) string {
	numbers := strings.FieldsFunc(version, func(r rune) bool { return r < '0' || r > '9' })
	if len(numbers) == 0 {
		return version
	}
	return strings.Join(numbers[:min(len(numbers), runtime.Series)], ".")
}

// locate returns the runtime's own program, or "". A route comes from someone's
// result, so whatever it says, the file has one of the runtime's own names.
func (f *Finder) locate(runtime *tool.Runtime, route check.Route) string {
	path := f.path(route.Dir)
	switch home := f.Getenv("JAVA_HOME"); {
	case runtime == tool.Python:
		return f.Python(route)
	case route.Manager == NPM:
		path.Dirs = slices.Concat(path.Packages(f.Root, filepath.Join(f.Root, route.Dir)).Dirs, path.Dirs)
	case strings.ContainsAny(route.Program, `/\`) && slices.Contains(runtime.Programs, check.ProgramName(route.Program)):
		return f.find(route.Dir, route.Program)
	case runtime == tool.Java && home != "" && route.Program != "java": // Maven and Gradle go by JAVA_HOME
		path.Dirs = slices.Insert(path.Dirs, 0, filepath.Join(home, "bin"))
	}
	return path.Find(runtime.Programs...)
}

func (f *Finder) runtimeVersion(runtime *tool.Runtime, file, dir string) check.Reading {
	q := question{file: file, args: runtime.VersionArgs, dir: dir, variables: runtime.Selectors, read: runtime.VersionIn}
	if runtime == tool.Go {
		q.files = []string{tool.GoSettingsFile(f.Env)}
	}
	for _, level := range probe.Upwards("", filepath.Join(f.Root, dir)) {
		for _, name := range runtime.VersionFiles {
			q.files = append(q.files, filepath.Join(level, name))
		}
	}
	return f.ask(q)
}

// ToolVersion returns the version of a tool that is no runtime.
func (f *Finder) ToolVersion(dir, word string) check.Reading {
	file := f.find(dir, word)
	if file == "" {
		return check.Reading{State: check.Absent}
	}
	read := func(answer string) string { return regexp.MustCompile(`\d{1,8}(?:\.\d{1,8}){1,3}`).FindString(answer) }
	return f.ask(question{file: file, args: []string{"--version"}, dir: dir, read: read})
}

// question is something that a program is asked.
type question struct {
	file string
	args []string
	dir  string // from the root
	// variables and files are all that can change a plain binary's answer.
	variables, files []string
	// read takes from the answer what may be kept.
	read func(answer string) string
}

// ask returns a program's answer, which is NoVersion if it gives none, and unknown if it takes too long.
func (f *Finder) ask(q question) check.Reading {
	plain := isPlain(q.file)
	dir := filepath.Join(f.Root, q.dir)
	if _, err := os.Stat(dir); err != nil { // the check makes it
		dir = f.Root
	}
	file := q.file
	if folder, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil { // fnm links a new folder for each terminal
		file = filepath.Join(folder, filepath.Base(file))
	}
	words := append([]string{file}, q.args...)
	if !plain || len(q.files) > 0 {
		words = append(words, dir)
	}
	for _, name := range q.variables {
		words = append(words, f.Getenv(name))
	}
	return f.answers.Get(strings.Join(words, "\x00"), func() check.Reading {
		if f.StartsNothing {
			return memo.Known[check.Reading](f.Cache, words)
		}
		return memo.Get(f.Cache, words, func() memo.Answer[check.Reading] {
			reading := f.start(q, dir)
			failed := reading.State == check.Unknown || reading.Value == NoVersion
			return memo.Answer[check.Reading]{Value: reading, From: append(q.files, file), Fleeting: !plain || failed}
		})
	})
}

func (f *Finder) start(q question, dir string) check.Reading {
	ctx, cancel := context.WithTimeout(f.Context, probe.AnswerLimit)
	defer cancel()
	answer, _ := probe.Ask(ctx, q.file, q.args, dir, f.Env) // a failure gives no answer
	if ctx.Err() != nil {
		return check.Reading{}
	}
	if value := q.read(answer); value != "" {
		return check.Found(value)
	}
	return check.Found(NoVersion)
}
