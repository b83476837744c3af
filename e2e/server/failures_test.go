//go:build unix

package server

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
	st "github.com/hushrun/hushrun/internal/server/servertest"
)

func (c machine) sh(script string) {
	c.t.Helper()
	if out, err := c.command("sh", "-ec", script).CombinedOutput(); err != nil {
		c.t.Fatalf("%q ended with %v:\n%s", script, err, out)
	}
}

// Each script fails the check that has passed while the server is down, and hinders that failure further.
func TestAFailureReachesTheServerWhateverIsInItsWay(t *testing.T) {
	t.Parallel()
	const fail = "CHECK_EXIT=1 hushrun run --force test -- check && exit 9; "
	const cache = "$(find $HOME -type d -path '*/hushrun/v1')"
	for name, script := range map[string]string{
		// One pass stands for 600, which the next one finds in the outbox.
		"many passes after it": fail + "hushrun run lint -- check; for pass in " + cache + "/outbox/*/passes/*; do :; done; " +
			`i=0; while [ $i -lt 600 ]; do i=$((i+1)); ln $pass ${pass%.json}$i.json; done; hushrun run types -- check; rm ${pass%/*}/*`,
		"a full disk":            "(ulimit -f 0; " + fail + "true) | cat",
		"a file for the outbox":  "rm -r " + cache + "/outbox; touch " + cache + "/outbox; " + fail,
		"a damaged letter":       fail + "for f in " + cache + "/outbox/*/results/*; do echo '{' >$f; done",
		"another token":          "HUSHRUN_TOKEN=${HUSHRUN_TOKEN}x " + fail,
		"a cache that is barred": "cache=" + cache + "; rm $cache/.gitignore; mkdir $cache/.gitignore; " + fail + "rmdir $cache/.gitignore",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newTeam(t, st.SQLite)
			a, b := m.machine(m.owner.Login().Env()), m.machine(m.owner.Login().Env())
			a.runs()
			st.Check(t, m.stop(syscall.SIGTERM))
			a.sh(script + "\ntrue")
			find(t, a.exits(1, "sync"), "didn't answer")
			m.start()
			b.skips()
			a.exits(0, "sync")
			find(t, b.runs(), "it failed on this exact code")
		})
	}
}

func TestAFailureOutlivesARunThatIsEndedWhileTheServerStalls(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		var m team
		var stalls atomic.Bool
		stalled := make(chan bool)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/results") && stalls.CompareAndSwap(true, false) {
				_, _ = io.Copy(io.Discard, r.Body)
				close(stalled)
				<-r.Context().Done()
				return
			}
			httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: m.address}).ServeHTTP(w, r)
		}))
		defer proxy.Close()
		m = team{location: st.SQLite(t), issuer: st.NewIssuer(t)}
		m.process = serve(t, m.location, m.issuer, "--public-url", proxy.URL)
		m.owner = st.Found(t, m.firstLink)
		a, b := m.machine(m.owner.Login().Env()), m.machine(m.owner.Login().Env())
		a.runs()

		stalls.Store(true)
		run := a.with("CHECK_EXIT=1").command(harness.Binary("hushrun"), "run", "--force", "test", "--", "check")
		st.Check(t, run.Start())
		<-stalled
		st.Check(t, run.Process.Signal(signal))
		_ = run.Wait()
		b.skips()
		a.exits(0, "sync")
		find(t, b.runs(), "it failed on this exact code")
	}
}

func TestAPassMadeOfflineAnswersTheFailureThatItsMachineHadSeen(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite)
	a, b := m.machine(m.owner.Login().Env()), m.machine(m.owner.Login().Env())
	a.fails()
	st.Check(t, m.stop(syscall.SIGTERM))
	a.runs()
	m.start()
	a.exits(0, "sync")
	a.skips()
	b.skips()
}

func TestSyncSaysSoWhileAFailureStillWaits(t *testing.T) {
	t.Parallel()
	m := newTeam(t, st.SQLite)
	person := m.owner.Login()
	a := m.machine(person.Env())
	a.runs()
	readOnly := a.with("HUSHRUN_AGENT=" + find(t, a.exits(0, "token", "create", "--read-only"), `HUSHRUN_AGENT=(\S+)`))
	readOnly.fails()
	find(t, readOnly.exits(1, "sync"), "read-only")
	a.exits(0, "sync")
	find(t, m.machine(person.Env()).runs(), "it failed on this exact code")
}
