package setup

// An edit to a README shouldn't run the tests. This gives tests and type checks an exclude for the prose that they don't name.

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/condition/imports"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// maxProseGlobs keeps hushrun.yaml short. Those that cover the most files are written.
const maxProseGlobs = 8

// excludeProse returns, by check, the settings that let a newly wrapped one skip after an edit to prose.
// It also takes out of each verified exclude the prose that its check has come to name.
func (p *planner) excludeProse() map[string][]edit.Entry {
	files, _ := p.Repo.Files(p.ctx) // with none, no prose is left out
	if !slices.ContainsFunc(files, imports.IsProse) {
		return nil
	}
	already := map[string][]*walk.Command{}
	for _, seq := range slices.Concat(p.inCI, p.typed) {
		for _, cmd := range seq.commands {
			if cmd.Kind == walk.Wrapped {
				already[cmd.Name] = append(already[cmd.Name], cmd.Command)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(already)) {
		if p.Config.Checks[name].Verify {
			p.narrowExclude(name, already[name], files)
		}
	}
	added := map[string][]*walk.Command{}
	for _, s := range p.wraps {
		if s.keepsWholeTree() {
			continue
		}
		for _, c := range s.calls {
			started := &walk.Command{Dir: c.first().Dir, Args: c.first().Words, Scope: s.scope}
			if s.form == quoted {
				started.Args = []string{"sh", "-c", c.Source.Text[s.statement.from:s.statement.to]}
			}
			added[s.name] = append(added[s.name], started)
		}
	}
	entries := map[string][]edit.Entry{}
	for _, name := range slices.Sorted(maps.Keys(added)) {
		if _, hasSettings := p.Config.Checks[name]; hasSettings || already[name] != nil {
			continue
		}
		if globs := proseGlobs(p.readProse(added[name], files)); globs != nil {
			entries[name] = verifiedExclude(globs)
			p.explain(config.FileName, "%s leaves out the prose that nothing in it names", name)
		}
	}
	return entries
}

// readProse returns the files that a check's scopes hold, and which prose among them its calls may read.
func (p *planner) readProse(calls []*walk.Command, all []string) (held []string, prose *imports.Prose) {
	var programs []walk.Program
	var scopes []string
	seen := map[string]bool{}
	for _, c := range calls {
		scopes = appendNew(scopes, c.Scope)
		if id := fmt.Sprintf("%q %q", c.Dir, c.Args); !seen[id] { // a matrix repeats its calls
			seen[id] = true
			programs = append(programs, p.scripts.Start(c.Dir, c.Args).Programs...)
		}
	}
	held = slices.DeleteFunc(slices.Clone(all), func(file string) bool {
		return covers(p.Config.Exclude, file) || !slices.ContainsFunc(scopes, func(name string) bool {
			scope := p.Config.Scopes[name]
			return (scope.Include == nil || covers(scope.Include, file)) && !covers(scope.Exclude, file)
		})
	})
	return held, imports.New(p.fsys, held).Prose(programs)
}

// narrowExclude replaces the globs that leave out prose which a check reads.
func (p *planner) narrowExclude(name string, calls []*walk.Command, all []string) {
	files, prose := p.readProse(calls, all)
	var why string
	var kept []string
	for _, glob := range p.Config.Checks[name].Exclude {
		reader := prose.ReaderOfAny(func(file string) bool { return covers([]string{glob}, file) })
		why = cmp.Or(why, reader)
		if reader == "" {
			kept = append(kept, glob)
		}
	}
	if why == "" {
		return
	}
	kept = appendNew(kept, proseGlobs(files, prose)...)
	if p.draft.SetList(p.document(config.FileName).Get("checks", name), "exclude", list(kept)) {
		p.explain(config.FileName, "%s leaves out less: %s", name, why)
	} else {
		p.note("Check %s leaves out too much: %s. Set its exclude to %s.", name, why, list(kept))
	}
}

// proseGlobs returns globs of the prose that isn't read. A wildcard also covers the files
// that are added later, so it stands only for a folder in which no prose could be read.
func proseGlobs(files []string, prose *imports.Prose) []string {
	if prose.All != "" {
		return nil
	}
	// risky holds each folder in which prose is or would be read, and holdsRisky those with the folders above them.
	risky := map[string]bool{}
	holdsRisky := map[string]bool{}
	for i, file := range files {
		dir := path.Dir(file)
		isNewFolder := i == 0 || dir != path.Dir(files[i-1])
		if imports.IsProse(file) && prose.Reader(file) != "" || isNewFolder && prose.Reader(path.Join(dir, "*")) != "" {
			risky[dir] = true
			for above := range npm.Upward(dir) {
				holdsRisky[above] = true
			}
		}
	}
	counts := map[string]int{}
	for _, file := range files {
		if !imports.IsProse(file) || strings.ContainsAny(file, `*?[]{}\!`) || prose.Reader(file) != "" {
			continue
		}
		glob := file
		if !risky[path.Dir(file)] {
			glob = path.Join(path.Dir(file), "*"+path.Ext(file))
		}
		for dir := range npm.Upward(path.Dir(file)) {
			if !holdsRisky[dir] {
				glob = path.Join(dir, "**", "*"+path.Ext(file))
			}
		}
		counts[glob]++
		if path.Dir(file) == "." { // the files at the top are edited most
			counts[glob] += 2
		}
	}
	globs := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	return slices.Sorted(slices.Values(globs[:min(len(globs), maxProseGlobs)]))
}
