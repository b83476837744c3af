package setup

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/catalog/tree"
	"github.com/hushrun/hushrun/internal/shell"
)

const (
	// Past these, a monorepo gets one scope, and init stays quick.
	maxProjects   = 40
	maxGraphBytes = 16 << 20

	manifests = "package.json go.mod Cargo.toml pyproject.toml"
)

// project is a folder with a manifest, below the root and in no other project.
type project struct {
	dir string
	// name is what its siblings would import it as.
	name string
	// sources is the glob of its files that can be left out.
	sources string
	files   []string
}

// graph finds which projects may use which, from the text of their files: one
// that names another's package or folder anywhere is taken to use it.
type graph struct {
	fsys     fs.FS
	projects []*project
	// shared are the files in no project that any may reach without a path: tools' settings, and a workspace's own code.
	shared []string
	all    []string
	texts  map[string]string
	left   int
}

func newGraph(fsys fs.FS, files []string) *graph {
	g := &graph{fsys: fsys, all: files, texts: map[string]string{}, left: maxGraphBytes}
	byDepth := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !shell.Listed(manifests, path.Base(name)) || path.Dir(name) == "." })
	slices.SortStableFunc(byDepth, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	for _, name := range byDepth {
		if dir := path.Dir(name); g.projectOf(dir) == nil && len(g.projects) <= maxProjects && !strings.ContainsAny(dir, `*?[{\!`) {
			g.projects = append(g.projects, g.newProject(name))
		}
	}
	for _, name := range files {
		if own := g.projectOf(name); own != nil {
			own.files = append(own.files, name)
		} else if path.Ext(name) == ".rs" || path.Ext(name) == ".go" && g.has("go.work") ||
			mentions(path.Base(name), ".config. .workspace. eslintrc babelrc prettierrc mocharc conftest.py .golangci") && strings.Count(name, "/") < 2 {
			g.shared = append(g.shared, name)
		}
	}
	return g
}

func (g *graph) newProject(manifest string) *project {
	own, text := &project{dir: path.Dir(manifest), sources: path.Dir(manifest)}, g.text(manifest)
	// In a Go or Cargo workspace, every member's manifest bears on the versions that the others get.
	switch base := path.Base(manifest); {
	case base == "package.json":
		own.name = gjson.Get(strings.TrimPrefix(text, "\ufeff"), "name").String()
		return own
	case base == "go.mod" && g.has("go.work"):
		own.sources += "/**/*.go"
	case base == "Cargo.toml" && g.has("Cargo.toml"):
		own.sources += "/**/*.rs"
	}
	for line := range strings.Lines(text) {
		if words := strings.Fields(strings.Replace(line, "=", " ", 1)); len(words) > 1 && (words[0] == "module" || words[0] == "name") && own.name == "" {
			own.name = strings.Trim(words[1], `"'`)
		}
	}
	return own
}

func (g *graph) has(name string) bool {
	_, found := slices.BinarySearch(g.all, name)
	return found
}

func (g *graph) projectOf(name string) *project {
	if i := slices.IndexFunc(g.projects, func(own *project) bool { return inside(name, own.dir) }); i >= 0 {
		return g.projects[i]
	}
	return nil
}

// text returns a file, or nothing of a binary one. What can't be read spends the whole budget.
func (g *graph) text(name string) string {
	text, ok := g.texts[name]
	if !ok && g.left >= 0 && !shell.Listed(".md .png .jpg .jpeg .gif .webp .ico .svg .woff .woff2 .ttf .pdf .mp4 .lock .sum", path.Ext(name)) {
		file, err := tree.Read(g.fsys, name)
		if err != nil {
			g.left = -1
			return ""
		}
		if g.left -= len(file.Text) + 4<<10; !strings.Contains(file.Text, "\x00") {
			text = file.Text
		}
		g.texts[name] = text
	}
	return text
}

