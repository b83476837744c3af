package setup

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/walk"
)

const appleReason = "counts_from: {os: macos}: every check hushrun runs here is on macOS in CI, with Xcode or Swift, " +
	"so a pass on another system won't count"

// appleRule writes the one counts_from that init ever writes. A wrong rule costs
// skips quietly, so any doubt means none.
func (p *planner) appleRule() {
	levels := slices.Sorted(maps.Keys(p.Config.Scopes))
	if len(levels) == 0 {
		levels = []string{""}
	}
	levels = slices.DeleteFunc(levels, func(scope string) bool { return !p.onlyApple(scope) })
	if len(levels) == 0 || p.setUp || p.configDecides() || npm.Exists(p.fsys, pipeline.GitLabFile) || p.handsOff() {
		return
	}
	if p.draft.Text(config.FileName) == "" {
		name := p.Repository()
		_, err := config.ParseRepository(name)
		switch {
		case err == nil:
			p.settings = append(p.settings, edit.Entry{Key: "repository", Value: name})
		case name != "": // origin is a folder, whose path is no name for other machines
		case npm.Exists(p.fsys, "package.json"):
			p.note("With no origin remote, init can't name the repository. "+
				"Add `counts_from: {os: macos}` to %s by hand, so that only a Mac's pass counts.", config.FileName)
			return
		default:
			for _, s := range p.wraps {
				s.chosen = false
			}
			for id := range p.left {
				p.left[id] = "with no origin remote, init can't name the repository"
			}
			p.wraps = nil
			return
		}
	}
	rule := edit.Entry{Key: "counts_from", Value: "{os: macos}"}
	var scopes []edit.Entry
	for _, scope := range levels {
		scopes = append(scopes, edit.Entry{Key: scope, Entries: []edit.Entry{rule}})
	}
	if len(p.Config.Scopes) > 1 {
		rule = edit.Entry{Key: "scopes", Entries: scopes}
	}
	p.settings = append(p.settings, rule)
	p.explain(config.FileName, appleReason)
}

func (p *planner) configDecides() bool {
	c := p.Config
	return c.CountsFrom != nil || len(c.Checks)+len(c.Stages) > 0 ||
		slices.ContainsFunc(slices.Collect(maps.Values(c.Scopes)), func(s config.Scope) bool { return s.CountsFrom != nil })
}

func onMac(job *document.Node) bool {
	label := job.Get("runs-on")
	return label.Is(document.String) && strings.HasPrefix(label.Text, "macos-") && !strings.Contains(label.Text, "${{")
}

// onlyApple reports whether Xcode or Swift is wrapped in a scope, and every check there, wrapped or not, is theirs and on a Mac.
func (p *planner) onlyApple(scope string) bool {
	within := func(c *call) bool { return len(p.Config.Scopes) < 2 || p.declaredScope(c) == scope }
	for _, seq := range p.inCI {
		for _, c := range seq.calls {
			isCheck := c.checks() || slices.ContainsFunc(c.commands(), mayHideCheck)
			if isCheck && within(c) && (!c.commands()[0].runs("xcodebuild", "swift", "swiftlint") || !onMac(seq.leg.Node)) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(p.wraps, func(s *site) bool { return within(s.calls[0]) && s.script() != nil }) &&
		slices.ContainsFunc(p.wraps, func(s *site) bool { return within(s.calls[0]) && s.calls[0].commands()[0].runs("xcodebuild", "swift") })
}

// mayHideCheck reports whether a command starts make, tasks that can't be read, or a script that is named as a check.
func mayHideCheck(cmd command) bool {
	return cmd.Kind == walk.Runner || cmd.Line != nil && hasWord(cmd.Words, "make", "gmake") && cmd.Kind != walk.Inert ||
		cmd.Kind == walk.Followed && slices.ContainsFunc(cmd.Words, walk.NamesCheck)
}

// handsOff reports whether a job calls another workflow, or uses a local action off a Mac.
func (p *planner) handsOff() bool {
	files, _ := fs.Glob(p.fsys, ".github/workflows/*.y*ml") // the pattern is valid
	for _, file := range files {
		for _, job := range p.document(file).Get("jobs").Entries {
			local := func(step *document.Node) bool {
				_, isLocal := pipeline.LocalPath(step.Get("uses").String())
				return isLocal
			}
			if job.Get("uses").Set() || !onMac(job) && slices.ContainsFunc(job.Get("steps").List(), local) {
				return true
			}
		}
	}
	return false
}
