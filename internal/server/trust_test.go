package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

func inJob(name string, outcome check.Outcome, job string) check.Result {
	r := storetest.Result(name, outcome)
	r.By = check.Runner{Kind: check.CI, Name: "GitHub Actions"}
	r.Place = check.Place{Provider: "github", Workflow: ".github/workflows/release.yml", Job: job, Platform: r.Platform}
	return r
}

func TestIdentityComesFromTheCredential(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		forged := inJob("test", check.Passed, "test")
		forged.At = forged.At.AddDate(1, 0, 0)
		st.Check(t, m.send(m.laptop, forged))
		if got := m.lookup(m.laptop, "test").Results[0]; got.By != (check.Runner{Kind: check.Person, Name: "owner"}) ||
			got.At.After(time.Now()) {
			t.Errorf("a laptop's claims were believed: %+v", got)
		}
		m.sees(m.job(nil), "test")

		st.Check(t, m.send(m.job(nil), inJob("lint", check.Passed, "lint")))
		if got := m.lookup(m.laptop, "lint").Results[0].Place; got.Workflow != ".github/workflows/ci.yml" || got.Job != "lint" {
			t.Errorf("a job's place is %+v", got)
		}

		m.owner.Connect("github.com/acme/blog", m.Issuer.GitHub, "2002")
		m.record(m.job(st.Claims{"repository_id": "2002"}), "types", check.Passed)
		m.sees(m.laptop, "types")
	})
}

func TestSignatures(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		const path = "/api/v1/orgs/acme/results"
		body := func() []byte {
			return toJSON(t, api.Submission{Repository: st.Repository, Result: storetest.Result("test", check.Passed)})
		}
		sent := body()
		first := signed(m.owner, m.laptop, http.MethodPost, path, sent)
		for i, step := range []struct {
			body   []byte
			status int
		}{{body(), http.StatusUnauthorized}, {sent, http.StatusOK}, {sent, http.StatusUnauthorized}} {
			req := rawRequest(m.owner, http.MethodPost, path, step.body)
			req.Header = first.Header.Clone()
			if got := m.owner.Do(req).Status; got != step.status {
				t.Errorf("of another body, the signed one and its replay, request %d got %d", i+1, got)
			}
		}
		thief := m.laptop
		thief.Key = credential.NewKey().Private
		wantRefusal(t, m.send(thief, storetest.Result("test", check.Passed)), api.BadSignature)

		// Once its nonce is forgotten, a signature is too old.
		m.Advance(time.Hour)
		_, err := m.DB.Sweep(t.Context(), 24*time.Hour)
		st.Check(t, err)
		replay := rawRequest(m.owner, http.MethodPost, path, sent)
		replay.Header = first.Header
		wantStatus(t, m.owner.Do(replay), http.StatusUnauthorized)
	})
}

func TestIDTokens(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		audience, good := m.Config.Origin+"/o/acme", st.GitHubClaims()
		stranger := st.NewIssuer(t)
		for name, token := range map[string]string{
			"another server's audience": m.Issuer.Sign(m.Issuer.GitHub, "https://stranger.example/o/acme", good),
			"another organization's":    m.Issuer.Sign(m.Issuer.GitHub, m.Config.Origin+"/o/rival", good),
			"two audiences": m.Issuer.Sign(m.Issuer.GitHub, "",
				good.With(st.Claims{"aud": []string{audience, "https://stranger.example/o/acme"}})),
			"expired": m.Issuer.Sign(m.Issuer.GitHub, audience,
				good.With(st.Claims{"exp": time.Now().Add(-time.Minute).Unix()})),
			"the same name, another id":  m.Issuer.Sign(m.Issuer.GitHub, audience, good.With(st.Claims{"repository_id": "666"})),
			"the same id, another host":  m.Issuer.Sign(m.Issuer.GitLab, audience, st.GitLabClaims()),
			"an issuer that isn't known": stranger.Sign(stranger.GitHub, audience, good),
			"signed by another key":      stranger.Sign(m.Issuer.GitHub, audience, good),
			"not a token":                "a.b.c",
		} {
			_, err := api.Client{Origin: m.Config.Origin}.ExchangeCI(t.Context(), st.Org,
				api.CIExchange{IDToken: token, PublicKey: credential.NewKey().Public})
			if !api.Is(err, api.BadToken) && !api.Is(err, api.NotFound) && !api.Is(err, api.Forbidden) {
				t.Errorf("%s: %v", name, err)
			}
		}
		wantRefusal(t, m.laptop.Connect(t.Context(), st.Org, api.Connection{Repository: st.Repository, Issuer: stranger.GitHub, ID: "1"}),
			api.Forbidden)
	})
}

