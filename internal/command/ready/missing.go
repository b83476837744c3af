package ready

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/sys/proc"
)

// Runner runs the commands of a report.
type Runner struct {
	Root string
	// Jobs is how many run at once. With 1 each has the terminal; with more,
	// each one's output is held until it ends.
	Jobs   int
	Stdout io.Writer
	Out    message.Printer
	// Progress keeps a line on the terminal that says what is running.
	Progress bool

	mu      sync.Mutex
	running []string
	left    int
	failed  []string
}

// Run runs every command, and returns those that failed. The exit is that of a command that was interrupted, if one was.
func (r *Runner) Run(ctx context.Context, commands []string) (failed []string, interrupted *proc.Exit, err error) {
	// The commands find this hushrun where they have no other.
	if self, err := os.Executable(); err == nil && !slices.Contains(filepath.SplitList(os.Getenv("PATH")), filepath.Dir(self)) {
		_ = os.Setenv("PATH", os.Getenv("PATH")+string(filepath.ListSeparator)+filepath.Dir(self))
	}
	if r.Jobs > 1 && len(commands) > 1 {
		return r.together(ctx, commands)
	}
	defer func() { _ = os.Chdir(r.Root) }() // for whoever looks at the repository next
	for i, command := range commands {
		r.Out.Say("[%d/%d] %s", i+1, len(commands), command)
		l, err := readCommand(command, r.Root)
		if err == nil {
			err = os.Chdir(l.dir)
		}
		if err != nil {
			return nil, nil, err
		}
		exit := proc.Run(proc.Command{Args: l.args, Env: l.environment()})
		if exit.Interrupted {
			return nil, &exit, nil
		}
		if exit.StartErr != nil {
			r.Out.Say("can't start %s: %v", l.args[0], exit.StartErr)
		}
		if exit.Code != 0 {
			failed = append(failed, command)
		}
	}
	return failed, nil, nil
}

func (r *Runner) together(ctx context.Context, commands []string) ([]string, *proc.Exit, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	var group errgroup.Group
	group.SetLimit(r.Jobs)
	r.left = len(commands)
	for _, command := range commands {
		group.Go(func() error { return r.held(ctx, command) })
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return nil, &proc.Exit{Code: 128 + int(syscall.SIGINT)}, nil
	}
	return r.failed, nil, err
}

// held runs a command with its output in a file, and then prints that in one piece.
func (r *Runner) held(ctx context.Context, command string) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the caller reports the interruption
	}
	l, err := readCommand(command, r.Root)
	if err != nil {
		return err
	}
	output, err := os.CreateTemp("", "hushrun-output-")
	if err != nil {
		return err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	cmd := proc.Cmd(ctx, l.args)
	cmd.Dir = l.dir
	cmd.Env = l.environment()
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.WaitDelay = 5 * time.Second
	cmd.Cancel = func() error { return proc.Terminate(cmd.Process) }
	r.update(func() { r.running = append(r.running, command) })
	runErr := cmd.Run()
	r.update(func() {
		r.running = slices.DeleteFunc(r.running, func(other string) bool { return other == command })
		r.left--
		if runErr != nil {
			r.failed = append(r.failed, command)
		}
		r.Out.Say("output of %s", command)
		_, err = io.Copy(r.Stdout, io.NewSectionReader(output, 0, 1<<62))
	})
	if cmd.Process == nil {
		return runErr
	}
	return err
}

// update makes a change with the progress line out of the way.
func (r *Runner) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Progress {
		fmt.Fprint(r.Out.W, "\r\x1b[K")
	}
	change()
	if r.Progress && len(r.running) > 0 { // with wrapping off, so that it stays one line
		fmt.Fprintf(r.Out.W, "\x1b[?7lhushrun: %d left; running %s\x1b[?7h", r.left, message.Inert(message.List(r.running)))
	}
}
