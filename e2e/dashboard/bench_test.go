//go:build unix

package dashboard

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/api"
	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/results/storetest"
	"github.com/hushrun/hushrun/internal/server/db"
	st "github.com/hushrun/hushrun/internal/server/servertest"
)

const size = 1_000_000

// fill makes size results and as many skips, spread over 90 days and 20
// repositories. Half are in repository 1, which has 61 checks, with half of its
// rows in check-0. Repository 20 has only the oldest rows. A tenth of the
// results fail, and a fifth of those are flaky and contradict a pass.
const fill = `
CREATE TABLE seed AS WITH RECURSIVE numbers(n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < SIZE)
  SELECT n, KEY AS k, NOW - (SIZE - n) * (7776000000 / SIZE) AS at,
    CASE WHEN n <= SIZE / 20 THEN 20 WHEN n % 2 = 0 THEN 1 ELSE 2 + n / 2 % 18 END AS repo,
    'check-' || CASE WHEN n % 4 = 0 THEN 0 WHEN n % 2 = 0 THEN n % 61 ELSE n % 13 END AS name,
    CASE WHEN n % 7 < 3 THEN 'ci' WHEN n % 7 < 5 THEN 'person' ELSE 'agent' END AS kind,
    n % 101 >= 10 AS passed, n % 101 < 2 AS flaky, 20000 + n * 37 % 200000 AS ms FROM numbers;
INSERT INTO results (repo_id, uid, check_key, name, passed, kind, credential_id, on_default_branch, standing, received_at, duration_ms,
    would_skip, command, commit_id, run_url, flaky, contradicts, body)
  SELECT repo, 'result-' || n, k, name, passed, kind, 1, FALSE, 'counts', at, ms, '', 'go test ./...', '0123456789abcdef0123456789abcdef01234567',
    'https://github.com/acme/shop/actions/runs/' || n, flaky, CASE WHEN flaky THEN 'result-' || (n - 36) ELSE '' END,
    '{"id":"result-' || n || '","key":"' || HEX || '","name":"' || name || '","outcome":"' || CASE WHEN passed THEN 'passed' ELSE 'failed' END ||
    '","at":"2027-01-01T00:00:00Z","durationNs":' || ms || '000000,"by":{"kind":"' || kind || '","name":"someone"},"platform":"linux/amd64"}'
  FROM seed ORDER BY n;
INSERT INTO skips (repo_id, uid, check_key, name, pass_uid, kind, runner, skipped_at, saved_ms, commit_id, run_url)
  SELECT repo, 'skip-' || n, k, name, 'result-' || n, kind, 'someone', at + 1, ms, '', '' FROM seed ORDER BY n;
INSERT INTO activity (repo_id, day, name, kind, passes, failures, run_ms, skips, saved_ms, would_skips, would_save_ms, wrong_skips, contradicted, flakes, wasted_ms)
  SELECT repo, at / 86400000, name, kind, count(*) FILTER (WHERE passed), count(*) FILTER (WHERE NOT passed), sum(ms), count(*), sum(ms), 1, min(ms), 0,
    count(*) FILTER (WHERE flaky), count(*) FILTER (WHERE flaky), coalesce(sum(ms) FILTER (WHERE flaky), 0)
  FROM seed GROUP BY 1, 2, 3, 4 ORDER BY 2;
INSERT INTO repository_activity SELECT repo_id, day, kind, sum(passes), sum(failures), sum(run_ms), sum(skips), sum(saved_ms),
    sum(would_skips), sum(would_save_ms), sum(wrong_skips), sum(contradicted), sum(flakes), sum(wasted_ms) FROM activity GROUP BY 1, 2, 3 ORDER BY 2;
DROP TABLE seed`

// nthKey is the key that fill gives its row n.
func nthKey(n int64) check.Key {
	return check.Key([]byte(fmt.Sprintf("%032d", n*2654435761%4294967296)))
}

