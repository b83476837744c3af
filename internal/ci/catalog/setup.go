package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// setup lists what defines the job as far as the call.
func (s candidate) setup() []string {
	parts := []string{s.Identity}
	for _, file := range s.Files {
		if file != nil {
			parts = append(parts, file.Text)
		}
	}
	for _, c := range s.commands {
		parts = append(parts, c.Taken...)
		if c.Step != nil {
			parts = append(parts, c.Step.If)
		}
	}
	return parts
}

// setupOf gives the Setup of a job that the parts define, and that is given those variables besides.
func setupOf(parts, variables []string) string {
	if len(variables) == 0 {
		return digest(parts)
	}
	return check.WithVariables(digest(parts), digest(variables))
}

// digest ignores line ends, which differ between a commit and its checkout on Windows.
func digest(parts []string) string {
	hash := sha256.New()
	for _, part := range parts {
		part = strings.ReplaceAll(part, "\r\n", "\n")
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// unwritten lists, as NAME=value, the variables in which a job differs from
// what its files say. commands may have started the check, and are nil for a job that isn't in the files.
func unwritten(here place.Here, env []string, commands []*walk.Command, needs Needs) (list []string) {
	// What GitHub's known set-up steps export is part of the toolchain.
	followsUnknownStep := slices.ContainsFunc(commands, func(c *walk.Command) bool { return c.Unforeseen })
	if env != nil && (here.Provider != place.GitHub || commands == nil || followsUnknownStep) {
		for _, name := range here.Handed(env) {
			value, _ := shell.LookupEnv(env, name)
			setsIt := func(c *walk.Command) bool {
				written, set := c.Lookup(name)
				return set && (written == value || !expr.Known(written))
			}
			if value == "" || needs.keys(name) || tool.Harmless(name, value) || slices.ContainsFunc(commands, setsIt) {
				continue
			}
			if pipeline.NamesSecret(name) { // a new one each run is the same access
				value = expr.Secret
			}
			list = append(list, name+"="+value)
		}
	}
	// A run without its secrets, such as Dependabot's, may leave out the tests that need them.
	for _, c := range commands {
		for _, v := range c.Env() {
			value, set := shell.LookupEnv(env, v.Name)
			if set && value == "" && strings.Contains(v.Value, expr.Secret) && !walk.Harmless(v) {
				list = append(list, v.Name+"=")
			}
		}
	}
	return list
}

// steers reports whether a variable that no file sets is, by its name, a secret,
// a service or a mode. Images and runners set many others, which `ready` can't know of.
func steers(pair string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
	return pipeline.NamesSecret(name) || steeringWords.In(strings.Split(name, "_"))
}

var steeringWords = tool.Flags{
	"ENV", "MODE", "ENGINE", "BACKEND", "PROFILE", "PROFILES", "SETTINGS", "FEATURE", "FEATURES", "INTEGRATION",
	"DSN", "DB", "DATABASE", "POSTGRES", "MYSQL", "REDIS", "OPTIONS", "OPTS",
}

// producers returns the legs whose artifacts reach the candidate's commands,
// each with the command that keeps them.
func (c *Catalog) producers(here place.Here, s candidate) []candidate {
	found := []candidate{s}
	for i := 0; i < len(found); i++ {
		consumer := found[i]
		var downloads []string
		for _, command := range consumer.commands {
			downloads = append(downloads, command.Downloads...)
		}
		if downloads == nil && consumer.Producers == nil {
			continue
		}
		for _, leg := range c.find(query{provider: here.Provider, workflow: here.Workflow, event: eventOf(here)}) {
			for _, command := range append(slices.Clip(leg.Commands), leg.End) {
				leavesArtifacts := command == leg.End && slices.Contains(consumer.Producers, leg.Key)
				keeps := leavesArtifacts || slices.ContainsFunc(downloads, command.Uploads)
				isCommand := func(f candidate) bool { return f.commands[0] == command }
				if keeps && leg.Runs && leg.Key != consumer.Key && !slices.ContainsFunc(found, isCommand) {
					found = append(found, candidate{leg, []*walk.Command{command}})
				}
			}
		}
	}
	return found[1:]
}
