package part

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/source"
)

// files maps paths to their content.
type files map[string]string

func (f files) checkout() *Checkout {
	here := &Checkout{Disk: fstest.MapFS{}, Fingerprint: fmt.Sprint(f)}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		here.Leaves = append(here.Leaves, source.Leaf{Path: name, ID: f[name], Regular: true})
	}
	return here
}

func (f files) with(name, text string) files {
	edited := maps.Clone(f)
	edited[name] = text
	return edited
}

func reads(names ...string) (inputs []Input) {
	for _, name := range names {
		inputs = append(inputs, Input{Kind: Content, Path: name})
	}
	return inputs
}

func encode(t interface{ Fatal(...any) }, m *Manifest) []byte {
	var stored bytes.Buffer
	if err := m.Encode(&stored); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

// ran returns a trusted run of some parts, with a manifest that has been stored and read again.
func ran(t interface{ Fatal(...any) }, on files, seen Observed, runs ...Run) Past {
	account := Account{Ran: runs}
	result := check.Result{ID: fmt.Sprint(rand.Int()), Outcome: check.Passed, Parts: &check.Parts{Manifest: check.Blob{Size: 1}}}
	for _, run := range runs {
		account.Suite = append(account.Suite, run.Name)
		seen.Failed = seen.Failed || run.Failed
	}
	if seen.Failed {
		result.Outcome = check.Failed
	}
	m, err := Decode(encode(t, NewManifest(account, seen, on.checkout())))
	if err != nil {
		t.Fatal(err)
	}
	return Past{Result: result, Trusted: true, Manifest: m}
}

func TestWhatChangesAnInput(t *testing.T) {
	base := files{"src/price/index.js": "1", "src/a.go": "1", "src/a_test.go": "1", "src/deep/b.go": "1", "src-old/c.go": "1"}
	for _, c := range []struct {
		input       Input
		changes, no string
	}{
		{Input{Kind: Content, Path: "src/a.go"}, "src/a.go", "src/b.go"},
		{Input{Kind: Content, Path: "absent"}, "absent/inner", "absently"},
		{Input{Kind: Exists, Path: "src/new.go"}, "src/new.go", "src/a.go"},
		{Input{Kind: Listing, Path: "src"}, "src/new/x", "src/deep/new.go"},
		{Input{Kind: Listing, Path: "."}, "new", "src/new"},
		{Input{Kind: Names, Path: "src", Pattern: "*.{go,s}", Except: "*_test.go"}, "src/b.s", "src/b_test.go"},
		{Input{Kind: Names, Path: "src", Pattern: "*.go"}, "src/b.go", "src/deep/c.go"},
		{Input{Kind: Names, Path: "src", Pattern: "**/*.go"}, "src/deep/c.go", "src-old/d.go"},
		{Input{Kind: Names, Path: ".", Pattern: "**/*{js,ts}"}, "a/b.mts", "src/price/index.js"},
		{Input{Kind: Files, Path: ".", Pattern: "**/deep/**"}, "src/deep/b.go", "src/a.go"},
		{NamesakesOf("src/price/index.js"), "src/Price.ts", "src/price.test.js"},
		{NamesakesOf("./price"), "lib/price/package.json", "lib/other/index.js"},
		{Input{Kind: Tree}, "README.md", ""},
	} {
		before := base.checkout().State(c.input)
		if base.with(c.changes, "2").checkout().State(c.input) == before {
			t.Errorf("%+v is the same after an edit to %s", c.input, c.changes)
		}
		if c.no != "" && base.with(c.no, "2").checkout().State(c.input) != before {
			t.Errorf("%+v differs after an edit to %s", c.input, c.no)
		}
	}
}

func TestIgnoredFilesAreReadFromDisk(t *testing.T) {
	started := time.Now()
	withBuild := func(text string, written time.Time) *Checkout {
		here := files{"a": "1"}.checkout()
		here.Disk = fstest.MapFS{"dist/app.js": {Data: []byte(text), ModTime: written}}
		return here
	}
	old := started.Add(-time.Hour)
	for _, input := range []Input{{Kind: Content, Path: "dist/app.js"}, {Kind: Files, Path: "dist", Pattern: "*"}} {
		if withBuild("1", old).State(input) == withBuild("2", old).State(input) {
			t.Errorf("%+v is the same after a build", input)
		}
	}
	account := Account{Ran: []Run{{Name: "a", Inputs: reads("dist/app.js")}}}
	if m := NewManifest(account, Observed{Started: started}, withBuild("1", started.Add(time.Second))); m.ran[0].escape == "" {
		t.Error("a part that reads what the run made doesn't rest on the whole tree")
	}
}

func TestChoose(t *testing.T) {
	base := files{"a.js": "1", "b.js": "1", "data": "1"}
	a, b := Run{Name: "a", Inputs: reads("a.js")}, Run{Name: "b", Inputs: reads("b.js")}
	failedA := Run{Name: "a", Inputs: a.Inputs, Failed: true}
	whole := ran(t, base, Observed{}, a, b)
	changed := func(past Past, change func(*Past)) Past {
		change(&past)
		return past
	}
	own := func(past *Past) { past.Own = true }
	untrusted := func(past *Past) { past.Trusted = false }
	newA, newB := base.with("a.js", "2"), base.with("b.js", "2")
	opened := Observed{Opened: []string{"a.js", "data"}, Watched: true}
	unseenB := Run{Name: "b", Inputs: b.Inputs, OpensUnseen: true}

	for name, c := range map[string]struct {
		newestFirst []Past
		here        files
		reused      string
	}{
		"an edit reaches one part":     {[]Past{whole}, newA, "[b]"},
		"a merge takes both sides":     {[]Past{ran(t, newA, Observed{}, a), ran(t, newB, Observed{}, b), whole}, newA.with("b.js", "2"), "[a b]"},
		"an untrusted pass is no pass": {[]Past{changed(ran(t, newA, Observed{}, a), untrusted), whole}, newA, "[b]"},
		"a failing run keeps passes":   {[]Past{ran(t, base, Observed{}, failedA, b)}, base, "[b]"},
		"an unexplained one doesn't":   {[]Past{ran(t, base, Observed{Failed: true}, a, b)}, base, "[]"},
		"anyone's failure outranks":    {[]Past{changed(ran(t, base, Observed{}, failedA), untrusted), whole}, base, "[b]"},
		"but not one on other code":    {[]Past{ran(t, newA, Observed{}, failedA), whole}, base, "[a b]"},
		"unless it is the asker's":     {[]Past{changed(ran(t, newA, Observed{}, failedA), own), whole}, base, "[b]"},
		"until it has passed again": {
			[]Past{ran(t, base.with("a.js", "3"), Observed{}, a), changed(ran(t, newA, Observed{}, failedA), own), whole}, base, "[a b]",
		},
		"a lost failure outranks all": {
			[]Past{changed(ran(t, newA, Observed{}, failedA), func(past *Past) { past.Manifest = nil }), whole}, base, "[]",
		},
		"an escape keeps the tree":          {[]Past{ran(t, base, Observed{}, a, Run{Name: "b", Escape: "it does"})}, base.with("new", "1"), "[a]"},
		"an unaccounted file is everyone's": {[]Past{ran(t, base, opened, a, b)}, base.with("data", "2"), "[]"},
		"an accounted one isn't":            {[]Past{ran(t, base, opened, a, b)}, newA, "[b]"},
		"but for a part that opens unseen":  {[]Past{ran(t, base, opened, a, unseenB)}, newA, "[]"},
		"which rests on more if unwatched":  {[]Past{ran(t, base, Observed{}, a, unseenB)}, base.with("data", "2"), "[a]"},
	} {
		choice := Choose(c.newestFirst, c.here.checkout(), check.Place{})
		if got := fmt.Sprint(slices.Sorted(maps.Keys(choice.Reused))); got != c.reused {
			t.Errorf("%s: %s are reused, not %s", name, got, c.reused)
		}
	}
}

func TestALaptopsPassDoesNotAnswerAJobsFailure(t *testing.T) {
	code := files{"a.js": "1"}
	job := check.Place{Provider: "github", Job: "test"}
	inJob := func(run Run) Past {
		past := ran(t, code, Observed{}, run)
		past.Result.Place = job
		return past
	}
	passes := Run{Name: "a", Inputs: reads("a.js")}
	fails := Run{Name: "a", Inputs: reads("a.js"), Failed: true}
	history := []Past{ran(t, code, Observed{}, passes), inJob(fails)}
	if len(Choose(history, code.checkout(), job).Reused) > 0 {
		t.Error("the job reuses a part that it has failed")
	}
	if len(Choose(history, code.checkout(), check.Place{}).Reused) == 0 {
		t.Error("the laptop doesn't reuse its own pass")
	}
	if len(Choose(slices.Insert(history, 0, inJob(passes)), code.checkout(), job).Reused) == 0 {
		t.Error("the job doesn't reuse a part that it has passed since")
	}
}

func TestOnlyRecentRunsAreRelevant(t *testing.T) {
	now := time.Now()
	var history []Past
	for _, age := range []time.Duration{WholeEvery + time.Hour, time.Hour} {
		past := ran(t, files{}, Observed{})
		past.Result.At = now.Add(-age)
		history = append(history, past)
	}
	if relevant := Relevant(history, now); len(relevant) != 1 || relevant[0].Result.ID != history[1].Result.ID {
		t.Errorf("%d runs are relevant, not the newer one alone", len(relevant))
	}
}

// Each part here reads a file that names the next one to read, and fails on a certain content.
// Whatever has run on whatever code, a part that is reused must be one that would pass.
func TestAReusedPartWouldPass(t *testing.T) {
	names := []string{"0", "1", "2", "3", "4"}
	run := func(name string, on files) Run {
		next := on[name]
		return Run{Name: name, Inputs: reads(name, next), Failed: on[next] == "0"}
	}
	rapid.Check(t, func(t *rapid.T) {
		code := files{"0": "1", "1": "2", "2": "3", "3": "4", "4": "1"}
		var newestFirst []Past
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			code = code.with(rapid.SampledFrom(names).Draw(t, "file"), rapid.SampledFrom(names).Draw(t, "content"))
			choice := Choose(newestFirst, code.checkout(), check.Place{})
			var runs []Run
			for _, name := range names {
				switch result := run(name, code); {
				case choice.Reused[name] == nil:
					runs = append(runs, result)
				case result.Failed:
					t.Fatalf("%s is reused on %v, where it fails", name, code)
				}
			}
			past := ran(t, code, Observed{}, runs...)
			past.Own = rapid.Bool().Draw(t, "own")
			newestFirst = slices.Insert(newestFirst, 0, past)
		}
	})
}

