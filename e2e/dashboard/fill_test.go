//go:build unix

package dashboard

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	st "github.com/hushrun/hushrun/internal/server/servertest"
)

// fill makes SIZE results and as many skips over 90 days. Each 1,000 results
// bring a repository, and two members with two machines and an agent token
// each. A quarter of the results are in repository 1, which has a check for each
// 500 of them. One result in 50 is of one key there, and one skip in 10 rests on
// that key's first pass. Repository 2 has only the oldest rows. A tenth of the
// results fail, and a fifth of those are flaky and contradict a pass.
const fill = `
CREATE TABLE numbers AS WITH RECURSIVE counted(n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM counted WHERE n < SIZE) SELECT n FROM counted;
INSERT INTO repositories (org_id, name) SELECT 1, 'github.com/acme/' || n FROM numbers WHERE n > 1 AND n <= SIZE / 1000 ORDER BY n;
INSERT INTO users (email, name, password_hash, created_at) SELECT n || '@example.com', 'member ' || n, '', NOW FROM numbers WHERE n <= SIZE / 500 ORDER BY n;
INSERT INTO members SELECT 1, id, 'member' FROM users WHERE id > 1;
INSERT INTO credentials (hash, kind, name, public_key, user_id, org_id, read_only, job, created_at, expires_at)
  SELECT KEY, CASE WHEN n % 3 = 0 THEN 'agent' ELSE 'person' END, 'credential ' || n, KEY, 2 + (n - 1) / 3, CASE WHEN n % 3 = 0 THEN 1 END, FALSE, '', NOW, NOW * 2
  FROM numbers WHERE n <= SIZE / 500 * 3 ORDER BY n;
INSERT INTO credentials (hash, kind, name, public_key, org_id, repo_id, read_only, job, created_at, expires_at)
  SELECT KEY, 'ci', 'a job', KEY, 1, 1, FALSE, '', NOW, NOW * 2 FROM numbers WHERE n > SIZE - SIZE / 50;
INSERT INTO audit (org_id, at, actor, action, detail) SELECT 1, NOW, 'owner@example.com', 'token.create', 'token ' || n FROM numbers WHERE n <= SIZE / 50;
CREATE TABLE seed AS SELECT nth AS n, KEY AS k, NOW - (SIZE - nth) * (7776000000 / SIZE) AS at,
    CASE WHEN nth % 4 = 0 OR n = 0 THEN 1 WHEN nth <= SIZE / 20 THEN 2 ELSE 3 + nth * 7919 % 1000003 % (SIZE / 1000 - 2) END AS repo,
    'check-' || CASE WHEN n = 0 THEN 0 WHEN nth % 4 = 0 THEN nth / 4 % (SIZE / 2000) ELSE nth % 5 END AS name,
    CASE WHEN nth % 7 < 3 THEN 'ci' WHEN nth % 7 < 5 THEN 'person' ELSE 'agent' END AS kind,
    nth % 101 >= 10 AS passed, nth % 101 < 2 AS flaky, 20000 + nth * 37 % 200000 AS ms, n = 0 AS hot
  FROM (SELECT n AS nth, CASE WHEN n % 50 = 0 THEN 0 ELSE n END AS n FROM numbers) keyed;
INSERT INTO results (repo_id, uid, check_key, name, passed, kind, credential_id, on_default_branch, standing, received_at, duration_ms,
    would_skip, command, commit_id, run_url, flaky, contradicts, body)
  SELECT repo, 'result-' || n, k, name, passed, kind, 1 + n % (SIZE / 500 * 3), FALSE, 'counts', at, ms, '', 'go test ./...', '0123456789abcdef0123456789abcdef01234567',
    'https://github.com/acme/shop/actions/runs/' || n, flaky, CASE WHEN NOT flaky THEN '' WHEN hot THEN 'result-50' ELSE 'result-' || (n - 36) END,
    '{"id":"result-' || n || '","key":"' || HEX || '","name":"' || name || '","outcome":"' || CASE WHEN passed THEN 'passed' ELSE 'failed' END ||
    '","at":"2027-01-01T00:00:00Z","durationNs":' || ms || '000000,"by":{"kind":"' || kind || '","name":"someone"},"platform":"linux/amd64"}'
  FROM seed ORDER BY n;
INSERT INTO skips (repo_id, uid, check_key, name, pass_uid, kind, runner, skipped_at, saved_ms, commit_id, run_url)
  SELECT CASE WHEN n % 10 = 0 THEN 1 ELSE repo END, 'skip-' || n, k, name, 'result-' || CASE WHEN n % 10 = 0 THEN 50 ELSE n END, kind, 'someone', at + 1, ms, '', ''
  FROM seed ORDER BY n;
INSERT INTO activity (repo_id, day, name, kind, passes, failures, run_ms, skips, saved_ms, would_skips, would_save_ms, wrong_skips, contradicted, flakes, wasted_ms)
  SELECT repo, at / 86400000, name, kind, count(*) FILTER (WHERE passed), count(*) FILTER (WHERE NOT passed), sum(ms), count(*), sum(ms), 1, min(ms), 0,
    count(*) FILTER (WHERE flaky), count(*) FILTER (WHERE flaky), coalesce(sum(ms) FILTER (WHERE flaky), 0)
  FROM seed GROUP BY 1, 2, 3, 4 ORDER BY 2;
INSERT INTO repository_activity SELECT repo_id, day, kind, SUMS FROM activity GROUP BY 1, 2, 3 ORDER BY 2;
INSERT INTO org_activity SELECT 1, day, kind, SUMS FROM activity GROUP BY 2, 3;
INSERT INTO repository_weeks SELECT repo_id, day / 7, SUMS FROM activity GROUP BY 1, 2 ORDER BY 2;
INSERT INTO check_weeks SELECT repo_id, day / 7, name, SUMS FROM activity GROUP BY 1, 2, 3 ORDER BY 2;
INSERT INTO runner_activity SELECT repo, at / 86400000, kind, 2 + n % (SIZE / 500), 'someone', count(*), sum(ms) FROM seed GROUP BY 1, 2, 3, 4;
INSERT INTO runner_weeks SELECT 1, day / 7, kind, user_id, name, sum(skips), sum(saved_ms) FROM runner_activity GROUP BY 2, 3, 4, 5;
DROP TABLE seed;
DROP TABLE numbers`

