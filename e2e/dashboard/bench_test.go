//go:build unix

package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
)

const (
	busy = "/o/acme/repositories/1"
	// tries is how often a route is timed. The middle time is reported.
	tries   = 5
	viewers = 8
)

// BenchmarkRoutes times the pages, the forms and the API over loopback, for an
// organization of a usual size and one of ten times that. Run it with -benchtime 1x.
func BenchmarkRoutes(b *testing.B) {
	for _, name := range []string{"sqlite", "postgres"} {
		for _, size := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				s, owner := filled(b, map[string]st.Database{"sqlite": st.SQLite, "postgres": st.Postgres}[name], size)
				r := routes{b, s, owner, owner.Login(), size}
				r.record(nthKey(0)) // fill leaves it to the server to mark that key's superseded results
				r.pages()
				r.api()
				r.forms()
				r.crowd()
				s.Drain()
			})
		}
	}
}

type routes struct {
	b      *testing.B
	server *st.Server
	owner  st.Browser
	laptop st.Holder
	size   int
}

func took(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func report(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms") // of few, the slowest
}

// each times n calls of what prepare returns.
func (r routes) each(name string, n int, prepare func() func()) {
	r.b.Run(name, func(b *testing.B) {
		times := make([]time.Duration, n)
		for i := range times {
			times[i] = took(prepare())
		}
		report(b, times)
	})
}

func (r routes) time(name string, work func()) { r.each(name, tries, func() func() { return work }) }

// reports are the pages that add up results, over their longest period.
func reports() [][2]string {
	return [][2]string{
		{"overview", "/o/acme?days=90"}, {"flaky", "/o/acme/flaky?days=90"}, {"trust", "/o/acme/trust?days=90"},
		{"saved", "/o/acme/saved?days=90"}, {"repository", busy + "?days=90"}, {"check", busy + "/checks/check-0?days=90"},
	}
}

func (r routes) pages() {
	const idle = "/o/acme/repositories/2"
	for _, page := range append(reports(), [][2]string{
		{"overview-30", "/o/acme"}, {"trust-deep", "/o/acme/trust?days=90&before=10000"}, {"idle-repository", idle + "?days=90"},
		{"check-deep", busy + "/checks/check-0?results=10000&skips=10000"}, {"check-flaky", busy + "/checks/check-0?show=flaky&by=agent"},
		{"idle-check", idle + "/checks/check-0?days=90"}, {"result", busy + "/results/5004"}, {"hot-result", busy + "/results/50"},
		{"settings", busy + "/settings"}, {"members", "/o/acme/members"}, {"tokens", "/o/acme/tokens"}, {"audit", "/o/acme/audit"},
		{"home", "/"}, {"orgs", "/orgs"}, {"account", "/account"}, {"device", "/device"}, {"signin", "/signin"},
		{"join", r.owner.Invitation("member")},
		{"contents", "/docs"}, {"manual", "/docs/commands"}, {"llms", "/llms.txt"}, {"llms-full", "/llms-full.txt"},
		{"style", "/style.css"}, {"openapi", "/api/v1/openapi.yaml"}, {"healthz", "/healthz"},
	}...) {
		r.time("page/"+page[0], func() { r.owner.Get(page[1]).OK() })
	}
}

func (r routes) record(key check.Key) {
	result := storetest.Result("check-0", check.Passed)
	result.Key = key
	st.Check(r.b, r.laptop.Record(r.b.Context(), st.Org, api.Submission{Repository: st.Repository, Result: result}))
}

func (r routes) lookup(as st.Holder, keys ...check.Key) {
	if answer, err := as.Lookup(r.b.Context(), st.Org,
		api.Lookup{Repository: st.Repository, Keys: keys}); len(answer.Results)+len(answer.Withdrawn) == 0 {
		r.b.Fatalf("no hit: %v", err)
	}
}

// putBlob sends about 100 KB of new outputs.
func (r routes) putBlob() api.BlobAddress {
	text := strings.Repeat(rand.Text(), 4000)
	at := api.BlobAddress{Org: st.Org, Repository: st.Repository, Kind: check.OutputsBlob, ID: sha256.Sum256([]byte(text))}
	st.Check(r.b, r.laptop.PutBlob(r.b.Context(), at, io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))))
	return at
}

// anyKey is a key of repository 1 that has one result.
func (r routes) anyKey() check.Key { return nthKey(100*mathrand.N(r.size/100) + 4) }

