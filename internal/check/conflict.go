package check

import (
	"slices"
	"strings"
)

// Surroundings is what the conditions of a pass are compared with: the machine
// of whoever asks, or what is known of a CI job that isn't running.
//
// Its functions are called only for what a pass names. A nil function knows nothing.
type Surroundings struct {
	// Machine and Checkout are compared with those of Conditions. Both are empty in CI.
	Machine  string
	Checkout string

	// Runtime gives the release series that the check would start, such as "22" for "node".
	Runtime func(recorded Version) Reading
	// Variable gives a variable's value, without the parts that change no result.
	Variable func(name string) Reading
	// Packages gives a text that stands for the names and versions in the same install here.
	Packages func(recorded Packages) Reading
	// File gives a text that stands for the content of an IgnoredFile's path.
	File func(path string) Reading
	// Program says whether the check would find a program.
	Program func(name string) Reading
	// Stamp gives a text that stands for the same program or settings file here.
	Stamp func(recorded Stamp) Reading

	// Ignored are the variables and globs in the check's ignore.
	Ignored []string
	// Job is what the asking CI job's own files say.
	Job JobNeeds
	// Predicted marks the surroundings of a job that isn't running. What is unknown
	// then gives an Unsure conflict, where otherwise it would give a sure one.
	Predicted bool
}

// JobNeeds is how a CI job differs from other machines. A pass from outside CI must have recorded each difference.
type JobNeeds struct {
	// Runtimes are the versions that the job names, such as "22.x". They stand in
	// for a runtime that is absent or unknown, for CI's passes too.
	Runtimes []Version
	// Pinned are the tools that the check starts and that the job installs in a given version, and the runtimes
	// that tell its legs apart. An empty version only asks for a recorded series, which is then compared as any other.
	Pinned []Version
	// MayUse are pinned tools that only the check's code could start. A pass from a machine without one has shown that it needs none.
	MayUse []Version
	// Variables are those that the job sets.
	Variables []string
	// Packages are the languages whose install in the job follows no lockfile.
	Packages []Language
	// Watched says that the job builds, generates or downloads something before the check.
	Watched bool
	// Files are ignored files that the job sets the check up with, such as a copied .env.
	Files []string
	// System is the job's, as "linux" or "linux/arm64", where other legs have another or it was chosen for the check's sake.
	System string
}

// AllowsPlatform reports whether a pass from a platform such as linux/arm64 is from the job's System.
func (j JobNeeds) AllowsPlatform(platform string) bool {
	return j.System == "" || strings.HasPrefix(platform+"/", j.System+"/")
}

// Reading is what is known of one thing in the surroundings. The zero Reading is unknown.
type Reading struct {
	State State
	Value string
	// Secret marks a variable whose value may not be digested.
	Secret bool
}

// State says whether a Reading has a value.
type State int

// The states.
const (
	Unknown State = iota
	Absent        // unset, missing or not installed
	Present
	AsRecorded // known to be what the pass had, without a value to show for it
)

// Found returns the reading of something that is there.
func Found(value string) Reading { return Reading{State: Present, Value: value} }

// Conflict is one condition of a pass that doesn't hold for whoever asks.
type Conflict struct {
	Kind ConflictKind `json:"kind"`
	// Name is that of the runtime, tool, variable, file or program. For packages it is the language.
	Name       string     `json:"name,omitempty"`
	Difference Difference `json:"difference,omitempty"`
	// Pass and Here are the two versions, for a runtime or a tool.
	Pass string `json:"pass,omitempty"`
	Here string `json:"here,omitempty"`
	// Dir is the folder of an install of packages.
	Dir string `json:"dir,omitempty"`
	// Stay is the reason of a StaysConflict.
	Stay StayReason `json:"stay,omitempty"`
	// Unsure marks a prediction's conflict that only the job itself can settle. It stops no pass.
	Unsure bool `json:"unsure,omitempty"`
}

// ConflictKind is the kind of condition that conflicts.
type ConflictKind string

// The kinds of conflict.
const (
	RuntimeConflict  ConflictKind = "runtime"
	ToolConflict     ConflictKind = "tool"
	VariableConflict ConflictKind = "variable"
	PackagesConflict ConflictKind = "packages"
	FileConflict     ConflictKind = "file"
	ProgramConflict  ConflictKind = "program"
	SettingsConflict ConflictKind = "settings"
	SystemConflict   ConflictKind = "system"
	StaysConflict    ConflictKind = "stays"       // the pass counts only where it ran
	NotWatched       ConflictKind = "not-watched" // the job needs a pass whose ignored files were watched
	NotIgnored       ConflictKind = "not-ignored" // the pass left out what the check's settings no longer ignore
	NoConditions     ConflictKind = "no-conditions"
	NewerConditions  ConflictKind = "newer-conditions"
)

// Difference says how something here differs from what a pass had.
type Difference string

// The differences.
const (
	Changed     Difference = "changed"
	OnlyHere    Difference = "only-here"
	OnlyInPass  Difference = "only-in-pass"
	NotRecorded Difference = "not-recorded" // the job needs it compared, and the pass says nothing of it
	NotKnown    Difference = "not-known"    // it couldn't be found out here
)

