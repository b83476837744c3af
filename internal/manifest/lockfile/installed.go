// Package lockfile finds JavaScript packages that are installed at other versions
// than their lockfile names, as after a pull without an install. A check that
// ran on them says nothing about the code.
//
// Each lockfile is read into one kind of graph. The graph is then followed on
// disk as Node.js would resolve it, and compared with each package's own
// package.json.
package lockfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/message"
)

// Find returns a clause that names one package at the wrong version, and the fix, or "" when
// there is none. It looks at the lockfiles from each of dirs up to root; all
// are absolute. A package that is absent, and a lockfile that can't be
// understood, don't count.
func Find(root string, dirs ...string) string {
	// A lockfile left inside another lockfile's workspace is read by nobody.
	var workspaces []string
	for _, level := range levelsOf(root, dirs) {
		project := filepath.Join(root, level)
		if !exists(filepath.Join(project, modules)) || slices.Contains(workspaces, project) {
			continue
		}
		var clauses []string
		candidates := inUse(project)
		d := &disk{project: project}
		for _, kind := range candidates {
			stop := d.readAhead()
			lock := kind.read(project, readFile(filepath.Join(project, kind.file)))
			stop()
			for _, importer := range lock.importers {
				workspaces = append(workspaces, filepath.Join(project, importer.dir))
			}
			if found, ok := d.compare(lock); ok {
				clauses = append(clauses, found.clause(kind, root, level))
			}
		}
		if len(clauses) > 0 && len(clauses) == len(candidates) {
			return clauses[0]
		}
	}
	return ""
}

// levelsOf returns root and the directories from there down to each of dirs, as paths from root, the higher first.
func levelsOf(root string, dirs []string) []string {
	var levels []string
	for _, dir := range dirs {
		for rel, _ := filepath.Rel(root, dir); rel != "." && filepath.IsLocal(rel); rel = filepath.Dir(rel) {
			levels = append(levels, rel)
		}
	}
	slices.Sort(levels)
	return slices.Insert(slices.Compact(levels), 0, ".")
}

// lockfileKind is a lockfile's name, and what goes with it.
type lockfileKind struct {
	manager string
	file    string
	// markers are files that each install of this manager writes in node_modules.
	markers []string
	read    func(project, text string) *lockfile
}

// kinds lists each manager's lockfiles in the order in which it prefers them.
func kinds() []lockfileKind {
	return []lockfileKind{
		{"npm", "npm-shrinkwrap.json", []string{".package-lock.json"}, readNPM},
		{"npm", "package-lock.json", []string{".package-lock.json"}, readNPM},
		{"pnpm", "pnpm-lock.yaml", []string{".modules.yaml", ".pnpm/lock.yaml"}, readPNPM},
		{"yarn", "yarn.lock", []string{".yarn-integrity", ".yarn-state.yml"}, readYarn},
		{"bun", "bun.lock", nil, readBun},
		// This one is binary. It only shows that another lockfile may be stale.
		{"bun", "bun.lockb", nil, func(_, _ string) *lockfile { return &lockfile{} }},
	}
}

// inUse returns the lockfiles that may be the project's real one. Of several,
// that is the one of package.json's packageManager, or else of the manager that
// installed last. Bun leaves no mark, so it can't be ruled out.
func inUse(project string) []lockfileKind {
	var present []lockfileKind
	for _, kind := range kinds() {
		preferred := len(present) > 0 && present[len(present)-1].manager == kind.manager
		if !preferred && exists(filepath.Join(project, kind.file)) {
			present = append(present, kind)
		}
	}
	if len(present) < 2 {
		return present
	}
	declared, _, _ := strings.Cut(gjson.Get(readManifest(project), "packageManager").Str, "@")
	var latest string
	var latestTime time.Time
	for _, kind := range present {
		if kind.manager == declared {
			return []lockfileKind{kind}
		}
		for _, marker := range kind.markers {
			if info, err := os.Stat(filepath.Join(project, modules, marker)); err == nil && info.ModTime().After(latestTime) {
				latest = kind.manager
				latestTime = info.ModTime()
			}
		}
	}
	return slices.DeleteFunc(present, func(kind lockfileKind) bool {
		return latest != "" && kind.manager != latest && kind.markers != nil
	})
}

// mismatch is one package at the wrong version.
type mismatch struct{ name, installed, locked, dir string }

func (m mismatch) clause(kind lockfileKind, root, level string) string {
	command := kind.manager + " install"
	if kind.manager == "npm" && npmIsMistaken(filepath.Join(root, level), m) {
		command = "npm ci"
	}
	clause := fmt.Sprintf("%s is installed at %s, but %s names %s; run %s",
		m.name, m.installed, filepath.ToSlash(filepath.Join(level, kind.file)), m.locked, command)
	if level != "." {
		clause += " in " + filepath.ToSlash(level)
	}
	return message.Inert(clause)
}
