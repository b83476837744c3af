package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/hushrun/hushrun/internal/command/ready"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// stopEvent is what Claude Code gives its Stop hook on stdin.
type stopEvent struct {
	SessionID string `json:"session_id"`
	Cwd       string `json:"cwd"`
	// Active means that the agent is going on because a stop hook blocked it.
	Active bool `json:"stop_hook_active"`
}

// AgentStop returns what to tell an agent that is about to finish with checks
// missing on its working tree, or "" to let it. It can't trap one: it lets
// the stop after a blocked one through, and tells a session once of the same code.
func AgentStop(ctx context.Context, stdin io.Reader) (string, error) {
	var event stopEvent
	if err := json.NewDecoder(io.LimitReader(stdin, 16<<20)).Decode(&event); err != nil {
		return "", fmt.Errorf("stdin doesn't hold a Stop hook's JSON: %w", err)
	}
	if event.Active || project.Off() {
		return "", nil
	}
	if event.Cwd != "" {
		if err := os.Chdir(event.Cwd); err != nil {
			return "", err
		}
	}
	report, err := ready.Assess(ctx, ready.Options{NoSync: true})
	if err != nil || len(report.In(ready.Missing)) == 0 {
		return "", err
	}
	if dir, _ := cache.Open(); dir != "" && event.SessionID != "" && dir.Recently(event.SessionID, report.Fingerprint) {
		return "", nil
	}
	text := append([]string{"hushrun: these checks haven't passed on the files as they are now: " + report.Names() +
		". Run them from the repository's root before you finish, or say why you can't:"}, report.Advice()...)
	for i := range text {
		text[i] = message.Inert(text[i])
	}
	return strings.Join(text, "\n"), nil
}
