package pipeline

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
)

// GitLabFile is where GitLab looks unless a project's settings name another file.
const GitLabFile = ".gitlab-ci.yml"

func isKeyword(key string) bool {
	return slices.Contains([]string{
		"default", "include", "stages", "variables", "workflow", "spec", "image", "services", "cache", "before_script", "after_script",
	}, key)
}

// GitLab returns every leg of a pipeline, whether or not the event starts it.
func (r *Reader) GitLab(file string, event Event) []*Leg {
	c := configuration{jobs: map[string]*document.Node{}, left: maxWork}
	c.include(r, file, false)
	names := c.jobNames()
	for _, name := range names {
		c.job(name, 0)
	}
	producers := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		artifacts := c.setting(c.jobs[name], "artifacts")
		if artifacts.Get("when").String() == "on_failure" && !c.setting(c.jobs[name], "allow_failure").Set() {
			return true // no later stage starts after its failure
		}
		return !artifacts.Get("paths").Set() && !artifacts.Get("untracked").Set() && !artifacts.Get("reports", "dotenv").Set()
	})
	var legs []*Leg
	for _, name := range names {
		job := c.jobs[name]
		base := Leg{Provider: place.GitLab, Workflow: file, Key: name, Node: job, Files: c.files, Env: c.variables(job), Steps: c.steps(job)}
		c.describe(&base, producers)
		for _, p := range parallelLegs(c.resolve(job.Get("parallel"))) {
			leg := base
			leg.Job, leg.Env = name+p.suffix, append(slices.Clip(base.Env), p.env...)
			leg.Label = leg.Job
			leg.Image = expandWith(leg.Env, imageName(c.setting(job, "image")))
			leg.Runner = expandWith(leg.Env, leg.Runner)
			leg.Env = expandAll(leg.Env)
			leg.Runs = c.runs(job, ruleScope{event: event, env: leg.Env})
			if c.hasChanges(job) {
				leg.RunsFor = func(changed []string) bool {
					own := c // with a budget of its own
					own.left = maxWork
					return own.runs(job, ruleScope{event, leg.Env, changed})
				}
			}
			legs = append(legs, &leg)
			c.left -= budget(1 + len(leg.Steps) + len(leg.Env))
		}
		if c.left < 0 {
			r.Problems.Report(file, errTooLarge)
			return nil
		}
	}
	return legs
}

// jobNames lists the keys that are jobs, and neither keywords nor templates.
func (c *configuration) jobNames() (names []string) {
	for name, job := range c.root.Entries {
		if job.Is(document.Map) && !isKeyword(name) && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	return names
}

// stages lists the pipeline's stages in order.
func (c *configuration) stages() []string {
	stages := []string{"build", "test", "deploy"}
	if listed := c.root.Get("stages"); listed.Set() {
		stages = (&document.Node{Kind: document.List, Items: c.flatten(listed, 0)}).Strings()
	}
	return slices.Concat([]string{".pre"}, stages, []string{".post"})
}

// inherits reports whether a job takes one of the defaults or global variables.
func inherits(job *document.Node, kind, name string) bool {
	n := job.Get("inherit", kind)
	return n.String() != "false" && (!n.Is(document.List) || slices.Contains(n.Strings(), name))
}

// setting returns a job's keyword, or the default that it inherits.
func (c *configuration) setting(job *document.Node, key string) *document.Node {
	n := job.Get(key)
	if !n.Set() && inherits(job, "default", key) {
		n = c.root.Get("default", key)
		if n == nil && isKeyword(key) {
			n = c.root.Get(key)
		}
	}
	return c.resolve(n)
}

// withoutInputs marks each $[[ inputs.x ]], which an includer or a person fills in.
func withoutInputs(text string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "$[[")
		_, after, found := strings.Cut(rest, "]]")
		if !found {
			return out.String() + text
		}
		out.WriteString(before + expr.Varying)
		text = after
	}
}

