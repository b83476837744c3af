package remote_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/place"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/remote"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/team/api"
)

type team struct {
	*st.Server
	t     *testing.T
	owner st.Browser
	repo  string
}

func newTeam(t *testing.T, database st.Database) team {
	s := st.Start(t, database)
	owner := st.Found(t, s.FirstLink)
	return team{s, t, owner, owner.Connect(st.Repository, s.Issuer.GitHub, st.RepositoryID)}
}

// machine keeps its cache and variables from one run to the next.
type machine struct {
	t       *testing.T
	options remote.Options
}

func (m team) machine(env map[string]string) *machine {
	getenv := func(name string) string { return env[name] }
	return &machine{m.t, remote.Options{
		Backend: st.Backend(m.Config.Origin), Repository: st.Repository, Here: place.Detect(getenv, true),
		Cache: cache.Dir(m.t.TempDir()), Getenv: getenv, Timeout: time.Minute,
	}}
}

func (m team) laptop() *machine { return m.machine(m.owner.Login().Env()) }

func (m *machine) run() *remote.Store {
	store := remote.Open(m.t.Context(), m.options)
	m.t.Cleanup(store.Close)
	return store
}

func (m *machine) skips(name string) bool {
	m.t.Helper()
	found, err := m.run().Lookup(m.t.Context(), storetest.Key(name))
	st.Check(m.t, err)
	return check.Decide(found[storetest.Key(name)], check.Question{Now: time.Now().Add(time.Hour), MaxAge: 1000 * time.Hour}).Skip()
}

// during makes handler answer in the server's place while work runs.
func (m team) during(handler http.HandlerFunc, work func()) {
	m.Intercept.Store(&handler)
	defer m.Intercept.Store(nil)
	work()
}

func badGateway(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }

func wantNotShared(t *testing.T, err error, words string) (signedOut bool) {
	t.Helper()
	var notShared *store.NotSharedError
	if !errors.As(err, &notShared) || notShared.Team != st.Org || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want a line with %q", err, words)
	}
	return notShared.SignedOut
}

func TestContract(t *testing.T) {
	st.EachDatabase(t, func(t *testing.T, database st.Database) {
		storetest.Run(t, func(t *testing.T) store.Store { return newTeam(t, database).laptop().run() })
	})
}

func TestOneRequestLooksUpManyKeysAndThePolicy(t *testing.T) {
	m := newTeam(t, st.SQLite)
	m.owner.Post(m.repo+"/settings", "checks", "check-7", "stages", "production").OK()
	var keys []check.Key
	for i := range 1000 {
		keys = append(keys, storetest.Key(fmt.Sprint("check-", i)))
	}
	laptop, byCI, byPerson := m.laptop(), storetest.Result("check-999", check.Passed), storetest.Result("check-40", check.Passed)
	job := m.machine(m.Issuer.ActionsEnv(st.GitHubClaims().With(st.Claims{"event_name": "push", "ref": "refs/heads/main"})))
	st.Check(t, errors.Join(job.run().Record(t.Context(), byCI), laptop.run().Record(t.Context(), byPerson)))
	before, store := m.Requests.Load(), laptop.run()
	found, err := store.Lookup(t.Context(), append(keys, byPerson.Key)...)
	st.Check(t, err)
	if requests := m.Requests.Load() - before; requests != 1 || len(found) != 2 || len(found[byPerson.Key]) != 1 {
		t.Errorf("%d requests found %v", requests, found)
	}
	if !store.Policy().CIOnlyFor("check-7") || store.Policy().CIOnlyFor("check-8") || !store.OnDefaultBranch(byCI.ID) || store.OnDefaultBranch(byPerson.ID) {
		t.Errorf("the policy is %+v", store.Policy())
	}
}

func TestAnOutageCostsOneWait(t *testing.T) {
	var followed atomic.Int64
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { followed.Add(1) }))
	defer elsewhere.Close()
	for name, outage := range map[string]http.HandlerFunc{
		"silent":   func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body); <-r.Context().Done() },
		"reset":    func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"502":      badGateway,
		"HTML":     func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Sign in to the wifi") },
		"any JSON": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") },
		"redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t, st.SQLite)
			laptop := m.laptop()
			laptop.options.Timeout = 200 * time.Millisecond
			before := m.Requests.Load()
			m.during(outage, func() {
				for range 41 {
					store := laptop.run()
					_, err := store.Lookup(t.Context(), storetest.Key("test"))
					wantNotShared(t, err, "didn't answer")
					wantNotShared(t, store.Record(t.Context(), storetest.Result("test", check.Passed)), "didn't answer")
				}
			})
			if requests := m.Requests.Load() - before; requests > 1 || followed.Load() > 0 {
				t.Errorf("41 runs made %d requests and followed %d redirects", requests, followed.Load())
			}
			laptop.options.Timeout = time.Minute
			st.Check(t, laptop.run().Sync(t.Context()))
			if !laptop.skips("test") || !m.laptop().skips("test") {
				t.Error("the outbox wasn't delivered")
			}
		})
	}
}