// Conflicts lists the conditions of a pass that don't hold in the given
// surroundings. at is the asking CI job, or the zero Place outside CI.
// The pass may be taken if every conflict is Unsure.
func Conflicts(pass Result, at Place, here Surroundings) []Conflict {
	intoCI := at.InCI() && !pass.Place.InCI()
	switch {
	case pass.Conditions == nil && intoCI:
		return []Conflict{{Kind: NoConditions}}
	case pass.Conditions == nil:
		return nil
	case pass.Conditions.Format != ConditionsFormat:
		return []Conflict{{Kind: NewerConditions}}
	}
	c := comparison{pass: pass.Conditions, here: here}
	sameJob := at.InCI() && pass.Place == at
	sameCheckout := !at.InCI() && here.Checkout != "" && here.Checkout == c.pass.Checkout
	if !sameJob && !sameCheckout {
		for _, stay := range c.pass.Stays {
			c.add(Conflict{Kind: StaysConflict, Name: stay.Name, Stay: stay.Reason})
		}
	}
	c.runtimes()
	c.variables()
	c.packages(intoCI)
	c.files()
	c.leftOut()
	if !at.InCI() && here.Machine != "" && here.Machine == c.pass.Machine {
		c.stamps()
	}
	if intoCI {
		c.jobNeeds(pass.Platform)
	}
	return c.conflicts
}

// Holds reports whether a pass with these conflicts may be taken.
func Holds(conflicts []Conflict) bool {
	return !slices.ContainsFunc(conflicts, func(c Conflict) bool { return !c.Unsure })
}

// comparison collects the conflicts between one pass and one asker.
type comparison struct {
	pass      *Conditions
	here      Surroundings
	conflicts []Conflict
}

func (c *comparison) add(conflict Conflict) {
	conflict.Unsure = conflict.Difference == NotKnown && c.here.Predicted
	c.conflicts = append(c.conflicts, conflict)
}

// addIfDifferent adds a conflict unless its Difference is empty.
func (c *comparison) addIfDifferent(conflict Conflict) {
	if conflict.Difference != "" {
		c.add(conflict)
	}
}

func read[T any](source func(T) Reading, of T) Reading {
	if source == nil {
		return Reading{}
	}
	return source(of)
}

// difference compares a reading with a recorded digest, which is empty for something that was absent.
func (c *comparison) difference(name, digest string, now Reading) Difference {
	switch {
	case now.State == Unknown:
		return NotKnown
	case now.State == Absent && digest != "":
		return OnlyInPass
	case now.State == Present && digest == "":
		return OnlyHere
	case now.State == Present && digest != c.pass.Digest(name, now.Value):
		return Changed
	}
	return ""
}

func (c *comparison) runtimes() {
	for _, recorded := range c.pass.Versions {
		if recorded.Series == "" {
			continue
		}
		conflict := Conflict{Kind: RuntimeConflict, Name: recorded.Name, Pass: recorded.Series}
		now := read(c.here.Runtime, recorded)
		named, isNamed := versionOf(c.here.Job.Runtimes, recorded.Name)
		switch {
		case now.State == AsRecorded, now.State == Present && now.Value == recorded.Series:
		case now.State == Present:
			conflict.Difference = Changed
			conflict.Here = now.Value
		case isNamed && versionWithin(named, recorded.Series):
		case isNamed && !MayBe(named, recorded.Series):
			conflict.Difference = Changed
			conflict.Here = named
		case isNamed, now.State == Unknown: // a name such as "lts/*" could be any series
			conflict.Difference = NotKnown
		}
		c.addIfDifferent(conflict)
	}
}

func (c *comparison) variables() {
	for _, recorded := range c.pass.Set {
		now := read(c.here.Variable, recorded.Name)
		isSecret := recorded.Digest == ""
		conflict := Conflict{Kind: VariableConflict, Name: recorded.Name}
		switch {
		case isSecret && now.Secret: // any will do
		case isSecret && now.State == Present:
			conflict.Difference = Changed
		case isSecret && now.State == Absent:
			conflict.Difference = OnlyInPass
		default:
			conflict.Difference = c.difference(recorded.Name, recorded.Digest, now)
		}
		c.addIfDifferent(conflict)
	}
	for _, name := range c.pass.Unset {
		difference := c.difference(name, "", read(c.here.Variable, name))
		c.addIfDifferent(Conflict{Kind: VariableConflict, Name: name, Difference: difference})
	}
}

func (c *comparison) packages(intoCI bool) {
	for _, recorded := range c.pass.Packages {
		now := read(c.here.Packages, recorded)
		// Whoever has no install may skip, but a job that will install without a lockfile can't know what it would get.
		mustCompare := intoCI && recorded.Count > 0 && slices.Contains(c.here.Job.Packages, recorded.Language)
		if now.State == Absent && !mustCompare {
			continue
		}
		difference := c.difference(recorded.Dir, recorded.Digest, now)
		c.addIfDifferent(Conflict{Kind: PackagesConflict, Name: string(recorded.Language), Dir: recorded.Dir, Difference: difference})
	}
}