func (c *configuration) variables(job *document.Node) []Variable {
	var env []Variable
	add := func(name string, n *document.Node) {
		n = c.resolve(n)
		if n.Is(document.Map) {
			n = n.Get("value")
		}
		if n.Is(document.Reference) {
			env = append(env, Variable{name, expr.Varying})
		} else {
			env = append(env, Variable{name, withoutInputs(n.String())})
		}
	}
	addFromRules := func(rules *document.Node) {
		for _, rule := range c.flatten(rules, 0) {
			for name := range rule.Get("variables").Entries {
				env = append(env, Variable{name, expr.Varying})
			}
		}
	}
	for name, value := range c.resolve(c.root.Get("variables")).Entries {
		if inherits(job, "variables", name) {
			add(name, value)
		}
	}
	addFromRules(c.root.Get("workflow", "rules"))
	for name, value := range c.resolve(job.Get("variables")).Entries {
		add(name, value)
	}
	addFromRules(job.Get("rules"))
	for _, key := range [...]string{"secrets", "id_tokens"} {
		for name := range c.setting(job, key).Entries {
			env = append(env, Variable{name, expr.Secret})
		}
	}
	return env
}

// expandAll fills in the variables that values refer to.
func expandAll(env []Variable) []Variable {
	raw := make(map[string]string, len(env))
	for _, v := range env {
		raw[v.Name] = v.Value
	}
	left := budget(10 * (len(env) + 10))
	var expand func(text string, depth int) string
	expand = func(text string, depth int) string {
		return os.Expand(text, func(name string) string {
			if value, ok := raw[name]; ok && depth < 3 && left.spend() {
				return expand(value, depth+1)
			}
			return Inherited(name)
		})
	}
	expanded := make([]Variable, len(env))
	for i, v := range env {
		expanded[i] = Variable{v.Name, expand(v.Value, 0)}
	}
	return expanded
}

// expandWith fills in the variables that a text refers to.
func expandWith(env []Variable, text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	return expandAll(append(slices.Clip(env), Variable{"", text}))[len(env)].Value
}

func imageName(image *document.Node) string {
	return withoutInputs(cmp.Or(image.String(), image.Get("name").String()))
}

func (c *configuration) steps(job *document.Node) []Step {
	var steps []Step
	var paths []string
	for _, cache := range c.flatten(c.setting(job, "cache"), 0) {
		paths = append(paths, cache.Get("paths").Strings()...)
	}
	if paths != nil {
		with := []Variable{{"path", strings.Join(paths, "\n")}}
		steps = append(steps, Step{Node: c.setting(job, "cache"), Runs: expr.Yes, Uses: "actions/cache", With: with})
	}
	for _, key := range [...]string{"before_script", "script", "after_script"} {
		for i, n := range c.flatten(c.setting(job, key), 0) {
			if n.Is(document.Reference) && len(n.Items) > 0 && n.Items[0].Text == installer {
				continue
			}
			step := Step{Node: n, Source: n, Script: withoutInputs(n.String()), Runs: expr.Yes, Continues: key != "after_script" || i > 0}
			if n.Is(document.Reference) || n.Is(document.Map) || n.Is(document.List) {
				step.Unread = "has a script that hushrun can't find"
			}
			steps = append(steps, step)
		}
	}
	return steps
}