// TestALatePassNeverBuriesANewerFailure plays random runs on machines that go
// offline and whose clocks are wrong, and compares the server with the true order.
func TestALatePassNeverBuriesANewerFailure(t *testing.T) {
	m := newTeam(t, st.SQLite)
	machines, round := []*machine{m.laptop(), m.laptop()}, 0
	rapid.Check(t, func(r *rapid.T) {
		round++
		name, last, everOffline := fmt.Sprint("check-", round), check.Failed, false
		for range rapid.IntRange(1, 4).Draw(r, "runs") {
			on, offline := machines[rapid.IntRange(0, 1).Draw(r, "machine")], rapid.Bool().Draw(r, "offline")
			last = rapid.SampledFrom([]check.Outcome{check.Passed, check.Failed}).Draw(r, "outcome")
			result := storetest.Result(name, last)
			result.At = result.At.Add(rapid.SampledFrom([]time.Duration{0, -48 * time.Hour, 48 * time.Hour}).Draw(r, "clock error"))
			run := func() {
				remote.ForgetOutage(on.options.Cache, m.Config.Origin)
				store := on.run()
				defer store.Close()
				_, lookupErr := store.Lookup(t.Context(), result.Key)
				if err := errors.Join(lookupErr, store.Record(t.Context(), result)); (err != nil) != offline {
					r.Fatalf("offline is %t, and the error is %v", offline, err)
				}
			}
			if everOffline = everOffline || offline; offline {
				m.during(badGateway, run)
			} else {
				run()
			}
		}
		first := rapid.IntRange(0, 1).Draw(r, "first to sync")
		st.Check(t, errors.Join(machines[first].run().Sync(t.Context()), machines[1-first].run().Sync(t.Context())))
		if skips := machines[0].skips(name); skips && last == check.Failed || !skips && last == check.Passed && !everOffline {
			r.Fatalf("the last run %s, and skip is %t", last, skips)
		}
	})
}

func TestALatePassAnswersTheFailuresThatItKnew(t *testing.T) {
	m := newTeam(t, st.SQLite)
	laptop := m.laptop()
	st.Check(t, m.laptop().run().Record(t.Context(), storetest.Result("test", check.Failed)))
	store := laptop.run()
	_, err := store.Lookup(t.Context(), storetest.Key("test"))
	st.Check(t, err)
	m.during(badGateway, func() {
		wantNotShared(t, store.Record(t.Context(), storetest.Result("test", check.Failed)), "502")
		wantNotShared(t, store.Record(t.Context(), storetest.Result("test", check.Passed)), "didn't answer")
	})
	st.Check(t, laptop.run().Sync(t.Context()))
	if !laptop.skips("test") {
		t.Error("the pass didn't count")
	}
}

func TestLookupIncludesWhatWaits(t *testing.T) {
	m := newTeam(t, st.SQLite)
	laptop, pass := m.laptop(), storetest.Result("test", check.Passed)
	m.during(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/results") {
			w.Header().Set(api.AnswerHeader, "1")
			http.Error(w, `{"code": "unavailable", "cause": "the disk is full"}`, http.StatusServiceUnavailable)
			return
		}
		m.Handler().ServeHTTP(w, r)
	}, func() {
		wantNotShared(t, laptop.run().Record(t.Context(), pass), "the disk is full")
		store := laptop.run()
		if found, err := store.Lookup(t.Context(), pass.Key); err != nil || len(found[pass.Key]) != 1 || !store.Unsent(pass.ID) {
			t.Errorf("found %v, %v", found, err)
		}
	})
	if !laptop.skips("test") || !m.laptop().skips("test") {
		t.Error("the next run didn't deliver the outbox")
	}
}

