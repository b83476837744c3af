package pipeline

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
)

const workflowDir = ".github/workflows"

// Workflows lists the files that GitHub reads.
func (r *Reader) Workflows() (files []string) {
	entries, _ := fs.ReadDir(r.fsys, workflowDir) // a repository needs no workflows
	for _, entry := range entries {
		if ext := path.Ext(entry.Name()); !entry.IsDir() && (ext == ".yml" || ext == ".yaml") {
			files = append(files, workflowDir+"/"+entry.Name())
		}
	}
	return files
}

// WorkflowNamed returns the file of the only workflow with a name, or else that name. One without a name goes by its file's.
func (r *Reader) WorkflowNamed(name string) string {
	files := slices.DeleteFunc(r.Workflows(), func(file string) bool {
		return cmp.Or(r.root(file).Get("name").String(), path.Base(file)) != name
	})
	if len(files) != 1 {
		return name
	}
	return files[0]
}

// Started returns the legs of a workflow that the event starts.
func (r *Reader) Started(file string, event Event) (legs []*Leg) {
	if text := r.File(file); text != nil && event.Name != "" && !mayTrigger(text, event) {
		return nil
	}
	if root := r.root(file); triggers(root.Get("on"), event) {
		legs = r.read(file, event, selection{started: true}).legs
		runsFor := pathFilter(root.Get("on", event.Name))
		for _, leg := range legs {
			leg.RunsFor = runsFor
		}
	} else if root != nil {
		return nil
	}
	if r.Problems.Of(file) != nil {
		return []*Leg{{Workflow: file, Unread: true, Runs: true}}
	}
	return legs
}

// mayTrigger spares the parsing of a workflow's jobs, which is most of the
// cost, where the text above them shows that the event doesn't start it.
func mayTrigger(file *document.File, event Event) bool {
	if !strings.Contains(file.Text, event.Name) {
		return false
	}
	head, jobs, _ := strings.Cut(file.Text, "\njobs:")
	// The head is parsed twice if the workflow does start, so it is asked only where a no is likely.
	forOtherRefs := event.Name == "push" && (strings.Contains(head, "tags") || !strings.Contains(head, path.Base(event.Ref)))
	likely := !strings.Contains(head, event.Name+":") || forOtherRefs
	if !likely || len(jobs) < 2*len(head) {
		return true
	}
	root, err := document.YAML(&document.File{Path: file.Path, Text: head})
	return err != nil || !root.Get("on").Set() || triggers(root.Get("on"), event)
}

// Workflow returns the legs of one workflow and of those that it calls,
// whatever its triggers. A job key narrows them to that job.
func (r *Reader) Workflow(file, job string, event Event) []*Leg {
	return r.read(file, event, selection{job: job}).legs
}

// Foreign returns Leg.Foreign of a workflow, whether or not it has a leg.
func (r *Reader) Foreign(file string, event Event) []Foreign {
	return r.read(file, event, selection{started: true}).foreign
}

// selection narrows a workflow to one job, or to the jobs that the event starts.
type selection struct {
	job     string
	started bool
}

func (r *Reader) read(file string, event Event, only selection) *workflowReader {
	github := func(event Event) expr.Object {
		return r.events.Get(event, func() expr.Object { return eventContext(event) })
	}
	w := &workflowReader{Reader: r, selection: only, github: github(event), left: maxWork}
	top := frame{
		Leg:      Leg{Provider: place.GitHub, Workflow: file, Runs: true},
		contexts: new(expr.Contexts).With("secrets", expr.Secret).With("github", github(Event{})),
	}
	if event.Name == "push" || event.Name == "pull_request" || event.Name == "merge_group" {
		w.noInputs = true
	}
	w.workflow(file, top, 0)
	if w.left < 0 {
		r.Problems.Report(file, errTooLarge)
		w.legs = nil
	}
	for _, leg := range w.legs {
		leg.Foreign = w.foreign
	}
	return w
}

// anyPullRequest stands for the name of a pull request's ref, whose number no file gives.
const anyPullRequest = "0/merge"

// eventContext is the github context. Only conditions see an event's own
// values: anywhere else they vary between the runs that share a place.
func eventContext(event Event) expr.Object {
	github := expr.Object{expr.Rest: expr.Varying, "token": expr.Secret, "workspace": expr.Root}
	fixed := []string{"repository", "repository_owner", "repository_id", "workflow", "job", "action", "server_url", "api_url", "graphql_url"}
	for _, name := range fixed {
		github[name] = expr.Opaque
	}
	if event.Name != "" {
		github["event_name"] = event.Name
	}
	switch kind, name, _ := strings.Cut(strings.TrimPrefix(event.Ref, "refs/"), "/"); {
	case event.Name == "pull_request":
		maps.Copy(github, expr.Object{"ref": "refs/pull/" + anyPullRequest, "ref_name": anyPullRequest, "ref_type": "branch"})
		github["base_ref"], github["head_ref"] = cmp.Or(event.BaseRef, expr.Varying), cmp.Or(event.HeadRef, expr.Varying)
	case event.Name == "push" && name != "":
		maps.Copy(github, expr.Object{"ref": event.Ref, "ref_name": name, "ref_type": "branch", "base_ref": "", "head_ref": ""})
		github["event"] = expr.Object{expr.Rest: expr.Varying, "pull_request": nil, "inputs": nil}
		if kind == "tags" {
			github["ref_type"] = "tag"
		}
	}
	return github
}