func (c *comparison) files() {
	for _, recorded := range c.pass.Files {
		difference := c.difference(recorded.Path, recorded.Digest, read(c.here.File, recorded.Path))
		if recorded.Optional && difference == OnlyInPass {
			continue
		}
		c.addIfDifferent(Conflict{Kind: FileConflict, Name: recorded.Path, Difference: difference})
	}
}

// leftOut compares what the run did without, and what it was told not to record.
func (c *comparison) leftOut() {
	for _, name := range c.pass.Missing {
		c.addIfDifferent(Conflict{Kind: ProgramConflict, Name: name, Difference: c.difference(name, "", read(c.here.Program, name))})
	}
	for _, name := range c.pass.Ignored {
		if !slices.Contains(c.here.Ignored, name) {
			c.add(Conflict{Kind: NotIgnored, Name: name})
		}
	}
}

func (c *comparison) stamps() {
	// Another runtime brings other programs, which needn't be named too.
	if slices.ContainsFunc(c.conflicts, func(other Conflict) bool { return other.Kind == RuntimeConflict && !other.Unsure }) {
		return
	}
	for _, recorded := range c.pass.Stamps {
		kind := SettingsConflict
		if recorded.Kind == Program {
			kind = ProgramConflict
		}
		difference := c.difference(recorded.Name, recorded.Digest, read(c.here.Stamp, recorded))
		c.addIfDifferent(Conflict{Kind: kind, Name: recorded.Name, Difference: difference})
	}
}

// jobNeeds finds the differences of a job that the pass can't be compared on.
func (c *comparison) jobNeeds(platform string) {
	job := c.here.Job
	if !job.AllowsPlatform(platform) {
		c.add(Conflict{Kind: SystemConflict, Pass: platform, Here: job.System})
	}
	for _, path := range job.Files {
		covers := func(f IgnoredFile) bool {
			return strings.HasPrefix(f.Path+"/", path+"/") || strings.HasSuffix(f.Path, "/") && strings.HasPrefix(path, f.Path)
		}
		if !slices.ContainsFunc(c.pass.Files, covers) {
			c.add(Conflict{Kind: FileConflict, Name: path, Difference: NotRecorded})
		}
	}
	wasThere := func(tool Version) bool {
		_, isRecorded := versionOf(c.pass.Versions, tool.Name)
		return isRecorded
	}
	mayHaveUsed := slices.DeleteFunc(slices.Clone(job.MayUse), func(tool Version) bool { return !wasThere(tool) })
	for _, pinned := range slices.Concat(job.Pinned, mayHaveUsed) {
		conflict := Conflict{Kind: ToolConflict, Name: pinned.Name, Here: pinned.Version}
		recorded, isRecorded := versionOf(c.pass.Versions, pinned.Name)
		if pinned.Version == "" {
			isRecorded = slices.ContainsFunc(c.pass.Versions, func(v Version) bool { return v.Name == pinned.Name && v.Series != "" })
		}
		if !isRecorded {
			conflict.Difference = NotRecorded
		} else if pinned.Version != "" && !versionWithin(recorded, pinned.Version) {
			conflict.Difference = Changed
			conflict.Pass = recorded
		}
		c.addIfDifferent(conflict)
	}
	for _, name := range job.Variables {
		hadSecret := slices.Contains(c.pass.Set, SetVariable{Name: name}) // the job's value is none, so that was another
		if !c.pass.HasVariable(name) || hadSecret {
			c.add(Conflict{Kind: VariableConflict, Name: name, Difference: NotRecorded})
		}
	}
	for _, language := range job.Packages {
		if !slices.ContainsFunc(c.pass.Packages, func(p Packages) bool { return p.Language == language }) {
			c.add(Conflict{Kind: PackagesConflict, Name: string(language), Difference: NotRecorded})
		}
	}
	if job.Watched && c.pass.Learned != Watched {
		c.add(Conflict{Kind: NotWatched})
	}
}

// versionOf returns a name's version in a list, without a leading "v" or a trailing ".x".
func versionOf(versions []Version, name string) (string, bool) {
	at := slices.IndexFunc(versions, func(v Version) bool { return v.Name == name })
	if at < 0 {
		return "", false
	}
	return plainVersion(versions[at].Version), true
}

func plainVersion(version string) string {
	return strings.TrimRight(strings.TrimPrefix(version, "v"), ".x*")
}

// versionWithin reports whether version is the same as family or one of its releases, as 22.11.0 is of 22.
func versionWithin(version, family string) bool {
	return strings.HasPrefix(plainVersion(version)+".", plainVersion(family)+".")
}

// MayBe reports whether a version as a job names it, such as 22.x or lts/*, may be of a series. Any may be of an empty one.
func MayBe(named, series string) bool {
	return series == "" || !isVersionNumber(plainVersion(named)) || versionWithin(named, series) || versionWithin(series, named)
}

func isVersionNumber(version string) bool {
	return version != "" && strings.Trim(version, "0123456789.") == ""
}
