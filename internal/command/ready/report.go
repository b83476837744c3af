package ready

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/message"
)

// State is where a check stands on one version of the code.
type State string

// The states, in the order of a report.
const (
	Missing State = "missing" // it has to pass here first, or it has failed
	CI      State = "ci"      // nothing on this machine can settle it
	Passed  State = "passed"
)

// Check is one line of a report.
type Check struct {
	Check string `json:"check"`
	State State  `json:"state"`
	Why   string `json:"why"`
	// Run is the command to type at the root. It is empty where a run here wouldn't help.
	Run        string `json:"run"`
	RecordedBy string `json:"recordedBy"`
	// Jobs are those that a pass from here lets skip it, in at least one leg, as FILE:JOB.
	Jobs []string `json:"jobs"`
	// Runs are the legs that run it whatever passes here.
	Runs []Leg `json:"runsIn,omitempty"`
	// Conflicts are the conditions of its pass that don't hold in a job, or that only the job can compare.
	Conflicts []check.Conflict `json:"conflicts,omitempty"`
	// Where tells checks of one name apart.
	Where string `json:"where,omitempty"`
	// mine says that whoever is asking recorded the pass.
	mine bool
	// command is Run without its variables.
	command string
}

// Leg is one leg of a job that will run a check, and why.
type Leg struct {
	Job string `json:"job"` // as FILE:JOB
	Leg string `json:"leg"` // as in "test (22) in ci.yml"
	Why string `json:"why"`
}

// Label names the check for people.
func (c Check) Label() string {
	if c.Where == "" {
		return c.Check
	}
	return c.Check + " (" + c.Where + ")"
}

// Report is what CI would still run.
type Report struct {
	// Revision is a commit's id, or "worktree".
	Revision string   `json:"revision"`
	Ready    bool     `json:"ready"`
	Checks   []Check  `json:"checks"`
	Notes    []string `json:"notes"`
	// Invalid lists the CI files that GitHub or GitLab would reject.
	Invalid []pipeline.Mistake `json:"invalid,omitempty"`
	// First says what to do before the commands, so that they pass for this code and no other.
	First string `json:"first,omitempty"`
	// Fingerprint is that of the whole tree.
	Fingerprint string `json:"-"`
	// Program is how a user calls hushrun here.
	Program string `json:"-"`
	// Unshared is the note that says why the shared store took no part, or is empty.
	Unshared string `json:"-"`

	options Options
	noted   map[string]bool
}

// widestLabel bounds the column of names, so that one long name doesn't push every reason out of sight.
const widestLabel = 40

const worktree = "worktree"

// Subject names the code, as in "a0b1c2d".
func (r *Report) Subject() string {
	if r.Revision == worktree {
		return "the working tree"
	}
	return r.Revision[:7]
}

// In returns the checks in a state.
func (r *Report) In(state State) []Check {
	return slices.DeleteFunc(slices.Clone(r.Checks), func(c Check) bool { return c.State != state })
}

// NextCommands returns the commands that aren't among those done, but only one of those that differ
// in their variables alone. Its pass shows what this machine has, and that may rule the others out. After its failure they wait.
func (r *Report) NextCommands(done, failed []string) (commands []string) {
	taken := map[string]bool{}
	useful := map[string]bool{} // after a failure, a variant that no job takes has a command too
	for _, c := range r.Checks {
		taken[c.command] = taken[c.command] || slices.ContainsFunc(failed, func(line string) bool { return strings.HasSuffix(line, c.command) })
		useful[c.command] = useful[c.command] || c.Run != "" && len(c.Jobs) > 0
	}
	for _, c := range r.Checks {
		if useful[c.command] && len(c.Jobs) == 0 {
			continue
		}
		if c.Run != "" && !taken[c.command] && !slices.Contains(done, c.Run) {
			taken[c.command] = true
			commands = append(commands, c.Run)
		}
	}
	return commands
}

// Commands returns what to run, each command once.
func (r *Report) Commands() (commands []string) {
	seen := map[string]bool{}
	for _, c := range r.Checks {
		if c.Run != "" && !seen[c.Run] {
			seen[c.Run] = true
			commands = append(commands, c.Run)
		}
	}
	return commands
}