func TestLinesThatNeedYou(t *testing.T) {
	m := newTeam(t, st.SQLite)
	laptop := m.owner.Login()
	revoked, readOnly := laptop.Agent(t, st.Org, api.TokenRequest{}), laptop.Agent(t, st.Org, api.TokenRequest{ReadOnly: true})
	_, err := laptop.RevokeToken(t.Context(), st.Org, revoked.ID)
	st.Check(t, err)
	gitLab := func(audience string) map[string]string {
		return map[string]string{"GITLAB_CI": "true", "HUSHRUN_ID_TOKEN": m.Issuer.Sign(m.Issuer.GitLab, audience, st.GitLabClaims())}
	}
	for _, test := range []struct {
		env       map[string]string
		words     string
		sent      bool
		signedOut bool
	}{
		{nil, "hushrun login", false, true},
		{map[string]string{"GITHUB_ACTIONS": "true"}, "id-token: write", false, true},
		{map[string]string{"HUSHRUN_TOKEN": laptop.Token}, "for want of the token's machine key", false, false},
		{map[string]string{"HUSHRUN_TOKEN": laptop.Token, "HUSHRUN_MACHINE_KEY": revoked.PEM}, "isn't the one that came with the token", true, false},
		{map[string]string{"HUSHRUN_TOKEN": api.NewToken(check.Agent, "https://hushrun.acme.example")}, "so it wasn't sent", false, false},
		{map[string]string{"HUSHRUN_AGENT": "hrs_cut-short"}, "HUSHRUN_AGENT can't be read", false, false},
		{revoked.Env(), "was revoked. Ask a person", true, false},
		{readOnly.Env(), "read-only", true, false},
		{gitLab("https://hushrun.acme.example/o/acme"), "isn't meant for this backend", false, false},
		{gitLab(m.Config.Origin + "/o/acme"), "isn't connected", true, false},
	} {
		before := m.Requests.Load()
		signedOut := wantNotShared(t, m.machine(test.env).run().Record(t.Context(), storetest.Result("test", check.Passed)), test.words)
		if sent := m.Requests.Load() > before; sent != test.sent || signedOut != test.signedOut {
			t.Errorf("%s: sent is %t and SignedOut %t", test.words, sent, signedOut)
		}
	}
	if m.laptop().skips("test") {
		t.Error("one of them recorded a pass")
	}
}

func TestAPassWaitsForItsMachineKey(t *testing.T) {
	m := newTeam(t, st.SQLite)
	env := m.owner.Login().Agent(t, st.Org, api.TokenRequest{}).Env()
	keyless, keyed := m.machine(map[string]string{"HUSHRUN_TOKEN": env["HUSHRUN_TOKEN"]}), m.machine(env)
	keyed.options.Cache = keyless.options.Cache
	wantNotShared(t, keyless.run().Record(t.Context(), storetest.Result("test", check.Passed)), "machine key")
	wantNotShared(t, keyless.run().Sync(t.Context()), "machine key")
	st.Check(t, keyed.run().Sync(t.Context()))
	if !m.laptop().skips("test") {
		t.Error("the pass wasn't delivered once the key was there")
	}
}

func TestAJobNeverDeliversAnotherJobsOutbox(t *testing.T) {
	m := newTeam(t, st.SQLite)
	first, second := m.machine(m.Issuer.ActionsEnv(st.GitHubClaims())), m.machine(m.Issuer.ActionsEnv(st.GitHubClaims()))
	second.options.Cache = first.options.Cache
	m.during(badGateway, func() {
		wantNotShared(t, first.run().Record(t.Context(), storetest.Result("test", check.Passed)), "502")
	})
	st.Check(t, second.run().Sync(t.Context()))
	if second.skips("test") || !first.skips("test") {
		t.Error("the pass should be delivered by its own job, and no other")
	}
}

func TestASkipThatWasNotHeardGoesWithTheNextLookup(t *testing.T) {
	m := newTeam(t, st.SQLite)
	laptop, pass := m.laptop(), storetest.Result("test", check.Passed)
	st.Check(t, laptop.run().Record(t.Context(), pass))
	heard, release := make(chan bool), make(chan bool)
	m.during(func(http.ResponseWriter, *http.Request) {
		heard <- true
		<-release
	}, func() {
		laptop.run().Skipped(t.Context(), "test", pass) // returns while the server says nothing
		<-heard
	})
	defer close(release)
	before := m.Requests.Load()
	if !laptop.skips("test") || m.Requests.Load() != before+1 {
		t.Error("the skip cost another request")
	}
	m.Drain()
	m.owner.Get(m.repo).Says("% 1 of ")
}
