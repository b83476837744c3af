package project

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/local"
)

// Lookup returns the results of the checks, with one question to the backend.
// An error says why the shared store took no part; the results still hold.
func (p *Project) Lookup(ctx context.Context, checks ...*keyed.Check) (store.Histories, error) {
	keys := make([]check.Key, len(checks))
	for i, c := range checks {
		keys[i] = c.Key
		if p.Server != nil {
			p.Server.Name(c.Key, c.Name)
		}
	}
	return p.Results.Lookup(ctx, keys...)
}

// Recent returns the newest results with parts of a check, on any version of the code, oldest first.
// An error says why the shared store took no part; the results still hold.
func (p *Project) Recent(ctx context.Context, c *keyed.Check) ([]check.Result, error) {
	series := c.Spec.Series()
	if p.Server != nil {
		p.Server.Name(series, c.Name)
	}
	return p.Results.Recent(ctx, series)
}

// Skipped counts a skip, here and on a team server.
func (p *Project) Skipped(ctx context.Context, c *keyed.Check, pass check.Result) {
	p.Results.Local.Log(local.Event{
		At: time.Now().UTC(), Name: c.Name, Key: c.Key, Kind: local.Skipped, Duration: pass.WholeDuration(), Call: c.Journaled(),
		Checkout: p.CheckoutID(), Log: pass.Log, NoLog: pass.NoLog, PassedBy: message.Who(pass), ForCI: condition.ForCI(c.Env),
	})
	if p.Server != nil {
		p.Server.Skipped(ctx, c.Name, pass)
	}
}

// NotShared returns the line for an error of the shared store.
func (p *Project) NotShared(err error) string {
	var notShared *store.NotSharedError
	if errors.As(err, &notShared) && notShared.SignedOut && p.Here.Runner.Kind == check.Person {
		return fmt.Sprintf("sign in to share results with %s: %s login", notShared.Team, p.Program())
	}
	return err.Error()
}
