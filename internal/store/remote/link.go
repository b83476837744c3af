package remote

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// outageMemory is how long a server that didn't answer is left alone.
const outageMemory = 5 * time.Minute

// link is the way to a server: a credential, a connection, a time-out, and the
// memory of the last time that it ran out.
type link struct {
	options    Options
	credential credential.Credential
	// missing says why there is no credential to use.
	missing   error
	transport *warmTransport
	outages   cache.Dir

	signingIn sync.Mutex
	signedIn  *credential.Session
	refused   error

	mu     sync.Mutex
	downAt time.Time
	// downErr is what this process met, and nil if an earlier one left the memory.
	downErr error
}

func newLink(ctx context.Context, options Options) *link {
	if options.Here.InCI() {
		options.Timeout = cmp.Or(options.Timeout, 5*time.Second)
	}
	options.Timeout = cmp.Or(options.Timeout, 2*time.Second)
	l := &link{options: options, outages: options.Cache.Sub("outages"), transport: newWarmTransport()}
	l.credential, l.missing = credential.Find(options.Backend, options.Here, options.Getenv)
	if info, err := os.Stat(l.outages.Path(api.Mark(options.Backend.Origin))); err == nil {
		l.downAt = info.ModTime()
	}
	if l.missing == nil && l.outage() == nil {
		l.transport.warm(ctx, options.Backend.Origin, options.Timeout)
	}
	return l
}

// session signs in, once.
func (l *link) session(ctx context.Context) (credential.Session, error) {
	l.signingIn.Lock()
	defer l.signingIn.Unlock()
	if err := cmp.Or(l.missing, l.refused); err != nil {
		return credential.Session{}, err
	}
	if l.signedIn == nil {
		var session credential.Session
		err := l.attempt(ctx, func(ctx context.Context) (err error) {
			session, err = l.credential.SignIn(ctx, l.transport)
			return err
		})
		if _, refused := errors.AsType[*api.Error](err); refused {
			l.refused = err
		}
		if err != nil {
			return session, err
		}
		l.signedIn = &session
	}
	return *l.signedIn, nil
}

// sessionIfUp is session for a transfer, which has no time-out and never marks the server as down.
func (l *link) sessionIfUp(ctx context.Context) (credential.Session, error) {
	session, err := l.session(ctx)
	return session, cmp.Or(err, l.outage())
}

// call makes one request as the signed-in caller.
func (l *link) call(ctx context.Context, request func(context.Context, credential.Session) error) error {
	session, err := l.session(ctx)
	if err != nil {
		return err
	}
	err = l.attempt(ctx, func(ctx context.Context) error { return request(ctx, session) })
	if err == nil {
		l.noteAdmitted()
	}
	return err
}

func (l *link) attempt(ctx context.Context, request func(context.Context) error) error {
	if err := l.outage(); err != nil {
		return err
	}
	start := time.Now()
	bounded, cancel := context.WithTimeout(ctx, l.options.Timeout)
	defer cancel()
	err := request(bounded)
	_, unreachable := errors.AsType[*api.UnreachableError](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	// A quick refusal isn't remembered. Trying again costs no more than an answer would, and finds a restarted server at once.
	refusedQuickly := isNetwork && network.Op == "dial" && !network.Timeout() && time.Since(start) < l.options.Timeout/2
	if unreachable && !refusedQuickly && ctx.Err() == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.downAt = time.Now()
		l.downErr = err
		_ = l.outages.WriteFile(api.Mark(l.options.Backend.Origin), nil) // without it the next run waits too
	}
	return err
}

// outage returns an error while the server is being left alone.
func (l *link) outage() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.downAt.IsZero() || time.Since(l.downAt).Abs() > outageMemory {
		return nil
	}
	if l.downErr != nil {
		return l.downErr
	}
	return &api.UnreachableError{Origin: l.options.Backend.Origin, Err: errors.New("when last asked, at " + l.downAt.Format("15:04"))}
}

func (l *link) forgetOutage() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.downAt = time.Time{}
	ForgetOutage(l.options.Cache, l.options.Backend.Origin)
}

// ForgetOutage makes the next run try a server that is known to answer again.
func ForgetOutage(dir cache.Dir, origin string) {
	_ = os.Remove(dir.Sub("outages").Path(api.Mark(origin)))
}

// explain words an error for the line that a run prints.
func (l *link) explain(err error) error {
	if _, worded := errors.AsType[*store.NotSharedError](err); err == nil || worded {
		return err
	}
	notShared := &store.NotSharedError{Team: l.options.Backend.Org, Cause: err.Error()}
	var signedOut *credential.SignedOutError
	var refusal *api.Error
	switch {
	case errors.As(err, &refusal):
		notShared.Cause, notShared.Remedy = refusal.Cause, refusal.Remedy
	case errors.As(err, &signedOut):
		notShared.Cause, notShared.Remedy = signedOut.Cause, signedOut.Remedy
		notShared.SignedOut = true
	case l.options.Here.InCI():
		notShared.Remedy = "Checks run until it is back"
	default:
		notShared.Remedy = "Only this machine's passes count until it is back, and new results wait here. hushrun sync tries now"
	}
	return notShared
}

// temporary reports whether the same request could well succeed later.
func temporary(err error) bool {
	var refusal *api.Error
	if !errors.As(err, &refusal) {
		return err != nil
	}
	return refusal.Code == api.Unavailable || refusal.Code == api.TooFast || refusal.Code == api.Stale
}
