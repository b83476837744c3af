package gitref

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git/gittest"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/outbox"
	"github.com/hushrun/hushrun/internal/store/storetest"
)

func TestContract(t *testing.T) {
	t.Parallel()
	t.Run("laptop", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) store.Store { return newTeam(t).laptop() })
	})
	t.Run("CI", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) store.Store { return newTeam(t).job() })
	})
}

func TestResultsTravelBothWays(t *testing.T) {
	t.Parallel()
	for name, m := range map[string]team{
		"http": newTeam(t), "file": newTeam(t).overFile(), "sha256": newTeam(t, "--object-format=sha256"),
	} {
		t.Run(name, func(t *testing.T) {
			laptop := m.laptop()
			pass := record(t, laptop, "test", check.Passed)
			wantReason(t, m.job(), "test", check.NoPass)
			synced(t, laptop)

			job := m.job()
			got, want := history(t, job, "test"), pass
			if len(got) != 1 {
				t.Fatalf("CI sees %v", got)
			}
			want.ID, want.At = got[0].ID, want.At.Truncate(time.Second)
			if !reflect.DeepEqual(got[0], want) {
				t.Errorf("got  %+v\nwant %+v", got[0], want)
			}

			record(t, job, "test", check.Failed)
			wantReason(t, laptop, "test", check.HasPass)
			wantReason(t, synced(t, laptop), "test", check.LastFailed)
			if id := history(t, laptop, "test")[0].ID; id != pass.ID {
				t.Errorf("the laptop's own pass has the ID %s, want %s", id, pass.ID)
			}
			record(t, laptop, "test", check.Passed)
			synced(t, laptop)
			wantReason(t, m.job(), "test", check.HasPass)
		})
	}
}

func TestWarmPathsNeedNoGit(t *testing.T) {
	m := newTeam(t)
	laptop, job := m.laptop(), m.job()
	record(t, laptop, "test", check.Passed)
	record(t, laptop, "lint", check.Passed)
	synced(t, laptop)
	wantReason(t, job, "test", check.HasPass)

	t.Setenv("PATH", "")
	wantReason(t, job, "lint", check.HasPass)
	wantReason(t, job, "types", check.NoPass)
	record(t, laptop, "test", check.Failed)
	wantReason(t, laptop, "test", check.LastFailed)
}

func TestAPassNeverBuriesAFailureThatItHadNotSeen(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	laptop := synced(t, m.laptop())
	record(t, m.job(), "test", check.Failed)
	pass := storetest.Result("test", check.Passed)
	pass.At = pass.At.Add(4 * time.Minute)
	must(t, laptop.Record(t.Context(), pass))

	must(t, laptop.withRemote(t.Context(), (*exchange).fetch))
	wantReason(t, laptop, "test", check.LastFailed) // while the pass waits
	wantReason(t, synced(t, laptop), "test", check.LastFailed)
	wantReason(t, m.job(), "test", check.LastFailed)
}

func TestAFailureFromAnOldJobComesLast(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	slow, laptop := m.job(), m.laptop()
	wantReason(t, slow, "test", check.NoPass)
	for range 3 {
		record(t, laptop, "test", check.Passed)
		synced(t, laptop)
	}
	record(t, slow, "test", check.Failed)
	wantReason(t, m.job(), "test", check.LastFailed)
}

func TestTwentyWritersLoseNothing(t *testing.T) {
	t.Parallel()
	for name, m := range map[string]team{"http": newTeam(t), "file": newTeam(t).overFile()} {
		t.Run(name, func(t *testing.T) {
			const writers, rounds = 20, 2 // in the second round every writer tries to fold
			repo := m.clone()
			for range rounds {
				var group sync.WaitGroup
				for i := range writers {
					s := m.machine(repo, []string{"", "job"}[i%2])
					group.Go(func() {
						err := s.Record(t.Context(), storetest.Result("test", check.Passed))
						if err == nil && s.job == "" {
							err = s.Sync(t.Context())
						}
						if err != nil {
							t.Error(err)
						}
					})
				}
				group.Wait()
			}
			if got := len(history(t, m.job(), "test")); got != writers*rounds {
				t.Errorf("%d results are left of %d", got, writers*rounds)
			}
		})
	}
}

func TestFoldingBoundsTheRefsAndKeepsSyncsSmall(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.plant(newName(0), segment{entries: traffic(t, 1, 4000, time.Now())}.encode())
	writer, reader := m.overFile().laptop(), synced(t, m.laptop())
	for i := range foldAt + 2 {
		record(t, writer, fmt.Sprint("check", i), check.Passed)
		synced(t, writer)
	}
	if refs := m.segments(); len(refs) > 5 {
		t.Errorf("the remote has the refs %v", refs)
	}
	before := m.BytesSent()
	synced(t, reader)
	if sent := m.BytesSent() - before; sent > 8000 {
		t.Errorf("a sync of %d results took %d bytes", foldAt+2, sent)
	}
	for i := range foldAt + 2 {
		wantReason(t, reader, fmt.Sprint("check", i), check.HasPass)
	}
	if parents := gittest.Git(t, m.Dir, "rev-list", "--min-parents=1", "--glob=refs/hushrun"); parents != "" {
		t.Errorf("the refs have history: %s", parents)
	}
}

