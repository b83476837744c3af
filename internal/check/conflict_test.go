package check

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var someJob = Place{Provider: "github", Job: "test", Platform: "linux/amd64"}

// readings answers from a map, and says that all else is absent.
func readings(values map[string]string) func(string) Reading {
	return func(name string) Reading {
		if value, present := values[name]; present {
			return Reading{State: Present, Value: value, Secret: value == "any"}
		}
		return Reading{State: Absent}
	}
}

// laptopPass returns a pass with every kind of condition, and the surroundings that it ran in.
func laptopPass() (Result, Surroundings) {
	c := &Conditions{Format: ConditionsFormat, Salt: "salt", Learned: Inferred, Machine: "laptop", Checkout: "shop"}
	c.Versions = []Version{{Name: "node", Version: "22.11.0", Series: "22"}, {Name: "shellcheck", Version: "0.10.0"}}
	c.Set = []SetVariable{{Name: "API_TOKEN"}, {Name: "TZ", Digest: c.Digest("TZ", "UTC")}}
	c.Unset = []string{"NODE_ENV"}
	c.Packages = []Packages{{Language: JavaScript, Dir: ".", Digest: c.Digest(".", "a@1"), Count: 1}}
	c.Files = []IgnoredFile{{Path: ".env", Digest: c.Digest(".env", "one")}, {Path: ".env.local"}}
	c.Stamps = []Stamp{{Kind: Program, Name: "node", Digest: c.Digest("node", "built today")}}
	return Result{Outcome: Passed, Conditions: c}, Surroundings{
		Machine:  "laptop",
		Checkout: "shop",
		Runtime:  func(Version) Reading { return Found("22") },
		Variable: readings(map[string]string{"API_TOKEN": "any", "TZ": "UTC"}),
		Packages: func(Packages) Reading { return Found("a@1") },
		File:     readings(map[string]string{".env": "one"}),
		Stamp:    func(Stamp) Reading { return Found("built today") },
	}
}

