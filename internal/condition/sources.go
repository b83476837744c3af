package condition

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/variable"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// sources finds the variables that can matter to a check: it tells a search which code each step may run.
type sources struct {
	search *variable.Search
	plan   plan
	// running holds the steps that run the project's own code, and not only their settings.
	running []step
}

func searchSources(c Check, p plan, blobs map[string]string) *sources {
	s := &sources{search: variable.NewSearch(c.Root, c.Repository, c.Cache, blobs), plan: p}
	s.search.AddText(strings.Join(c.Args, " "))
	s.search.Add(p.scripts...)
	for _, each := range p.steps {
		s.addPackageScripts(each)
		if !runsFiles(each) {
			continue
		}
		if !runsSource(each) {
			s.search.AddSettings(s.settingsOf(each)...)
			continue
		}
		s.running = append(s.running, each)
		s.search.Add(s.settingsOf(each)...)
		s.addCode(each)
	}
	return s
}

// runsFiles reports whether a step runs any of the repository's files, if only its own settings.
func runsFiles(s step) bool {
	return s.Kind != walk.Followed && s.Role != walk.Neutral && s.Role != walk.Prepares && s.Tool.Runs != tool.RunsNothing
}

func runsSource(s step) bool {
	switch s.Tool.Kind {
	case tool.Linter, tool.Formatter, tool.Rewriter, tool.TypeScript:
		return false
	case tool.TestRunner, tool.CompilingRunner:
		return true
	}
	return s.Tool.Runs == tool.RunsSource && (s.runtime != nil || len(s.Tool.Names) == 0 || s.Tool.Interpreter)
}

// addPackageScripts adds the text of the script that holds a step, and of those that run before and after it.
func (s *sources) addPackageScripts(each step) {
	for via := each.Via; via != nil; via = via.Outer {
		for _, name := range []string{via.Name, "pre" + via.Name, "post" + via.Name} {
			if via.Package != nil && via.Package.Script(name) != nil {
				s.search.AddText(via.Package.Script(name).Text)
			}
		}
	}
}

// settingsOf returns the files that a step's options name, and those that its tool looks for above its folder and below.
func (s *sources) settingsOf(each step) (files []string) {
	for option, value := range tool.Options(each.Own[1:]) {
		file := path.Join(each.dir, value)
		namesSettings := strings.HasPrefix(option, "-") && tool.HoldsAny(option, "-c", "-r", "-import") // as in --config and --require
		if namesSettings && s.search.Has(file) {
			files = append(files, file)
		}
	}
	if len(each.Tool.Settings) == 0 {
		return files
	}
	for _, file := range s.search.Below(".") {
		name := path.Base(file)
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		}
		if !slices.ContainsFunc(each.Tool.Settings, matches) {
			continue
		}
		dir := path.Dir(file)
		if dir == each.dir || isBelow(each.dir, dir) || isBelow(dir, each.dir) && each.Tool.Kind != tool.TaskRunner && !tool.IsAside(dir) {
			files = append(files, file)
		}
	}
	return files
}

// addCode adds the files at which a step starts to run the project's code.
func (s *sources) addCode(each step) {
	language := each.language()
	named := s.operandsOf(each)
	switch {
	case each.Role.Checks() && each.Tool.Kind != tool.Unknown && (language == nil || language == tool.RustSource):
		s.search.Add(s.codeIn(language, each.dir)...) // these load code without naming its files
	case each.Role.Checks():
		s.search.Add(named...)
		s.search.Add(s.testsOf(each, named)...)
		s.search.Add(path.Join(each.dir, "package.json"))
		s.search.Add(s.loadedByName(each)...)
	case each.Tool.Interpreter, len(named) > 0 && s.search.Has(path.Join(each.dir, each.Own[0])):
		s.search.Add(named...)
	case language == tool.GoSource && !each.guessed:
		for _, operand := range named {
			s.search.Add(s.codeIn(language, operand)...)
		}
	case language == nil && each.runtime == nil: // a program of which nothing is known
		s.search.Add(named...)
		if !slices.ContainsFunc(s.plan.steps, step.isKnownCheck) { // then it is the check, and may run any test
			s.search.Add(slices.DeleteFunc(slices.Clone(s.search.Below(each.dir)), func(file string) bool { return !tool.IsTest(file) })...)
		}
	case language == nil || language == tool.RustSource:
		s.search.Add(s.codeIn(language, each.dir)...)
	default:
		s.search.Add(named...)
		s.search.AddModule(each.Own[0])
		s.search.Add(slices.DeleteFunc(s.inFolder(each.dir), func(file string) bool { return !isSettingsOf(each, file) })...)
		if each.Tool.Kind != tool.Builder {
			s.search.Add(s.testsOf(each, nil)...)
		}
	}
}

