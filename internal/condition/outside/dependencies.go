package outside

import (
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/manifest"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/tool"
)

// dependency names a manifest that takes code from outside the repository, or
// is empty. It reads those of the scope, and those from the check's directory up.
func (c Check) dependency() string {
	above := slices.Collect(npm.Upward(c.Dir))
	mayUse := map[*tool.Runtime]bool{}
	for _, runtime := range tool.Runtimes {
		mayUse[runtime] = tool.MayUse(c.Args, runtime)
	}
	manifests := c.Tree.Select(source.Scope{}).Named(math.MaxInt, func(name string) bool {
		return mayUse[manifest.Owner(name)] && name != "go.work" // the workspaces in use are read below
	})
	inModule := false
	for _, name := range manifests {
		dir := path.Dir(name)
		base := path.Base(name)
		isText := path.Ext(base) == ".txt" || path.Ext(base) == ".in"
		if isText && !strings.Contains(path.Base(dir)+base, "requirements") || !c.Files.Has(name) && !slices.Contains(above, dir) {
			continue
		}
		clause := c.uses(c.abs(name), c.abs(dir), base)
		switch {
		case clause != "":
		case isText: // pip reads its paths from where it is started
			clause = c.uses(c.abs(name), c.abs(c.Dir), base)
		case base == "package.json" && !slices.Contains(above, dir):
			clause = c.linkedPackage(dir)
		}
		inModule = inModule || base == "go.mod"
		if clause != "" {
			return clause
		}
	}
	if !mayUse[tool.Go] {
		return ""
	}
	for _, file := range tool.GoWorkspaces(c.Root, c.Dir, c.Args, c.Env) {
		// A workspace above the repository concerns it only if it has a module.
		if _, inside := c.relative(file); inside || inModule {
			if clause := c.uses(file, filepath.Dir(file), "go.work"); clause != "" {
				return clause
			}
		}
	}
	return ""
}

// uses names the first path of a manifest that leaves the repository from dir, or is empty.
// kind is the usual name of such a file.
func (c Check) uses(source, dir, kind string) string {
	text, _ := tool.ReadSmall(source)
	for _, written := range manifest.Read(kind, text).Paths {
		if strings.Contains(written, "*") { // the members of a workspace
			written, _ = doublestar.SplitPattern(written)
		}
		file := shell.Resolve(dir, c.withHome(written))
		if _, inside := c.relative(file); inside {
			continue
		}
		if target, ok := c.outside(file); ok {
			name, _ := c.relative(source)
			return "its " + name + " uses " + target + ", which is outside the repository"
		}
	}
	return ""
}

func (c Check) withHome(word string) string {
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		return filepath.Join(c.home(), rest)
	}
	return word
}
