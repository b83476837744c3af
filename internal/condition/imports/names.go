package imports

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/tool"
)

var (
	// inert files lead to no other file, even when a check reads them.
	inert = []string{
		".md", ".rst", ".adoc", ".lock", ".sum", ".snap", ".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".ico", ".woff",
		".woff2", ".ttf", ".otf", ".pdf", ".mp3", ".mp4", ".zip", ".gz", ".tgz", ".wasm", ".map", ".csv", ".po",
		".gitignore", ".dockerignore", ".prettierignore", ".eslintignore", ".npmignore", ".gitattributes",
	}
	settingsFormats = []string{".json", ".jsonc", ".json5", ".yaml", ".yml", ".toml", ".ini", ".cfg"}
	// These are read in a folder that is taken whole, since nothing says what runs them.
	otherScripts  = []string{".sh", ".bash", ".mk", ".xml", ".txtar"}
	otherProjects = []string{".kts", ".gradle", ".csproj"}
	otherCode     = []string{".rb", ".php", ".ex", ".exs", ".java", ".kt", ".cs", ".swift", ".dart"}
)

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, path.Ext(name))
}

// manifestLanguage returns the language for which a file makes its folder a project, or nil.
func manifestLanguage(name string) *tool.Language {
	for _, l := range tool.Languages {
		if l.IsManifest(name) {
			return l
		}
	}
	return nil
}

func isSettings(name string) bool {
	return slices.ContainsFunc(tool.Languages[:], func(l *tool.Language) bool { return l.IsSettings(name) })
}

func isInert(name string) bool {
	generated := tool.HoldsAny(path.Base(name), "-lock.", ".min.") || tool.HoldsAny("/"+name, "/.yarn/", "/node_modules/")
	return generated || hasExtension(name, inert...)
}

func isTSConfig(name string) bool {
	return path.Ext(name) == ".json" && tool.HoldsAny(path.Base(name), "tsconfig", "jsconfig")
}

// importNames returns the words by which other projects of its language can ask for a project.
func (g *Graph) importNames(p *project, file string) (names []string) {
	for _, name := range g.manifest(file).Names {
		names = append(names, name)
		if p.language != tool.JavaScript {
			names = append(names, strings.ReplaceAll(name, "-", "_"), strings.ReplaceAll(name, "_", "-"))
		}
	}
	switch p.language {
	case tool.PythonSource:
		for _, name := range g.under(p.dir) {
			top, _, _ := strings.Cut(strings.TrimPrefix(relative(p.dir, name), "src/"), "/")
			isPackage := path.Base(name) == "__init__.py" && g.owner(name) == p
			if isPackage && !slices.Contains([]string{"__init__.py", "test", "tests", "docs", "examples", "scripts"}, top) {
				names = append(names, top)
			}
		}
	case tool.RustSource: // a workspace may know a member by another name
		for dir := range above(p.dir) {
			for name, to := range g.manifest(path.Join(dir, "Cargo.toml")).Crates {
				if path.Join(dir, to) == p.dir {
					names = append(names, name)
				}
			}
		}
	}
	return names
}
