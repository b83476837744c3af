// Package node splits Vitest and Jest into their test files. Node.js loads the
// hooks beside this file into the runner, where they narrow the run and report what each file read.
package node

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/part"
	"github.com/hushrun/hushrun/internal/part/adapter"
)

//go:embed hooks
var hooks embed.FS

var vitestFlags = adapter.Flags{
	Switches: []string{
		"--run", "--no-watch", "--silent", "--globals", "--dom", "--color", "--no-color", "--no-cache", "--passWithNoTests", "--allowOnly",
		"--isolate", "--no-isolate", "--fileParallelism", "--no-file-parallelism", "--logHeapUsage", "--hideSkippedTests", "--no-coverage",
	},
	Valued: []string{
		"-c", "--config", "-r", "--root", "--dir", "--mode", "--project", "--environment", "--pool", "--reporter", "--exclude",
		"--maxWorkers", "--minWorkers", "--max-workers", "--testTimeout", "--test-timeout", "--hookTimeout", "--retry", "--bail",
	},
}

var jestFlags = adapter.Flags{
	Switches: []string{
		"--ci", "--verbose", "--silent", "--color", "--colors", "--no-color", "--no-colors", "--no-cache", "--passWithNoTests", "--forceExit",
		"-i", "--runInBand", "-b", "--bail", "--detectOpenHandles", "--logHeapUsage", "--no-watchman", "--no-coverage", "--errorOnDeprecated",
	},
	Valued: []string{"-c", "--config", "--rootDir", "--env", "-w", "--maxWorkers", "--testTimeout", "--workerIdleMemoryLimit"},
}

// scripts matches the files that are JavaScript or TypeScript.
const scripts = "**/*.{js,jsx,cjs,mjs,ts,tsx,cts,mts}"

// runner is one call of Vitest or Jest.
type runner struct {
	adapter.Call
	name  string
	files fs.FS
}

// NewVitest returns the adapter of a call of vitest.
func NewVitest(call adapter.Call) (adapter.Adapter, error) {
	args := call.Args
	if at := slices.Index(args, "run"); at >= 0 {
		args = slices.Delete(slices.Clone(args), at, at+1)
	}
	return newRunner("vitest", call, vitestFlags, args)
}

// NewJest returns the adapter of a call of jest.
func NewJest(call adapter.Call) (adapter.Adapter, error) {
	return newRunner("jest", call, jestFlags, call.Args)
}

func newRunner(name string, call adapter.Call, flags adapter.Flags, args []string) (adapter.Adapter, error) {
	_, operands, err := flags.Split(args)
	if err != nil {
		return nil, err
	}
	if len(operands) > 0 {
		return nil, errors.New("it is given a filter")
	}
	return &runner{Call: call, name: name, files: os.DirFS(call.Root)}, nil
}

func (r *runner) Noun() string { return "file" }

func (r *runner) PartOf(file string) string {
	extension := path.Ext(file)
	if !strings.HasSuffix(strings.TrimSuffix(extension, "x"), "js") && !strings.HasSuffix(strings.TrimSuffix(extension, "x"), "ts") {
		return ""
	}
	kind := path.Ext(strings.TrimSuffix(file, extension))
	if kind == ".test" || kind == ".spec" || r.name == "jest" && strings.Contains("/"+file, "/__tests__/") {
		return file
	}
	return ""
}

func (r *runner) Prepare(_ context.Context, job adapter.Job) (*adapter.Launch, error) {
	options := adapter.Getenv(job.Env, "NODE_OPTIONS")
	if adapter.Getenv(r.Env, "NODE_OPTIONS") != options {
		return nil, errors.New("its script sets NODE_OPTIONS")
	}
	files, _ := fs.Sub(hooks, "hooks") // the name is valid
	folder, env, err := adapter.InstallHooks(files, r.name, r.Call, job)
	if err != nil {
		return nil, err
	}
	options += " --require " + strconv.QuoteToGraphic(filepath.ToSlash(filepath.Join(folder, "start.cjs")))
	account := func(adapter.Outcome) (part.Account, error) {
		report, err := adapter.ReadReport(job.Scratch)
		if err != nil {
			return part.Account{}, err
		}
		return r.withSettings(report.Account(scripts)), nil
	}
	return &adapter.Launch{Command: job.Command, Env: adapter.Setenv(env, "NODE_OPTIONS", strings.TrimSpace(options)), Account: account}, nil
}
