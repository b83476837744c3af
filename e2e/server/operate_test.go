//go:build unix

package server

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/dustin/go-humanize"

	"github.com/hushrun/hushrun/e2e/harness"
	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
)

// kills is how often a server is killed under load.
func kills(t *testing.T) int {
	if os.Getenv("HUSHRUN_TEST_SLOW") == "" {
		t.Log("killing 3 times; HUSHRUN_TEST_SLOW=1 makes it 20")
		return 3
	}
	return 20
}

// load is eight writers. Like an outbox, each sends a result until it is acknowledged.
type load struct {
	acknowledged chan check.Result
	all          []check.Result
	retries      atomic.Int64
	cancel       context.CancelFunc
}

func startLoad(t *testing.T, client api.Client) *load {
	ctx, cancel := context.WithCancel(t.Context())
	l := &load{acknowledged: make(chan check.Result), cancel: cancel}
	var writers sync.WaitGroup
	var made atomic.Int64
	for range 8 {
		writers.Go(func() {
			for ctx.Err() == nil {
				result := storetest.Result(fmt.Sprint("check-", made.Add(1)), check.Passed)
				for client.Record(t.Context(), st.Org, api.Submission{Repository: st.Repository, Result: result}) != nil &&
					t.Context().Err() == nil {
					l.retries.Add(1)
				}
				l.acknowledged <- result
			}
		})
	}
	go func() { writers.Wait(); close(l.acknowledged) }()
	return l
}

// await returns once a few dozen more results are acknowledged, with others in flight.
func (l *load) await() {
	for range 30 + rand.N(40) {
		l.all = append(l.all, <-l.acknowledged)
	}
}

func (l *load) finish() []check.Result {
	l.cancel()
	for result := range l.acknowledged {
		l.all = append(l.all, result)
	}
	return l.all
}

// holdsOnce checks that the server has each result exactly once.
func holdsOnce(t *testing.T, client api.Client, want []check.Result) {
	t.Helper()
	lookup := api.Lookup{Repository: st.Repository}
	for _, result := range want {
		lookup.Keys = append(lookup.Keys, result.Key)
	}
	answer, err := client.Lookup(t.Context(), st.Org, lookup)
	st.Check(t, err)
	byID := func(a, b check.Result) int { return strings.Compare(a.ID, b.ID) }
	slices.SortFunc(answer.Results, byID)
	want = slices.SortedFunc(slices.Values(want), byID)
	if !slices.EqualFunc(answer.Results, want, func(a, b check.Result) bool { return a.ID == b.ID }) {
		t.Errorf("%d results were acknowledged, and the server has %d", len(want), len(answer.Results))
	}
}

func (m team) checkLoad(t *testing.T, client api.Client, l *load) {
	all := l.finish()
	holdsOnce(t, client, all)
	m.owner.Get("/o/acme").Says("this month: " + humanize.Comma(int64(len(all))) + " ")
	if t.Logf("%d results, %d failed tries", len(all), l.retries.Load()); l.retries.Load() == 0 {
		t.Error("no kill interrupted a writer")
	}
}

func TestKillUnderLoadLosesAndDoublesNothing(t *testing.T) {
	st.EachDatabase(t, func(t *testing.T, database st.Database) {
		m := newTeam(t, database, "--rate-limit", "0")
		client := m.owner.Login().Client
		l := startLoad(t, client)
		for range kills(t) {
			l.await()
			_ = m.stop(syscall.SIGKILL)
			m.start()
		}
		m.checkLoad(t, client, l)
	})
}

// balancer sends each request to one of the replicas' addresses.
type balancer []string

func (b balancer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.Host = b[rand.N(len(b))]
	return http.DefaultTransport.RoundTrip(req)
}

func TestReplicasSurviveEachOther(t *testing.T) {
	m := newTeam(t, st.Postgres, "--rate-limit", "0")
	replicas := []*process{m.process, serve(t, m.location, m.issuer, "--rate-limit", "0", "--public-url", m.origin)}
	client := m.owner.Login().Client
	client.Transport = balancer{replicas[0].address, replicas[1].address}
	l := startLoad(t, client)
	for i := range kills(t) {
		l.await()
		_ = replicas[i%2].stop(syscall.SIGKILL)
		l.await() // the other carries on alone
		replicas[i%2].start()
	}
	m.checkLoad(t, client, l)

	// A change made through one replica holds on the other at once.
	agent := m.owner.Login().Agent(t, st.Org, api.TokenRequest{})
	agent.Transport = balancer{replicas[1].address}
	lookup := func() (api.Answer, error) {
		return agent.Lookup(t.Context(), st.Org, api.Lookup{Repository: st.Repository})
	}
	_, err := lookup()
	st.Check(t, err)
	m.owner.Post(m.repo+"/settings", "ci_only", "on").OK()
	if answer, err := lookup(); err != nil || !answer.Policy.CIOnly {
		t.Errorf("after a new setting, the other replica answers %+v, %v", answer, err)
	}
	m.owner.Post(fmt.Sprintf("/o/acme/tokens/%d/revoke", agent.ID)).OK()
	if _, err := lookup(); !api.Is(err, api.BadToken) {
		t.Errorf("after a revocation, the other replica answers %v", err)
	}
}