// unsettled counts the checks that some job would still run.
func (r *Report) unsettled() (count int) {
	for _, c := range r.Checks {
		if c.State != Passed || len(c.Runs) > 0 {
			count++
		}
	}
	return count
}

func (r *Report) note(text string) {
	if r.noted == nil {
		r.noted = map[string]bool{}
	}
	if !r.noted[text] {
		r.noted[text] = true
		r.Notes = append(r.Notes, text)
	}
}

// Lines returns the report for people.
func (r *Report) Lines() []string { return append([]string{r.headline()}, r.details()...) }

func (r *Report) details() (text []string) {
	width := 0
	for _, c := range r.Checks {
		width = min(max(width, len(c.Label())), widestLabel)
	}
	for _, c := range r.Checks {
		switch {
		case c.State != Passed:
			text = append(text, fmt.Sprintf("  %-7s %-*s  %s", c.State, width, c.Label(), c.Why))
		case c.mine:
			text = append(text, fmt.Sprintf("  %-7s %s", c.State, c.Label()))
		default:
			text = append(text, fmt.Sprintf("  %-7s %-*s  recorded by %s", c.State, width, c.Label(), c.RecordedBy))
		}
		if c.State != CI {
			text = append(text, c.runsAnyway()...)
		}
	}
	for _, mistake := range r.Invalid {
		text = append(text, mistake.String())
	}
	for _, note := range r.Notes {
		if note != r.First {
			text = append(text, "Note: "+note)
		}
	}
	if r.First != "" {
		text = append(text, r.First)
	}
	if commands := r.Commands(); len(commands) > 0 {
		if r.options.Stage == "" {
			text = append(text, "Run these here, then push:")
		} else {
			text = append(text, "Run these here:")
		}
		text = append(text, indented(commands)...)
	}
	return text
}

// runsAnyway returns a line for each reason why some legs run a check that others can skip.
func (c Check) runsAnyway() (text []string) {
	type group struct{ job, why string }
	var groups []group
	legs := map[group][]string{}
	for _, leg := range c.Runs {
		g := group{leg.Job, leg.Why}
		if legs[g] == nil {
			groups = append(groups, g)
		}
		legs[g] = append(legs[g], leg.Leg)
	}
	for _, g := range groups {
		where := legs[g][0]
		if more := len(legs[g]) - 1; more > 0 {
			where += " and " + message.Count(more, "more leg")
		}
		text = append(text, fmt.Sprintf("          it runs anyway in %s: %s", where, g.why))
	}
	return text
}

func indented(commands []string) (text []string) {
	for _, command := range commands {
		text = append(text, "  "+command)
	}
	return text
}

func (r *Report) headline() string {
	left := r.unsettled()
	stage := r.options.Stage
	switch missing := len(r.In(Missing)); {
	case r.Ready && stage != "":
		return fmt.Sprintf("%s is ready for %s.", r.Subject(), stage)
	case r.Ready:
		return r.Subject() + " is ready to push."
	case stage != "" && left == 0:
		return fmt.Sprintf("%s isn't ready for %s: its results can't be confirmed.", r.Subject(), stage)
	case stage != "":
		return fmt.Sprintf("%s isn't ready for %s: %s must still pass.", r.Subject(), stage, message.Count(left, "check"))
	case len(r.Invalid) > 0:
		return fmt.Sprintf("%s isn't ready: CI would reject %s.", r.Subject(), message.Count(len(r.Invalid), "file"))
	case missing > 0:
		return fmt.Sprintf("%s isn't ready: CI would run %s again.", r.Subject(), message.Count(missing, "check"))
	case left == 0:
		return r.Subject() + " isn't ready: no check has passed."
	}
	return fmt.Sprintf("%s isn't ready: %s must still pass in CI.", r.Subject(), message.Count(left, "check"))
}

// Advice returns what to do about the missing checks, for a hook to print under its own first line.
func (r *Report) Advice() []string {
	text := indented(r.Commands())
	for _, c := range r.In(Missing) {
		if c.Run == "" || c.Why != message.NoPass {
			text = append(text, c.Label()+": "+c.Why)
		}
	}
	if r.First != "" {
		text = append(text, r.First)
	}
	return text
}

// Names lists the missing checks.
func (r *Report) Names() string {
	var names []string
	for _, c := range r.In(Missing) {
		names = append(names, c.Label())
	}
	return message.List(slices.Compact(names))
}
