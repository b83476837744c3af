// Package gotest splits `go test` into its packages.
//
// `go list` says what each is built from, and the log that a test binary keeps
// for go's own cache says what it opened. That log starts only once the
// packages are initialised, so early.go reads the code that runs before.
package gotest

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/part"
	"github.com/hushrun/hushrun/internal/part/adapter"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/sys/watch"
)

// The releases of Go that parts are tested with.
const (
	oldestGo = "go1.22"
	newestGo = "go1.27"
)

// buildFlags are the flags that change what is compiled, so `go list` gets them too.
var buildFlags = adapter.Flags{
	Switches: []string{"-race", "-msan", "-asan", "-trimpath", "-buildvcs", "-modcacherw"},
	Valued:   []string{"-tags", "-mod", "-ldflags", "-gcflags"},
}

var testFlags = adapter.Flags{
	Switches: []string{"-v", "-short", "-failfast", "-fullpath"},
	Valued:   []string{"-count", "-timeout", "-parallel", "-p", "-vet", "-shuffle", "-cpu"},
}

// goTest is one call of `go test`.
type goTest struct {
	adapter.Call
	options  [][]string
	patterns []string
	modules  modules
}

// New returns the adapter of a call of `go test`.
func New(call adapter.Call) (adapter.Adapter, error) {
	options, patterns, err := splitFlags(call.Args)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(patterns, func(pattern string) bool { return strings.HasSuffix(pattern, ".go") }) {
		return nil, errors.New("it names files, not packages")
	}
	return &goTest{Call: call, options: options, patterns: patterns, modules: modules{files: watch.FS(call.Root)}}, nil
}

func splitFlags(args []string) (options [][]string, patterns []string, err error) {
	args = slices.Clone(args)
	for i, arg := range args {
		if strings.HasPrefix(arg, "--") && len(arg) > 2 {
			args[i] = arg[1:]
		}
	}
	known := adapter.Flags{
		Switches: slices.Concat(buildFlags.Switches, testFlags.Switches),
		Valued:   slices.Concat(buildFlags.Valued, testFlags.Valued),
	}
	options, patterns, err = known.Split(args)
	if slices.ContainsFunc(options, func(option []string) bool { return strings.Join(option, "=") == "-mod=mod" }) {
		return nil, nil, errors.New("parts don't work with -mod=mod")
	}
	return options, patterns, err
}

func (g *goTest) Noun() string { return "package" }

func (g *goTest) PartOf(file string) string {
	if !strings.HasSuffix(file, ".go") {
		return ""
	}
	return path.Dir(file)
}

func (g *goTest) Fact(name string) string { return g.modules.fact(name) }

// Prepare has go start each test binary through hushrun, and names only the packages that aren't reused.
func (g *goTest) Prepare(ctx context.Context, job adapter.Job) (*adapter.Launch, error) {
	tools, err := g.toolchain(ctx)
	if err != nil {
		return nil, err
	}
	if err := tools.supported(); err != nil {
		return nil, err
	}
	wrapper, err := wrapperFlag(job.Scratch)
	if err != nil {
		return nil, err
	}

	var list *listing
	listPackages := func() (err error) {
		list, err = g.list(ctx, tools)
		return err
	}
	launch := &adapter.Launch{}
	patterns := g.patterns
	if len(job.Reused) > 0 {
		if err := listPackages(); err != nil {
			return nil, err
		}
		launch.Suite = list.suite()
		list.leaveOut(job.Reused)
		patterns = list.importPaths()
	}
	var code *sources
	read := safely.Start(func() error { // beside the tests
		if list == nil {
			if err := listPackages(); err != nil {
				return err
			}
		}
		code = readSources(g.Root, list)
		return nil
	})
	launch.Account = func(outcome adapter.Outcome) (part.Account, error) {
		if err := read(); err != nil {
			return part.Account{}, err
		}
		return g.account(list, code, job.Scratch, outcome)
	}
	args := slices.Concat([]string{"test", wrapper}, slices.Concat(g.options...), patterns)
	if launch.Suite != nil && len(patterns) == 0 {
		args = []string{"env", "GOEXE"} // the rest of its script still runs, and this does nothing
	}
	launch.Command, launch.Env, err = replaceArgs(job, slices.Concat([]string{"test"}, g.Args), args)
	return launch, err
}

func (t toolchain) supported() error {
	release, _, _ := strings.Cut(t.GOVERSION, " ")
	series := version.Lang(release)
	switch {
	case version.Compare(series, oldestGo) < 0 || version.Compare(series, newestGo) > 0:
		return fmt.Errorf("parts work with %s to %s, and this is %s", oldestGo, newestGo, release)
	case t.GOOS != t.GOHOSTOS || t.GOARCH != t.GOHOSTARCH:
		return errors.New("its tests are built for another system")
	}
	_, _, err := splitFlags(strings.Fields(t.GOFLAGS))
	if err != nil {
		return fmt.Errorf("%w, which is in GOFLAGS", err)
	}
	return nil
}
