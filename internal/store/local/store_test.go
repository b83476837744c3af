package local_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// machine is a store and its cache.
type machine struct {
	*local.Store
	dir cache.Dir
}

func open(t testing.TB) machine {
	dir := cache.Dir(t.TempDir())
	return machine{local.Open(dir, "example.com/acme/shop"), dir}
}

func (m machine) shard(key check.Key) cache.Dir { return m.dir.Sub("results").Sub(key.String()[:2]) }

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return open(t) })
}

func decide(t *testing.T, s machine, name string, standing check.Asker) check.Reason {
	found, _ := s.Lookup(t.Context(), storetest.Key(name))
	return check.Decide(found[storetest.Key(name)], check.Question{Asker: standing, Now: time.Now(), MaxAge: 1 << 62}).Reason
}

func TestTenThousandKeysStayWithinTheBound(t *testing.T) {
	s := open(t)
	for n := range 10_000 {
		if err := s.Record(t.Context(), storetest.Result(fmt.Sprint("check-", n), check.Passed)); err != nil {
			t.Fatal(err)
		}
	}
	files := 0
	_ = filepath.WalkDir(string(s.dir), func(_ string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			files++
		}
		return nil
	})
	if files > 8192 || decide(t, s, "check-9999", check.Asker{}) != check.HasPass {
		t.Errorf("%d files are left, or the newest result isn't", files)
	}
}

func TestAFullKeyKeepsItsFailures(t *testing.T) {
	s, failure := open(t), storetest.Result("test", check.Failed)
	failure.Place = check.Place{Provider: "ci", Job: "test"}
	_ = s.Record(t.Context(), failure)
	for range 500 {
		_ = s.Record(t.Context(), storetest.Result("test", check.Passed))
	}
	info, err := os.Stat(s.shard(failure.Key).Path(failure.Key.String()))
	if err != nil {
		t.Fatal(err)
	}
	if size := info.Size(); size > 129<<10 || decide(t, s, "test", check.Asker{Place: failure.Place}) != check.LastFailed {
		t.Errorf("the file has %d bytes, or the job's failure is gone", size)
	}
}

// What an earlier release has stored must still be read.
func TestReadsVersion1(t *testing.T) {
	s, key := open(t), storetest.Key("test")
	line := `{"repository":"r","result":{"id":"A","key":"` + key.String() + `","name":"test","outcome":"passed","at":"2020-01-02T03:04:05Z",` +
		`"durationNs":1500000000,"by":{"kind":"ci","name":"github"},"platform":"linux/amd64","place":{"provider":"github","job":"test","platform":"linux/amd64"},"setup":"s"}}`
	if err := s.shard(key).WriteFile(key.String(), []byte("\n"+line+"\n")); err != nil {
		t.Fatal(err)
	}
	job := check.Asker{Place: check.Place{Provider: "github", Job: "test", Platform: "linux/amd64"}, Setup: "s", OwnPassesOnly: check.Cause{Kind: check.JobDiffers}}
	if got := decide(t, s, "test", job); got != check.HasPass {
		t.Errorf("the verdict has reason %d", got)
	}
}

// However a crash or a bad disk leaves a failure's line, the pass before it doesn't count.
func FuzzDamagedLine(f *testing.F) {
	f.Add(`{"repository":"r","result":{"id":"A","key":"`)
	f.Add("\x00\x00\x00")
	f.Add("{}")
	f.Fuzz(func(t *testing.T, line string) {
		s, pass := open(t), storetest.Result("test", check.Passed)
		_ = s.Record(t.Context(), pass)
		file, _ := s.shard(pass.Key).OpenFile(pass.Key.String(), os.O_WRONLY|os.O_APPEND)
		_, _ = file.WriteString("\n{" + line)
		_ = file.Close()
		if decide(t, s, "test", check.Asker{}) == check.HasPass {
			t.Error("the check skips")
		}
	})
}
