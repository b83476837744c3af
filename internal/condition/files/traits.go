package files

import (
	"os"
	"path"
	"slices"

	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// traits is how the tools of one check treat files.
type traits struct {
	// languages are those whose source it may read.
	languages []*tool.Language
	// hidden are the languages whose source a warm cache keeps it from opening.
	hidden []*tool.Language
	// runsSource says that it runs the project's code, which may read anything.
	runsSource bool
	// tests says that it starts a test runner. Those list every folder, so the code will have to say which ones matter.
	tests bool
	// builds says that it may bring generated files up to date, and read them first to see whether it must.
	builds bool
	// sweeps says that each of its tools opens the files that it finds, needed or not.
	sweeps bool
	// settings and caches are patterns for names.
	settings, caches []string
}

var building = []walk.Role{walk.Builds, walk.Compiles, walk.Prepares}

func traitsOf(started walk.Walk) traits {
	t := traits{runsSource: !started.Complete, builds: !started.Complete, sweeps: started.Complete}
	anyLanguage := !started.Complete
	for _, program := range started.Programs {
		use := program.Tool
		t.settings = append(t.settings, use.Settings...)
		t.caches = append(t.caches, use.Caches...)
		t.builds = t.builds || use.Updates || use.Kind == tool.TypeScript || slices.Contains(building, program.Role)
		if program.Role == walk.Neutral {
			continue
		}
		t.runsSource = t.runsSource || use.Runs == tool.RunsSource
		t.tests = t.tests || program.Role == walk.Tests
		t.sweeps = t.sweeps && use.Sweeps
		if use.Language == nil {
			anyLanguage = anyLanguage || use.Runs == tool.RunsSource
			continue
		}
		t.languages = append(t.languages, use.Language)
		if use.Incremental {
			t.hidden = append(t.hidden, use.Language)
		}
	}
	if anyLanguage {
		t.languages = tool.Languages[:]
	}
	return t
}

// findsByItself returns patterns for the names of the files that the check may pick up though nothing names them.
func (t traits) findsByItself() []string {
	patterns := slices.Clone(t.settings)
	if t.runsSource {
		patterns = append(patterns, tool.Dotenv...)
	}
	for _, language := range t.languages {
		patterns = append(patterns, language.Discovered...)
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

// isBookkeeping reports whether an ignored file or folder is a cache, a report or an install, whatever the check.
// Installed packages have a condition of their own.
func (d Disk) isBookkeeping(name string, isFolder bool) bool {
	if tool.IsBookkeeping(path.Base(name)) {
		return true
	}
	if !isFolder {
		return false
	}
	// Another worktree has a file for its .git. Whatever is opened there is another check's.
	if info, err := os.Lstat(d.abs(name + "/.git")); err == nil && !info.IsDir() {
		return true
	}
	return slices.ContainsFunc(tool.InstallMarkers, func(marker string) bool {
		_, err := os.Lstat(d.abs(name + "/" + marker))
		return err == nil
	})
}

func isDotenv(file string) bool { return tool.MatchesAny([]string{".env", ".env.*"}, path.Base(file)) }

// isCode reports whether a file is a program's source, in any language.
func isCode(file string) bool {
	return slices.Contains(tool.OtherSources, path.Ext(file)) || tool.LanguageOf(file) != nil
}
