package condition

import (
	"bytes"
	"cmp"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/tool"
)

// innerCaches is the tools' own caches of verdicts that may answer in a run. One that starts empty hides nothing.
type innerCaches struct {
	// env is the command's environment. It moves some such caches and, in a run for CI, turns others off.
	env []string
	// warm are those that the check's words ask for, and that hold something.
	warm []*tool.InnerCache
	// lying are those that lie in its folders without being asked for. A tool that uses one writes it again.
	lying []cacheFile
	// bySign are those of which only the output tells.
	bySign []signed
}

type cacheFile struct {
	cache   *tool.InnerCache
	path    string
	written time.Time
}

type signed struct {
	cache *tool.InnerCache
	// redirected says that the tool's output goes to a file or through another program.
	redirected bool
}

func findInnerCaches(m Machine, p plan) innerCaches {
	found := innerCaches{env: m.Env}
	found.moveCompiled(m, p)
	for _, s := range p.steps {
		dir := filepath.Join(m.Root, s.dir)
		inner := s.Tool.InnerCache
		if s.guessed && s.runtime == tool.Go {
			inner = tool.Named("go").InnerCache
		}
		switch {
		case inner == nil && s.language() == tool.JavaScript && s.Role == walk.Unknown:
			found.addLying(m, dir)
		case inner == nil, inner.FolderVariable != "":
		case inner.File != "" && inner.On.In(s.Own):
			files := cacheFiles(dir, cmp.Or(inner.FileOptions.Value(s.Own), inner.File))
			if !expr.Known(inner.FileOptions.Value(s.Own)) || len(files) > 0 && !emptied(m, files) {
				found.warm = append(found.warm, inner)
			}
		case inner.File == "" && (s.Tool.Kind == tool.TestRunner || s.Tool.Kind == tool.TaskRunner || s.guessed):
			found.addBySign(m, s, inner)
		}
	}
	return found
}

// moveCompiled gives a cache of compiled sources a folder that is new whenever something that it would miss has
// changed. An edit of a source file keeps the folder, so the check keeps its speed and its pass counts anywhere.
func (c *innerCaches) moveCompiled(m Machine, p plan) {
	folders := m.Cache.Sub("compiled")
	for t := range tool.All() {
		if t.InnerCache == nil || t.InnerCache.FolderVariable == "" || !p.mayStart(m.Root, t) {
			continue
		}
		folder := folders.Sub(besidesSources(m, t.Language))
		if folder.Make() != nil {
			c.warm = append(c.warm, t.InnerCache)
			continue
		}
		_ = os.Chtimes(string(folder), time.Time{}, time.Now()) // so that it is the last to go
		removeIdle(folders)
		c.env = append(slices.Clone(c.env), t.InnerCache.FolderVariable+"="+string(folder))
	}
}

// removeIdle removes all but the newest folders, and none that a run may still be using.
func removeIdle(folders cache.Dir) {
	const (
		kept       = 12
		longestRun = 2 * time.Hour
	)
	entries, _ := os.ReadDir(string(folders))
	recent := 0
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) < longestRun {
			recent++
		}
	}
	folders.Trim(max(kept, recent), math.MaxInt64)
}

// mayStart reports whether the check starts a tool, or a script of its language in a project that has it installed.
func (p plan) mayStart(root string, t *tool.Tool) bool {
	return slices.ContainsFunc(p.steps, func(s step) bool {
		isScript := s.language() == t.Language && s.Role == walk.Unknown && s.Kind != walk.Followed
		return s.Tool.Tool == t || isScript && (s.guessed || isInPackages(root, s.dir, t.Names[0]))
	})
}

// besidesSources returns a digest of the working tree that an edit of a language's source, or of prose, leaves as it is.
func besidesSources(m Machine, language *tool.Language) string {
	text := []byte(m.Root)
	for _, leaf := range m.Tree.Leaves() {
		text = append(append(text, 0), leaf.Path...)
		if !language.IsSource(leaf.Path) && path.Ext(leaf.Path) != ".md" {
			text = append(append(text, 0), leaf.ID...)
		}
	}
	return cache.Name(string(text))
}

// cacheFiles returns the files of a cache that is kept at a path. In a folder, each has a name such as .cache_1x2y3z or xo-cache.json.
func cacheFiles(dir, location string) []string {
	location = shell.Resolve(dir, strings.ReplaceAll(location, expr.Root, dir))
	info, err := os.Stat(location)
	if err != nil {
		return nil
	}
	if !info.IsDir() {
		return []string{location}
	}
	files, _ := filepath.Glob(filepath.Join(escape(location), ".*cache_*"))
	named, _ := filepath.Glob(filepath.Join(escape(location), "*xo-cache.json"))
	return append(files, named...)
}

// emptied removes a cache's files if the run is for CI, and reports whether they are gone.
func emptied(m Machine, files []string) bool {
	return ForCI(m.Env) && !slices.ContainsFunc(files, func(file string) bool { return os.Remove(file) != nil })
}

func (c *innerCaches) addLying(m Machine, dir string) {
	for t := range tool.All() {
		if t.InnerCache == nil || t.InnerCache.File == "" {
			continue
		}
		for _, file := range cacheFiles(dir, t.InnerCache.File) {
			if info, err := os.Stat(file); err == nil && !emptied(m, []string{file}) {
				c.lying = append(c.lying, cacheFile{t.InnerCache, file, info.ModTime()})
			}
		}
	}
}

func (c *innerCaches) addBySign(m Machine, s step, inner *tool.InnerCache) {
	options, ownOptions := s.Lookup(inner.OffVariable)
	if !ownOptions {
		options = tool.Setting(inner.OffVariable, c.env)
	}
	// Given no package, go test runs the one in its folder, and never from the cache.
	namesNoPackage := s.Tool.Is("go") && !slices.ContainsFunc(s.Own[2:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	if namesNoPackage || inner.Off.In(s.Own) || inner.Off.In(strings.Fields(options)) || options == inner.OffValue {
		return
	}
	takesOptions := strings.HasPrefix(inner.OffValue, "-")
	if ForCI(m.Env) && !ownOptions && (takesOptions || options == "") {
		c.env = append(slices.Clone(c.env), inner.OffVariable+"="+strings.TrimSpace(options+" "+inner.OffValue))
		return
	}
	c.bySign = append(c.bySign, signed{inner, s.Context.Has(shell.Stdout | shell.Substitution)})
}

func (c innerCaches) stays(end Ending) (stays []check.Stay) {
	used := slices.Clone(c.warm)
	for _, file := range c.lying {
		if info, err := os.Stat(file.path); err == nil && !info.ModTime().Equal(file.written) {
			used = append(used, file.cache)
		}
	}
	for _, each := range c.bySign {
		sign := each.cache.Used
		mayBeUsed := !end.OutputSeen || end.shows(sign.Text) || (each.redirected || sign.NeedsSummary) && !end.shows(sign.Summary)
		knownUnused := end.Uncached && each.cache == tool.Named("go").InnerCache
		if mayBeUsed && !knownUnused {
			used = append(used, each.cache)
		}
	}
	for _, inner := range used {
		stays = append(stays, check.Stay{Reason: check.InnerCache, Name: inner.Name})
	}
	return stays
}

// shows reports whether the run is known to have printed a text, in any colours.
func (e Ending) shows(text string) bool {
	colours := regexp.MustCompile("\x1b\\[[0-9;]*m")
	return e.OutputSeen && bytes.Contains(colours.ReplaceAll(e.Output, nil), []byte(text))
}
