//go:build unix

package dashboard

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

// habit is how a made-up check behaves. flakiness is a chance.
type habit struct {
	repository, name, command string
	takes                     time.Duration
	flakiness                 float64
}

func habits() []habit {
	const api, site = "github.com/acme/billing-api", "github.com/acme/design-system"
	return []habit{
		{st.Repository, "test", "vitest run", 190 * time.Second, 0.01},
		{st.Repository, "e2e", "playwright test --project chromium", 9 * time.Minute, 0.09},
		{st.Repository, "lint", "eslint . --max-warnings 0", 48 * time.Second, 0},
		{st.Repository, "types", "tsc --noEmit", 71 * time.Second, 0},
		{api, "go-test", "go test -race ./...", 5 * time.Minute, 0.03},
		{api, "vet", "go vet ./...", 20 * time.Second, 0},
		{site, "storybook", "test-storybook", 2 * time.Minute, 0},
	}
}

// seeder records a made-up month, through the code that records real ones.
type seeder struct {
	*st.Server
	*rand.Rand
	t     *testing.T
	local []state.Caller
	ci    map[string]state.Caller
}

// seed gives acme a month of work, with about perDay changes to each check on a weekday.
func seed(t *testing.T, s *st.Server, owner st.Browser, perDay int) {
	caller := func(h st.Holder) state.Caller {
		c, err := s.DB.Authenticate(t.Context(), h.Token, st.Org)
		st.Check(t, err)
		return c
	}
	laptop := owner.Login()
	m := seeder{s, rand.New(rand.NewPCG(1, 2)), t, []state.Caller{caller(laptop), caller(laptop.Agent(t, st.Org, api.TokenRequest{}))},
		map[string]state.Caller{}}
	for _, name := range []string{"web-developer", "api-developer"} {
		m.local = append(m.local, caller(st.Join(t, owner.Invitation("member"), name).Login()))
	}
	for i, h := range habits() {
		if _, connected := m.ci[h.repository]; !connected {
			id := fmt.Sprint(1001 + i)
			owner.Post(owner.Connect(h.repository, s.Issuer.GitHub, id)+"/settings", "rerun", "10", "share_logs", "on").OK()
			m.ci[h.repository] = caller(s.Job(t, s.Issuer.GitHub, st.GitHubClaims().With(st.Claims{"repository_id": id})))
		}
	}
	const days = 30
	s.Advance(-days * 24 * time.Hour)
	for day := range days {
		changes := perDay*(days+day)/(2*days) + m.IntN(perDay/3+1) + 1
		if weekday := s.DB.Now().UTC().Add(12 * time.Hour).Weekday(); weekday == time.Saturday || weekday == time.Sunday {
			changes = changes/3 + 1
		}
		for range changes {
			s.Advance(24 * time.Hour / time.Duration(changes))
			commit := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, m.Uint64())))[:40]
			for i, h := range habits() {
				m.change(h, commit, 0.7-0.05*float64(i)+0.2*float64(day)/days)
			}
		}
	}
	// Whatever chance gave, one pass is contradicted.
	flaky, commit := habits()[1], m.ci[st.Repository].Job.Commit
	m.run(flaky, m.ci[st.Repository], commit, false, m.run(flaky, m.local[0], commit, true, "").ID)
}

// change is one commit's way through a check: someone runs it, perhaps again, and then CI comes to it.
func (m seeder) change(h habit, commit string, reuse float64) {
	author, job := m.local[m.IntN(len(m.local))], m.ci[h.repository]
	job.Job.Commit = commit
	if m.Float64() < 0.08 {
		m.run(h, author, commit[20:]+commit[:20], false, "")
	}
	pass := m.run(h, author, commit, true, "")
	for _, again := range []state.Caller{author, m.local[1]} {
		if m.Float64() < reuse*reuse {
			m.skip(h, again, pass)
		}
	}
	switch draw := m.Float64(); {
	case draw < 0.1:
		m.run(h, job, commit, m.Float64() >= h.flakiness/3, pass.ID)
	case draw < reuse+0.1:
		m.skip(h, job, pass)
	default:
		if m.Float64() < 4*h.flakiness {
			m.run(h, job, commit, false, "")
		}
		m.run(h, job, commit, true, "")
	}
}

func (m seeder) run(h habit, by state.Caller, commit string, passes bool, wouldSkip string) check.Result {
	r := check.Result{
		ID: fmt.Sprint(m.Uint64()), Key: sha256.Sum256([]byte(h.name + commit)), Name: h.name, Outcome: check.Passed, At: m.DB.Now(),
		WouldSkip: wouldSkip,
		Duration:  time.Duration(float64(h.takes) * (0.7 + 0.6*m.Float64())), Platform: "darwin/arm64",
		Tools: []check.Tool{{Name: "node", Version: "24.11.0"}},
	}
	if strings.HasPrefix(h.command, "go ") {
		r.Tools = []check.Tool{{Name: "go", Version: "1.26.8"}}
	}
	if by.Kind != check.Person {
		r.Platform = "linux/amd64"
	}
	if by.Kind == check.CI {
		r.Place = check.Place{Provider: "github", Job: h.name, Platform: r.Platform}
	}
	if !passes {
		r.Outcome, r.ExitCode = check.Failed, 1
	}
	st.Check(m.t, m.DB.Record(m.t.Context(), by, api.Submission{Repository: h.repository, Result: r, Command: h.command, Commit: commit}))
	return r
}

func (m seeder) skip(h habit, by state.Caller, pass check.Result) {
	skip := api.Skip{ID: fmt.Sprint(m.Uint64()), Key: pass.Key, Name: h.name, Pass: pass.ID, At: m.DB.Now(), Saved: pass.Duration}
	st.Check(m.t, m.DB.RecordSkips(m.t.Context(), by, api.SkipReport{Repository: h.repository, Skips: []api.Skip{skip}}))
}