const sums = `sum(passes), sum(failures), sum(run_ms), sum(skips), sum(saved_ms), sum(would_skips), sum(would_save_ms),
  sum(wrong_skips), sum(contradicted), sum(flakes), sum(wasted_ms)`

// nthKey is the key that fill gives its row n. The key with very many results is that of 0.
func nthKey(n int) check.Key {
	return check.Key([]byte(fmt.Sprintf("%032d", int64(n)*2654435761%4294967296)))
}

// filled starts a server on a full database, and signs its owner in.
// HUSHRUN_BENCH_DATA names a folder, and makes the databases last between runs.
func filled(b *testing.B, database st.Database, size int) (*st.Server, st.Browser) {
	location, driver, kept := database(b), "sqlite", fmt.Sprint("routes_", size)
	key, hex := `CAST(printf('%032d', n * 2654435761 % 4294967296) AS BLOB)`, `lower(hex(k))`
	if db.IsPostgres(location) {
		driver, key, hex = "pgx", `convert_to(lpad(CAST(n * 2654435761 % 4294967296 AS TEXT), 32, '0'), 'UTF8')`, `encode(k, 'hex')`
	}
	if dir := os.Getenv("HUSHRUN_BENCH_DATA"); dir != "" && driver == "pgx" {
		execute(b, driver, location, `CREATE SCHEMA IF NOT EXISTS `+kept)
		location = location[:strings.LastIndex(location, "=")] + "=" + kept
	} else if dir != "" {
		location = filepath.Join(dir, kept, "hushrun.db")
	}
	s := st.Start(b, func(testing.TB) string { return location })
	// Connecting through the page would withdraw CI's passes.
	defer execute(b, driver, location, fmt.Sprintf(`UPDATE repositories SET ci_issuer = '%s', ci_id = '%s' WHERE id = 1`, s.Issuer.GitHub, st.RepositoryID))
	if strings.HasSuffix(s.FirstLink, "/join/") { // it has an account, so it was filled before
		owner := st.NewBrowser(b, s.Config.Origin)
		owner.Post("/signin", "email", "owner@example.com", "password", st.Password).OK()
		return s, owner
	}
	owner := st.Found(b, s.FirstLink)
	owner.Post("/o/acme/repositories", "name", st.Repository).OK()
	now := strconv.FormatInt(time.Now().UnixMilli(), 10)
	script := strings.NewReplacer("SIZE", strconv.Itoa(size), "NOW", now, "KEY", key, "HEX", hex, "SUMS", sums).Replace(fill)
	if driver == "pgx" {
		execute(b, driver, location, script, "VACUUM ANALYZE") // as autovacuum would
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
