package pipeline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
)

const mergeRequest = "merge_request_event"

// ruleScope is what GitLab's rules can see.
type ruleScope struct {
	event Event
	env   []Variable
	// changed is the files that the event changes, or nil if they aren't known.
	changed []string
}

func (s ruleScope) variable(name string) expr.Value {
	event := s.event
	ref, isTag := strings.CutPrefix(event.Ref, "refs/tags/")
	ref = strings.TrimPrefix(ref, "refs/heads/")
	when := func(set bool, value string) expr.Value {
		if !set && event.Name != "" && event.Ref != "" {
			return nil
		}
		return cmp.Or(value, expr.Varying)
	}
	switch inMR := event.Name == mergeRequest; name {
	case "CI_PIPELINE_SOURCE":
		return when(true, event.Name)
	case "CI_DEFAULT_BRANCH":
		return when(true, event.DefaultBranch)
	case "CI_COMMIT_REF_NAME":
		return when(true, ref)
	case "CI_COMMIT_BRANCH":
		return when(!isTag && !inMR, ref)
	case "CI_COMMIT_TAG":
		return when(isTag, ref)
	case "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME":
		return when(inMR, event.HeadRef)
	case "CI_MERGE_REQUEST_TARGET_BRANCH_NAME":
		return when(inMR, event.BaseRef)
	case "CI_MERGE_REQUEST_ID", "CI_MERGE_REQUEST_IID":
		if inMR {
			return "1"
		}
		return when(false, "")
	}
	for _, v := range slices.Backward(s.env) {
		if v.Name == name {
			return v.Value
		}
	}
	return expr.Varying // the project's settings may hold it
}

// decide says whether the first rule that matches lets something run by itself.
func (s ruleScope) decide(rules []*document.Node, when string) expr.Truth {
	if len(rules) == 0 {
		return expr.No
	}
	rule, matches := rules[0], expr.Yes
	if condition := rule.Get("if"); condition.Set() {
		matches = expr.Rule(condition.Text, s.variable)
	}
	if changes := rule.Get("changes"); changes.Set() {
		matches = min(matches, s.changes(changes))
	}
	if rule.Get("exists").Set() || !rule.Is(document.Map) {
		matches = min(matches, expr.Maybe)
	}
	outcome := automatic(cmp.Or(rule.Get("when").String(), when))
	if matches == expr.Yes {
		return outcome
	}
	if rest := s.decide(rules[1:], when); matches == expr.No || rest == outcome {
		return rest
	}
	return expr.Maybe
}

// changes says whether one of the changed files matches a rule's globs.
func (s ruleScope) changes(n *document.Node) expr.Truth {
	if s.changed == nil || n.Get("compare_to").Set() {
		return expr.Maybe
	}
	truth := expr.No
	for _, glob := range cmp.Or(n.Get("paths"), n).Strings() {
		// To GitLab, ** is * unless a slash follows.
		if glob == "" || strings.Contains(glob, "$") || strings.Contains(strings.ReplaceAll(glob, "**/", ""), "**") {
			truth = expr.Maybe
		} else if slices.ContainsFunc(s.changed, func(file string) bool { return doublestar.MatchUnvalidated(glob, file) }) {
			return expr.Yes
		}
	}
	return truth
}

// hasChanges reports whether the changed files may decide if a job runs.
func (c *configuration) hasChanges(job *document.Node) bool {
	rules := slices.Concat(c.flatten(c.root.Get("workflow", "rules"), 0), c.flatten(job.Get("rules"), 0))
	rules = append(rules, c.resolve(job.Get("only")), c.resolve(job.Get("except")))
	return slices.ContainsFunc(rules, func(rule *document.Node) bool { return rule.Get("changes").Set() })
}

func automatic(when string) expr.Truth {
	return expr.If(when != "never" && when != "manual" && when != "on_failure")
}

// policy says whether an only or an except applies: each of its keys, in order.
func (s ruleScope) policy(n *document.Node) []expr.Truth {
	anyOf := func(list *document.Node, test func(string) expr.Truth) (truth expr.Truth) {
		for _, item := range list.Strings() {
			truth = max(truth, test(item))
		}
		return truth
	}
	if n.Set() && !n.Is(document.Map) {
		return []expr.Truth{anyOf(n, s.isRef)}
	}
	var truths []expr.Truth
	for key, list := range n.Entries {
		switch key {
		case "refs":
			truths = append(truths, anyOf(list, s.isRef))
		case "variables":
			truths = append(truths, anyOf(list, func(text string) expr.Truth { return expr.Rule(text, s.variable) }))
		case "changes":
			truths = append(truths, s.changes(list))
		default:
			truths = append(truths, expr.Maybe)
		}
	}
	return truths
}

// isRef applies one entry of only or except: a keyword, a name or a /pattern/.
func (s ruleScope) isRef(entry string) expr.Truth {
	if s.event.Name == "" || s.event.Ref == "" {
		return expr.Maybe
	}
	entry, _, inProject := strings.Cut(entry, "@")
	ref, inMR := expr.Text(s.variable("CI_COMMIT_REF_NAME")), s.event.Name == mergeRequest
	var truth expr.Truth
	switch source := strings.TrimSuffix(s.event.Name, "_event"); {
	case entry == source, entry == source+"s", entry == source+"es":
		truth = expr.Yes
	case entry == "branches":
		truth = expr.If(s.variable("CI_COMMIT_BRANCH") != nil)
	case entry == "tags":
		truth = expr.If(s.variable("CI_COMMIT_TAG") != nil)
	case inMR:
	case strings.HasPrefix(entry, "/"):
		truth = expr.Matches(ref, entry)
	default:
		truth = expr.If(entry == ref)
	}
	if inProject {
		return min(truth, expr.Maybe)
	}
	return truth
}

// runs says whether a job starts by itself for the event.
func (c *configuration) runs(job *document.Node, s ruleScope) bool {
	workflow := c.root.Get("workflow", "rules")
	if workflow.Set() && s.decide(c.flatten(workflow, 0), "") == expr.No {
		return false
	}
	when := job.Get("when").String()
	if rules := job.Get("rules"); rules.Set() {
		return s.decide(c.flatten(rules, 0), when) != expr.No
	}
	only := c.resolve(job.Get("only"))
	namesRefs := only.Set() && !only.Is(document.Map) || only.Get("refs").Set()
	if !namesRefs && !workflow.Set() && s.event.Name == mergeRequest {
		return false // the default is only: [branches, tags]
	}
	return automatic(when) == expr.Yes && !slices.Contains(s.policy(only), expr.No) &&
		!slices.Contains(s.policy(c.resolve(job.Get("except"))), expr.Yes)
}
