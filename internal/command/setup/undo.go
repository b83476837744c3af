package setup

import (
	"context"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/command/hook/install"
	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/release"
)

// Undo plans taking hushrun out. A file that is as init left it gets its old
// bytes back. From any other, as in a fresh clone, init's text is removed.
func Undo(ctx context.Context, repo git.Repo) (*Plan, error) {
	plan := &Plan{options: Options{Repo: repo}, Reasons: map[string][]string{}, undo: true}
	fsys := os.DirFS(repo.Root)
	draft := edit.NewDraft(fsys)
	packages := npm.NewReader(fsys)
	var names, restored []string
	record := readRecord(repo)
	for _, r := range record {
		if now := edit.Read(repo.Root, r.Path); digest(now) == r.After {
			draft.Write(r.Path, r.Before)
			restored = append(restored, r.Path)
		} else {
			names = append(names, r.Path)
		}
	}
	if record == nil {
		var err error
		names, err = repo.Files(ctx)
		if err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		takeOut(draft, name)
	}
	plan.Changes = draft.Changes()
	for _, c := range plan.Changes {
		if !dropsDependency(c) {
			continue
		}
		dir := path.Dir(c.Path)
		h := &home{dir: packages.Workspace(packages.Nearest(dir)), manager: packages.Manager(dir)}
		update := h.install(fsys, false)
		if update.lockfile != "" && !slices.Contains(restored, update.lockfile) && !plan.installsIn(update.Dir) {
			plan.Installs = append(plan.Installs, update)
		}
	}
	state, err := install.Status(ctx, repo)
	if state.Installed() {
		plan.Hook.Config = install.RemoveConfig
	}
	return plan, err
}

// dropsDependency reports whether a change takes hushrun out of a package.json.
func dropsDependency(c edit.Change) bool {
	return path.Base(c.Path) == "package.json" && hasDependency(c.Before) && !hasDependency(c.After)
}

func hasDependency(manifest *[]byte) bool {
	return manifest != nil && gjson.Get(strings.TrimPrefix(string(*manifest), "\ufeff"), "devDependencies.hushrun").Exists()
}

// takeOut removes from one file what init writes in files of its kind.
func takeOut(draft *edit.Draft, name string) {
	base := path.Base(name)
	isYAML := (path.Ext(name) == ".yml" || path.Ext(name) == ".yaml") && !strings.Contains(base, "-lock")
	if release.InRepositoryFolder(name) {
		draft.Write(name, nil)
		return
	}
	if base != "package.json" && base != ".npmrc" && name != ignoreFile && name != agentsFile && !isYAML {
		return
	}
	before := draft.Text(name)
	if !strings.Contains(before, "hushrun") {
		return
	}
	wraps := regexp.MustCompile(`(npx )?\bhushrun run( --scope [a-z][a-z0-9_-]*)?( [a-z][a-z0-9_-]*)? -- `)
	if strings.Contains(before, "steps.hushrun-") {
		before = withoutGateConditions(draft, name)
	}
	text := regexp.MustCompile(`(?m)(\r?\n# hushrun\r?\n[^\r\n]*)+\z|^(\x{feff}?)# hushrun\r?\n.*\n`).ReplaceAllString(before, "$2")
	switch {
	case name == agentsFile:
		text = withoutAgentsSection(before)
	case base == "package.json":
		text = edit.WithoutJSON(edit.WithoutJSON(wraps.ReplaceAllString(text, ""), "devDependencies", "hushrun"), "hushrun", "backend")
	case name == config.FileName && strings.Contains(text, strings.TrimSpace(configHeader)):
		text = ""
	case isYAML:
		inFlow := regexp.MustCompile(`\*hushrun, |HUSHRUN_VARIANT: ("[^"]*toJSON[^"]*"|'[^']*toJSON[^']*'), `)
		text = inFlow.ReplaceAllString(edit.WithoutMarked(text), "")
		text = strings.NewReplacer(wasRead, "read", wasFalse, "false").Replace(text)
		statements := regexp.MustCompile(wraps.String() + `(?:ba)?sh(?: -o pipefail)? -c (?:'(?P<a>[^']*[|<>$][^']*)'|"(?P<b>[^"]*[|<>][^"]*)")`)
		text = wraps.ReplaceAllString(statements.ReplaceAllString(text, "${a}${b}"), "")
	}
	if text == "" {
		draft.Write(name, nil)
	} else {
		draft.Write(name, new([]byte(text)))
	}
}