// unusedBy returns globs for the projects that start can't reach, or nil in doubt.
func (g *graph) unusedBy(start *project) (globs []string) {
	used, queue, seen := map[*project]bool{start: true}, slices.Concat(start.files, g.shared), map[string]bool{}
	root := gjson.Parse(g.rootManifest())
	for ; len(queue) > 0 && g.left >= 0 && len(g.projects) <= maxProjects; queue = queue[1:] {
		name := queue[0]
		if seen[name] {
			continue
		}
		seen[name] = true
		text := g.text(name)
		reached, ok := g.climbs(name, text)
		if !ok {
			return nil
		}
		queue = append(queue, reached...)
		for _, other := range g.projects {
			// What the root depends on is in every package's reach.
			hoisted := other.name != "" && strings.Contains(root.Get("dependencies").Raw+root.Get("devDependencies").Raw, `"`+other.name+`"`)
			if !used[other] && (hoisted || other.namedIn(text) || slices.ContainsFunc(reached, func(file string) bool { return inside(file, other.dir) })) {
				used[other], queue = true, append(queue, other.files...)
			}
		}
	}
	for _, other := range g.projects {
		if !used[other] && len(queue) == 0 && g.left >= 0 {
			globs = append(globs, other.sources)
		}
	}
	return globs
}

func (g *graph) rootManifest() string {
	if g.has("package.json") {
		return strings.TrimPrefix(g.text("package.json"), "\ufeff")
	}
	return ""
}

// climbs returns the files outside its project that a file reaches with "..".
// ok is false if one such path leads to no file, since then it may be built at run time.
func (g *graph) climbs(name, text string) (reached []string, ok bool) {
	own := g.projectOf(name)
	if strings.Contains(text, "--show-toplevel") {
		return nil, false
	}
	if !strings.Contains(text, "..") {
		return nil, true
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n(),;=:[]", r) }) {
		quoted := strings.ContainsAny(word, "\"'`")
		word = strings.Trim(word, "\"'`")
		at := strings.Index(word, "../")
		switch {
		case word == ".." && (quoted || path.Ext(name) != ".rs"): // Rust has it in patterns
			return nil, false
		case at < 0 || at > 0 && word[at-1] == '.':
			continue
		}
		// The path may start at the file, or at the folder in which the check runs.
		target := path.Join(path.Dir(name), word[at:])
		if own != nil && inside(target, own.dir) && g.matching(target) != nil {
			continue
		}
		files := g.matching(target)
		if files == nil && own != nil {
			files = g.matching(path.Join(own.dir, word[at:]))
		}
		if files == nil && !strings.Contains(word, "node_modules") {
			return nil, false
		}
		reached = append(reached, files...)
	}
	return reached, true
}

// matching returns the files that a path may mean: itself, with another extension, or a folder.
func (g *graph) matching(target string) (files []string) {
	if target == "." || !fs.ValidPath(target) {
		return nil
	}
	if stem(target) != "" {
		target = strings.TrimSuffix(target, path.Ext(target))
	}
	from, _ := slices.BinarySearch(g.all, target)
	for _, name := range g.all[from:] {
		rest, ok := strings.CutPrefix(name, target)
		if !ok {
			break
		}
		if rest == "" || rest[0] == '.' || rest[0] == '/' {
			files = append(files, name)
		}
	}
	return files
}

// namedIn reports whether a text holds the project's package or folder, or a glob of its parent.
func (own *project) namedIn(text string) bool {
	base := path.Base(own.dir)
	for _, word := range [...]string{own.name, strings.ReplaceAll(own.name, "-", "_"), own.dir + "/", `"` + base + `"`, "'" + base + "'", path.Dir(own.dir) + "/*", `"` + path.Dir(own.dir) + `"`} {
		for rest := text; word != "" && !strings.HasPrefix(word, "./") && word != `"."`; {
			before, after, found := strings.Cut(rest, word)
			if !found {
				break
			}
			if (before == "" || !isWordByte(before[len(before)-1])) && (after == "" || !isWordByte(after[0]) || !isWordByte(word[len(word)-1])) {
				return true
			}
			rest = after
		}
	}
	return false
}

func isWordByte(b byte) bool {
	return b == '_' || b == '-' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}
