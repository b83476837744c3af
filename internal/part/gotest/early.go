package gotest

import (
	"bytes"
	"errors"
	"io/fs"
	"net"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/hushrun/hushrun/internal/sys/watch"
)

// unlogged is what a package's code may do that its test log doesn't show.
type unlogged struct {
	escape string
	// callsDependencyEarly says that another module's code is used before the log starts.
	callsDependencyEarly bool
}

// unlogged looks at the code of a test binary. The log covers neither the
// initialisation of packages nor TestMain, and it has no connections or system calls.
func (s *sources) unlogged(tested *pkg, closure []*pkg) unlogged {
	program := []*code{s.tests[tested]}
	var todo []symbol
	for _, p := range closure {
		if p.own() {
			program = append(program, s.packages[p])
			todo = append(todo, symbol{p.ImportPath, startUp})
		}
	}
	if s.tests[tested].refersTo(isProcess) {
		return unlogged{escape: startsProgram}
	}
	for _, code := range program {
		if escape := s.escapes(code); escape != "" {
			return unlogged{escape: escape}
		}
	}

	var found unlogged
	reached := map[symbol]bool{}
	for len(todo) > 0 {
		used := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if reached[used] {
			continue
		}
		reached[used] = true
		if looksAtFiles(used) || isProcess(used) {
			found.escape = "it may call " + used.String() + " before its tests start"
			return found
		}
		if p := s.list.packages[used.importPath]; p != nil && !p.Standard && !p.own() {
			found.callsDependencyEarly = true
		}
		for _, code := range program {
			todo = append(todo, code.refers[used]...)
		}
	}
	return found
}

// escapes says how some code could leave the log's sight at any time, or is empty.
func (s *sources) escapes(code *code) string {
	if code.broken {
		return "its source can't be read"
	}
	if code.refersTo(bypassesPackageOS) {
		return "it may open files by system calls of its own"
	}
	for _, port := range code.ports {
		if _, known := s.listening[port]; !known {
			s.listening[port] = inUse(port)
		}
		if s.listening[port] {
			return "it names port " + port + ", where a server listens that it didn't start"
		}
	}
	return ""
}

// inUse reports whether something on this machine holds a port. It connects to nothing.
func inUse(port string) bool {
	const windowsInUse = syscall.Errno(10048)
	return slices.ContainsFunc([]string{"127.0.0.1", "::1"}, func(host string) bool {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
		if err == nil {
			_ = listener.Close()
		}
		return errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsInUse)
	})
}

func (c *code) refersTo(matches func(symbol) bool) bool {
	for _, targets := range c.refers {
		if slices.ContainsFunc(targets, matches) {
			return true
		}
	}
	return false
}

func (s symbol) String() string {
	if s.importPath == "" {
		return s.name
	}
	return path.Base(s.importPath) + "." + s.name
}

func (s symbol) isOneOf(names ...string) bool { return slices.Contains(names, s.name) }

func isProcess(s symbol) bool {
	return s.importPath == "os/exec" && s.isOneOf("Command", "CommandContext", "Cmd") || s == symbol{"os", "StartProcess"}
}

func isSystemPackage(importPath string) bool {
	return importPath == "syscall" || strings.HasPrefix(importPath, "golang.org/x/sys/")
}

// opensPastPackageOS reports whether a dependency could open a file with C code, or with system calls of its own.
func (s *sources) opensPastPackageOS(p *pkg) bool { return len(p.CgoFiles) > 0 || s.callsSystem[p] }

// searchForSystemCalls goes by a dependency's text, since some are too large to parse beside the tests.
func searchForSystemCalls(p *pkg) bool {
	if isSystemPackage(p.ImportPath) || !slices.ContainsFunc(p.Imports, isSystemPackage) {
		return false
	}
	call := regexp.MustCompile(`(?:syscall|unix|windows)\.` +
		`(?:Open|Stat[x(]|Lstat|Fstatat|Access|Chdir|CreateFile|(?:Raw)?Syscall|Exec|ForkExec)`)
	renamed := regexp.MustCompile(`(?m)^(?:import |\t)[\w.]+ "(?:syscall|golang.org/x/sys/\w+)"`)
	return slices.ContainsFunc(p.GoFiles, func(name string) bool {
		text, err := fs.ReadFile(watch.FS(p.Dir), name)
		importsSystem := bytes.Contains(text, []byte(`"syscall"`)) || bytes.Contains(text, []byte(`"golang.org/x/sys/`))
		return err != nil || importsSystem && (call.Match(text) || renamed.Match(text))
	})
}

func bypassesPackageOS(s symbol) bool {
	return s == symbol{"plugin", "Open"} || isSystemPackage(s.importPath) && s.isOneOf(
		"Open", "Openat", "Openat2", "Stat", "Lstat", "Fstatat", "Statx", "Access", "Chdir", "CreateFile",
		"Exec", "ForkExec", "StartProcess", "CreateProcess")
}

// looksAtFiles reports whether a name of the standard library reads files by their paths.
func looksAtFiles(s symbol) bool {
	switch s.importPath {
	case "os":
		return s.isOneOf("Open", "OpenFile", "OpenRoot", "OpenInRoot", "ReadFile", "ReadDir", "DirFS") ||
			s.isOneOf("Stat", "Lstat", "Chdir", "Link", "Symlink")
	case "io/ioutil":
		return s.isOneOf("ReadFile", "ReadDir")
	case "path/filepath":
		return s.isOneOf("Walk", "WalkDir", "Glob", "EvalSymlinks")
	case "net/http":
		return s.isOneOf("Dir", "ServeFile")
	case "crypto/tls":
		return s.isOneOf("LoadX509KeyPair")
	case "archive/zip":
		return s.isOneOf("OpenReader")
	case "go/parser":
		return s.isOneOf("ParseFile", "ParseDir")
	case "go/build", "go/importer":
		return true
	case "": // templates have these as methods too
		return s.isOneOf("ParseFiles", "ParseGlob")
	}
	return strings.HasPrefix(s.importPath, "debug/") && s.isOneOf("Open", "ReadFile")
}