// filled starts a server on a full database, and signs its owner in.
// HUSHRUN_BENCH_DATA names a folder, and makes both databases last between runs.
func filled(b *testing.B, database st.Database) (*st.Server, st.Browser) {
	location, driver := database(b), "sqlite"
	key, hex := `CAST(printf('%032d', n * 2654435761 % 4294967296) AS BLOB)`, `lower(hex(k))`
	if db.IsPostgres(location) {
		driver, key, hex = "pgx", `convert_to(lpad(CAST(n * 2654435761 % 4294967296 AS TEXT), 32, '0'), 'UTF8')`, `encode(k, 'hex')`
	}
	if dir := os.Getenv("HUSHRUN_BENCH_DATA"); dir != "" && driver == "pgx" {
		execute(b, driver, location, `CREATE SCHEMA IF NOT EXISTS dashboard_bench`)
		location = location[:strings.LastIndex(location, "=")] + "=dashboard_bench"
	} else if dir != "" {
		location = filepath.Join(dir, "dashboard", "hushrun.db")
	}
	s := st.Start(b, func(testing.TB) string { return location })
	if strings.HasSuffix(s.FirstLink, "/join/") { // it has an account, so it was filled before
		owner := st.NewBrowser(b, s.Config.Origin)
		owner.Post("/signin", "email", "owner@example.com", "password", st.Password).OK()
		return s, owner
	}
	owner := st.Found(b, s.FirstLink)
	for i := range 20 {
		owner.Post("/o/acme/repositories", "name", fmt.Sprint("github.com/acme/", i+1)).OK()
	}
	script := strings.NewReplacer("SIZE", strconv.Itoa(size), "NOW", strconv.FormatInt(time.Now().UnixMilli(), 10), "KEY", key, "HEX", hex).Replace(fill)
	if driver == "pgx" {
		execute(b, driver, location, script, "VACUUM ANALYZE results, skips, activity, repository_activity, repositories") // as autovacuum would
	} else {
		execute(b, driver, location+"?_pragma=cache_size(-1000000)", script, "PRAGMA wal_checkpoint(TRUNCATE)")
	}
	return s, owner
}

func execute(b *testing.B, driver, location string, scripts ...string) {
	pool, err := sql.Open(driver, location)
	st.Check(b, err)
	defer pool.Close()
	for _, script := range scripts {
		_, err := pool.Exec(script)
		st.Check(b, err)
	}
}

// measure calls work n times, and returns the times in milliseconds, sorted.
func measure(n int, work func()) (ms []float64) {
	for range n {
		start := time.Now()
		work()
		ms = append(ms, time.Since(start).Seconds()*1000)
	}
	slices.Sort(ms)
	return ms
}

func report(b *testing.B, name string, n int, work func(*testing.B)) {
	b.Run(name, func(b *testing.B) {
		ms := measure(n, func() { work(b) })
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(ms[n/2], "p50-ms")
		b.ReportMetric(ms[n*99/100], "p99-ms") // of few, the slowest
	})
}

// BenchmarkDashboard fetches each page whose cost could grow with the results,
// over loopback and at its longest period. Then it times lookups and records,
// alone and while eight people load those pages without a pause. Run it with -benchtime 1x.
func BenchmarkDashboard(b *testing.B) {
	const busy, idle = "/o/acme/repositories/1", "/o/acme/repositories/20"
	pages := [][2]string{
		{"overview", "/o/acme?"}, {"flaky", "/o/acme/flaky?"}, {"trust", "/o/acme/trust?"}, {"trust-deep", "/o/acme/trust?before=100000"},
		{"repository", busy + "?"}, {"idle-repository", idle + "?"}, {"result", busy + "/results/500000?"},
		{"check", busy + "/checks/check-0?"}, {"check-deep", busy + "/checks/check-0?results=100000&skips=100000"}, {"idle-check", idle + "/checks/check-0?"},
		{"check-failed", busy + "/checks/check-0?show=failed&by=agent"}, {"check-flaky", busy + "/checks/check-0?show=flaky"},
	}
	for _, name := range []string{"sqlite", "postgres"} {
		b.Run(name, func(b *testing.B) {
			s, owner := filled(b, map[string]st.Database{"sqlite": st.SQLite, "postgres": st.Postgres}[name])
			load := func(b *testing.B, path string) {
				if page := owner.Get(path + "&days=90"); page.Status != 200 || !strings.Contains(page.Body, "<td") {
					b.Errorf("%s: HTTP %d", path, page.Status)
				}
			}
			for _, page := range pages {
				load(b, page[1]) // brings it into the database's cache
				report(b, page[0], 21, func(b *testing.B) { load(b, page[1]) })
			}
			laptop := owner.Login()
			calls := func(suffix string) {
				report(b, "lookup"+suffix, 3000, func(b *testing.B) {
					key := nthKey(size - 2*rand.Int64N(size/4))
					answer, err := laptop.Lookup(b.Context(), st.Org, api.Lookup{Repository: "github.com/acme/1", Keys: []check.Key{key}})
					if len(answer.Results) != 1 {
						b.Fatal(cmp.Or(err, fmt.Errorf("no hit for %s", key)))
					}
				})
				report(b, "record"+suffix, 300, func(b *testing.B) {
					result := storetest.Result("check-1", check.Passed)
					result.Key = nthKey(size + 1 + rand.Int64N(size))
					st.Check(b, laptop.Record(b.Context(), st.Org, api.Submission{Repository: "github.com/acme/2", Result: result}))
				})
			}
			calls("")
			browsing, stop := context.WithCancel(b.Context())
			var people sync.WaitGroup
			for first := range 8 {
				people.Go(func() {
					for i := first; browsing.Err() == nil; i++ {
						load(b, pages[i%len(pages)][1])
					}
				})
			}
			calls("-beside-pages")
			stop()
			people.Wait()
			s.Drain()
		})
	}
}
