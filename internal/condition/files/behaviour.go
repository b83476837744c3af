package files

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// behaviour is how the tools of one check treat files.
type behaviour struct {
	// languages are those whose source it may read.
	languages []*tool.Language
	// hidden are the languages whose source a warm cache keeps it from opening.
	hidden []*tool.Language
	// runsSource says that it runs the project's code, which may read anything.
	runsSource bool
	// tests says that it starts a test runner.
	tests bool
	// builds says that it may bring generated files up to date, and read them first to see whether it must.
	builds bool
	// sweeps says that each of its tools opens the files that it finds, needed or not.
	sweeps bool
	// settings, caches and checks are patterns for names, as in the table of tools.
	settings, caches, checks []string
}

var building = []walk.Role{walk.Builds, walk.Compiles, walk.Prepares}

func behaviourOf(started walk.Walk) behaviour {
	t := behaviour{runsSource: !started.Complete, builds: !started.Complete, sweeps: started.Complete}
	anyLanguage := !started.Complete
	for _, program := range started.Programs {
		use := program.Tool
		t.settings = append(t.settings, use.Settings...)
		t.caches = append(t.caches, use.Caches...)
		t.checks = append(t.checks, use.ChecksIgnored...)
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
func (t behaviour) findsByItself() []string {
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

// isTest reports whether a runner would take a file for a test by its path.
func (t behaviour) isTest(file string) bool {
	return slices.ContainsFunc(t.languages, func(language *tool.Language) bool {
		return language.IsSource(file) && (tool.MatchesAny(language.Discovered, path.Base(file)) || strings.Contains(file, "__tests__/"))
	})
}

// isInstall reports whether a folder holds installed packages, whatever its name. Those have a condition of their own.
func (d Disk) isInstall(folder string) bool {
	return slices.ContainsFunc(tool.InstallMarkers, func(marker string) bool {
		_, err := os.Lstat(d.abs(folder + "/" + marker))
		_, isTracked := d.Tree.IDOf(folder + "/" + marker)
		return err == nil && !isTracked
	})
}

// isOtherWorktree reports whether a folder is ignored and has a file for its .git. Whatever is opened there is another check's.
func (d Disk) isOtherWorktree(folder string) bool {
	info, err := os.Lstat(d.abs(folder + "/.git"))
	return err == nil && !info.IsDir() && d.Tree.Ignores(folder)
}

func isDotenv(file string) bool { return tool.MatchesAny([]string{".env", ".env.*"}, path.Base(file)) }

// isCode reports whether a file is a program's source, in any language.
func isCode(file string) bool {
	return slices.Contains(tool.OtherSources, path.Ext(file)) || tool.LanguageOf(file) != nil
}