func TestUntrustedJobsReadButRecordNothing(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		pass := m.record(m.laptop, "test", check.Passed)
		try := func(job st.Holder) {
			t.Helper()
			wantRefusal(t, m.send(job, storetest.Result("test", check.Failed)), api.Forbidden)
			m.sees(job, "test", pass)
		}
		for _, event := range []string{"pull_request_target", "workflow_run", "issue_comment", "an_event_to_come"} {
			try(m.job(st.Claims{"event_name": event, "ref": "refs/heads/main"}))
		}
		m.owner.Connect(st.Repository, m.Issuer.GitLab, st.RepositoryID)
		try(m.Job(t, m.Issuer.GitLab, st.GitLabClaims().With(st.Claims{"source_project_id": "666"})))
		mergeRequest := st.GitLabClaims().With(st.Claims{"pipeline_source": "merge_request_event"})
		try(m.Job(t, m.Issuer.GitLab, mergeRequest))
		m.record(m.Job(t, m.Issuer.GitLab, mergeRequest.With(st.Claims{"job_project_id": st.RepositoryID})), "lint", check.Passed)
		onMain := m.record(m.Job(t, m.Issuer.GitLab, st.GitLabClaims()), "lint", check.Passed)
		if got := m.lookup(m.laptop, "lint").OnDefaultBranch; !slices.Equal(got, []string{onMain.ID}) {
			t.Errorf("GitLab's passes on the default branch are %v", got)
		}
	})
}

func TestCIOnly(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		job := m.job(nil)
		failure := m.record(m.laptop, "test", check.Failed)
		test := m.record(m.laptop, "test", check.Passed)
		lint := m.record(m.laptop, "lint", check.Passed)
		misnamed := storetest.Result("test", check.Passed)
		misnamed.Name = "lint"
		st.Check(t, m.send(m.laptop, misnamed))
		m.sees(job, "test", failure, test, misnamed)

		m.owner.Post(m.repo+"/settings", "checks", "test, e2e").OK()
		m.sees(job, "test", failure)
		m.sees(job, "lint", lint)
		unnamed, err := job.Lookup(t.Context(), st.Org, api.Lookup{Keys: []check.Key{test.Key}})
		if err != nil || len(unnamed.Results) != 1 {
			t.Errorf("a key without a name has %v, %v", unnamed.Results, err)
		}

		m.owner.Post(m.repo+"/settings", "ci_only", "on").OK()
		m.sees(job, "lint")
		m.sees(job, "lint", m.record(job, "lint", check.Passed))
		m.sees(m.laptop, "test", failure, test, misnamed)
		if !m.lookup(m.laptop, "never-run").Policy.CIOnly {
			t.Error("a laptop isn't told the policy")
		}
		byToken, err := m.laptop.Lookup(t.Context(), st.Org, api.Lookup{Repository: st.Repository, Keys: []check.Key{test.Key}, InCI: true})
		if err != nil || len(byToken.Results) != 1 {
			t.Errorf("a job that uses a token has %v, %v", byToken.Results, err)
		}
	})
}

func TestCIOnlyStages(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		m.owner.Post(m.repo+"/settings", "stages", "production").OK()
		m.record(m.laptop, "test", check.Passed)
		for _, claims := range []st.Claims{nil, {"event_name": "repository_dispatch", "ref": "refs/heads/main"},
			{"event_name": "push", "ref": "refs/tags/main"}, {"event_name": "push", "ref": "refs/heads/other"}} {
			m.record(m.job(claims), "test", check.Passed)
		}
		main := m.job(pushToMain())
		m.sees(main, "test") // so it runs, and the stage gets its evidence
		evidence := m.record(main, "test", check.Passed)
		m.sees(main, "test", evidence)
		if got := m.lookup(m.laptop, "test"); !slices.Equal(got.OnDefaultBranch, []string{evidence.ID}) || len(got.Results) != 6 ||
			got.Policy.CIOnlyStages[0] != "production" {
			t.Errorf("ready would learn %+v", got)
		}
	})
}

