// Package pytest splits pytest into its test files. The plugin beside this
// file narrows the run, and reports what each file read.
package pytest

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/part"
	"github.com/hushrun/hushrun/internal/part/adapter"
)

//go:embed hooks/*.py hooks/*.dist-info
var hooks embed.FS

var flags = adapter.Flags{
	Switches: []string{
		"-q", "-qq", "--quiet", "-v", "-vv", "-vvv", "--verbose", "-x", "--exitfirst", "-s", "-l", "--showlocals", "--no-header", "--no-cov",
		"-ra", "-rA", "-rf", "-rs", "-rfE", "-rxXs", "--strict-markers", "--strict-config", "--disable-warnings", "--doctest-modules",
		"-xq", "-xv", "-xvs", "-sv", "-vs", "-Werror", "-nauto",
	},
	Valued: []string{
		"-c", "-o", "-p", "-r", "-W", "-n", "--numprocesses", "--dist", "--tb", "--color", "--capture", "--maxfail", "--timeout", "--durations",
		"--rootdir", "--basetemp", "--import-mode", "--ignore", "--log-level", "--asyncio-mode",
	},
}

// settings count in pytest's folder, in the folders that it is given, and above.
const settings = "{pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,pyproject.toml,tox.ini,setup.cfg,setup.py,.python-version," +
	"uv.lock,uv.toml,poetry.lock,pdm.lock,Pipfile,Pipfile.lock,pylock.toml,requirements*.txt,.env}"

// runner is one call of pytest.
type runner struct {
	adapter.Call
	// folders are those that it runs in and is given, from the root.
	folders []string
}

// New returns the adapter of a call of pytest.
func New(call adapter.Call) (adapter.Adapter, error) {
	_, operands, err := flags.Split(call.Args)
	if err != nil {
		return nil, err
	}
	r := &runner{Call: call, folders: []string{call.Dir}}
	for _, operand := range operands {
		folder := path.Join(call.Dir, filepath.ToSlash(operand))
		if info, err := fs.Stat(os.DirFS(call.Root), folder); err != nil || !info.IsDir() {
			return nil, errors.New("it names tests, not their folders")
		}
		r.folders = append(r.folders, folder)
	}
	return r, nil
}

func (r *runner) Noun() string { return "file" }

func (r *runner) PartOf(file string) string {
	if doublestar.MatchUnvalidated("{test_*,*_test}.py", path.Base(file)) {
		return file
	}
	return ""
}

func (r *runner) Fact(string) string { return "" }

// Prepare puts the plugin on Python's path, where pytest finds it as it finds an installed one.
// A Python that ignores that path runs the whole suite as usual.
func (r *runner) Prepare(_ context.Context, job adapter.Job) (*adapter.Launch, error) {
	others := adapter.Getenv(job.Env, "PYTHONPATH")
	if adapter.Getenv(r.Env, "PYTHONPATH") != others {
		return nil, errors.New("its script sets PYTHONPATH")
	}
	files, _ := fs.Sub(hooks, "hooks") // the name is valid
	folder, env, err := adapter.InstallHooks(files, "pytest", r.Call, job)
	if err != nil {
		return nil, err
	}
	if others != "" {
		folder += string(os.PathListSeparator) + others
	}
	return &adapter.Launch{
		Command: job.Command,
		Env:     adapter.Setenv(env, "PYTHONPATH", folder),
		Account: func(adapter.Outcome) (part.Account, error) { return r.account(job.Scratch) },
	}, nil
}

func (r *runner) account(scratch string) (part.Account, error) {
	report, err := adapter.ReadReport(scratch)
	if err != nil {
		return part.Account{}, err
	}
	account := report.Account("**/*.py")
	// Python's hooks hear of each module, and a part that starts another Python rests on every file.
	account.OpensItself = func(file string) bool { return path.Ext(file) == ".py" }
	account.Shared = append(account.Shared, part.Input{Kind: part.Names, Path: ".", Pattern: "**/conftest.py"})
	var above []string
	for _, folder := range r.folders {
		for dir := folder; !slices.Contains(above, dir); dir = path.Dir(dir) {
			above = append(above, dir)
			account.Shared = append(account.Shared, part.Input{Kind: part.Files, Path: dir, Pattern: settings})
		}
	}
	// A new __init__.py changes the names under which the files around it are imported.
	for i, run := range account.Ran {
		for dir := path.Dir(run.Name); strings.HasSuffix(run.Name, ".py"); dir = path.Dir(dir) {
			account.Ran[i].Inputs = append(account.Ran[i].Inputs, part.Input{Kind: part.Content, Path: path.Join(dir, "__init__.py")})
			if dir == "." {
				break
			}
		}
	}
	return account, nil
}
