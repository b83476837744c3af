// Package adapter is what a test runner's adapter implements, and what adapters share.
//
// An adapter has two jobs: to leave the reused parts out of a run, and to give
// an account of what each part that ran rested on. It must miss nothing. What
// it can't account for, it reports as an escape, or it refuses the run.
package adapter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/part"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// Adapter is one call of a test runner. An error from any of its methods is a
// clause that says why the check runs whole, such as "it measures coverage".
type Adapter interface {
	// Noun is what a part is called, such as "package".
	Noun() string
	// PartOf returns the part that a file makes, going by its name, or "". Only counts and explanations rest on it.
	PartOf(path string) string
	// Fact looks up an input of the kind part.Fact.
	Fact(name string) string
	// Prepare arranges a run that leaves out some parts, and gives an account of the others.
	Prepare(ctx context.Context, job Job) (*Launch, error)
}

// Call is how a check's command starts its runner.
type Call struct {
	// Root is the repository's root, and Dir the runner's directory from there, with slashes.
	Root, Dir string
	// Program and Args are the runner's words, without a subcommand such as the test of go test.
	Program string
	Args    []string
	// Env is the runner's environment, as far as the command's text shows it.
	Env []string
}

// Job is a run to prepare.
type Job struct {
	// Command and Env are those of the check, which may start the runner through a script.
	Command, Env []string
	// Reused names the parts to leave out, in order. Any other runs, whether or not it is known yet.
	Reused []string
	// Scratch is an empty folder outside the repository, which lasts until the account has been given.
	Scratch string
	// Hooks is a folder for files that are the same in every run.
	Hooks cache.Dir
}

// Launch is a prepared run.
type Launch struct {
	// Command and Env replace the check's own.
	Command, Env []string
	// Suite names all parts, where the adapter has listed them by now.
	Suite []string
	// Account waits for whatever is still being read, and reports on the run, which has ended.
	Account func(outcome Outcome) (part.Account, error)
}

// Outcome is what an adapter may need to know of a run that has ended.
type Outcome struct {
	Failed bool
	// Made reports whether a path is an ignored file that was written during the run.
	Made func(path string) bool
}

// Flags lists the options of a runner with which its parts stay independent. Any other runs the check whole.
type Flags struct {
	// Switches stand alone, though they may be given a value after =. Valued take one.
	Switches, Valued []string
}

// Split returns the options among some arguments, each with its value, and the operands.
func (f Flags) Split(args []string) (options [][]string, operands []string, err error) {
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		valued := slices.Contains(f.Valued, name)
		switch {
		case !strings.HasPrefix(name, "-"):
			operands = append(operands, args[i])
		case slices.Contains(f.Switches, name), valued && hasValue:
			options = append(options, args[i:i+1])
		case valued && i+1 < len(args):
			options = append(options, args[i:i+2])
			i++
		default:
			return nil, nil, fmt.Errorf("parts don't work with %s", name)
		}
	}
	return options, operands, nil
}

// Getenv returns the value of a variable in env, or "".
func Getenv(env []string, name string) string {
	value, _ := shell.LookupEnv(env, name)
	return value
}

// Setenv returns a copy of env in which a variable has a value.
func Setenv(env []string, name, value string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		_, found := shell.LookupEnv([]string{pair}, name)
		return found
	})
	return append(env, name+"="+value)
}