type workflowReader struct {
	*Reader
	selection
	github   expr.Object
	noInputs bool // the event carries none
	legs     []*Leg
	foreign  []Foreign
	left     budget
}

// frame is what a job inherits from the jobs that called its workflow.
type frame struct {
	Leg
	contexts *expr.Contexts
}

// condition evaluates an if for this event. varies is false when the answer
// is the same for every run.
func (w *workflowReader) condition(text string, contexts *expr.Contexts) (truth expr.Truth, varies bool) {
	if text == "" {
		return expr.Yes, false
	}
	value := expr.Condition(text, contexts)
	truth = expr.Truthy(value)
	if truth != expr.Maybe || !strings.Contains(expr.MarksOf(value), expr.Varying) {
		return truth, false
	}
	if contexts.Get("inputs") == expr.Varying && w.noInputs {
		contexts = contexts.With("inputs", nil)
	}
	contexts = contexts.With("github", w.github)
	return expr.Truthy(expr.Condition(text, contexts)), true
}

func (w *workflowReader) workflow(file string, caller frame, depth int) {
	root := w.root(file)
	caller.Files = append(slices.Clip(caller.Files), w.File(file))
	for key, job := range root.Get("jobs").Entries {
		uses := job.Get("uses").String()
		called, isLocal := LocalPath(uses)
		if isLocal && depth == maxNesting || uses == "" && w.job != "" && key != w.job {
			continue
		}
		truth, _ := w.condition(job.Get("if").String(), caller.contexts)
		if truth == expr.No && w.started {
			continue
		}
		matrix, known := matrixLegs(job.Get("strategy", "matrix"), caller.contexts)
		if !known {
			matrix = []expr.Object{{expr.Rest: expr.Leg}}
		}
		for i, values := range matrix {
			if !w.left.spend() {
				return
			}
			f := caller
			f.Job = key
			f.Key = key
			f.Node = job
			f.Runs = f.Runs && truth != expr.No
			f.Many = f.Many || !known
			f.Label += key + legLabel(values)
			f.contexts = f.contexts.With("strategy", expr.Opaque).With("matrix", nil)
			f.Matrix = ""
			if values != nil {
				f.contexts = f.contexts.With("matrix", values)
				f.Matrix = expr.JSON(values)
			}
			if known {
				strategy := expr.Object{expr.Rest: expr.Opaque, "job-index": float64(i), "job-total": float64(len(matrix))}
				f.contexts = f.contexts.With("strategy", strategy)
			}
			f.Identity += key + f.Matrix + "/"
			switch {
			case uses == "":
				w.legs = append(w.legs, w.leg(root, f))
			case isLocal:
				declared := w.root(called).Get("on", "workflow_call", "inputs")
				f.contexts = caller.contexts.With("inputs", inputs(declared, job.Get("with"), f.contexts))
				f.Label += " / "
				f.Called = true
				w.workflow(called, f, depth+1)
			case f.Runs && !runsNoChecks(uses):
				call := Foreign{uses, variables(job.Get("with"), f.contexts)}
				if f.Many { // the legs aren't known, and so neither are their inputs
					call.Inputs = append(call.Inputs, Variable{Value: expr.Varying})
				}
				w.foreign = append(w.foreign, call)
			}
		}
	}
}

// runsNoChecks knows the public workflows that only sign or scan.
func runsNoChecks(uses string) bool {
	return strings.HasPrefix(uses, "slsa-framework/slsa-github-generator/.github/workflows/generator_") ||
		strings.HasPrefix(uses, "google/osv-scanner-action/")
}

// LocalPath returns the path that a uses names in this repository, as ./path or $/path.
func LocalPath(uses string) (string, bool) {
	rest, ok := strings.CutPrefix(uses, "./")
	if !ok {
		rest, ok = strings.CutPrefix(uses, "$/")
	}
	return path.Clean(rest), ok
}

// inputs returns what a called workflow or an action is given, over its defaults.
func inputs(declared, given *document.Node, contexts *expr.Contexts) expr.Object {
	values := expr.Object{}
	for name, input := range declared.Entries {
		value := valueOf(input.Get("default"), contexts)
		if value == nil {
			switch input.Get("type").String() {
			case "boolean":
				value = false
			case "number":
				value = 0.0
			default:
				value = ""
			}
		}
		values[name] = value
	}
	for name, value := range given.Entries {
		values[name] = valueOf(value, contexts)
	}
	return values
}

