package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
)

// ConditionsFormat is the version of Conditions that this program writes and can compare.
// It must rise with every new kind of condition, or older programs would overlook that kind.
const ConditionsFormat = 1

// MaxConditionsSize is the most bytes that the conditions of one result may take as JSON.
const MaxConditionsSize = 64 << 10

// digestDigits keeps 64 bits. These digests catch accidents; whoever could forge one could forge the pass.
const digestDigits = 16

// Conditions is what a run rested on besides its key. It holds no value of a variable and no content of a file.
// Its lists are sorted, so runs that rested on the same things have the same JSON.
type Conditions struct {
	Format int `json:"format"`
	// Salt goes into every digest. It is the same throughout a repository, so that a store can keep equal conditions once.
	Salt string `json:"salt,omitempty"`

	// Versions holds the runtimes that the check starts, and the tools that a CI job pins.
	Versions []Version `json:"versions,omitempty"`
	// Set and Unset are the variables that can matter to the check.
	Set      []SetVariable `json:"set,omitempty"`
	Unset    []string      `json:"unset,omitempty"`
	Packages []Packages    `json:"packages,omitempty"`
	// Files are the ignored files that the run read and didn't make, and Learned says how they were found.
	Files   []IgnoredFile `json:"files,omitempty"`
	Learned Learned       `json:"learned,omitempty"`
	// Missing are the programs that the check looked for and went without, so that it may have checked less.
	Missing []string `json:"missing,omitempty"`
	// Ignored are the variables and globs that checks.NAME.ignore kept out of these lists.
	Ignored []string `json:"ignored,omitempty"`

	// Machine is a random name of the machine that recorded the result. Only that one compares the Stamps.
	Machine string  `json:"machine,omitempty"`
	Stamps  []Stamp `json:"stamps,omitempty"`

	// Stays lists why nobody else can compare this pass. If there is any reason, the pass
	// counts only in the working tree that Checkout names or, for CI's pass, in the same job.
	Stays    []Stay `json:"stays,omitempty"`
	Checkout string `json:"checkout,omitempty"`
}

// Version is a runtime or a tool, and its version.
type Version struct {
	Name    string `json:"name"`    // such as "node", as in counts_from
	Version string `json:"version"` // such as "22.11.0"
	// Series is what everyone who has the runtime must share, such as "22". It is
	// empty for a tool, and for a runtime that counts_from has already decided on.
	Series string `json:"series,omitempty"`
	Route  Route  `json:"route,omitzero"`
}

// Route is how a check reaches a runtime, so that whoever asks finds their own copy of it without reading any script.
type Route struct {
	// Program is the runtime's own program, or one that runs on it, such as pytest. Empty means the usual one on PATH.
	Program string `json:"program,omitempty"`
	// Dir is where it starts, from the repository's root. Empty means the root.
	Dir string `json:"dir,omitempty"`
	// Manager provides the program, as uv does for "uv run pytest". Empty means PATH.
	Manager string `json:"manager,omitempty"`
}

// SetVariable is a variable that was set.
type SetVariable struct {
	Name string `json:"name"`
	// Digest is empty for a secret, where any value will do.
	Digest string `json:"digest,omitempty"`
}

// Packages is one install of packages.
type Packages struct {
	Language Language `json:"language"`
	// Dir is the folder that the install serves, from the repository's root, with slashes.
	Dir string `json:"dir"`
	// Digest stands for the names and versions, and Count says how many there were.
	Digest string `json:"digest"`
	Count  int    `json:"count,omitempty"`
	// Locked says that they were the ones that a lockfile names, so a locked install will have the same.
	Locked bool `json:"locked,omitempty"`
	// Route leads to the Python whose packages they are. With Only, that one package counts, as for a formatter.
	Route Route  `json:"route,omitzero"`
	Only  string `json:"only,omitempty"`
}

// Language is a language whose installed packages are compared.
type Language string

// The languages, as people write them.
const (
	JavaScript Language = "JavaScript"
	Python     Language = "Python"
)

// IgnoredFile is a file that git ignores.
type IgnoredFile struct {
	// Path is from the repository's root, with slashes. It may also be dist/ for a folder's files, dist/* for the
	// names in it, web/**/.env for such ignored files at any depth, a tracked file outside the scope, or WholeTree.
	Path string `json:"path"`
	// Digest is empty for a file that was absent, and that the check would read if it were there.
	Digest string `json:"digest,omitempty"`
	// Optional says that the run only came across it, so that whoever lacks it may skip.
	Optional bool `json:"optional,omitempty"`
}

// WholeTree is the IgnoredFile's path that stands for every file that isn't ignored, in the scope or not.
const WholeTree = "./"

// Learned says how a run's ignored files were found.
type Learned string

