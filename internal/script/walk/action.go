package walk

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/tool"
)

// action notes a step that uses an action, and reports whether it put the
// repository somewhere else than the workspace's root.
func (t *walker) action(step *pipeline.Step, s scope) (moved bool) {
	name := strings.ToLower(step.Uses)
	words := []string{step.Uses}
	given := map[string]string{}
	for _, input := range step.With {
		given[input.Name] = input.Value
		if !tool.HoldsAny(input.Name, "cache", "key", "token") && input.Name != "save-if" {
			words = append(words, input.Name+"="+input.Value)
		}
	}
	kind := actionKind(name, given)
	c := t.record(kind, words, s)
	switch {
	case name == "actions/checkout" && given["repository"] == "":
		t.Checkout = Checkout{isOneOf(given["submodules"], "true", "recursive"), given["lfs"] == "true", given["sparse-checkout"] != ""}
		return join(".", given["path"]) != "."
	case kind == Setup:
		t.done.changes = true
		t.doubt(c, "uses", false)
	case kind == Check:
		t.Does = cmp.Or(t.Does, "uses "+step.Uses)
	case kind == Other && strings.Contains(name, "download-artifact"):
		c.Words = words[:1]
		t.affect(c, "downloads an artifact")
		t.Downloads = append(slices.Clip(t.Downloads), given["name"])
		if name != "actions/download-artifact" || given["run-id"] != "" {
			t.Doubts = append(t.Doubts, Doubt{Clause: "downloads an artifact of another run"})
		}
	case kind == Other && strings.HasPrefix(name, "actions/cache"):
		t.affect(c, "restores files from a cache")
	case kind == Other:
		t.affect(c, "uses "+step.Uses)
	}
	return false
}

// actionKind gives the kind of an action that isn't read.
func actionKind(name string, given map[string]string) Kind {
	switch kind := tool.ActionNamed(name).Kind; {
	case name == "actions/checkout" && given["repository"] == "", kind == tool.Printer:
		return Inert
	case name == "actions/cache", name == "actions/cache/restore":
		if slices.ContainsFunc(strings.Fields(given["path"]), isOutput) {
			return Other
		}
		return Inert
	case kind == tool.Setup:
		return Setup
	case kind == tool.Linter:
		return Check
	}
	return Other
}

// isOutput reports whether a cached path may hold another job's build, and not downloads.
func isOutput(name string) bool {
	name = strings.TrimPrefix(name, expr.Root+"/")
	if strings.ContainsAny(name[:min(1, len(name))], "~/!$") || !expr.Known(name) || strings.Contains(strings.ToLower(name), "cache") {
		return false
	}
	return !hasAny(strings.Split(path.Clean(name), "/"), tool.Downloads...)
}

// Uploads reports whether the command may upload the artifact that Before.Downloads names.
func (c *Command) Uploads(download string) bool {
	if c.Step == nil || !strings.EqualFold(c.Step.Uses, "actions/upload-artifact") {
		return false
	}
	name := "artifact"
	if i := slices.IndexFunc(c.Step.With, func(v pipeline.Variable) bool { return v.Name == "name" }); i >= 0 {
		name = c.Step.With[i].Value
	}
	return download == "" || download == name || !expr.Known(download+name)
}