// loadedByName returns the modules of settings that a Python framework loads, though no code imports them.
func (s *sources) loadedByName(each step) []string {
	return slices.DeleteFunc(s.codeIn(each.language(), each.dir), func(file string) bool { return !tool.IsSettingsModule(file) })
}

func (s *sources) inSourceFolders(each step) []string {
	return slices.DeleteFunc(s.codeIn(each.language(), each.dir), func(file string) bool { return !tool.InSourceFolder(file) })
}

// isSettingsOf reports whether a file may be the settings of a tool that the table doesn't list them for.
func isSettingsOf(each step, file string) bool {
	if each.guessed || each.Tool.Kind == tool.TaskRunner || each.Tool.General {
		return each.language().IsSettings(file) && each.language().IsSource(file) && !tool.Named(strings.Split(path.Base(file), ".")[0]).Drives()
	}
	return strings.HasPrefix(strings.TrimPrefix(path.Base(file), "."), check.ProgramName(each.Own[0]))
}

// operandsOf returns the files and folders of the repository that a step's words name, but for the values of options.
func (s *sources) operandsOf(each step) (paths []string) {
	for i, word := range each.Own {
		word = strings.TrimSuffix(strings.TrimSuffix(word, expr.Opaque), "/...")
		word, _, _ = strings.Cut(word, "::") // one test of pytest's
		if wild := strings.IndexAny(word, "*{"); wild >= 0 {
			word = path.Dir(word[:wild] + "x")
		}
		target := path.Join(each.dir, word)
		isValue := i > 0 && strings.HasPrefix(each.Own[i-1], "-") && !strings.Contains(each.Own[i-1], "=")
		switch {
		case word == "":
		case s.search.Has(target) && (!isValue || !each.Role.Checks()):
			paths = append(paths, target)
		case i > 0 && !isValue && len(s.search.Below(target)) > 0:
			paths = append(paths, target)
		case i > 0 && each.Tool.Interpreter: // node test, or node .
			paths = append(paths, target+".js", path.Join(target, "index.js"))
		}
	}
	if each.Tool.Interpreter && len(paths) > 0 && len(s.search.Below(paths[0])) > 0 {
		paths = append(paths, path.Join(paths[0], "package.json"), path.Join(paths[0], "index.js"), path.Join(paths[0], "__main__.py"))
	}
	return paths
}

// testsOf returns the tests among the named paths, or else those below the step's folder. With none, any file may be one.
func (s *sources) testsOf(each step, named []string) []string {
	language := each.language()
	testsIn := func(paths ...string) (tests []string) {
		for _, dir := range paths {
			tests = append(tests, slices.DeleteFunc(s.codeIn(language, dir), func(file string) bool { return !language.IsTest(file) })...)
		}
		return tests
	}
	if language == nil {
		return nil
	}
	// An option may be followed by an operand as well as by its value, so only plain words narrow the search.
	plain := !slices.ContainsFunc(each.Own[1:], func(word string) bool { return !expr.Known(word) }) && !s.mayHideOperand(each)
	if tests := testsIn(named...); len(tests) > 0 && plain {
		return tests
	}
	if tests := testsIn(each.dir); len(tests) > 0 || !each.Role.Checks() {
		return tests
	}
	return s.codeIn(language, each.dir)
}

func (s *sources) mayHideOperand(each step) bool {
	for option, value := range tool.Options(each.Own[1:]) {
		target := path.Join(each.dir, strings.TrimSuffix(value, "/..."))
		if strings.HasPrefix(option, "-") && value != "" && (s.search.Has(target) || len(s.search.Below(target)) > 0) {
			return true
		}
	}
	return false
}

// codeIn returns a language's files at or below a path. nil stands for the languages that hushrun knows little of.
func (s *sources) codeIn(language *tool.Language, dir string) (files []string) {
	for _, file := range slices.Concat([]string{dir}, s.search.Below(dir)) {
		if language != nil && language.IsSource(file) || language == nil && slices.Contains(tool.OtherSources, path.Ext(file)) {
			files = append(files, file)
		}
	}
	return files
}

func (s *sources) inFolder(dir string) []string {
	return slices.DeleteFunc(slices.Clone(s.search.Below(dir)), func(file string) bool { return path.Dir(file) != dir })
}
