package gotest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/part/adapter"
)

// toolchain is what `go env` says.
type toolchain struct {
	GOVERSION, GOFLAGS, GOWORK, GOMOD  string
	GOOS, GOARCH, GOHOSTOS, GOHOSTARCH string
}

func (g *goTest) toolchain(ctx context.Context) (toolchain, error) {
	var tools toolchain
	out, err := g.ask(ctx, "env", "-json", "GOVERSION", "GOFLAGS", "GOWORK", "GOMOD", "GOOS", "GOARCH", "GOHOSTOS", "GOHOSTARCH")
	if err != nil {
		return tools, err
	}
	return tools, json.Unmarshal(out, &tools)
}

func (g *goTest) ask(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, g.Program, args...)
	cmd.Dir = filepath.Join(g.Root, g.Dir)
	cmd.Env = adapter.Setenv(g.Env, "PWD", cmd.Dir)
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s failed", args[0]) // go test is about to say why
	}
	return out, nil
}

// pkg is what `go list` says of a package, or of one of the variants that it builds for a test.
type pkg struct {
	ImportPath, Name, Dir, ForTest string
	Standard, DepOnly              bool
	Module                         *module
	Imports                        []string

	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles, IgnoredGoFiles []string
	SFiles, SysoFiles, SwigFiles, SwigCXXFiles                   []string
	EmbedPatterns, TestEmbedPatterns, XTestEmbedPatterns         []string
	EmbedFiles, TestEmbedFiles, XTestEmbedFiles                  []string

	// folder is Dir from the repository's root. It is empty for a package that lies elsewhere.
	folder string
}

const listedFields = "ImportPath,Name,Dir,ForTest,Standard,DepOnly,Module,Imports," +
	"GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,IgnoredGoFiles,SFiles,SysoFiles,SwigFiles,SwigCXXFiles," +
	"EmbedPatterns,TestEmbedPatterns,XTestEmbedPatterns,EmbedFiles,TestEmbedFiles,XTestEmbedFiles"

type module struct {
	Path, Version, GoMod string
	Main                 bool
	Replace              *module
}

// fetched reports whether a package is part of a module that go.sum vouches for.
func (p *pkg) fetched() bool {
	return p.Module != nil && !p.Module.Main && (p.Module.Replace == nil || p.Module.Replace.Version != "")
}

// own reports whether a package is the project's own code, and no dependency, vendored or not.
func (p *pkg) own() bool { return !p.Standard && p.folder != "" && !p.fetched() }

func (p *pkg) hasTests() bool { return len(p.TestGoFiles)+len(p.XTestGoFiles) > 0 }

func (p *pkg) hasNativeCode() bool {
	return len(p.CgoFiles)+len(p.SFiles)+len(p.SysoFiles)+len(p.SwigFiles)+len(p.SwigCXXFiles) > 0
}

// listing is the packages of one call.
type listing struct {
	tools toolchain
	paths *adapter.Paths
	// packages holds each by its import path, which for a test's variant ends in " [NAME.test]".
	packages map[string]*pkg
	// parts is those that the call names, and running those of them that aren't left out.
	parts, running []*pkg
}

func (g *goTest) list(ctx context.Context, tools toolchain) (*listing, error) {
	args := []string{"list", "-deps", "-test", "-json=" + listedFields}
	for _, option := range g.options {
		if _, _, err := buildFlags.Split(option); err == nil {
			args = append(args, option...)
		}
	}
	out, err := g.ask(ctx, slices.Concat(args, []string{"-buildvcs=false"}, g.patterns)...)
	if err != nil {
		return nil, err
	}
	list := &listing{tools: tools, paths: adapter.NewPaths(g.Root), packages: map[string]*pkg{}}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		p := new(pkg)
		if err := decoder.Decode(p); err != nil {
			return nil, fmt.Errorf("what go list printed can't be read: %w", err)
		}
		if !p.Standard {
			p.folder = list.paths.Inside(p.Dir)
		}
		list.packages[p.ImportPath] = p
		tested := list.packages[strings.TrimSuffix(p.ImportPath, ".test")]
		isTestMain := tested != p && tested != nil && tested.Dir == p.Dir
		if p.DepOnly || p.ForTest != "" || isTestMain {
			continue
		}
		if !p.own() || p.Module == nil {
			return nil, fmt.Errorf("it tests %s, which isn't in one of this repository's modules", p.ImportPath)
		}
		list.parts = append(list.parts, p)
	}
	if len(list.parts) == 0 {
		return nil, errors.New("it names no package")
	}
	slices.SortFunc(list.parts, func(a, b *pkg) int { return strings.Compare(a.ImportPath, b.ImportPath) })
	list.running = list.parts
	return list, nil
}

func (l *listing) suite() []string {
	var names []string
	for _, p := range l.parts {
		names = append(names, p.folder)
	}
	return names
}

// leaveOut takes the sorted names of the parts that don't run.
func (l *listing) leaveOut(reused []string) {
	l.running = slices.DeleteFunc(slices.Clone(l.parts), func(p *pkg) bool {
		_, found := slices.BinarySearch(reused, p.folder)
		return found
	})
}

func (l *listing) importPaths() []string {
	var paths []string
	for _, p := range l.running {
		paths = append(paths, p.ImportPath)
	}
	return paths
}

// closure returns the packages outside the standard library that go builds to test one, that one included.
func (l *listing) closure(tested *pkg) []*pkg {
	todo := []string{tested.ImportPath}
	if main := l.packages[tested.ImportPath+".test"]; main != nil {
		todo = append(todo, main.Imports...)
	}
	var found []*pkg
	visited := map[string]bool{}
	added := map[*pkg]bool{}
	for len(todo) > 0 {
		name := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		variant := l.packages[name]
		if visited[name] || variant == nil || variant.Standard {
			continue
		}
		visited[name] = true
		todo = append(todo, variant.Imports...)
		if plain := l.plain(variant, tested); !added[plain] {
			added[plain] = true
			found = append(found, plain)
		}
	}
	return found
}

// plain returns the package of which another is a variant for a test.
func (l *listing) plain(variant, tested *pkg) *pkg {
	if variant.Dir == tested.Dir {
		return tested
	}
	name, _, _ := strings.Cut(variant.ImportPath, " [")
	if plain := l.packages[name]; plain != nil {
		return plain
	}
	return variant
}
