package outbox

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

func newBox(t *testing.T) Box {
	dir := cache.Dir(t.TempDir())
	return Box{Passes: dir.Sub("passes"), Failures: dir.Sub("failures")}
}

func add(t *testing.T, b Box, r check.Result) Letter {
	t.Helper()
	text, _ := json.Marshal(Letter{Result: r})
	letter, err := b.Add(r, text)
	if err != nil {
		t.Fatal(err)
	}
	return letter
}

func letters(t *testing.T, b Box, keys ...check.Key) []Letter {
	t.Helper()
	found, err := b.Letters(keys...)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestADamagedFailureIsSentByItsNameAndADamagedPassIsNot(t *testing.T) {
	b, failure := newBox(t), storetest.Result("unit-tests", check.Failed)
	for _, r := range []check.Result{failure, storetest.Result("lint", check.Passed)} {
		if err := os.Truncate(add(t, b, r).path, 20); err != nil {
			t.Fatal(err)
		}
	}
	found := letters(t, b)
	if len(found) != 1 {
		t.Fatalf("the box has %+v", found)
	}
	if got := found[0].Result; got.ID != failure.ID || got.Key != failure.Key || got.Name != failure.Name || got.Outcome != check.Failed {
		t.Errorf("the failure came back as %+v", got)
	}
}

func TestOnlyAgeTakesAFailureFromACrowdedBox(t *testing.T) {
	b := newBox(t)
	ancient, recent := add(t, b, storetest.Result("ancient", check.Failed)), add(t, b, storetest.Result("recent", check.Failed))
	if err := os.Chtimes(ancient.path, time.Time{}, time.Now().Add(-check.DefaultMaxAge-time.Hour)); err != nil {
		t.Fatal(err)
	}
	add(t, b, storetest.Result("test", check.Failed))
	if len(letters(t, b, ancient.Result.Key)) != 1 {
		t.Fatal("a failure went though there was room")
	}
	for i := range manyFailures {
		if err := b.Failures.WriteFile(fmt.Sprintf("9%d-0-0.json", i), nil); err != nil {
			t.Fatal(err)
		}
	}
	add(t, b, storetest.Result("test", check.Failed))
	if found := letters(t, b, ancient.Result.Key, recent.Result.Key); len(found) != 1 || found[0].Result.Name != "recent" {
		t.Errorf("the box has %+v", found)
	}
}

// Earlier releases kept passes and failures in one folder, under other names for each store.
func TestReadsVersion1(t *testing.T) {
	b, key := newBox(t), storetest.Key("test").String()
	for name, outcome := range map[string]string{
		"000000001-" + key[:32] + "-0a1b2c3d4e5f-passed":             "passed",
		"000000002-" + key[:32] + "-1a1b2c3d4e5f-failed":             "failed",
		"01799000000000000000-0123456789abcdef0123456789abcdef.json": "failed",
	} {
		text := fmt.Sprintf(`{"result":{"id":"A","key":%q,"name":"test","outcome":%q,"at":"2026-01-02T03:04:05Z"}}`, key, outcome)
		if err := b.Failures.WriteFile(name, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	found := letters(t, b, storetest.Key("test"))
	if len(found) != 3 || found[0].Result.Outcome != check.Passed || found[1].Result.Outcome != check.Failed || b.IsEmpty() {
		t.Errorf("the box has %+v", found)
	}
}

func FuzzName(f *testing.F) {
	f.Add("1-" + storetest.Key("test").String() + ".ID.test.json")
	f.Fuzz(func(t *testing.T, name string) {
		if r, ok := failureNamed(name, time.Now()); ok && r.Outcome != check.Failed {
			t.Errorf("%q names %+v", name, r)
		}
	})
}