func TestConflicts(t *testing.T) {
	type asker struct {
		pass *Result
		at   *Place
		*Surroundings
	}
	noRuntime := func(Version) Reading { return Reading{State: Absent} }
	noInstall := func(Packages) Reading { return Reading{State: Absent} }
	newProgram := func(Stamp) Reading { return Found("built tomorrow") }
	stays := []Stay{{Reason: InnerCache, Name: "eslint --cache"}}
	jobNames := func(version string) func(asker) {
		return func(a asker) {
			*a.at = someJob
			a.Runtime = noRuntime
			a.Job.Runtimes = []Version{{Name: "node", Version: version}}
		}
	}
	for _, test := range []struct {
		name   string
		change func(asker)
		want   string
	}{
		{"nothing differs", func(asker) {}, ""},
		{"another series", func(a asker) { a.Runtime = func(Version) Reading { return Found("24") } }, "runtime node changed"},
		{"no runtime", func(a asker) { a.Runtime = noRuntime }, ""},
		{"an unknown runtime", func(a asker) { a.Runtime = nil }, "runtime node not-known"},
		{"the job names the series", jobNames("22.x"), ""},
		{"the job names a release of it", jobNames("v22.3.0"), ""},
		{"the job names another", jobNames("2"), "runtime node changed"},
		{"the job names no number", jobNames("lts/*"), "runtime node not-known"},
		{"other variables", func(a asker) { a.Variable = readings(map[string]string{"TZ": "CET", "NODE_ENV": ""}) },
			"variable API_TOKEN only-in-pass, variable TZ changed, variable NODE_ENV only-here"},
		{"other packages", func(a asker) { a.Packages = func(Packages) Reading { return Found("a@2") } }, "packages JavaScript changed"},
		{"no install", func(a asker) { a.Packages = noInstall }, ""},
		{"no install yet, where it will be unlocked", func(a asker) {
			*a.at = someJob
			a.Packages = noInstall
			a.Job.Packages = []Language{JavaScript}
		}, "packages JavaScript only-in-pass"},
		{"other files", func(a asker) { a.File = readings(map[string]string{".env.local": "two"}) },
			"file .env only-in-pass, file .env.local only-here"},
		{"another program", func(a asker) { a.Stamp = newProgram }, "program node changed"},
		{"another machine's program", func(a asker) {
			a.Stamp = newProgram
			a.Machine = "desktop"
		}, ""},
		{"a pass that stays, at home", func(a asker) { a.pass.Conditions.Stays = stays }, ""},
		{"a pass that stays, in another checkout", func(a asker) {
			a.pass.Conditions.Stays = stays
			a.Checkout = "copy"
		}, "stays eslint --cache"},
		{"a pass that stays, in its job", func(a asker) {
			a.pass.Conditions.Stays = stays
			a.pass.Place = someJob
			*a.at = someJob
		}, ""},
		{"a job with needs that the pass meets", func(a asker) {
			*a.at = someJob
			a.Job = JobNeeds{Pinned: []Version{{Name: "shellcheck", Version: "v0.10"}}, Variables: []string{"TZ", "NODE_ENV"}}
		}, ""},
		{"a job with needs that it doesn't", func(a asker) {
			*a.at = someJob
			a.Job.Pinned = []Version{{Name: "shellcheck", Version: "0.1"}, {Name: "ruff", Version: "1"}}
			a.Job.Variables = []string{"DRIVER"}
			a.Job.Packages = []Language{Python}
			a.Job.Watched = true
		}, "tool shellcheck changed, tool ruff not-recorded, variable DRIVER not-recorded, packages Python not-recorded, not-watched"},
		{"a pass from before conditions", func(a asker) { a.pass.Conditions = nil }, ""},
		{"such a pass, in a job", func(a asker) {
			a.pass.Conditions = nil
			*a.at = someJob
		}, "no-conditions"},
		{"a newer format", func(a asker) { a.pass.Conditions.Format++ }, "newer-conditions"},
	} {
		pass, here := laptopPass()
		var at Place
		test.change(asker{&pass, &at, &here})
		conflicts := Conflicts(pass, at, here)
		var got []string
		for _, c := range conflicts {
			got = append(got, strings.TrimSpace(fmt.Sprint(c.Kind, " ", c.Name, " ", c.Difference)))
		}
		if strings.Join(got, ", ") != test.want || Holds(conflicts) != (test.want == "") {
			t.Errorf("%s: conflicts are %q, want %q", test.name, got, test.want)
		}
	}
}

func TestOnlyAPredictionMayLeaveThingsUnknown(t *testing.T) {
	pass, _ := laptopPass()
	if Holds(Conflicts(pass, someJob, Surroundings{})) {
		t.Error("a job that compared nothing takes the pass")
	}
	predicted := Conflicts(pass, someJob, Surroundings{Predicted: true})
	if len(predicted) == 0 || !Holds(predicted) {
		t.Errorf("a prediction has conflicts %v, want only unsure ones", predicted)
	}
}

func TestAReaderWithoutConditionsSeesNoPass(t *testing.T) {
	pass, _ := laptopPass()
	text, err := json.Marshal(pass)
	if err != nil {
		t.Fatal(err)
	}
	var plain struct{ Outcome string }
	if err := json.Unmarshal(text, &plain); err != nil || plain.Outcome == string(Passed) {
		t.Errorf("the outcome is %q, %v", plain.Outcome, err)
	}
	var back Result
	if err := json.Unmarshal(text, &back); err != nil || !reflect.DeepEqual(back, pass) {
		t.Errorf("read back as %+v, %v", back, err)
	}
}

func TestValidateConditions(t *testing.T) {
	pass, _ := laptopPass()
	if err := pass.Conditions.Validate(); err != nil {
		t.Error(err)
	}
	for _, bad := range []Conditions{
		{Unset: []string{"A\x1b[2J"}},
		{Unset: slices.Repeat([]string{"SOME_VARIABLE"}, 5000)},
		{Files: []IgnoredFile{{Path: "a/../../secret"}}},
		{Files: []IgnoredFile{{Path: "/etc/passwd"}}},
		{Packages: []Packages{{Dir: `..\app`}}},
	} {
		if bad.Validate() == nil {
			t.Errorf("%.80v is valid", fmt.Sprint(bad))
		}
	}
}