// The ways of finding them.
const (
	Watched  Learned = "watched"
	Inferred Learned = "inferred"
)

// Stamp is a program that the check starts, or a file of a user's settings outside the repository.
type Stamp struct {
	Kind StampKind `json:"kind"`
	// Name is what people call it, such as "node" or "~/.npmrc".
	Name string `json:"name"`
	// Digest is empty for one that was absent.
	Digest string `json:"digest,omitempty"`
}

// StampKind says what a Stamp's name refers to.
type StampKind string

// The kinds of stamp.
const (
	Program      StampKind = "program"
	UserSettings StampKind = "settings"
)

// Stay is one reason why a pass counts only where it ran.
type Stay struct {
	Reason StayReason `json:"reason"`
	Name   string     `json:"name"`
}

// StayReason is a kind of Stay. One that this program doesn't know keeps the pass at home like any other.
type StayReason string

// The reasons, and what Stay.Name is for each.
const (
	UnlockedPackage StayReason = "unlocked-package" // an installed package that a fresh install wouldn't give
	MissingPatch    StayReason = "missing-patch"    // a patch that the install lacks
	NarrowSettings  StayReason = "narrow-settings"  // a user's setting that narrows the check, as in "ignore-scripts in ~/.npmrc"
	InnerCache      StayReason = "inner-cache"      // a cache that is known to miss inputs, as in "eslint --cache"
	WrongCase       StayReason = "wrong-case"       // a file that the code names by the wrong case
	UnknownRuntime  StayReason = "unknown-runtime"  // a runtime whose version couldn't be found
	OlderPass       StayReason = "older-pass"       // none: the run relied on a pass from before conditions existed
)

// Digest returns what stands for the value of a variable, a file, an install or a stamp of the given name.
func (c *Conditions) Digest(name, value string) string {
	return Digest(c.Salt + "\x00" + name + "\x00" + value)[:digestDigits]
}

// HasVariable reports whether the conditions say anything of a variable.
func (c *Conditions) HasVariable(name string) bool {
	return slices.Contains(c.Unset, name) || slices.ContainsFunc(c.Set, func(v SetVariable) bool { return v.Name == name })
}

// Validate reports whether the conditions are fit to store, print and compare. Nil conditions are.
func (c *Conditions) Validate() error {
	if c == nil {
		return nil
	}
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if len(text) > MaxConditionsSize {
		return fmt.Errorf("its conditions take more than %d KiB", MaxConditionsSize>>10)
	}
	if slices.ContainsFunc(c.texts(), func(text string) bool { return strings.ContainsFunc(text, IsControl) }) {
		return errors.New("one of its conditions has a control character in its name")
	}
	for _, file := range c.Files {
		if !insideRepository(file.Path) {
			return fmt.Errorf("its condition on %s leads out of the repository", file.Path)
		}
	}
	for _, version := range c.Versions {
		if !insideRepository("./" + version.Route.Dir) {
			return fmt.Errorf("its condition on %s leads out of the repository", version.Name)
		}
	}
	for _, install := range c.Packages {
		if !insideRepository(install.Dir) || !insideRepository("./"+install.Route.Dir) {
			return fmt.Errorf("its condition on the packages of %s leads out of the repository", install.Dir)
		}
	}
	return nil
}

// texts returns every string in the conditions.
func (c *Conditions) texts() []string {
	texts := slices.Concat([]string{c.Salt, string(c.Learned), c.Machine, c.Checkout}, c.Unset, c.Missing, c.Ignored)
	for _, v := range c.Versions {
		texts = append(texts, v.Name, v.Version, v.Series, v.Route.Program, v.Route.Dir, v.Route.Manager)
	}
	for _, v := range c.Set {
		texts = append(texts, v.Name, v.Digest)
	}
	for _, p := range c.Packages {
		texts = append(texts, string(p.Language), p.Dir, p.Digest, p.Only, p.Route.Program, p.Route.Dir, p.Route.Manager)
	}
	for _, f := range c.Files {
		texts = append(texts, f.Path, f.Digest)
	}
	for _, s := range c.Stamps {
		texts = append(texts, string(s.Kind), s.Name, s.Digest)
	}
	for _, s := range c.Stays {
		texts = append(texts, string(s.Reason), s.Name)
	}
	return texts
}

// insideRepository reports whether a path from the root stays below it, on every system.
func insideRepository(name string) bool {
	name = strings.ReplaceAll(name, `\`, "/")
	return name != "" && !path.IsAbs(name) && !slices.Contains(strings.Split(name, "/"), "..")
}

// IsControl reports whether r could steer a terminal, or break or reorder a line.
func IsControl(r rune) bool {
	return unicode.IsControl(r) || r >= 0x80 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
