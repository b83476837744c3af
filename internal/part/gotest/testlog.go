package gotest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hushrun/hushrun/internal/part"
	"github.com/hushrun/hushrun/internal/part/adapter"
)

// logged is what a test binary's log shows.
type logged struct {
	inputs    []part.Input
	variables []string
	escape    string
}

const startsProgram = "it starts a program"

// readLog reads the log of a run. Each line is getenv, stat, open or chdir, and a name.
func (b *binary) readLog(paths *adapter.Paths, env []string) logged {
	text, err := os.ReadFile(b.Log)
	if err != nil {
		return logged{escape: "its test log can't be read"}
	}
	return parseLog(string(text), b.Dir, paths, env)
}

func parseLog(text, dir string, paths *adapter.Paths, env []string) logged {
	text, complete := strings.CutPrefix(text, "# test log\n")
	if !complete {
		return logged{escape: "it ended without a log of what it read"}
	}
	var log logged
	done := map[string]bool{}
	for line := range strings.Lines(text) {
		verb, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if verb != "getenv" && !filepath.IsAbs(name) && name != os.DevNull {
			name = filepath.Join(dir, name)
		}
		if verb == "chdir" {
			dir = name
		}
		if done[verb+" "+name] {
			continue
		}
		done[verb+" "+name] = true
		switch verb {
		case "getenv":
			log.variable(name, adapter.Getenv(env, name))
		case "stat", "chdir":
			log.add(part.Content, paths.Inside(name))
		case "open":
			log.open(name, paths.Inside(name))
		default:
			log.escape = "its test log has a line that hushrun doesn't know"
		}
	}
	return log
}

func (l *logged) add(kind part.Kind, name string) {
	if name != "" {
		l.inputs = append(l.inputs, part.Input{Kind: kind, Path: name})
	}
}

// open notes an opened path. The log has a started program as one, after the null device if the program got no input.
func (l *logged) open(absolute, inside string) {
	info, err := os.Stat(absolute)
	if err == nil && info.IsDir() {
		l.add(part.Listing, inside)
		return
	}
	l.add(part.Content, inside)
	switch strings.ToLower(filepath.Ext(absolute)) {
	case ".test", ".exe", ".bat", ".cmd":
		l.escape = startsProgram
	}
	if absolute == os.DevNull || err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
		l.escape = startsProgram
	}
}

// variable notes a variable. The log has no connections, so an address in one is taken to be used.
func (l *logged) variable(name, value string) {
	l.variables = append(l.variables, name)
	upper := strings.ToUpper(name)
	if value == "" || strings.HasSuffix(upper, "PROXY") {
		return
	}
	if isAddress, _ := regexp.MatchString(`://|^[\w.-]*:\d{2,5}$|@tcp\(|\bhost=`, value); isAddress || strings.HasSuffix(upper, "PORT") {
		l.escape = "it reads the address of a server from " + name
	}
}