// variables evaluates an env or a with.
func variables(n *document.Node, contexts *expr.Contexts) []Variable {
	var list []Variable
	if n.Set() && !n.Is(document.Map) { // one expression gives them all
		return []Variable{{expr.Opaque, expr.Varying}}
	}
	for name, value := range n.Entries {
		list = append(list, Variable{name, expr.Text(valueOf(value, contexts))})
	}
	return list
}

// withEnv adds variables to the env context. An earlier step may have set any other.
func withEnv(contexts *expr.Contexts, added []Variable) *expr.Contexts {
	outer, known := contexts.Get("env").(expr.Object)
	if known && len(added) == 0 {
		return contexts
	}
	// Workflows test ACT to tell a run under act from one on GitHub. It is the same in every run of either.
	env := expr.Object{expr.Rest: expr.Varying, "ACT": expr.Opaque}
	maps.Copy(env, outer)
	for _, v := range added {
		env[v.Name] = v.Value
	}
	return contexts.With("env", env)
}

func (w *workflowReader) leg(workflow *document.Node, f frame) *Leg {
	leg := &f.Leg
	job := f.Node
	leg.Label += " in " + path.Base(leg.Workflow)
	os := expr.Opaque
	if labels := job.Get("runs-on").List(); len(labels) == 1 {
		leg.Platform, os = platformOf(expr.Text(valueOf(labels[0], f.contexts)))
	}
	leg.Runner = expr.JSON(valueOf(job.Get("runs-on"), f.contexts))
	leg.Env = append(variables(workflow.Get("env"), f.contexts), variables(job.Get("env"), f.contexts)...)
	leg.EnvOnEvent = w.onEvent(leg.Env, f.contexts, workflow.Get("env"), job.Get("env"))

	container := valueOf(job.Get("container"), f.contexts)
	services := valueOf(job.Get("services"), f.contexts)
	if settings, ok := container.(expr.Object); ok {
		leg.Image = expr.Text(settings["image"])
		if settings["env"] != nil || settings["options"] != nil || settings["volumes"] != nil {
			leg.Given = "runs in a container with settings of its own"
		}
	} else if expr.Truthy(container) != expr.No {
		leg.Image = expr.Text(container)
	}
	if expr.Truthy(services) != expr.No {
		leg.Needs = "has a service"
		if names := job.Get("services").Keys; len(names) > 0 {
			leg.Needs = "has a " + names[0].Text + " service"
		}
	}
	for _, image := range append([]*document.Node{job.Get("container")}, job.Get("services").List()...) {
		if variesBesidesCredentials(valueOf(image, f.contexts)) {
			leg.Doubt = "has a container whose settings can change between runs"
		}
	}
	// An environment brings its own secrets.
	environment := cmp.Or(job.Get("environment", "name"), job.Get("environment"))
	if variesBesidesCredentials(valueOf(environment, f.contexts)) {
		leg.Doubt = "has an environment that can change between runs"
	}
	if job.Get("outputs").Set() {
		leg.Does = "sets outputs for other jobs"
	}

	// Workflows ask for ACT to tell act from GitHub. That doesn't change between the runs of either.
	contexts := f.contexts.With("env", expr.Object{expr.Rest: expr.Varying, "ACT": expr.Opaque})
	contexts = withEnv(contexts, leg.Env).With("runner", expr.Object{expr.Rest: expr.Opaque, "os": os}).With("job", expr.Opaque)
	defaults := document.Merge(workflow.Get("defaults", "run"), job.Get("defaults", "run"))
	w.steps(leg, job.Get("steps"), block{Step{Runs: expr.Yes}, defaults, contexts, 0})
	return leg
}

// onEvent evaluates for this event those of a job's variables that vary. env came from the blocks.
func (w *workflowReader) onEvent(env []Variable, contexts *expr.Contexts, blocks ...*document.Node) (known []Variable) {
	if !slices.ContainsFunc(env, func(v Variable) bool { return strings.Contains(v.Value, expr.Varying) }) {
		return nil
	}
	for _, block := range blocks {
		for _, v := range variables(block, contexts.With("github", w.github)) {
			known = slices.DeleteFunc(known, func(outer Variable) bool { return outer.Name == v.Name })
			if expr.Known(v.Value) && !strings.Contains(v.Value, anyPullRequest) {
				known = append(known, v)
			}
		}
	}
	return known
}

func variesBesidesCredentials(value expr.Value) bool {
	object, ok := value.(expr.Object)
	if !ok {
		return strings.Contains(expr.MarksOf(value), expr.Varying)
	}
	for key, item := range object {
		if key != "credentials" && variesBesidesCredentials(item) {
			return true
		}
	}
	return false
}
