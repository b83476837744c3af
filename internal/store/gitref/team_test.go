package gitref

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/gittest"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "gitref")
	if err != nil {
		panic(err)
	}
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if name == "CI" || strings.HasPrefix(name, "GIT") || strings.HasPrefix(name, "XDG_") || strings.HasSuffix(strings.ToLower(name), "_proxy") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("HOME", home)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	defer os.RemoveAll(home)
	m.Run()
}

// team is a remote with one commit, and the URL by which its members reach it.
type team struct {
	*gittest.Remote
	t   testing.TB
	url string
}

func newTeam(t testing.TB, initArgs ...string) team {
	remote, work := gittest.NewRemote(t, initArgs...), t.TempDir()
	gittest.Git(t, work, append([]string{"init", "--initial-branch=main"}, initArgs...)...)
	gittest.Git(t, work, "commit", "--allow-empty", "-m", "first")
	gittest.Git(t, work, "commit", "--allow-empty", "-m", "second")
	gittest.Git(t, work, "push", remote.Dir, "main")
	return team{remote, t, remote.URLWithPassword()}
}

func (m team) overFile() team {
	m.url = "file://" + filepath.ToSlash(m.Dir)
	return m
}

// clone returns a depth-1 clone whose origin is the team's URL.
func (m team) clone() git.Repo {
	dir := m.t.TempDir()
	gittest.Git(m.t, dir, "clone", "--depth=1", m.overFile().url, ".")
	gittest.Git(m.t, dir, "remote", "set-url", "origin", m.url)
	repo, _ := git.At(dir)
	return repo
}

// machine returns a store with an empty cache.
func (m team) machine(repo git.Repo, ciRun string) *Store {
	s := Open(Options{Repo: repo, Cache: cache.Dir(m.t.TempDir()), RemoteURL: m.url, CIRun: ciRun, Now: time.Now})
	s.timeout = time.Minute // a busy machine isn't a remote that hangs
	return s
}

func (m team) laptop() *Store { return m.machine(m.clone(), "") }
func (m team) job() *Store    { return m.machine(m.clone(), rand.Text()) }

func (m team) refs() []string {
	return strings.Fields(gittest.Git(m.t, m.Dir, "for-each-ref", "--format=%(refname)", "refs/hushrun"))
}

// segments returns the commits that the remote's refs name, each once.
func (m team) segments() []string {
	return strings.Fields(gittest.Git(m.t, m.Dir, "rev-list", "--no-walk", "--glob=refs/hushrun"))
}

// plant pushes a file as some other writer might.
func (m team) plant(name string, data []byte) {
	s := m.overFile().laptop()
	must(m.t, s.withRemote(m.t.Context(), func(x *exchange) error {
		_, err := x.sidecar.Push(x.ctx, git.SidecarPush{Name: name, File: data})
		return err
	}))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func record(t testing.TB, s *Store, name string, outcome check.Outcome) check.Result {
	t.Helper()
	r := storetest.Result(name, outcome)
	must(t, s.Record(t.Context(), r))
	return r
}

func synced(t testing.TB, s *Store) *Store {
	t.Helper()
	must(t, s.Sync(t.Context()))
	return s
}

func history(t testing.TB, s *Store, name string) []check.Result {
	t.Helper()
	found, err := s.Lookup(t.Context(), storetest.Key(name))
	must(t, err)
	return found[storetest.Key(name)]
}

func wantReason(t testing.TB, s *Store, name string, want check.Reason) {
	t.Helper()
	all := history(t, s, name)
	if got := check.Decide(all, check.Question{Now: time.Now(), MaxAge: time.Hour}).Reason; got != want {
		t.Errorf("the verdict on %s has reason %d, want %d: %+v", name, got, want, all)
	}
}

func wantNotShared(t *testing.T, err error, cause string, repeated bool) {
	t.Helper()
	var failure *store.NotSharedError
	if !errors.As(err, &failure) || !strings.Contains(failure.Cause, cause) || failure.Repeated != repeated {
		t.Fatalf("got %#v, want the cause %q and Repeated %t", err, cause, repeated)
	}
	if strings.Contains(err.Error(), gittest.Password) || strings.ContainsFunc(err.Error(), check.IsControl) {
		t.Errorf("the error isn't fit to print: %q", err)
	}
}

func entryOf(t testing.TB, r check.Result) entry {
	packed, err := pack(r, nil)
	must(t, err)
	return packed.entries[0]
}