func (r routes) api() {
	ctx, job := r.b.Context(), r.server.Job(r.b, r.server.Issuer.GitHub, st.GitHubClaims())
	ok := func(_ any, err error) { st.Check(r.b, err) }
	var keys []check.Key
	for range 1000 {
		keys = append(keys, r.anyKey())
	}
	r.each("api/lookup", 1000, func() func() { return func() { r.lookup(r.laptop, r.anyKey()) } })
	r.time("api/lookup-1000-keys", func() { r.lookup(r.laptop, keys...) })
	r.time("api/lookup-hot-key", func() { r.lookup(job, nthKey(0)) })
	r.each("api/record", 100, func() func() { return func() { r.record(sha256.Sum256([]byte(rand.Text()))) } })
	r.time("api/record-hot-key", func() { r.record(nthKey(0)) })
	r.time("api/skips-stored", func() {
		skip := api.Skip{ID: rand.Text(), Key: nthKey(0), Name: "check-0", Pass: "result-50"}
		ok(nil, r.laptop.ReportSkips(ctx, st.Org, api.SkipReport{Repository: st.Repository, Skips: []api.Skip{skip}}))
		r.server.Drain()
	})
	r.time("api/put-blob", func() { r.putBlob() })
	r.each("api/get-blob", tries, func() func() {
		at := r.putBlob()
		return func() { ok(nil, r.laptop.GetBlob(ctx, at, io.Discard)) }
	})
	r.time("api/self", func() { ok(r.laptop.Whoami(ctx)) })
	r.time("api/ci", func() { r.server.Job(r.b, r.server.Issuer.GitHub, st.GitHubClaims()) })
	r.time("api/tokens", func() { ok(r.laptop.Tokens(ctx, st.Org)) })
	r.time("api/create-token", func() { r.laptop.Agent(r.b, st.Org, api.TokenRequest{}) })
	r.each("api/revoke-token", tries, func() func() {
		agent := r.laptop.Agent(r.b, st.Org, api.TokenRequest{})
		return func() { ok(r.laptop.RevokeToken(ctx, st.Org, agent.ID)) }
	})
	r.time("api/connect", func() {
		ok(nil, r.laptop.Connect(ctx, st.Org, api.Connection{Repository: st.Repository, Issuer: r.server.Issuer.GitHub,
			ID: st.RepositoryID, DefaultBranch: rand.Text()}))
	})
	r.time("api/device-flow", func() { r.owner.Login() })
	r.each("api/logout", tries, func() func() {
		machine := r.owner.Login()
		return func() { ok(nil, machine.Logout(ctx)) }
	})
}

// forms times each once, on what a page offers, since most can't be done again.
func (r routes) forms() {
	post := func(name, path string, form ...string) {
		r.each("form/"+name, 1, func() func() { return func() { r.owner.Post(path, form...).OK() } })
	}
	last := func(page, action string) string {
		return r.owner.Get(page).Find(`(?s).*action="([^"]+/` + action + `)"`)
	}
	post("signin", "/signin", "email", "owner@example.com", "password", st.Password)
	post("add-repository", "/o/acme/repositories", "name", "github.com/acme/"+rand.Text())
	post("settings", busy+"/settings", "rerun", "0")
	r.record(r.anyKey())
	post("withdraw", r.owner.LatestResult(busy)+"/withdraw")
	post("withdraw-all", r.owner.LatestResult(busy)+"/withdraw", "all", "yes")
	post("invite", "/o/acme/invitations", "role", "member", "note", "someone")
	post("cancel-invitation", last("/o/acme/members", "cancel"))
	post("create-token", "/o/acme/tokens", "name", "sandbox", "life", "1")
	post("revoke-token", last("/o/acme/tokens", `tokens/\d+/revoke`))
	post("revoke-machine", last("/o/acme/tokens", `machines/\d+/revoke`))
	member := strings.TrimSuffix(r.owner.Get("/o/acme/members").Find(`action="([^"]+/role)"`), "/role")
	post("role", member+"/role", "role", "admin")
	post("remove-member", member+"/remove")
	post("disconnect", "/o/acme/repositories/3/disconnect")
	if os.Getenv("HUSHRUN_BENCH_DATA") == "" { // a database that is kept needs its repositories
		post("delete-repository", "/o/acme/repositories/4/delete", "typed", "github.com/acme/4")
	}
}

// crowd times the reports for people who open them at the same moment, and then lookups while they load them without a pause.
func (r routes) crowd() {
	for _, page := range reports() {
		r.b.Run("crowd/"+page[0], func(b *testing.B) {
			times := make([]time.Duration, viewers)
			var people sync.WaitGroup
			for i := range times {
				people.Go(func() { times[i] = took(func() { r.owner.Get(page[1]).OK() }) })
			}
			people.Wait()
			report(b, times)
		})
	}
	r.b.Run("crowd/lookup", func(b *testing.B) {
		browsing, stop := context.WithCancel(b.Context())
		var people sync.WaitGroup
		for first := range viewers {
			people.Go(func() {
				for i := first; browsing.Err() == nil; i++ {
					r.owner.Get(reports()[i%len(reports())][1]).OK()
				}
			})
		}
		times := make([]time.Duration, 3000)
		for i := range times {
			times[i] = took(func() { r.lookup(r.laptop, r.anyKey()) })
		}
		stop()
		people.Wait()
		report(b, times)
	})
}
