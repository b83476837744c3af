package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
)

// Mistake is something for which GitHub or GitLab rejects a whole file. Only
// what is certain counts: a key that hushrun doesn't know may be a new one.
type Mistake struct {
	File string `json:"file"`
	// Line counts from 1. It is 0 where What says it, or for the whole file.
	Line int    `json:"line,omitempty"`
	What string `json:"what"`
}

func (m Mistake) String() string {
	if m.Line == 0 {
		return m.File + " is invalid: " + m.What
	}
	return fmt.Sprintf("%s is invalid: line %d: %s", m.File, m.Line, m.What)
}

func mistakeAt(n *document.Node, format string, args ...any) *Mistake {
	return &Mistake{File: n.File.Path, Line: n.Line, What: fmt.Sprintf(format, args...)}
}

// Mistakes returns the first mistake of each workflow, and of GitLab's pipeline.
func (r *Reader) Mistakes() (mistakes []Mistake) {
	add := func(m *Mistake) {
		if m != nil {
			mistakes = append(mistakes, *m)
		}
	}
	for _, file := range r.Workflows() {
		if root := r.root(file); root != nil {
			add(cmp.Or(textMistake(root), r.workflowMistake(root)))
		} else {
			add(r.syntaxMistake(file))
		}
	}
	add(r.pipelineMistake())
	return mistakes
}

// syntaxMistake says why a file isn't YAML. One that is empty, or past hushrun's own limits, has no mistake.
func (r *Reader) syntaxMistake(file string) *Mistake {
	problem, _ := errors.AsType[document.Problem](r.Problems.Of(file))
	if _, isSyntax := errors.AsType[document.SyntaxError](problem.Err); !isSyntax && !errors.Is(problem.Err, errNotAMap) {
		return nil
	}
	return &Mistake{File: file, What: problem.Err.Error()}
}

// textMistake finds a key that is written twice, or an expression that isn't closed. GitHub ignores the case of keys.
func textMistake(n *document.Node) *Mistake {
	if len(n.Repeated) > 0 {
		return mistakeAt(n.Repeated[0], "the key %s is there twice", n.Repeated[0].Text)
	}
	seen := map[string]bool{}
	for _, key := range n.Keys {
		lower := strings.ToLower(key.Text)
		if seen[lower] {
			return mistakeAt(key, "the key %s is there twice, in upper and lower case", key.Text)
		}
		seen[lower] = true
	}
	if i := strings.LastIndex(n.Text, "${{"); i >= 0 && !strings.Contains(n.Text[i:], "}}") {
		return mistakeAt(n, "an expression opens with ${{ and isn't closed")
	}
	for _, item := range n.Items {
		if m := textMistake(item); m != nil {
			return m
		}
	}
	return nil
}

func (r *Reader) workflowMistake(root *document.Node) *Mistake {
	jobs := root.Get("jobs")
	switch {
	case !root.Get("on").Set():
		return &Mistake{File: root.File.Path, What: "it has no key on, which names its events"}
	case !jobs.Is(document.Map) || len(jobs.Keys) == 0:
		return &Mistake{File: root.File.Path, What: "it has no jobs"}
	}
	for event, filters := range root.Get("on").Entries {
		for _, key := range [...]string{"branches", "tags", "paths"} {
			if filters.Get(key).Set() && filters.Get(key+"-ignore").Set() {
				return mistakeAt(filters, "%s has both %s and %[2]s-ignore", event, key)
			}
		}
	}
	validID := regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
	needs := map[string][]string{}
	for id, job := range jobs.Entries {
		needs[strings.ToLower(id)] = strings.Fields(strings.ToLower(strings.Join(job.Get("needs").Strings(), " ")))
	}
	circular := inCircle(needs)
	for i, key := range jobs.Keys {
		id := strings.ToLower(key.Text)
		what := r.jobMistake(jobs.Items[i])
		for _, needed := range needs[id] {
			if _, exists := needs[needed]; !exists {
				what = "needs " + needed + ", and there is no such job"
			}
		}
		if !validID.MatchString(id) {
			what = "has a name with other characters than letters, digits, - and _, or that starts with a digit or -"
		} else if id == circular {
			what = "needs a job that needs it"
		}
		if what != "" {
			return mistakeAt(key, "job %s %s", key.Text, what)
		}
		if m := stepsMistake(jobs.Items[i].Get("steps")); m != nil {
			return m
		}
	}
	return nil
}

