package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message"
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
	// Whole says that a gate can skip its set-up too.
	Whole bool `json:"whole"`
}

type jobID struct{ file, key string }

func idOf(leg *catalog.Leg) jobID { return jobID{leg.Node.File.Path, leg.Key} }

// skipping is what the edited files let one job skip.
type skipping struct {
	checks []string
	whole  bool
	// never says why a wrapped check can't skip, and notWhole why the job's gate can't.
	never, notWhole string
}

// verify reads the files as the plan leaves them, as run and ready will, and lists
// the jobs from that. problems is how many files couldn't be read before.
func (p *planner) verify(problems int) error {
	after := catalog.Load(p.draft)
	settings, err := config.Load(p.draft)
	if found := after.Problems(); err == nil && len(found) > problems {
		err = found[len(found)-1]
	}
	if err := cmp.Or(p.draft.Prove(), err); err != nil {
		return fmt.Errorf("init can't edit the files as they are laid out, so it changed nothing: afterwards, %s", err.Error())
	}
	jobs := map[jobID]skipping{}
	p.readChecks(after, settings, jobs)
	readGates(after, jobs)
	for id, job := range jobs {
		if job.notWhole != "" && !job.whole {
			p.notWhole[id] = job.notWhole
		}
	}
	p.listJobs(jobs)
	return nil
}

// readChecks adds the wrapped checks that each job can skip.
func (p *planner) readChecks(after *catalog.Catalog, settings *config.Config, jobs map[jobID]skipping) {
	planned := map[string]*site{}
	for _, s := range p.wraps {
		planned[s.name] = s
	}
	for _, c := range after.Checks(catalog.Push{}) {
		s := planned[c.Name]
		// A caller may add --fix to a wrapped script.
		if tool.Fixes(c.Args) && slices.ContainsFunc(c.Sites, func(site catalog.Site) bool { return !comparesWithGit(site.Leg) }) {
			continue
		}
		if c.Command != "" && s != nil {
			p.Commands = appendNew(p.Commands, c.Command)
		}
		own := settings.Checks[c.Name]
		needs := catalog.Needs{OwnRule: own.CountsFrom != nil, KeyedEnv: slices.Concat(own.InputEnv, tool.HiddenVariables())}
		for _, site := range c.Sites {
			job := jobs[idOf(site.Leg)]
			if slices.Contains(job.checks, c.Name) {
				continue
			}
			switch asker, err := site.Terms(needs); {
			case err != nil:
				job.never = err.Error()
			case asker.MustRun.Exists():
				job.never = "it can never skip: " + message.Cause(asker.MustRun)
			default:
				job.checks = append(job.checks, c.Name)
			}
			jobs[idOf(site.Leg)] = job
		}
	}
}

// comparesWithGit reports whether a job asks git what it has changed.
func comparesWithGit(leg *catalog.Leg) bool {
	for _, c := range leg.Commands {
		if c.Words[0] == "git" && tool.Read(c.Words, nil).Index == tool.Uncommitted && !hasWord(c.Words, "add") {
			return true
		}
	}
	return false
}

// readGates adds the gates that can skip in each job.
func readGates(after *catalog.Catalog, jobs map[jobID]skipping) {
	legs, _ := after.Survey()
	for _, leg := range legs {
		job := jobs[idOf(leg)]
		for i := range leg.Steps {
			name := leg.Steps[i].Asks()
			if name == "" {
				continue
			}
			isWhole := name == wholeJobGate(leg)
			switch _, err := after.GateOf(leg, name); {
			case err != nil && isWhole:
				job.notWhole = err.Error()
			case err != nil:
				job.never = "it can never skip: " + err.Error()
			case isWhole:
				job.whole = true
			default:
				job.checks = appendNew(job.checks, name)
			}
		}
		jobs[idOf(leg)] = job
	}
}

// listJobs lists every job that checks something, wrapped or not.
func (p *planner) listJobs(jobs map[jobID]skipping) {
	listed := map[jobID]bool{}
	for _, seq := range p.onChange {
		id := idOf(seq.leg)
		if listed[id] {
			continue
		}
		job := jobs[id]
		why := cmp.Or(p.left[id], job.never)
		if job.checks != nil {
			why = strings.Join(job.checks, ", ") + clauseAfter("; another check is left: ", why) +
				clauseAfter("; its set-up always runs: ", p.notWhole[id])
		}
		if job.whole {
			why += "; the whole job can skip"
		}
		why = cmp.Or(why, p.otherCheck(seq))
		if why != "" {
			listed[id] = true
			p.Jobs = append(p.Jobs, Job{File: id.file, Job: id.key, Wrapped: job.checks != nil, Why: why, Whole: job.whole})
		}
	}
	for _, seq := range p.onChange {
		if id := idOf(seq.leg); !listed[id] {
			listed[id] = true
			p.OtherJobs = append(p.OtherJobs, id.file+":"+id.key)
		}
	}
	p.listForeignJobs()
	slices.SortStableFunc(p.Jobs, func(a, b Job) int { return strings.Compare(a.File, b.File) })
}

func clauseAfter(lead, clause string) string {
	if clause == "" {
		return ""
	}
	return lead + clause
}
