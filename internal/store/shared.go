package store

import (
	"context"
	"fmt"
)

// Shared is a Store that other machines use too. Record keeps a result that it
// can't deliver in an outbox, and Lookup includes what waits there.
type Shared interface {
	Store
	// Sync delivers the outbox and, where the store keeps a copy on this
	// machine, brings that copy up to date.
	Sync(ctx context.Context) error
}

// NotSharedError says why a Shared store didn't answer or didn't take a result.
// It is printed as "results aren't shared with TEAM: CAUSE. REMEDY".
type NotSharedError struct {
	Team   string // an organisation's name, or the git remote's
	Cause  string
	Remedy string // may be empty
	// SignedOut means that this machine has no credential for the store.
	SignedOut bool
	// Repeated means that the user has been told already, so nothing is printed.
	Repeated bool
}

func (e *NotSharedError) Error() string {
	if e.Remedy == "" {
		return fmt.Sprintf("results aren't shared with %s: %s", e.Team, e.Cause)
	}
	return fmt.Sprintf("results aren't shared with %s: %s. %s", e.Team, e.Cause, e.Remedy)
}
