package git

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"strings"
	"sync"
)

// Ignorer asks one git process which paths the ignore rules match, whether or
// not they are tracked. The process starts with the first question. It is safe
// for concurrent use.
type Ignorer struct {
	Repo Repo

	mu      sync.Mutex
	cmd     *exec.Cmd
	asks    io.WriteCloser
	answers *bufio.Reader
	stderr  strings.Builder
	err     error
}

// Ignored answers for each path, given relative to the root.
func (g *Ignorer) Ignored(ctx context.Context, paths []string) ([]bool, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.cmd == nil {
		g.err = describe(ctx, g.start(ctx), "")
	}
	if g.err != nil {
		return nil, g.err
	}
	// Answers come while questions are still being written. A failed write shows as a failed read.
	go func() { _, _ = g.asks.Write(pathList("./", paths)) }()
	ignored := make([]bool, len(paths))
	for i := range paths {
		var answer [4]string // source, line, pattern and path
		for field := range answer {
			var err error
			if answer[field], err = g.answers.ReadString(0); err != nil {
				_ = g.asks.Close()
				_ = g.cmd.Wait()
				g.err = &ExitError{Code: g.cmd.ProcessState.ExitCode(), Stderr: g.stderr.String()}
				return nil, g.err
			}
		}
		ignored[i] = answer[2] != "\x00" && answer[2][0] != '!'
	}
	return ignored, nil
}

func (g *Ignorer) start(ctx context.Context) (err error) {
	call := g.Repo.Command("check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching")
	call.Env = []string{"GIT_FLUSH=1"}
	g.cmd = call.Cmd(ctx)
	g.cmd.Stderr = &g.stderr
	if g.asks, err = g.cmd.StdinPipe(); err != nil {
		return err
	}
	answers, err := g.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	g.answers = bufio.NewReader(answers)
	return g.cmd.Start()
}

// Close ends the process, if one was started.
func (g *Ignorer) Close() {
	if g.cmd != nil && g.err == nil {
		_ = g.asks.Close()
		go func() { _ = g.cmd.Wait() }() // every answer is in, so nothing waits on its exit
	}
}

// pathList ends each path in a NUL. The prefix "./" keeps git from reading a leading colon as magic.
func pathList(prefix string, paths []string) []byte {
	list := []byte{}
	for _, path := range paths {
		list = append(append(append(list, prefix...), path...), 0)
	}
	return list
}
