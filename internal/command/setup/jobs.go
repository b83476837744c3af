package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// Job is a CI job that checks something on a push or a pull request.
type Job struct {
	File string `json:"file"`
	Job  string `json:"job"`
	// Wrapped says that at least one of its checks can skip.
	Wrapped bool `json:"wrapped"`
	// Why names the wrapped checks, and says why any other is left.
	Why string `json:"why"`
}

type jobID struct{ file, key string }

func idOf(leg *catalog.Leg) jobID { return jobID{leg.Node.File.Path, leg.Key} }

// verify reads the files as the plan leaves them, as run and ready will, and lists
// the jobs from that. problems is how many files couldn't be read before.
func (p *planner) verify(problems int) error {
	after := catalog.Load(p.draft)
	settings, err := config.Load(p.draft)
	if found := after.Problems(); err == nil && len(found) > problems {
		err = found[len(found)-1]
	}
	if err = cmp.Or(p.draft.Prove(), err); err != nil {
		return fmt.Errorf("init can't edit the files as they are laid out, so it changed nothing: afterwards, %s", err.Error())
	}
	skips, never := map[jobID][]string{}, map[jobID]string{}
	for _, c := range after.Checks(catalog.Push{}) {
		if c.Command != "" && !tool.Fixes(c.Args) && slices.ContainsFunc(p.wraps, func(s *site) bool { return s.name == c.Name }) {
			p.Commands = appendNew(p.Commands, c.Command)
		}
		own := settings.Checks[c.Name]
		needs := catalog.Needs{OwnRule: own.CountsFrom != nil, KeyedEnv: slices.Concat(own.InputEnv, tool.HiddenVariables())}
		for _, site := range c.Sites {
			id := idOf(site.Leg)
			if slices.Contains(skips[id], c.Name) || tool.Fixes(c.Args) { // a caller may add --fix to a wrapped script
				continue
			}
			switch asker, err := site.Asker(needs); {
			case err != nil:
				never[id] = err.Error()
			case asker.MustRun.Exists():
				never[id] = "it can never skip: " + message.Cause(asker.MustRun)
			default:
				skips[id] = append(skips[id], c.Name)
			}
		}
	}
	for _, co := range p.onChange {
		id := idOf(co.leg)
		why := cmp.Or(p.left[id], never[id])
		if names := skips[id]; names != nil {
			why = strings.TrimSuffix(strings.Join(names, ", ")+"; another check is left: "+why, "; another check is left: ")
		}
		why = cmp.Or(why, co.otherCheck())
		if why != "" && !slices.ContainsFunc(p.Jobs, func(j Job) bool { return j.File == id.file && j.Job == id.key }) {
			p.Jobs = append(p.Jobs, Job{id.file, id.key, skips[id] != nil, why})
		}
	}
	slices.SortStableFunc(p.Jobs, func(a, b Job) int { return strings.Compare(a.File, b.File) })
	return nil
}

// otherCheck says why a job with no known check is left, if it checks something all the same.
func (co *course) otherCheck() string {
	named := walk.NamesCheck(co.leg.Key)
	var firstUnfit string
	for _, c := range co.calls {
		first, why := c.acts()[0], c.unfit()
		starts := (first.Kind == walk.Followed || first.Kind == walk.Runner || mentions(first.words[0], "mvn", "gradle", "fastlane")) &&
			slices.ContainsFunc(first.Words, func(word string) bool { return word != "" && word[0] != '-' && walk.SoundsLikeCheck(word) })
		if starts && first.role == walk.Builds {
			why = cmp.Or(why, first.String()+" builds as well as checks")
		}
		if first.role == walk.Asserts && first.tool.Is("git") {
			why = cmp.Or(why, first.String()+" checks what the commands before it wrote")
		}
		if why != "" && (starts || first.Kind == walk.Check && (first.role != walk.Asserts || hasWord(first.words, "--exit-code")) ||
			first.role == walk.Live && !mentions(first.words[0], "curl", "wget")) {
			return why
		}
		firstUnfit = cmp.Or(why, firstUnfit)
	}
	for _, a := range co.acts {
		switch {
		case a.Line != nil, a.Step == nil:
		case a.Step.Uses != "" && mentions(a.Step.Uses, "lint", "pre-commit", "clippy", "ruff", "typos", "spell"):
			return "it checks through the action " + a.Step.Uses + ", which isn't a command"
		case a.Step.Unread != "" && named:
			return "it " + a.Step.Unread
		}
	}
	if named {
		return firstUnfit
	}
	return ""
}
