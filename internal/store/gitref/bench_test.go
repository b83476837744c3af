package gitref

import (
	"slices"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/gittest"
	"github.com/hushrun/hushrun/internal/store/storetest"
)

// crowdedTeam has pushed 20,000 results with large conditions over 20 days, folding as it went.
// It stops where a fetch is largest: just short of the next fold of each kind.
func crowdedTeam(b *testing.B) team {
	m := newTeam(b)
	writer := m.overFile().laptop()
	pushed := 0
	push := func(n int, day time.Time) {
		results := busyTeam(b, pushed, n, day)
		pushed += n
		writer.now = func() time.Time { return day }
		must(b, writer.withRemote(b.Context(), func(x *exchange) error {
			must(b, x.fetch())
			must(b, x.push(git.SidecarPush{Name: newName(x.refs.nextRank()), File: results.encode()}))
			return x.tidy()
		}))
	}
	for daysAgo := 19; daysAgo >= 0; daysAgo-- {
		push(1000, time.Now().AddDate(0, 0, -daysAgo))
	}
	push(100, time.Now())
	for len(m.segments()) < foldAt-2 {
		push(1, time.Now())
	}
	record(b, writer, "test", check.Passed)
	synced(b, writer)
	if refs := m.segments(); len(refs) != foldAt-1 {
		b.Fatalf("the remote has the refs %v", refs)
	}
	gittest.Git(b, m.Dir, "gc", "--quiet", "--prune=now") // as a host does
	return m
}

func medianMillis(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func BenchmarkLookup(b *testing.B) {
	m := crowdedTeam(b)
	withHeader, header := m, m.clone()
	withHeader.url = m.URL
	gittest.Git(b, header.Root, "remote", "set-url", "origin", m.URL)
	gittest.Git(b, header.Root, "config", "http.extraheader", gittest.Header())

	for name, newJob := range map[string]func() *Store{
		"first/http-header": func() *Store { return withHeader.machine(header, "job") },
		"first/http-url":    m.job,
		"first/file":        m.overFile().job,
	} {
		b.Run(name, func(b *testing.B) {
			var lookups, listings []time.Duration
			var sent int64
			for b.Loop() {
				job := newJob()
				start := time.Now()
				gittest.Git(b, job.repo.Root, "ls-remote", "origin")
				listings, sent = append(listings, time.Since(start)), m.BytesSent()
				start = time.Now()
				wantReason(b, job, "test", check.HasPass)
				lookups, sent = append(lookups, time.Since(start)), m.BytesSent()-sent
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMillis(lookups), "lookup-ms")
			b.ReportMetric(medianMillis(listings), "ls-remote-ms")
			b.ReportMetric(medianMillis(lookups)/medianMillis(listings), "ratio")
			b.ReportMetric(float64(sent), "http-bytes")
			if sent > 1e6 {
				b.Errorf("a job's first lookup downloads %d bytes", sent)
			}
		})
	}
	b.Run("later", func(b *testing.B) {
		job, key := m.job(), storetest.Key("test")
		wantReason(b, job, "lint", check.NoPass)
		for b.Loop() {
			if found, err := job.Lookup(b.Context(), key); err != nil || len(found[key]) != 1 {
				b.Fatal(found, err)
			}
		}
		all, _, err := job.known()
		must(b, err)
		b.ReportMetric(float64(len(all.entries)), "results-kept")
	})
}
