package walk

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
)

const (
	toolchainActions = "pnpm/action-setup oven-sh/setup-bun denoland/setup-deno astral-sh/setup-uv hynek/setup-cached-uv ruby/setup-ruby " +
		"dtolnay/rust-toolchain actions-rs/toolchain actions-rust-lang/setup-rust-toolchain jdx/mise-action volta-cli/action asdf-vm/actions/install " +
		"gradle/actions/setup-gradle swift-actions/setup-swift maxim-lobanov/setup-xcode shivammathur/setup-php erlef/setup-beam snok/install-poetry " +
		"pdm-project/setup-pdm extractions/setup-just arduino/setup-task go-task/setup-task taiki-e/install-action bahmutov/npm-install"
	inertActions = "swatinem/rust-cache step-security/harden-runner mozilla-actions/sccache-action dorny/paths-filter tj-actions/changed-files " +
		"styfle/cancel-workflow-action gradle/actions/wrapper-validation actions/cache/save"
	// These leave nothing behind for a check, but the job exists for them too.
	reportingActions = "actions/upload-artifact codecov/codecov-action coverallsapp/github-action golangci/golangci-lint-action " +
		"crate-ci/typos actions/dependency-review-action astral-sh/ruff-action"
)

// action notes a step that uses an action, and reports whether it put the
// repository somewhere else than the workspace's root.
func (t *tracer) action(step *pipeline.Step, s scope) (moved bool) {
	name, words, given := strings.ToLower(step.Uses), append(make([]string, 0, 1+len(step.With)), step.Uses), map[string]string{}
	for _, input := range step.With {
		given[input.Name] = input.Value
		if !strings.Contains(input.Name, "cache") && !strings.Contains(input.Name, "key") && !strings.Contains(input.Name, "token") && input.Name != "save-if" {
			words = append(words, input.Name+"="+input.Value)
		}
	}
	kind := actionKind(name, given)
	c := t.record(kind, words, s)
	switch {
	case name == "actions/checkout" && given["repository"] == "":
		t.Checkout = Checkout{shell.Listed("true recursive", given["submodules"]), given["lfs"] == "true", given["sparse-checkout"] != ""}
		return join(".", given["path"]) != "."
	case kind == Setup:
		t.changes++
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
	switch {
	case name == "actions/checkout" && given["repository"] == "", shell.Listed(inertActions, name):
		return Inert
	case name == "actions/cache", name == "actions/cache/restore":
		if slices.ContainsFunc(strings.Fields(given["path"]), isOutput) {
			return Other
		}
		return Inert
	case strings.HasPrefix(name, "actions/setup-"), shell.Listed(toolchainActions, name), strings.Contains(name, "hushrun"):
		return Setup
	case shell.Listed(reportingActions, name):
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
	return !slices.ContainsFunc(strings.Split(path.Clean(name), "/"), func(part string) bool {
		return shell.Listed("node_modules .npm .pnpm-store .yarn .bun .turbo .nx vendor .venv venv .pip .cargo target .go .gradle .m2 .build", part)
	})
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
