package outside

import (
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/tool"
)

// reader returns the local paths that a manifest names, as they are written.
// A file that its own tool couldn't read names none.
type reader func(text string) []string

// readerOf returns the reader of a file by its last name, or nil, and whose file it is.
func readerOf(name string) (reader, *tool.Runtime) {
	switch name {
	case "go.mod":
		return goModPaths, tool.Go
	case "package.json":
		return packagePaths, tool.Node
	case "pnpm-workspace.yaml":
		return pnpmPaths, tool.Node
	case "Cargo.toml":
		return cargoPaths, tool.Rust
	case "pyproject.toml", "Pipfile", "uv.toml", "pixi.toml", "tox.toml":
		return pythonPaths, tool.Python
	case "tox.ini", "setup.cfg", "environment.yml", "environment.yaml":
		return requirementPaths, tool.Python
	}
	if strings.HasSuffix(name, ".txt") || strings.HasSuffix(name, ".in") {
		return requirementPaths, tool.Python
	}
	return nil, nil
}

// dependency names a manifest that takes code from outside the repository, or
// is empty. It reads those of the scope, and those from the check's directory up.
func (c Check) dependency() string {
	above := slices.Collect(npm.Upward(c.Dir))
	mayUse := map[*tool.Runtime]bool{}
	for _, runtime := range tool.Runtimes {
		mayUse[runtime] = tool.MayUse(c.Args, runtime)
	}
	manifests := c.Tree.Select(source.Scope{}).Named(math.MaxInt, func(name string) bool {
		_, owner := readerOf(name)
		return mayUse[owner]
	})
	inModule := false
	for _, name := range manifests {
		dir, base := path.Dir(name), path.Base(name)
		isText := shell.Listed(".txt .in", path.Ext(base))
		if isText && !strings.Contains(path.Base(dir)+base, "requirements") || !c.Files.Has(name) && !slices.Contains(above, dir) {
			continue
		}
		read, _ := readerOf(base)
		clause := c.uses(c.abs(name), c.abs(dir), read)
		switch {
		case clause != "":
		case isText: // pip reads its paths from where it is started
			clause = c.uses(c.abs(name), c.abs(c.Dir), read)
		case base == "package.json" && !slices.Contains(above, dir):
			clause = c.linkedPackage(dir, "")
		}
		if inModule = inModule || base == "go.mod"; clause != "" {
			return clause
		}
	}
	if !mayUse[tool.Go] {
		return ""
	}
	for _, file := range tool.GoWorkspaces(c.Root, c.Dir, c.Args, c.Env) {
		// A workspace above the repository concerns it only if it has a module.
		if _, inside := c.relative(file); inside || inModule {
			if clause := c.uses(file, filepath.Dir(file), goWorkPaths); clause != "" {
				return clause
			}
		}
	}
	return ""
}

// uses names the first path of a manifest that leaves the repository from dir, or is empty.
func (c Check) uses(manifest, dir string, read reader) string {
	text, _ := tool.ReadSmall(manifest)
	for _, written := range read(strings.TrimPrefix(text, "\ufeff")) {
		if strings.Contains(written, "*") { // the members of a workspace
			written, _ = doublestar.SplitPattern(written)
		}
		file := shell.Resolve(dir, c.withHome(written))
		if _, inside := c.relative(file); inside {
			continue
		}
		if target, ok := c.outside(file); ok {
			name, _ := c.relative(manifest)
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
