package setup

import (
	"context"
	"io/fs"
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
	"github.com/hushrun/hushrun/internal/tool"
)

// Undo plans taking hushrun out. A file that is as init left it gets its old
// bytes back. From any other, as in a fresh clone, init's text is removed.
func Undo(ctx context.Context, repo git.Repo) (*Plan, error) {
	plan := &Plan{options: Options{Repo: repo}, Reasons: map[string][]string{}, undo: true}
	fsys := os.DirFS(repo.Root)
	packages := npm.NewReader(fsys)
	names, err := repo.Files(ctx)
	if err != nil {
		return nil, err
	}
	draft, restored := fromRecord(repo)
	if draft == nil || stillHasInitsText(draft, names) { // init ran in another clone, alone or as well
		draft = edit.NewDraft(fsys)
		restored = nil
		for _, name := range names {
			takeOut(draft, name)
		}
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

// fromRecord undoes what init did in this clone, and lists the files that get their old bytes back. Without a record, the draft is nil.
func fromRecord(repo git.Repo) (draft *edit.Draft, restored []string) {
	record := readRecord(repo)
	if record == nil {
		return nil, nil
	}
	draft = edit.NewDraft(os.DirFS(repo.Root))
	for _, r := range record {
		if digest(edit.Read(repo.Root, r.Path)) == r.After {
			draft.Write(r.Path, r.Before)
			restored = append(restored, r.Path)
		} else {
			takeOut(draft, r.Path)
		}
	}
	return draft, restored
}

// stillHasInitsText reports whether a draft leaves anything that only init writes.
func stillHasInitsText(draft *edit.Draft, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		if !isYAML(name) && name != agentsFile && !release.InRepositoryFolder(name) {
			return false
		}
		data, err := fs.ReadFile(draft, name)
		text := strings.ReplaceAll(string(data), "\r", "")
		return err == nil && (release.InRepositoryFolder(name) || tool.HoldsAny(text, edit.Mark+"\n", agentsStart, configHeader))
	})
}

// isYAML leaves lockfiles out, which only their managers edit.
func isYAML(name string) bool {
	return (path.Ext(name) == ".yml" || path.Ext(name) == ".yaml") && !strings.Contains(path.Base(name), "-lock")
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
	if release.InRepositoryFolder(name) {
		draft.Write(name, nil)
		return
	}
	if base != "package.json" && base != ".npmrc" && name != ignoreFile && name != agentsFile && !isYAML(name) {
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
	case isYAML(name):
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
