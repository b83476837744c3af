package remote

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

const (
	// skipWait is how long a skip outside CI waits to hear that its report arrived.
	skipWait        = 2 * time.Millisecond
	maxWaitingSkips = 200
)

// Skipped reports that a check skipped on pass. Outside CI it doesn't wait for
// a distant server: a report that may not have arrived goes again with the next
// lookup. In CI there may be no next one.
func (s *Store) Skipped(ctx context.Context, name string, pass check.Result) {
	if s.link.missing != nil {
		return
	}
	here := s.options.Here
	skip := api.Skip{
		ID: rand.Text(), Key: pass.Key, Name: name, Pass: pass.ID, At: time.Now().UTC(),
		Saved: pass.WholeDuration(), By: here.Runner, RunURL: here.RunURL,
	}
	skip.Commit, skip.Uncommitted = s.commit()
	report := api.SkipReport{Repository: s.options.Repository, Skips: []api.Skip{skip}}
	sent := make(chan error, 1)
	go func() {
		sent <- s.link.call(ctx, func(ctx context.Context, session credential.Session) error {
			return session.ReportSkips(ctx, s.options.Backend.Org, report)
		})
	}()
	var impatient <-chan time.Time
	if !here.InCI() {
		impatient = time.After(skipWait)
	}
	select {
	case err := <-sent:
		if !temporary(err) {
			return
		}
	case <-impatient:
	}
	text, _ := json.Marshal(skip) // plain values always marshal
	if s.skips.WriteFile(fmt.Sprintf("%020d-%s.json", time.Now().UnixNano(), skip.ID), text) == nil {
		s.skips.Trim(maxWaitingSkips, maxWaitingSkips<<10)
		s.trimJobs()
	}
}

// waitingSkips returns the oldest reports that may not have arrived, and a function that forgets them.
func (s *Store) waitingSkips() (skips []api.Skip, forget func()) {
	files, _ := os.ReadDir(string(s.skips)) // usually there is no folder
	var paths []string
	for _, file := range files[:min(len(files), api.MaxSkips)] {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		path := s.skips.Path(file.Name())
		paths = append(paths, path)
		var skip api.Skip
		if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &skip) == nil {
			skips = append(skips, skip)
		}
	}
	return skips, func() {
		for _, path := range paths {
			_ = os.Remove(path) // if it stays, it is sent again and counts once
		}
	}
}

// Savings asks what this person's passes have saved others. It is nil where the server can't say.
func (s *Store) Savings(ctx context.Context) (*api.Savings, error) {
	answer, _, err := s.ask(ctx, api.Lookup{Keys: []check.Key{}, Savings: true})
	if credential.SignedOut(err) {
		return nil, nil
	}
	return answer.Savings, s.link.explain(err)
}
