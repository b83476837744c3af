// Package config reads hushrun.yaml and the "hushrun" key of package.json, and
// answers which settings apply to one check.
package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/config/rule"
)

// FileName is the configuration file, at the repository's root.
const FileName = "hushrun.yaml"

// Config is a repository's configuration. The zero value is that of a
// repository with none.
//
// Every glob in it is valid, clean, relative to the root and written with
// slashes. One that matches a directory covers everything below it.
type Config struct {
	// Repository is a name such as github.com/acme/shop, or empty for origin's.
	Repository string
	Backend    Backend
	Shadow     bool
	CIReuses   Reuse
	Exclude    []string
	// CountsFrom, here and below, is nil where the file says nothing, and points
	// to the zero rule where it says "anywhere".
	CountsFrom *rule.Rule
	// Parts says that checks run only the parts that a change can reach, unless their own setting differs.
	Parts  bool
	Scopes map[string]Scope
	Checks map[string]Check
	Stages map[string]Stage
}

// Scope is a part of the tree. With no Include it starts from the whole tree.
type Scope struct {
	Include, Exclude []string
	CountsFrom       *rule.Rule
	// Verify is true if a pass counts only while nothing that the check reads leads out of the scope.
	Verify bool
}

// Check holds the settings of one check name, in every scope.
type Check struct {
	// Parts is nil where the file says nothing of it for this check.
	Parts *bool
	// Deployment is true for a check of a live system, which never skips.
	Deployment bool
	CountsFrom *rule.Rule
	CIReuses   Reuse
	Exclude    []string // globs
	// Verify is true if a pass counts only while the check reads nothing that its Exclude leaves out.
	Verify     bool
	InputEnv   []string
	InputFiles []string // globs
	Outputs    []string // globs
	// OutputsOptional lets a run that wrote none of its outputs be recorded.
	OutputsOptional bool
	MaxAge          time.Duration
	Ignore          Ignore
}

// Ignore names the variables and the ignored files that the user knows to be no conditions of a check.
type Ignore struct {
	Env   []string
	Files []string // globs
}

// Stage is a deploy gate. It requires at least one check.
type Stage struct {
	Require []string
}

// Settings is what applies to one check in one scope.
type Settings struct {
	// Scope is empty for the whole tree.
	Scope            string
	Include, Exclude []string
	// Verify says that a pass counts only if the check reads no file that is in (*Config).MayRead and outside its own globs.
	Verify bool
	Rule   rule.Rule
	Parts  bool
	// OwnRule is true when the check itself has a counts_from, even "anywhere".
	OwnRule bool
	// Anywhere is true when the counts_from that applies is the word "anywhere".
	Anywhere        bool
	Ignore          Ignore
	Deployment      bool
	InputEnv        []string
	InputFiles      []string // globs
	Outputs         []string // globs
	OutputsOptional bool
	// CIReuses is never zero.
	CIReuses Reuse
	// MaxAge is never zero: it is check.DefaultMaxAge unless the file says otherwise.
	MaxAge time.Duration
}

// MayRead returns the files that remain for a check once the user's word is taken for the globs that aren't verified.
func (c *Config) MayRead(name, scope string) Scope {
	s := c.Scopes[scope]
	k := c.Checks[name]
	files := Scope{Exclude: c.Exclude}
	if !s.Verify {
		files = Scope{Include: s.Include, Exclude: slices.Concat(c.Exclude, s.Exclude)}
	}
	if !k.Verify {
		files.Exclude = slices.Concat(files.Exclude, k.Exclude)
	}
	return files
}

// Resolve returns the settings of the named check. An empty scope means the whole
// tree. The slices in the result may be the Config's own, and must not be changed.
func (c *Config) Resolve(name, scope string) (Settings, error) {
	s, ok := c.Scopes[scope]
	if scope != "" && !ok {
		return Settings{}, c.unknownScope(scope)
	}
	if scope == "" && len(c.Scopes) == 1 {
		for _, only := range c.Scopes {
			s.CountsFrom = only.CountsFrom // a repository of one project has one rule
		}
	}
	k := c.Checks[name]
	countsFrom := cmp.Or(k.CountsFrom, s.CountsFrom, c.CountsFrom)
	return Settings{
		Scope:           scope,
		Include:         s.Include,
		Exclude:         slices.Concat(c.Exclude, s.Exclude, k.Exclude),
		Verify:          s.Verify || k.Verify,
		Rule:            *cmp.Or(countsFrom, new(rule.Rule)),
		Anywhere:        countsFrom != nil && countsFrom.IsZero(),
		Ignore:          k.Ignore,
		OwnRule:         k.CountsFrom != nil,
		Deployment:      k.Deployment,
		InputEnv:        k.InputEnv,
		InputFiles:      k.InputFiles,
		Outputs:         k.Outputs,
		OutputsOptional: k.OutputsOptional,
		CIReuses:        cmp.Or(k.CIReuses, c.CIReuses, ReuseAll),
		MaxAge:          cmp.Or(k.MaxAge, check.DefaultMaxAge),
		Parts:           *cmp.Or(k.Parts, &c.Parts),
	}, nil
}

func (c *Config) unknownScope(scope string) error {
	if len(c.Scopes) == 0 {
		return fmt.Errorf("there is no scope %.80q. Declare it under scopes in %s, or leave out --scope", scope, FileName)
	}
	names := slices.Sorted(maps.Keys(c.Scopes))
	//nolint:revive,staticcheck // A question ends with its mark.
	return fmt.Errorf("%s has no scope %.80q. Did you mean %q?", FileName, scope, rule.Nearest(scope, names))
}
