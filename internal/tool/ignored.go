package tool

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// Dotenv are the files of variables that runners and frameworks load in a test, unasked.
var Dotenv = list{".env", ".env.local", ".env.test", ".env.test.local"}

// Bytecode is the folder of the compiled modules that Python opens in place of their source.
const Bytecode = "__pycache__"

// InstallMarkers show that an ignored folder holds installed packages, whatever its name:
// a virtualenv, a conda environment, or the vendor folder of Composer, Go or Bundler.
var InstallMarkers = list{"pyvenv.cfg", "conda-meta", "autoload.php", "modules.txt", "bundle/ruby"}

// bookkeeping are patterns for the names of what tools keep in a working tree, besides the caches in the table.
var bookkeeping = list{
	// Installed packages, and what chooses them or a runtime. Those have conditions of their own.
	"node_modules", "site-packages", "__pypackages__", "*.egg-info", "*.dist-info", ".eggs", ".yarn", ".pnp.*", ".pnpm-store", ".pixi",
	"Pods", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "uv.lock", "poetry.lock", "pdm.lock",
	".python-version", ".node-version", ".nvmrc", ".tool-versions", ".pdm-python", ".direnv", ".devenv",
	// Caches of tools that the table doesn't have.
	".*cache*", ".dart_tool", ".terraform", "bootsnap", "bazel-*",
	// Reports.
	".coverage", ".coverage.*", ".nyc_output", "lcov-report", "lcov.info", "htmlcov", "playwright-report", "test-results",
	// Editors, agents, git and the system.
	".idea", ".vscode", ".vs", ".history", ".claude", ".cursor", ".aider*", ".*.sw?", "*~",
	".git", ".worktrees", ".gitignore", ".husky", ".DS_Store", "Thumbs.db",
}

// nameSet matches a name with one lookup and a few patterns.
type nameSet struct {
	names    map[string]bool
	patterns []string
}

// allBookkeeping adds the table's caches whose names can mean nothing else, as .pytest_cache can't and build can.
var allBookkeeping = sync.OnceValue(func() nameSet {
	var caches []string
	for t := range All() {
		caches = append(caches, t.Caches...)
	}
	for _, runtime := range Runtimes {
		caches = append(caches, runtime.Caches...)
	}
	caches = slices.DeleteFunc(caches, func(name string) bool { return !strings.ContainsAny(name, "._") })
	set := nameSet{names: map[string]bool{}}
	for _, name := range slices.Concat(bookkeeping, caches) {
		if strings.ContainsAny(name, wildcards) {
			set.patterns = append(set.patterns, name)
		} else {
			set.names[name] = true
		}
	}
	return set
})

// IsBookkeeping reports whether an ignored file or folder of this name is some tool's own, and so no input of a check.
func IsBookkeeping(name string) bool {
	set := allBookkeeping()
	return set.names[name] || MatchesAny(set.patterns, name)
}

// IsScratch reports whether a path suggests a cache, a log or a report. That is enough for a file that its reader also writes.
func IsScratch(file string) bool {
	return HoldsAny(strings.ToLower(file), "cache", ".log", "logs/", "coverage", "report", "tmp/", "temp/", ".lock", ".pid")
}

// IsNamedLikeSettings reports whether a path suggests settings that a person edits.
func IsNamedLikeSettings(file string) bool {
	return HoldsAny(strings.ToLower(file), "config", "settings", "secrets", ".local", ".env") && !IsScratch(file)
}

// IsEntryOfFolder reports whether an import of a folder leads to the file of this name in it.
func IsEntryOfFolder(name string) bool {
	return MatchesAny(list{"index.*", "__init__.py", "mod.rs"}, name)
}

const wildcards = `*?[\`

// MatchesAny reports whether a name matches one of the patterns, as path.Match has them.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// The first or the last letter nearly always settles it.
		if pattern == "" || name == "" || differs(pattern[0], name[0]) || differs(pattern[len(pattern)-1], name[len(name)-1]) {
			return false
		}
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

func differs(inPattern, inName byte) bool {
	switch inPattern {
	case inName, '*', '?', '[', ']', '\\':
		return false
	}
	return true
}

// WithoutLogins returns the lines of an .npmrc that can change a check. Most such files only say where packages come from.
func WithoutLogins(npmrc string) (kept []string) {
	for line := range strings.Lines(strings.TrimPrefix(npmrc, "\ufeff")) {
		line = strings.TrimSpace(line)
		key, _, _ := strings.Cut(line, "=")
		if line != "" && !strings.ContainsAny(line[:1], "#;/") && !HoldsAny(key, "registry", "auth", "email", "proxy") {
			kept = append(kept, line)
		}
	}
	return kept
}