func FuzzDecode(f *testing.F) {
	seed := ran(f, files{"a": "1"}, Observed{}, Run{Name: "a", Inputs: reads("a", "ab")}).Manifest
	f.Add(seed.unpacked(), uint8(len(seed.states)))
	f.Fuzz(func(t *testing.T, unpacked []byte, states uint8) {
		m, err := decodeUnpacked(unpacked, make([]byte, int(states)*len(State{})))
		if err != nil {
			return
		}
		here := files{"a": "1"}.checkout()
		here.Fact = func(string) string { return "" }
		Choose([]Past{{Result: check.Result{Parts: &check.Parts{}}, Trusted: true, Manifest: m}}, here, check.Place{})
		if _, err := Decode(encode(t, m)); err != nil {
			t.Fatalf("what was read can't be written and read again: %v", err)
		}
	})
}

func TestAManifestCannotNameAFileOutside(t *testing.T) {
	m := &Manifest{inputs: reads("../secret"), states: make([]State, 1)}
	if _, err := Decode(encode(t, m)); err == nil {
		t.Error("it was read")
	}
}

// BenchmarkChoose reads and compares the manifests of a whole run and of 63 small ones:
// 2,000 parts in 20,000 files, each resting on about 1,000 of them. The target is 150 ms and 100 MB.
func BenchmarkChoose(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	code := files{}
	name := func(i int) string {
		return fmt.Sprintf("packages/p%03d/src/feature%d/module%05d.ts", i/100, i/10%10, i)
	}
	for i := range 20000 {
		code[name(i)] = fmt.Sprint(i)
	}
	var runs []Run
	for i := range 2000 {
		run := Run{Name: name(i * 10)}
		for range 125 {
			first := random.IntN(2000) * 10
			run.Inputs = append(run.Inputs, Input{Kind: Files, Path: path.Dir(name(first)), Pattern: "{tsconfig*.json,.babelrc*,.swcrc}"})
			for j := range 8 {
				run.Inputs = append(run.Inputs, Input{Kind: Content, Path: name(first + j)}, NamesakesOf(name(first+j)))
			}
		}
		runs = append(runs, run)
	}
	before := code.checkout()
	var stored [][]byte
	for i := range MaxManifests - 1 {
		stored = append(stored, encode(b, NewManifest(Account{Ran: runs[i*3 : i*3+3]}, Observed{}, before)))
	}
	stored = append(stored, encode(b, NewManifest(Account{Ran: runs}, Observed{}, before)))
	leaves := code.with(name(0), "edited").checkout().Leaves

	b.ReportAllocs()
	for b.Loop() {
		var history []Past
		for i := range stored {
			numbered := &check.Parts{Manifest: check.Blob{Size: int64(i)}}
			history = append(history, Past{Result: check.Result{Parts: numbered}, Trusted: true})
		}
		ReadManifests(history, func(blob check.Blob) ([]byte, error) { return stored[blob.Size], nil })
		choice := Choose(history, &Checkout{Leaves: leaves, Disk: fstest.MapFS{}}, check.Place{})
		if len(choice.Reused) < 1000 || len(choice.Causes) == 0 {
			b.Fatalf("%d parts are reused, and %d run", len(choice.Reused), len(choice.Causes))
		}
	}
	b.ReportMetric(float64(len(stored[len(stored)-1])), "stored-bytes")
}