func TestRevokingWithdrawsPassesAndKeepsFailures(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		colleague := st.Join(t, m.owner.Invitation("member"), "colleague")
		theirs, second, third, agent := colleague.Login(), m.owner.Login(), m.owner.Login(), m.laptop.Agent(t, st.Org, api.TokenRequest{})
		for _, test := range []struct {
			name string
			by   st.Holder
			path string
		}{
			{"token", agent, fmt.Sprintf("/o/acme/tokens/%d/revoke", agent.ID)},
			{"machine", second, fmt.Sprintf("/o/acme/machines/%d/revoke", second.ID)},
			{"own-machine", third, fmt.Sprintf("/account/machines/%d/revoke", third.ID)},
			{"member", theirs.Agent(t, st.Org, api.TokenRequest{}), memberPath(m.owner, "colleague") + "/remove"},
			{"ci", m.job(nil), m.repo + "/disconnect"},
		} {
			older := m.record(m.laptop, test.name, check.Passed)
			failure := m.record(test.by, test.name, check.Failed)
			pass := m.record(test.by, test.name, check.Passed)
			if test.name == "member" {
				m.record(theirs, test.name, check.Passed)
			}
			m.owner.Post(test.path).OK()
			m.sees(m.laptop, test.name, older, failure)
			if !slices.Contains(m.lookup(m.laptop, test.name).Withdrawn, pass.ID) {
				t.Errorf("%s: local copies aren't told of the withdrawal", test.name)
			}
			wantRefusal(t, m.send(test.by, storetest.Result(test.name, check.Passed)), api.BadToken)
		}
		log := m.owner.Get("/o/acme/audit").Body
		for _, act := range []string{"token.create", "token.revoke", "machine.revoke", "member.join", "member.remove",
			"repository.connect", "repository.disconnect"} {
			if !strings.Contains(log, act) {
				t.Errorf("the audit log lacks %s", act)
			}
		}
	})
}

func TestOneOrganizationCantRevokeAMachineInAnother(t *testing.T) {
	eachTeam(t, func(_ *testing.T, m team) {
		m.owner.Post("/orgs", "org", "other").OK()
		pass := m.record(m.laptop, "test", check.Passed)
		m.owner.Post(fmt.Sprintf("/o/other/machines/%d/revoke", m.laptop.ID)).OK()
		m.sees(m.laptop, "test", pass)
	})
}

func TestSigningOutAndExpiryKeepPasses(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		second, agent := m.owner.Login(), m.laptop.Agent(t, st.Org, api.TokenRequest{})
		first, last := m.record(second, "test", check.Passed), m.record(agent, "test", check.Passed)
		st.Check(t, second.Logout(t.Context()))
		m.Advance(31 * 24 * time.Hour)
		wantRefusal(t, m.send(second, storetest.Result("test", check.Passed)), api.BadToken)
		wantRefusal(t, m.send(agent, storetest.Result("test", check.Passed)), api.BadToken)
		m.sees(m.laptop, "test", first, last)
	})
}

func TestNoPassSlipsPastARevocation(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		agent, stopped := m.laptop.Agent(t, st.Org, api.TokenRequest{}), make(chan error)
		for range 8 {
			go func() {
				var err error
				for err == nil {
					err = m.send(agent, storetest.Result("test", check.Passed))
				}
				stopped <- err
			}()
		}
		m.record(agent, "test", check.Passed)
		_, err := m.laptop.RevokeToken(t.Context(), st.Org, agent.ID)
		st.Check(t, err)
		for range 8 {
			wantRefusal(t, <-stopped, api.BadToken)
		}
		m.sees(m.laptop, "test")
	})
}
