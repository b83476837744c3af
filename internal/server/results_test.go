package server_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/db"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
)

func TestMonthlyLimit(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		st.Check(t, m.DB.SetLimit(t.Context(), st.Org, new(int64(3))))
		var group sync.WaitGroup
		for range 10 {
			group.Go(func() {
				if err := m.send(m.laptop, storetest.Result("test", check.Passed)); err != nil {
					wantRefusal(t, err, api.OverLimit)
				}
			})
		}
		group.Wait()
		kept := m.lookup(m.laptop, "test").Results
		if len(kept) != 3 {
			t.Fatalf("a limit of 3 let %d passes in", len(kept))
		}
		st.Check(t, m.send(m.laptop, kept[0]))
		m.sees(m.laptop, "test", append(kept, m.record(m.laptop, "test", check.Failed))...)
		m.Advance(32 * 24 * time.Hour) // the client signs again by the server's clock
		m.record(m.laptop, "test", check.Passed)
	})
}

func TestAnAnswerStaysSmallAndKeepsWhatDecides(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		failure := inJob("test", check.Failed, "windows")
		st.Check(t, m.send(m.job(nil), failure))
		for range 40 {
			m.record(m.laptop, "test", check.Failed)
			m.record(m.laptop, "test", check.Passed)
		}
		if got := m.lookup(m.laptop, "test").Results; len(got) != 65 || got[0].ID != failure.ID || got[64].Outcome != check.Passed {
			t.Errorf("of 81 results, %d came back, from %+v", len(got), got[0])
		}
	})
}

func TestWhatAnAnswerLeavesOutChangesNoVerdict(t *testing.T) {
	m, random := newTeam(t, st.SQLite), rand.New(rand.NewPCG(1, 2))
	ci, jobs := m.job(nil), []string{"", "", "", "", "linux", "linux", "linux", "linux", "linux", "linux", "linux", "windows"}
	var whole []check.Result
	places := map[check.Place]bool{}
	for step := range 250 {
		// The job on windows ends early, so its results come to be far from the newest.
		job, outcome := jobs[random.IntN(len(jobs)-min(step/50, 1))], []check.Outcome{check.Passed, check.Failed}[random.IntN(2)]
		by, r := ci, inJob("test", outcome, job)
		if job == "" {
			by, r = m.laptop, storetest.Result("test", outcome)
		}
		st.Check(t, m.send(by, r))
		answer := m.lookup(m.laptop, "test").Results
		whole = append(whole, answer[len(answer)-1])
		places[whole[step].Place] = true
		for place := range places {
			q := check.Question{Asker: check.Asker{Place: place}, Now: time.Now(), MaxAge: check.DefaultMaxAge}
			if got, want := check.Decide(answer, q), check.Decide(whole, q); got.Reason != want.Reason || got.Result.ID != want.Result.ID {
				t.Fatalf("after %d results, %+v has the verdict %+v, want %+v", len(whole), place, got, want)
			}
		}
	}
	if len(places) != 3 {
		t.Errorf("the places are %v", places)
	}
}

func TestAPassThatAnswersLeaveOutIsStillWithdrawn(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		agent := m.laptop.Agent(t, st.Org, api.TokenRequest{})
		old := m.record(agent, "test", check.Passed)
		var newer []check.Result
		for range 32 {
			newer = append(newer, m.record(m.laptop, "test", check.Passed))
		}
		m.sees(m.laptop, "test", newer...)
		_, err := m.laptop.RevokeToken(t.Context(), st.Org, agent.ID)
		st.Check(t, err)
		m.record(m.laptop, "test", check.Passed)
		if got := m.lookup(m.laptop, "test").Withdrawn; !slices.Equal(got, []string{old.ID}) {
			t.Errorf("the withdrawn passes are %q", got)
		}
	})
}

func TestALookupOfManyKeysGivesEachKeysResultsOnceAndInOrder(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		lookup := api.Lookup{Repository: st.Repository}
		want := map[check.Key][]string{}
		for n := range 100 {
			name := fmt.Sprint("check-", n%70)
			r := m.record(m.laptop, name, check.Passed)
			lookup.Keys = append(lookup.Keys, r.Key)
			want[r.Key] = append(want[r.Key], r.ID)
		}
		answer, err := m.laptop.Lookup(t.Context(), st.Org, lookup)
		st.Check(t, err)
		got := map[check.Key][]string{}
		for _, r := range answer.Results {
			got[r.Key] = append(got[r.Key], r.ID)
		}
		if !maps.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestRetention(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		const day = 24 * time.Hour
		m.record(m.laptop, "old", check.Passed)
		m.record(m.laptop, "old", check.Failed)
		m.Advance(5 * day)
		pass := m.record(m.laptop, "test", check.Passed)
		m.Advance(-5 * day) // another replica's clock
		failure := m.record(m.laptop, "test", check.Failed)
		m.Advance(12 * day)
		_, err := m.DB.Sweep(t.Context(), 10*day)
		st.Check(t, err)
		m.sees(m.laptop, "old")
		m.sees(m.laptop, "test", pass, failure)
	})
}