func TestExpiryDropsPassesAndNoClockDropsAFailure(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	laptop := m.laptop()
	record(t, laptop, "lint", check.Passed)
	record(t, laptop, "test", check.Passed)
	record(t, laptop, "test", check.Failed)
	synced(t, laptop)

	later := time.Now().Add(10 * retention)
	laptop.now = func() time.Time { return later }
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		r := storetest.Result(name, check.Passed)
		r.At = later
		must(t, laptop.Record(t.Context(), r))
	}
	synced(t, laptop)

	job := m.job()
	wantReason(t, job, "lint", check.NoPass)
	if got := history(t, job, "test"); len(got) != 1 || got[0].Outcome != check.Failed {
		t.Errorf("test has the results %v", got)
	}
	if sent, _ := os.ReadDir(string(laptop.sentDir())); len(sent) != 6 || len(m.segments()) != 1 {
		t.Errorf("%d results are kept as sent, and the refs are %v", len(sent), m.refs())
	}
}

func TestWhatCannotBeReadIsKeptAndIgnored(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	future := entryOf(t, storetest.Result("future", check.Passed))
	future.details[0] = 9
	steering := entryOf(t, storetest.Result("steering", check.Passed))
	steering.details = []byte(strings.Replace(string(steering.details), "linux", `\u001b[2J`, 1))
	failure := steering
	failure.key, failure.failed = shorten(storetest.Key("failure")), true
	huge := segment{entries: slices.Repeat([]entry{entryOf(t, storetest.Result("huge", check.Passed))}, maxSegment/entrySize)}
	foreign := map[string][]byte{newName(1): []byte("hushrun results 2\n"), newName(2): huge.encode(), "notes": nil, "deeper/ref": nil}
	for name, data := range foreign {
		m.plant(name, data)
	}
	m.plant(newName(0), segment{entries: []entry{future, steering}}.encode())
	m.plant(newName(0), segment{entries: []entry{failure}}.encode()) // a second base makes the next writer fold
	gittest.Git(t, m.Dir, "update-ref", refPrefix+newName(3), "main")
	gittest.Git(t, m.Dir, "update-ref", "refs/hushrun/v2/x", "main")
	record(t, m.job(), "test", check.Passed)

	job := m.job()
	for _, name := range []string{"future", "steering", "huge"} {
		wantReason(t, job, name, check.NoPass)
	}
	wantReason(t, job, "test", check.HasPass)
	if got := history(t, job, "failure"); len(got) != 1 || got[0].Outcome != check.Failed || got[0].Platform != "" {
		t.Errorf("an invalid failure came back as %+v", got)
	}
	if kept, _, _ := job.known(storetest.Key("future")); len(kept.entries) != 1 || !reflect.DeepEqual(kept.entries[0].details, future.details) {
		t.Errorf("the record of an unknown version became %+v", kept)
	}
	if refs := m.segments(); len(refs) != len(foreign)+2 {
		t.Errorf("the remote has the refs %v", refs)
	}
}

func TestADamagedCopyIsFetchedAgain(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	record(t, m.job(), "test", check.Failed)
	laptop := synced(t, m.laptop())
	for _, damage := range []func() error{
		func() error { return os.Truncate(laptop.copyPath(), 40) },
		func() error { return os.Truncate(laptop.copyPath(), 0) },
		func() error {
			return errors.Join(os.Remove(laptop.copyPath()), os.MkdirAll(laptop.copyPath()+"/folder", 0o700))
		},
	} {
		must(t, damage())
		wantReason(t, laptop, "test", check.LastFailed)
	}
	m.Stop()
	must(t, os.Truncate(laptop.copyPath(), 40))
	_, err := laptop.Lookup(t.Context(), storetest.Key("test"))
	if notShared, ok := errors.AsType[*store.NotSharedError](err); !ok || !notShared.Damaged {
		t.Errorf("with the remote gone, a damaged copy gives %v", err)
	}
}

func TestAFullOutboxLosesPassesFirst(t *testing.T) {
	t.Parallel()
	laptop := newTeam(t).overFile().laptop()
	record(t, laptop, "test", check.Failed)
	for i := range outbox.MaxPasses + 1 {
		record(t, laptop, fmt.Sprint("check", i), check.Passed)
	}
	synced(t, laptop)
	wantReason(t, laptop, "test", check.LastFailed)
	wantReason(t, laptop, "check0", check.NoPass)
	wantReason(t, laptop, "check1", check.HasPass)
}
