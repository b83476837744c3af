// Package git is the only package that starts git. It also finds a repository
// from its files alone, so that a warm skip starts nothing.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// ErrNotInstalled means that there is no git on PATH.
var ErrNotInstalled = errors.New("git isn't installed, or isn't on PATH")

// Call is one call of git.
type Call struct {
	Dir   string
	Args  []string
	Env   []string // NAME=value pairs, added to the cleaned environment
	Stdin []byte
}

// ExitError is a call of git that ended with a status other than 0.
type ExitError struct {
	Code   int
	Stderr string
}

func (e *ExitError) Error() string {
	for line := range strings.Lines(e.Stderr) {
		for _, prefix := range []string{"fatal: ", "error: "} {
			if cause, ok := strings.CutPrefix(line, prefix); ok {
				return "git says: " + strings.TrimSpace(cause)
			}
		}
	}
	first, _, _ := strings.Cut(strings.TrimSpace(e.Stderr), "\n")
	return strings.TrimSpace(fmt.Sprintf("git exited with status %d %s", e.Code, first))
}

// steering lists the variables that would point git at another repository or
// index, as a hook's do, or change how it reads a path.
var steering = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
	"GIT_PREFIX", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NAMESPACE", "GIT_CONFIG", "GIT_ATTR_SOURCE",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// Cmd prepares the call. git takes no optional lock, never prompts, starts no
// file system monitor, ignores replacement objects and speaks English.
func (c Call) Cmd(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", c.Args...)
	cmd.Args = slices.Insert(cmd.Args, 1, "-c", "core.fsmonitor=")
	cmd.Dir = c.Dir
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(steering, name)
	}), []string{"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "LC_ALL=C"}, c.Env)
	// A helper that outlives git, such as ssh's control master, may keep its stderr open.
	cmd.WaitDelay = time.Second
	if c.Stdin != nil {
		cmd.Stdin = bytes.NewReader(c.Stdin)
	}
	return cmd
}

// Output runs the call and returns what git printed, also when it fails.
func (c Call) Output(ctx context.Context) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := c.Cmd(ctx)
	cmd.Stderr = &stderr
	err := runInto(&stdout, cmd)
	return stdout.Bytes(), describe(ctx, err, stderr.String())
}

// runInto runs git, and reads its stdout to the end. Left to exec, the read would be cut off
// a second after git's exit, and a busy machine would take part of an answer for the whole.
func runInto(stdout io.Writer, cmd *exec.Cmd) error {
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, readErr := io.Copy(stdout, pipe)
	return cmp.Or(readErr, cmd.Wait())
}

func describe(ctx context.Context, err error, stderr string) error {
	var exit *exec.ExitError
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return ErrNotInstalled
	case errors.As(err, &exit):
		return &ExitError{Code: exit.ExitCode(), Stderr: stderr}
	}
	return fmt.Errorf("starting git: %w", err)
}

// Exited reports whether err is git ending with the given status.
func Exited(err error, code int) bool {
	var exit *ExitError
	return errors.As(err, &exit) && exit.Code == code
}

// fields splits output whose every field ends in a NUL.
func fields(out []byte) []string {
	parts := strings.Split(string(out), "\x00")
	return parts[:len(parts)-1]
}
