package store_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/gittest"
	"github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/gitref"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/store/remote"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/team/api"
)

// machine is a laptop, an agent's sandbox or a CI runner, with a clock that may be wrong.
type machine struct {
	name  string
	asker check.Asker
	cache cache.Dir
	node  string // its release series of Node.js
	skew  time.Duration
	// heard is the step at which it last read the shared store: of one version of the code, or of "" for all.
	heard map[string]int
	// running is the run under way, or nil.
	running *started
}

func (m *machine) inCI() bool { return m.asker.Place.InCI() }

// world is several machines around one kind of store, beside the model: a list of what really happened.
type world struct {
	*testing.T
	// open is nil for the local store, and revoke and reuseOnlyCI are for all but a server.
	open        func(*machine) store.Shared
	setDown     func(bool)
	revoke      func()
	reuseOnlyCI func()
	syncOnly    bool // a laptop's Lookup and Record don't reach the store

	random   *rand.Rand
	machines []*machine
	facts    []*fact
	start    time.Time
	step     int
	down     bool
	onlyCI   bool // the server's setting
	token    int  // how many of the agent's tokens have been revoked
	// seen counts what has happened, so that the test can tell that it tried each thing.
	seen map[string]int
}

func newWorld(t *testing.T, setUp func(*world), seed uint64, steps int) *world {
	w := &world{T: t, random: rand.New(rand.NewPCG(seed, 0)), setDown: func(bool) {}, seen: map[string]int{}}
	w.start = time.Now().Add(-time.Duration(steps+1) * 10 * time.Second)
	setUp(w)
	dir := cache.Dir(t.TempDir())
	for _, name := range []string{"laptop", "desktop", "agent", "plain job", "job with ci_reuses"} {
		m := &machine{name: name, cache: dir, node: "22", heard: map[string]int{}}
		if w.open != nil {
			m.cache = cache.Dir(t.TempDir())
		}
		if len(w.machines) > 2 {
			m.asker.Place = check.Place{Provider: "github", Workflow: ".github/workflows/ci.yml", Job: name, Platform: "linux/amd64"}
		}
		if name == "job with ci_reuses" {
			m.asker.OwnPassesOnly = check.Cause{Kind: check.ServerReusesOnlyCI}
		}
		w.machines = append(w.machines, m)
	}
	return w
}

// now is a machine's time. A step takes ten seconds, and the last ends about when the test began.
func (w *world) now(m *machine) time.Time {
	return w.start.Add(time.Duration(w.step)*10*time.Second + m.skew).UTC().Truncate(time.Second)
}

func (w *world) backend(m *machine) *store.Backend {
	b := &store.Backend{Local: local.Open(m.cache, "repository"), InCI: m.inCI()}
	if w.open != nil {
		b.Shared = w.open(m)
	}
	return b
}

func release(b *store.Backend) {
	if server, ok := b.Shared.(*remote.Store); ok {
		server.Close()
	}
}

func useLocal(*world) {}

func useGit(w *world) {
	origin, clone := gittest.NewRemote(w), w.TempDir()
	gittest.Git(w, clone, "clone", "-q", origin.Dir, ".")
	repo, _ := git.At(clone)
	w.syncOnly = true
	w.open = func(m *machine) store.Shared {
		options := gitref.Options{Repo: repo, Cache: m.cache, RemoteURL: origin.Dir, Now: func() time.Time { return w.now(m) }}
		if m.inCI() {
			options.CIRun = fmt.Sprint(w.step)
		}
		return gitref.Open(options)
	}
	w.setDown = func(down bool) {
		if down {
			_ = os.Rename(origin.Dir, origin.Dir+".away")
		} else {
			_ = os.Rename(origin.Dir+".away", origin.Dir)
		}
	}
}

func useServer(w *world) {
	server := servertest.Start(w, servertest.SQLite)
	owner := servertest.Found(w, server.FirstLink)
	page := owner.Connect(servertest.Repository, server.Issuer.GitHub, servertest.RepositoryID)
	person := owner.Login()
	agent := person.Agent(w, servertest.Org, api.TokenRequest{})
	job := server.Issuer.ActionsEnv(servertest.GitHubClaims())
	w.open = func(m *machine) store.Shared {
		env := person.Env()
		switch {
		case m.inCI():
			env = job
		case m.name == "agent":
			env = agent.Env()
		}
		getenv := func(name string) string { return env[name] }
		remote.ForgetOutage(m.cache, server.Config.Origin)
		return remote.Open(w.Context(), remote.Options{
			Backend: servertest.Backend(server.Config.Origin), Repository: servertest.Repository, Here: place.Detect(getenv, true),
			Cache: m.cache, Blobs: m.cache, Local: local.Open(m.cache, "repository"), Getenv: getenv, Timeout: time.Minute,
		})
	}
	broken := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	w.setDown = func(down bool) {
		server.Intercept.Store(nil)
		if down {
			server.Intercept.Store(&broken)
		}
	}
	w.revoke = func() {
		_, err := person.RevokeToken(w.Context(), servertest.Org, agent.ID)
		servertest.Check(w, err)
		agent = person.Agent(w, servertest.Org, api.TokenRequest{})
	}
	w.reuseOnlyCI = func() { owner.Post(page+"/settings", "ci_only", "on").OK() }
}
