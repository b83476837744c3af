package gotest

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/part/adapter"
	"github.com/hushrun/hushrun/internal/sys/proc"
)

// wrapperWord is hushrun's first argument when go starts a test binary through it.
const wrapperWord = "--go-test-binary"

// standInVariable names the file that tells hushrun, when a script starts it as go, which arguments to replace.
const standInVariable = "HUSHRUN_GO"

// Helper does hushrun's work inside a running `go test`, if that is what this process was started for.
func Helper(args []string) (exit proc.Exit, isHelper bool) {
	if len(args) > 3 && args[1] == wrapperWord {
		return runBinary(args[2], args[3], args[4:]), true
	}
	if isGo(args[0]) && os.Getenv(standInVariable) != "" {
		return standIn(args[1:]), true
	}
	return proc.Exit{}, false
}

// wrapperFlag returns the flag that has go start each test binary through hushrun.
// It also keeps go from answering from its own cache, which misses inputs.
func wrapperFlag(scratch string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(self+scratch, `"`) {
		return "", errors.New("go can't be given a path with a quotation mark in it")
	}
	return `-exec="` + self + `" ` + wrapperWord + ` "` + scratch + `"`, nil
}

// binary is one run of a package's tests.
type binary struct {
	Dir    string `json:"dir"`
	Log    string `json:"log"`
	Failed bool   `json:"failed"`
}

// runBinary runs a test binary with its log turned on, and leaves word of how it ended.
func runBinary(scratch, program string, args []string) proc.Exit {
	name := filepath.Join(scratch, rand.Text())
	logFlag := []string{"-test.testlogfile=" + name + ".log"}
	if os.WriteFile(name+".log", nil, 0o600) != nil { // the binary would fail on it
		logFlag = nil
	}
	exit := start(slices.Concat([]string{program}, logFlag, args), os.Environ())
	dir, _ := os.Getwd() // without it, or without the file, the package counts as not run
	report, _ := json.Marshal(binary{Dir: dir, Log: name + ".log", Failed: exit.Code != 0 || exit.Interrupted})
	_ = os.WriteFile(name+".binary", report, 0o600)
	return exit
}

func start(args, env []string) proc.Exit {
	exit := proc.Run(proc.Command{Args: args, Env: env})
	if exit.StartErr != nil {
		fmt.Fprintf(os.Stderr, "hushrun: can't start %s: %v\n", args[0], exit.StartErr)
	}
	return exit
}

// readBinaries returns the runs of test binaries, by their package's folder.
func readBinaries(scratch string, paths *adapter.Paths) (map[string]*binary, error) {
	entries, err := os.ReadDir(scratch)
	if err != nil {
		return nil, err
	}
	binaries := map[string]*binary{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".binary" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(scratch, entry.Name()))
		b := new(binary)
		if err == nil && json.Unmarshal(text, b) == nil {
			binaries[paths.Inside(b.Dir)] = b
		}
	}
	return binaries, nil
}

// replacement is what hushrun does when it stands in for go.
type replacement struct {
	Old []string `json:"old"`
	New []string `json:"new"`
}

// replaceArgs returns a command and an environment in which go gets other arguments.
// Where a script starts go, hushrun stands in for it at the head of PATH.
func replaceArgs(job adapter.Job, old, replaced []string) (command, env []string, err error) {
	if at := len(job.Command) - len(old); at > 0 && slices.Equal(job.Command[at:], old) && isGo(job.Command[at-1]) {
		return slices.Concat(job.Command[:at], replaced), job.Env, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	bin := filepath.Join(job.Scratch, "bin")
	plan := filepath.Join(bin, "arguments.json")
	text, _ := json.Marshal(replacement{Old: old, New: replaced})
	link := filepath.Join(bin, "go")
	if runtime.GOOS == "windows" {
		link += ".exe"
	}
	err = errors.Join(os.Mkdir(bin, 0o700), os.WriteFile(plan, text, 0o600), os.Symlink(self, link))
	if err != nil {
		return nil, nil, errors.New("a script starts go, and hushrun can't link itself in between")
	}
	env = adapter.Setenv(job.Env, "PATH", bin+string(os.PathListSeparator)+adapter.Getenv(job.Env, "PATH"))
	return job.Command, adapter.Setenv(env, standInVariable, plan), nil
}

func isGo(program string) bool { return strings.TrimSuffix(filepath.Base(program), ".exe") == "go" }

// standIn starts the real go, with the environment that it would have had.
func standIn(args []string) proc.Exit {
	plan := os.Getenv(standInVariable)
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return dir == filepath.Dir(plan) })
	_ = os.Setenv("PATH", strings.Join(folders, string(os.PathListSeparator))) // both names are valid
	_ = os.Unsetenv(standInVariable)
	var r replacement
	if text, err := os.ReadFile(plan); err == nil && json.Unmarshal(text, &r) == nil && slices.Equal(args, r.Old) {
		args = r.New
	}
	return start(append([]string{"go"}, args...), os.Environ())
}
