//go:build unix

package server

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
)

// The folder testdata/first-release holds what the first release's server stored. To make it again:
//
//	HUSHRUN_TEST_SERVER=PATH_OF_THAT_SERVER go test ./e2e/server -run MakeFirstReleaseFixture -fixture
const fixtureDir = "testdata/first-release"

var makeFixture = flag.Bool("fixture", false, "write "+fixtureDir+" with the server that HUSHRUN_TEST_SERVER names")

// fixture is what the test needs to know of the stored team. Its tokens are for a server that no longer exists.
type fixture struct {
	At              time.Time
	Laptop, Agent   string
	Pass, Withdrawn check.Result
}

func TestMakeFirstReleaseFixture(t *testing.T) {
	if !*makeFixture {
		t.Skip("it runs with -fixture")
	}
	m := newTeam(t, st.SQLite)
	laptop := m.owner.Login()
	agent := laptop.Agent(t, st.Org, api.TokenRequest{Repository: st.Repository})
	revoked := st.Join(t, m.owner.Invitation("admin"), "admin").Login()
	record := func(as st.Holder, name string, outcome check.Outcome) check.Result {
		r := storetest.Result(name, outcome)
		submission := api.Submission{Repository: st.Repository, Result: r, Command: "go test ./...", Commit: "0123456789abcdef"}
		st.Check(t, as.Record(t.Context(), st.Org, submission))
		return r
	}
	f := fixture{At: time.Now(), Laptop: laptop.Token, Agent: agent.Token}
	f.Pass = record(agent, "test", check.Passed)
	f.Withdrawn = record(revoked, "test", check.Passed)
	record(laptop, "e2e", check.Passed)
	record(laptop, "e2e", check.Failed)
	m.owner.Post(fmt.Sprintf("/o/acme/machines/%d/revoke", revoked.ID)).OK()
	m.owner.Post(m.repo+"/settings", "ci_only", "on", "rerun", "5", "stages", "production").OK()
	m.owner.Invitation("member")
	skip := api.Skip{ID: "skip", Key: f.Pass.Key, Name: "test", Pass: f.Pass.ID, At: f.At, Saved: 3 * time.Minute}
	st.Check(t, laptop.ReportSkips(t.Context(), st.Org, api.SkipReport{Repository: st.Repository, Skips: []api.Skip{skip}}))
	operate(t, m.location, "plan", "acme", "5000")
	st.Check(t, m.stop(syscall.SIGTERM))
	backup := filepath.Join(t.TempDir(), "backup.db")
	operate(t, m.location, "backup", backup)

	st.Check(t, os.MkdirAll(fixtureDir, 0o755))
	for _, path := range []string{m.location, backup} {
		content, err := os.ReadFile(path)
		st.Check(t, err)
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err = packer.Write(content)
		st.Check(t, errors.Join(err, packer.Close()))
		st.Check(t, os.WriteFile(filepath.Join(fixtureDir, filepath.Base(path)+".gz"), packed.Bytes(), 0o644))
	}
	text, err := json.MarshalIndent(f, "", "  ")
	st.Check(t, err)
	st.Check(t, os.WriteFile(filepath.Join(fixtureDir, "team.json"), append(text, '\n'), 0o644))
}

// unpack returns the path of a new copy of one of the fixture's files.
func unpack(t *testing.T, name string) string {
	packed, err := os.ReadFile(filepath.Join(fixtureDir, name+".gz"))
	st.Check(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	st.Check(t, err)
	content, err := io.ReadAll(unpacker)
	st.Check(t, err)
	path := filepath.Join(t.TempDir(), name)
	st.Check(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestTheFirstReleasesDatabaseOpensWhole(t *testing.T) {
	opensWhole(t, unpack(t, "hushrun.db"))
}

func TestTheFirstReleasesBackupRestoresWhole(t *testing.T) {
	st.EachDatabase(t, func(t *testing.T, database st.Database) {
		location := database(t)
		operate(t, location, "restore", unpack(t, "backup.db"))
		opensWhole(t, location)
	})
}

func opensWhole(t *testing.T, location string) {
	migrated := filepath.Join(t.TempDir(), "migrated.db")
	operate(t, location, "backup", migrated)
	holdsEveryRow(t, migrated, unpack(t, "hushrun.db"))

	var f fixture
	text, err := os.ReadFile(filepath.Join(fixtureDir, "team.json"))
	st.Check(t, errors.Join(err, json.Unmarshal(text, &f)))
	s := st.Start(t, func(testing.TB) string { return location })
	s.Advance(time.Until(f.At)) // or its tokens would expire
	owner := st.NewBrowser(t, s.Config.Origin)
	owner.Post("/signin", "email", "owner@example.com", "password", st.Password).OK()
	owner.Get("/o/acme").Says("Time saved 3m", "in 1 flaky failure", "of 5,000")
	owner.Get("/o/acme/saved").Says("owner owner@example.com 3m")
	owner.Get("/o/acme/trust").Says("Passes contradicted 1")
	owner.Get("/o/acme/members").Says("admin@example.com", "Open invitations")
	owner.Get("/o/acme/repositories/1").Says("CI-only", "re-runs 5%")
	owner.Get("/o/acme/repositories/1/results/1").Says("test passed", "0123456", "1 skip rested on it")

	laptop, err := s.DB.Authenticate(t.Context(), f.Laptop, st.Org)
	st.Check(t, err)
	answer, err := s.DB.Lookup(t.Context(), laptop, api.Lookup{Repository: st.Repository, Keys: []check.Key{f.Pass.Key}})
	st.Check(t, err)
	if len(answer.Results) != 1 || !bytes.Contains(answer.Results[0], []byte(f.Pass.ID)) ||
		!slices.Equal(answer.Withdrawn, []string{f.Withdrawn.ID}) {
		t.Errorf("a lookup gives %s, and withdraws %q", answer.Results, answer.Withdrawn)
	}
	st.Check(t, s.DB.Record(t.Context(), laptop, api.Submission{Repository: st.Repository, Result: storetest.Result("lint", check.Passed)}))

	// That release didn't keep which machine made a token.
	owner.Post(fmt.Sprintf("/account/machines/%d/revoke", laptop.ID)).OK()
	if _, err := s.DB.Authenticate(t.Context(), f.Agent, st.Org); !api.Is(err, api.BadToken) {
		t.Errorf("the token that the revoked laptop made gives %v", err)
	}
}

// holdsEveryRow checks that one SQLite file has each row of another, in the columns that the other has.
func holdsEveryRow(t *testing.T, newer, older string) {
	pool, err := sql.Open("sqlite", newer)
	st.Check(t, err)
	defer pool.Close()
	pool.SetMaxOpenConns(1) // an attachment belongs to one connection
	_, err = pool.Exec(`ATTACH $1 AS old`, older)
	st.Check(t, err)
	var tables string
	const listTables = `SELECT group_concat(name) FROM old.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'`
	st.Check(t, pool.QueryRow(listTables).Scan(&tables))
	for table := range strings.SplitSeq(tables, ",") {
		var columns string
		st.Check(t, pool.QueryRow(`SELECT group_concat(name) FROM pragma_table_info($1, 'old')`, table).Scan(&columns))
		var lost int
		query := fmt.Sprintf(`SELECT count(*) FROM (SELECT %[1]s FROM old.%[2]s EXCEPT SELECT %[1]s FROM main.%[2]s)`, columns, table)
		st.Check(t, pool.QueryRow(query).Scan(&lost))
		if lost > 0 {
			t.Errorf("%d rows of %s are lost or changed", lost, table)
		}
	}
}