func TestSkipsCountOnce(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		pass := m.record(m.laptop, "test", check.Passed)
		skips := []api.Skip{{ID: "one", Key: pass.Key, Name: "test", Pass: pass.ID, Saved: time.Minute}, {ID: "two", Name: "Not A Name"}}
		st.Check(t, m.laptop.ReportSkips(t.Context(), st.Org, api.SkipReport{Repository: st.Repository, Skips: skips}))
		_, err := m.laptop.Lookup(t.Context(), st.Org, api.Lookup{Repository: st.Repository, Skips: skips})
		st.Check(t, err)
		m.Drain()
		m.owner.Get(m.repo).Says("Time saved 1m ", "Skipped 50% 1 of 2 checks")
	})
}

func TestBadInputIsRefused(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		for _, spoil := range []func(*api.Submission){
			func(s *api.Submission) { s.Result.ID = "" },
			func(s *api.Submission) { s.Result.ID = "a\x00b" },
			func(s *api.Submission) { s.Result.Name = "<b>" },
			func(s *api.Submission) { s.Result.Outcome = "skipped" },
			func(s *api.Submission) { s.Repository = "a\x00b" },
			func(s *api.Submission) { s.Repository = "https://user:secret@github.com/acme/shop" },
		} {
			s := api.Submission{Repository: st.Repository, Result: storetest.Result("test", check.Passed)}
			spoil(&s)
			wantRefusal(t, m.laptop.Record(t.Context(), st.Org, s), api.Invalid)
		}
		huge := storetest.Result("test", check.Passed)
		huge.Platform = strings.Repeat("x", 20<<10)
		wantRefusal(t, m.send(m.laptop, huge), api.TooLarge)
		const path = "/api/v1/orgs/acme/lookup"
		wantStatus(t, m.owner.Do(signed(m.owner, m.laptop, http.MethodPost, path, bytes.Repeat([]byte("["), 1<<20))), http.StatusBadRequest)
		wantStatus(t, m.owner.Do(signed(m.owner, m.laptop, http.MethodPost, path, make([]byte, api.MaxBody+1))),
			http.StatusRequestEntityTooLarge)
		wantStatus(t, m.owner.Get("/o/a%00b"), http.StatusBadRequest)
		wantStatus(t, m.owner.Post("/signin", "email", "a\xffb"), http.StatusBadRequest)
		m.sees(m.laptop, "test")
	})
}

func TestRateLimit(t *testing.T) {
	s := st.Start(t, st.SQLite, func(s *st.Server) { s.Config.RateLimit, s.Config.BehindProxy = 1, true })
	b := st.NewBrowser(t, s.Config.Origin)
	from := func(chain string) int {
		req := b.Request(http.MethodGet, "/healthz")
		req.Header.Set("X-Forwarded-For", chain)
		return b.Do(req).Status
	}
	var statuses []int
	for i := range 30 {
		statuses = append(statuses, from(strings.Repeat("192.0.2.9, ", i)+"192.0.2.1"))
	}
	if statuses[0] != http.StatusOK || !slices.Contains(statuses, http.StatusTooManyRequests) || from("192.0.2.2") != http.StatusOK {
		t.Errorf("the statuses are %v", statuses)
	}
}

func TestBackupMovesBetweenDatabases(t *testing.T) {
	eachTeam(t, func(t *testing.T, m team) {
		pass, backup := m.record(m.laptop, "test", check.Passed), filepath.Join(t.TempDir(), "backup.db")
		st.Check(t, m.SQL.Backup(t.Context(), backup))
		if m.SQL.Backup(t.Context(), backup) == nil {
			t.Error("a backup overwrote a file")
		}
		st.EachDatabase(t, func(t *testing.T, database st.Database) {
			location := database(t)
			st.Check(t, db.Restore(t.Context(), backup, location))
			if db.Restore(t.Context(), backup, location) == nil || db.Restore(t.Context(), "openapi.yaml", database(t)) == nil {
				t.Error("a restore went into a database in use, or came from a file that isn't a backup")
			}
			m.Use(t, location)
			m.sees(m.laptop, "test", pass, m.record(m.laptop, "test", check.Failed))
		})
	})
}

func TestReplicasMigrateTogetherAndRefuseANewerSchema(t *testing.T) {
	location := st.Postgres(t)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			database, err := db.Open(t.Context(), location)
			if err != nil {
				t.Error(err)
				return
			}
			database.Close()
		})
	}
	group.Wait()
	pool, err := sql.Open("pgx", location)
	st.Check(t, err)
	defer pool.Close()
	_, err = pool.Exec(`INSERT INTO migrations VALUES (999)`)
	st.Check(t, err)
	if _, err := db.Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), "newer hushrun-server") {
		t.Errorf("opening a newer schema gave %v", err)
	}
}