// describe fills in what a job is given and does, besides its scripts.
func (c *configuration) describe(leg *Leg, producers []string) {
	job := leg.Node
	images := []*document.Node{c.setting(job, "image")}
	if services := c.flatten(c.setting(job, "services"), 0); len(services) > 0 {
		name, _, _ := strings.Cut(cmp.Or(services[0].String(), services[0].Get("name").String()), ":")
		leg.Needs = "has a " + name + " service"
		images = append(images, services...)
	}
	for _, image := range images {
		env := append(slices.Clip(leg.Env), parallelLegs(c.resolve(job.Get("parallel")))[0].env...)
		if strings.Contains(expandWith(env, imageName(image)), expr.Varying) {
			leg.Doubt = "has an image that can change between runs"
		}
	}
	if c.doubt != "" {
		leg.Doubt = "includes " + c.doubt + " in some runs only"
	}
	leg.Runner = strings.Join(c.setting(job, "tags").Strings(), " ")
	for _, name := range producers {
		if c.downloads(job, name) {
			leg.Producers = append(leg.Producers, name)
			if c.setting(c.jobs[name], "artifacts").Get("reports", "dotenv").Set() {
				leg.Doubt = "takes variables from " + name
			}
		}
	}
	if slices.ContainsFunc(c.flatten(job.Get("needs"), 0), func(need *document.Node) bool {
		return need.Get("job").Set() && cmp.Or(need.Get("project"), need.Get("pipeline")).Set() && need.Get("artifacts").String() != "false"
	}) {
		leg.Doubt = "downloads the artifacts of another pipeline"
	}
	switch {
	case job.Get("environment").Set():
		leg.Given = "has an environment's variables"
	case c.unread != "":
		leg.Given = "depends on " + c.unread + ", which hushrun can't read"
	}
	if artifacts := c.setting(job, "artifacts"); artifacts.Set() {
		leg.Does, leg.Artifacts = "keeps artifacts", keptPaths(artifacts)
	} else if c.unread != "" {
		leg.Does = "depends on " + c.unread + ", which hushrun can't read"
	}
}

func keptPaths(artifacts *document.Node) (paths []string) {
	if artifacts.Get("when").String() != "on_failure" {
		paths = artifacts.Get("paths").Strings()
	}
	if artifacts.Get("untracked").String() == "true" {
		paths = append(paths, "**")
	}
	for _, report := range artifacts.Get("reports").Entries {
		paths = append(paths, cmp.Or(report.Get("path"), report).Strings()...)
	}
	return paths
}

// downloads reports whether a job gets another's artifacts. Without
// dependencies or needs, it gets those of every earlier stage.
func (c *configuration) downloads(job *document.Node, from string) bool {
	c.left--
	if list := cmp.Or(job.Get("dependencies"), job.Get("needs")); list.Set() {
		return slices.ContainsFunc(c.flatten(list, 0), func(need *document.Node) bool {
			name := cmp.Or(need.String(), need.Get("job").String())
			return (name == from || strings.HasPrefix(name, from+": [")) && need.Get("artifacts").String() != "false"
		})
	}
	stages := c.stages()
	stage := func(job *document.Node) int { return slices.Index(stages, cmp.Or(job.Get("stage").String(), "test")) }
	return stage(c.jobs[from]) < stage(job)
}

type parallelLeg struct {
	suffix string // what GitLab adds to the job's name
	env    []Variable
}

// parallelLegs returns at least one leg.
func parallelLegs(parallel *document.Node) []parallelLeg {
	var legs []parallelLeg
	total, _ := strconv.Atoi(parallel.String())
	for i := 1; i <= min(total, maxLegs); i++ {
		legs = append(legs, parallelLeg{fmt.Sprintf(" %d/%d", i, total), []Variable{{"CI_NODE_INDEX", strconv.Itoa(i)}}})
	}
	for _, entry := range parallel.Get("matrix").List() {
		product := []parallelLeg{{}}
		for name, values := range entry.Entries {
			var grown []parallelLeg
			for _, leg := range product {
				for _, value := range values.Strings() {
					if len(legs)+len(grown) < maxLegs {
						grown = append(grown, parallelLeg{leg.suffix + ", " + value, append(slices.Clip(leg.env), Variable{name, value})})
					}
				}
			}
			product = grown
		}
		for _, leg := range product {
			legs = append(legs, parallelLeg{": [" + strings.TrimPrefix(leg.suffix, ", ") + "]", leg.env})
		}
	}
	if legs == nil {
		return []parallelLeg{{}}
	}
	return legs
}
