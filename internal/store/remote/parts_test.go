package remote_test

import (
	"io"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
)

// backend joins the machine's two stores.
func (m *machine) backend() *store.Backend {
	own := local.Open(m.options.Cache, st.Repository)
	m.options.Local = own
	m.options.Blobs = m.options.Cache
	return &store.Backend{Local: own, Shared: m.run(), InCI: m.options.Here.InCI()}
}

// withParts makes a run on the named code that reused the parts of sources. Its manifest is that name.
func (m *machine) withParts(code string, outcome check.Outcome, sources ...check.Result) check.Result {
	r := storetest.WithParts(storetest.OnNode(storetest.Result(code, outcome), "22"), "test")
	for _, source := range sources {
		r.Parts.Sources = append(r.Parts.Sources, check.Source{ID: source.ID, At: source.At})
	}
	var err error
	r.Parts.Manifest, err = blob.In(m.options.Cache, check.PartsBlob).Put(func(w io.Writer) error {
		_, err := io.WriteString(w, code)
		return err
	})
	st.Check(m.t, err)
	return r
}

func (m *machine) record(r check.Result) check.Result {
	m.t.Helper()
	localErr, sharedErr := m.backend().Record(m.t.Context(), r)
	st.Check(m.t, localErr)
	st.Check(m.t, sharedErr)
	return r
}

func (m *machine) finds(r check.Result) bool {
	m.t.Helper()
	found, err := m.backend().Lookup(m.t.Context(), r.Key)
	st.Check(m.t, err)
	return len(found[r.Key]) > 0
}

// reusable returns the manifests of the results whose passed parts the machine may reuse.
func (m *machine) reusable() (manifests string) {
	m.t.Helper()
	b := m.backend()
	recent, err := b.Recent(m.t.Context(), storetest.Series("test"))
	st.Check(m.t, err)
	st.Check(m.t, b.FetchManifests(m.t.Context(), recent))
	for _, r := range recent {
		text, err := blob.In(m.options.Cache, check.PartsBlob).Read(r.Manifest())
		st.Check(m.t, err)
		if !r.Parts.Withdrawn {
			manifests += string(text) + " "
		}
	}
	return manifests
}

func TestWithdrawingAResultWithdrawsAllThatReusedItsParts(t *testing.T) {
	st.EachDatabase(t, func(t *testing.T, database st.Database) {
		m := newTeam(t, database)
		person := m.owner.Login()
		token := person.Agent(t, st.Org, api.TokenRequest{})
		agent, laptop, other := m.machine(token.Env()), m.machine(person.Env()), m.laptop()
		pass := agent.record(agent.withParts("pass", check.Passed))
		failure := agent.record(agent.withParts("failure", check.Failed))
		onPass := laptop.record(laptop.withParts("on-pass", check.Passed, pass))
		onFailure := laptop.record(laptop.withParts("on-failure", check.Passed, failure))
		unshared := laptop.withParts("unshared", check.Passed, pass)
		unshared.Conditions.Stays = []check.Stay{{Reason: check.InnerCache, Name: "a cache"}}
		laptop.record(unshared)
		if got := other.reusable(); got != "pass failure on-pass on-failure " || !other.finds(onPass) || !other.finds(onFailure) {
			t.Fatalf("another machine may reuse %q, or lacks a pass", got)
		}
		if other.finds(unshared) || !laptop.finds(unshared) {
			t.Fatal("a pass that stays on its machine should be there, and only there")
		}

		_, err := person.RevokeToken(t.Context(), st.Org, token.ID)
		st.Check(t, err)
		for _, r := range []check.Result{onPass, onFailure, unshared} {
			if other.finds(r) || laptop.finds(r) {
				t.Errorf("%s still counts", r.Name)
			}
		}
		if got := m.laptop().reusable(); got != "on-pass on-failure " || !other.finds(failure) {
			t.Errorf("a new machine may reuse %q, or the failure is gone", got)
		}
	})
}

func TestAPartIsNoMoreTrustedForBeingReusedInCI(t *testing.T) {
	m := newTeam(t, st.SQLite)
	laptop := m.laptop()
	job := m.machine(m.Issuer.ActionsEnv(st.GitHubClaims().With(st.Claims{"event_name": "push", "ref": "refs/heads/main"})))
	source := laptop.record(laptop.withParts("laptop", check.Passed))
	laptop.record(laptop.withParts("failure", check.Failed))
	pass := job.record(job.withParts("job", check.Passed, source))
	server := laptop.run()
	if _, err := server.Lookup(t.Context(), pass.Key); err != nil || server.OnDefaultBranch(pass.ID) || !job.finds(pass) {
		t.Errorf("the pass counts as run on the default branch, or not at all: %v", err)
	}
	m.owner.Post(m.repo+"/settings", "ci_only", "on").OK()
	if got := job.reusable(); got != "job " || job.finds(pass) || !laptop.finds(pass) {
		t.Errorf("CI may reuse %q, or still takes the pass", got)
	}
}

func TestAPassWhoseSourceTheServerLacksCountsOnlyOnItsMachine(t *testing.T) {
	m := newTeam(t, st.SQLite)
	laptop := m.laptop()
	pass := laptop.record(laptop.withParts("pass", check.Passed, storetest.Result("unknown", check.Passed)))
	if m.laptop().finds(pass) || !laptop.finds(pass) {
		t.Error("it counts elsewhere, or not on its machine")
	}
}