// jobMistake returns a clause about a job, or "".
func (r *Reader) jobMistake(job *document.Node) string {
	uses := job.Get("uses").String()
	called, isLocal := LocalPath(uses)
	switch {
	case uses == "" && !job.Get("runs-on").Set():
		return "has no runs-on"
	case uses == "" && !job.Get("steps").Is(document.List):
		return "has no list of steps"
	case uses == "":
		return ""
	case isLocal && r.lacks(called):
		return "calls " + called + ", which isn't there"
	}
	for _, key := range [...]string{"runs-on", "steps", "env"} {
		if job.Get(key).Set() {
			return "calls a workflow, and so can't have " + key
		}
	}
	return ""
}

func (r *Reader) lacks(file string) bool {
	_, err := fs.Stat(r.fsys, file)
	return errors.Is(err, fs.ErrNotExist)
}

func stepsMistake(steps *document.Node) *Mistake {
	ids := map[string]bool{}
	isSetting := func(key *document.Node) bool {
		return slices.Contains([]string{"name", "id", "if", "env", "with", "shell", "working-directory"}, key.Text)
	}
	for _, step := range steps.List() {
		uses, id := step.Get("uses").String(), step.Get("id").String()
		_, isLocal := LocalPath(uses)
		switch {
		case !slices.ContainsFunc(step.Keys, func(key *document.Node) bool { return !isSetting(key) }):
			return mistakeAt(step, "a step has neither run nor uses")
		case uses != "" && step.Get("run").Set():
			return mistakeAt(step, "a step has both run and uses")
		case uses != "" && !isLocal && !strings.ContainsAny(uses, "@$") && !strings.HasPrefix(uses, "docker://"):
			return mistakeAt(step, "the action %s has no version after an @", uses)
		case id != "" && ids[id]:
			return mistakeAt(step, "two steps have the id %s", id)
		}
		ids[id] = true
	}
	return nil
}

// inCircle returns a job that needs itself by way of others, or "". Of several, it returns the same each time.
func inCircle(needs map[string][]string) string {
	finished := map[string]bool{} // false while a job's needs are being followed
	var follow func(jobs []string) string
	follow = func(jobs []string) string {
		for _, job := range jobs {
			done, begun := finished[job]
			if done {
				continue
			} else if begun {
				return job
			}
			finished[job] = false
			if found := follow(needs[job]); found != "" {
				return found
			}
			finished[job] = true
		}
		return ""
	}
	return follow(slices.Sorted(maps.Keys(needs)))
}

// pipelineMistake looks at GitLab's file and those that it includes. GitLab lets the last of two keys win.
func (r *Reader) pipelineMistake() *Mistake {
	c := configuration{jobs: map[string]*document.Node{}, left: maxWork}
	c.include(r, GitLabFile, false)
	for _, file := range c.unreadable {
		if file != GitLabFile && r.lacks(file) {
			return &Mistake{File: GitLabFile, What: "it includes " + file + ", which isn't there"}
		}
		if m := r.syntaxMistake(file); m != nil {
			return m
		}
	}
	if c.partlyKnown || c.unreadable != nil { // another file may supply whatever seems to be missing
		return nil
	}
	exists := map[string]bool{installer: true}
	for name := range c.root.Entries {
		exists[name] = true
	}
	stages := c.stages()
	for _, name := range c.jobNames() {
		if what := c.jobMistake(c.job(name, 0), exists, stages); what != "" && c.left >= 0 {
			return mistakeAt(c.job(name, 0), "job %s %s", name, what)
		}
	}
	return nil
}

// jobMistake returns a clause about a job, or "".
func (c *configuration) jobMistake(job *document.Node, exists map[string]bool, stages []string) string {
	named := job.Get("extends").Strings()
	for _, need := range slices.Concat(c.flatten(job.Get("needs"), 0), c.flatten(job.Get("dependencies"), 0)) {
		if cmp.Or(need.Get("optional"), need.Get("project"), need.Get("pipeline")) == nil {
			named = append(named, cmp.Or(need.String(), need.Get("job").String()))
		}
	}
	for _, name := range named {
		whole, _, _ := strings.Cut(name, ": [") // one leg of a matrix
		if !exists[name] && !exists[whole] && !strings.Contains(name, "/") && !strings.Contains(name, "$") {
			return "names " + name + ", and there is no such job"
		}
	}
	switch stage := c.resolve(job.Get("stage")).String(); {
	case cmp.Or(job.Get("script"), job.Get("trigger"), job.Get("run")) == nil:
		return "has no script"
	case job.Get("rules").Set() && (job.Get("only").Set() || job.Get("except").Set()):
		return "has both rules and only or except"
	case !slices.Contains(stages, cmp.Or(stage, "test")) && !strings.Contains(stage, "$"):
		return "is in stage " + cmp.Or(stage, "test") + ", which isn't among the stages"
	}
	return ""
}
