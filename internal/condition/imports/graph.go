// Package imports works out which of a monorepo's projects a check can't read.
//
// It starts from the commands that the check and its job run, and follows what
// their files import and the paths that they spell. A mention that may be a use
// counts as one, and a path that can't be followed takes in every folder that
// it could lead to.
package imports

import (
	"errors"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hushrun/hushrun/internal/manifest"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/internal/tool"
)

// maxBytes bounds what one graph reads, and so the time that init takes.
const maxBytes = 64 << 20

// project is a folder with one language's manifest.
type project struct {
	dir      string
	language *tool.Language
	// workspace says that it is the root of a JavaScript workspace, whose files belong to no one package.
	workspace bool
}

// Graph is a repository's projects, and what its files lead to. It isn't safe for concurrent use.
type Graph struct {
	fsys fs.FS
	// files is sorted.
	files    []string
	projects map[string][]*project
	named    func() map[*tool.Language]map[string][]*project
	// spent is how many bytes have been read.
	spent atomic.Int64

	// What has been worked out, for every set to share.
	references     map[string][]reference
	textReferences map[passage][]reference
	links, texts   map[string]string
	folderEnds     map[string]bool
	manifests      map[string]manifest.Manifest
}

// New returns the graph of the given files, which are sorted. It reads them as they are needed.
func New(fsys fs.FS, files []string) *Graph {
	files = slices.DeleteFunc(slices.Clone(files), release.InRepositoryFolder) // hushrun's launcher is no project
	g := &Graph{
		fsys: fsys, files: files, projects: map[string][]*project{}, manifests: map[string]manifest.Manifest{},
		references: map[string][]reference{}, textReferences: map[passage][]reference{}, links: map[string]string{}, texts: map[string]string{},
	}
	g.named = sync.OnceValue(g.nameProjects)
	for _, name := range files {
		l := manifestLanguage(name)
		dir := path.Dir(name)
		switch {
		case l == nil, g.projectAt(dir, l) != nil:
		case path.Base(name) == "setup.py" && g.has(path.Join(dir, "__init__.py")): // a module
		case l == tool.OtherSource && (dir == "." || slices.ContainsFunc(g.under(dir), isApple)): // its Gemfile is for tools
		default:
			g.projects[dir] = append(g.projects[dir], &project{dir, l, l == tool.JavaScript && g.isWorkspace(dir)})
		}
	}
	return g
}

func isApple(name string) bool {
	return path.Base(name) == "Package.swift" || strings.Contains(name, ".xcodeproj/")
}

// Several reports whether projects lie in more than one folder.
func (g *Graph) Several() bool { return len(g.projects) > 1 }

func (g *Graph) nameProjects() map[*tool.Language]map[string][]*project {
	named := map[*tool.Language]map[string][]*project{}
	for _, l := range tool.Languages {
		named[l] = map[string][]*project{}
		for _, file := range g.files {
			if !l.IsManifest(file) {
				continue
			}
			p := g.projectAt(path.Dir(file), l)
			if p == nil {
				continue
			}
			for _, name := range g.importNames(p, file) {
				if name != "" && !slices.Contains(named[l][name], p) {
					named[l][name] = append(named[l][name], p)
				}
			}
		}
	}
	return named
}

// projectsNamed returns the projects that a word of a language asks for.
func (g *Graph) projectsNamed(l *tool.Language, word string) []*project {
	for named := g.named()[l]; word != ""; {
		if found := named[word]; found != nil {
			return found
		}
		separators := "/@"
		if l == tool.PythonSource || l == tool.RustSource {
			separators = "."
		}
		word = word[:max(0, strings.LastIndexAny(word, separators))]
	}
	return nil
}

func (g *Graph) projectAt(dir string, l *tool.Language) *project {
	for _, p := range g.projects[dir] {
		if p.language == l {
			return p
		}
	}
	return nil
}

// nearest returns the innermost project of a language that holds a path, or nil.
func (g *Graph) nearest(name string, l *tool.Language) *project {
	for dir := range npm.Upward(name) {
		if p := g.projectAt(dir, l); p != nil {
			return p
		}
	}
	return nil
}

// owner returns the innermost project that holds a path, or nil. Of two in one folder, it prefers that of the file's language.
func (g *Graph) owner(name string) *project {
	for dir := range npm.Upward(name) {
		if here := g.projects[dir]; here != nil {
			holds := func(p *project) bool { return p.language.IsSource(name) || p.language.IsManifest(name) }
			return here[max(0, slices.IndexFunc(here, holds))]
		}
	}
	return nil
}

// isWorkspace reports whether the folder of a package.json is there to hold its members.
func (g *Graph) isWorkspace(dir string) bool {
	return g.manifest(path.Join(dir, "package.json")).Members || g.manifest(path.Join(dir, "pnpm-workspace.yaml")).Members
}

func (g *Graph) has(name string) bool {
	_, found := slices.BinarySearch(g.files, name)
	return found
}

func (g *Graph) withPrefix(prefix string) []string {
	from, _ := slices.BinarySearch(g.files, prefix)
	to, _ := slices.BinarySearch(g.files, prefix+"\xff")
	return g.files[from:to]
}

func (g *Graph) under(dir string) []string {
	if dir == "." {
		return g.files
	}
	return g.withPrefix(dir + "/")
}

// entries yields what a folder holds, each with whether it is a folder.
func (g *Graph) entries(dir string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for rest := g.under(dir); len(rest) > 0; {
			base, _, isFolder := strings.Cut(relative(dir, rest[0]), "/")
			name := path.Join(dir, base)
			size := 1
			if isFolder {
				size = len(g.under(name))
			}
			rest = rest[size:]
			if !yield(name, isFolder) {
				return
			}
		}
	}
}

// linkTarget returns the path in the repository that a file is a link to, or "".
func (g *Graph) linkTarget(name string) string {
	target, known := g.links[name]
	if !known {
		if text, err := fs.ReadLink(g.fsys, name); err == nil && !path.IsAbs(text) && fs.ValidPath(path.Join(path.Dir(name), text)) {
			target = path.Join(path.Dir(name), text)
		}
		g.links[name] = target
	}
	return target
}

// settings returns a manifest or the like, or "". If it can't be read, a scan of it says so.
func (g *Graph) settings(name string) string {
	text, known := g.texts[name]
	if !known {
		text, _ = g.read(name)
		g.texts[name] = text
	}
	return text
}

// manifest returns what a manifest declares, or nothing if there is none.
func (g *Graph) manifest(name string) manifest.Manifest {
	if _, known := g.manifests[name]; !known {
		g.manifests[name] = manifest.Read(name, g.settings(name))
	}
	return g.manifests[name]
}

var errTooMuch = errors.New("there are over 64 MiB to read")

// read returns a file's text, or nothing for a binary file, a submodule or a file that is gone.
func (g *Graph) read(name string) (string, error) {
	info, err := fs.Stat(g.fsys, name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if g.spent.Add(info.Size()) > maxBytes {
		return "", errTooMuch
	}
	data, err := fs.ReadFile(g.fsys, name)
	if slices.Contains(data[:min(len(data), 1<<10)], 0) && tool.LanguageOf(name) == nil {
		return "", err
	}
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

func inside(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

func relative(dir, name string) string {
	if dir == "." {
		return name
	}
	return strings.TrimPrefix(name, dir+"/")
}

// above yields the folders that hold a path, innermost first.
func above(name string) iter.Seq[string] {
	if name == "." {
		return slices.Values([]string(nil))
	}
	return npm.Upward(path.Dir(name))
}
