package git

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"strings"
	"sync"
)

// session is a git process that answers questions on its stdin. It starts with the first one.
type session struct {
	call Call

	mu      sync.Mutex
	cmd     *exec.Cmd
	asks    io.WriteCloser
	answers *bufio.Reader
	stderr  strings.Builder
	err     error
}

// exchange sends questions and has read take their answers. An error from read ends the session.
func (s *session) exchange(ctx context.Context, questions []byte, read func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cmd == nil {
		s.err = describe(ctx, s.start(ctx), "")
	}
	if s.err != nil {
		return s.err
	}
	// Answers come while questions are still being written. A failed write shows as a failed read.
	go func() { _, _ = s.asks.Write(questions) }()
	if read() != nil {
		_ = s.asks.Close()
		_ = s.cmd.Wait()
		s.err = &ExitError{Code: s.cmd.ProcessState.ExitCode(), Stderr: s.stderr.String()}
	}
	return s.err
}

func (s *session) start(ctx context.Context) (err error) {
	s.cmd = s.call.Cmd(ctx)
	s.cmd.Stderr = &s.stderr
	s.asks, err = s.cmd.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := s.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	s.answers = bufio.NewReader(answers)
	return s.cmd.Start()
}

// Close ends the process, if one was started.
func (s *session) Close() {
	if s.cmd != nil && s.err == nil {
		_ = s.asks.Close()
		go func() { _ = s.cmd.Wait() }() // every answer is in, so nothing waits on its exit
	}
}