func TestBackupUnderLoadRestores(t *testing.T) {
	st.EachDatabase(t, func(t *testing.T, database st.Database) {
		m := newTeam(t, database, "--rate-limit", "0")
		client, backup := m.owner.Login().Client, filepath.Join(t.TempDir(), "backup.db")
		l := startLoad(t, client)
		l.await()
		before, done := slices.Clone(l.all), make(chan error)
		go func() {
			done <- exec.Command(harness.Binary("hushrun-server"), append(storageFlags(m.location), "backup", backup)...).Run()
		}()
		for running := true; running; {
			select {
			case err := <-done:
				st.Check(t, err)
				running = false
			case <-l.acknowledged:
			}
		}
		l.finish()
		st.Check(t, m.stop(syscall.SIGTERM))

		restored := database(t)
		operate(t, restored, "restore", backup)
		client.Transport = balancer{serve(t, restored, m.issuer, "--public-url", m.origin).address}
		after := storetest.Result("after", check.Passed)
		st.Check(t, client.Record(t.Context(), st.Org, api.Submission{Repository: st.Repository, Result: after}))
		holdsOnce(t, client, append(before, after))
	})
}

func TestOperating(t *testing.T) {
	t.Parallel()
	free := httptest.NewServer(nil)
	free.Close()
	m := newTeam(t, st.SQLite, "--metrics-listen", free.Listener.Addr().String())
	m.owner.Get("/healthz").OK()
	if m.owner.Get("/metrics").Status != http.StatusNotFound {
		t.Error("the metrics are public")
	}
	st.NewBrowser(t, free.URL).Get("/metrics").Find(`hushrun_request_duration_seconds_count{route="POST /orgs",status="303"} 1`)
	if info, err := os.Stat(m.location); err != nil || info.Mode() != 0o600 {
		t.Errorf("the database is %v, %v", info, err)
	}
	password := operate(t, m.location, "reset-password", "owner@example.com")
	st.NewBrowser(t, m.origin).Post("/signin", "email", "owner@example.com", "password", password).OK()

	st.Check(t, m.stop(syscall.SIGTERM))
	m.firstLink = ""
	if m.start(); m.firstLink != "" {
		t.Error("a server that has an account printed a link for the first")
	}
	for flags, want := range map[string]string{
		"serve --listen 127.0.0.1:0 --public-url http://hushrun.acme.example": "http is for localhost alone",
		"serve --listen 127.0.0.1:0 --ci-issuer jenkins=https://ci.example":   "github=URL or gitlab=URL",
		"serve --database mysql://somewhere":                                  "postgres://",
		"backup copy.db":                                                      "there is no database",
	} {
		cmd := exec.Command(harness.Binary("hushrun-server"), strings.Fields(flags)...)
		cmd.Dir = t.TempDir()
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s ended with %v: %s", flags, err, out)
		}
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	st.Check(t, err)
	file := filepath.Join(t.TempDir(), "server.pem")
	st.Check(t, os.WriteFile(file, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE",
			Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), 0o600))
	m := team{process: serve(t, st.SQLite(t), st.NewIssuer(t), "--tls-cert", file, "--tls-key", file)}
	browser := st.NewBrowser(t, m.origin)
	browser.Client.Transport = lender.Client().Transport
	cookie := browser.Post(m.firstLink, "name", "owner", "email", "owner@example.com", "password",
		st.Password).OK().Header.Get("Set-Cookie")
	find(t, cookie, "^__Host-.*HttpOnly; Secure")

	laptop := m.machine(nil)
	find(t, laptop.exits(1, "login"), "certificate")
	if runtime.GOOS == "darwin" {
		return // it has no variable that adds a root
	}
	laptop = laptop.with("SSL_CERT_FILE=" + file)
	laptop.login(browser, "org", "acme")
	laptop.runs()
	find(t, laptop.with("HUSHRUN_CACHE_DIR=").skips(), "owner")
}
