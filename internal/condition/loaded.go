package condition

// What a run shows of the code that it loaded, beyond what its words and files lead to.

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/variable"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// addLoaded adds the code that a framework may have loaded without any file naming it: what a watch saw
// opened or, where that can't be told from what was only scanned, all in the usual folders of sources.
func (s *sources) addLoaded(end Ending) {
	for _, each := range s.running {
		language := each.language()
		switch {
		case !loadsWhenNeeded(each):
		case end.Watched && !s.plan.scansSources():
			s.search.Add(slices.DeleteFunc(slices.Clone(end.Opened), func(file string) bool { return !language.IsSource(file) })...)
		case each.Tool.Interpreter && givesNoCode(each):
			s.search.Add(slices.DeleteFunc(s.codeIn(language, each.dir), language.IsSettings)...)
		case !each.Tool.Interpreter || each.Role.Checks():
			s.search.Add(s.inSourceFolders(each)...)
		}
	}
}

// givesNoCode reports whether an interpreter's words don't show what it runs, as behind xargs or in a loop.
func givesNoCode(each step) bool {
	operands := slices.DeleteFunc(slices.Clone(each.Own[1:]), func(word string) bool { return strings.HasPrefix(word, "-") })
	startedByWrapper := len(each.Own) < len(each.Words) && (len(operands) == 0 || operands[0] == "{}")
	return startedByWrapper || len(operands) > 0 && !expr.Known(operands[0])
}

// loadsWhenNeeded reports whether a step opens only the code that it runs, as a compiler doesn't.
func loadsWhenNeeded(s step) bool {
	return s.Kind != walk.Followed && (s.language() == tool.JavaScript || s.language() == tool.PythonSource)
}

// scansSources reports whether the check opens code that it doesn't run.
func (p plan) scansSources() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.Tool.OpensAllSources || s.Role.Checks() && !runsSource(s) })
}

// addData adds the application's settings files, where its code or its framework may fill in the variables that they name.
func (s *sources) addData() {
	for _, each := range s.running {
		if each.Role.Checks() && (each.language() == nil || s.search.IsIndirect()) {
			isOther := func(file string) bool { return !tool.IsFrameworkSettings(file) }
			s.search.AddData(slices.DeleteFunc(slices.Clone(s.search.Below(each.dir)), isOther)...)
		}
	}
}

// addIgnored adds the ignored code that the run rests on. Where that is a build, the sources that it came from stand for it.
func (s *sources) addIgnored(files []check.IgnoredFile) {
	for _, each := range s.running {
		language := each.language()
		isBuilt := false
		for _, file := range files {
			isCode := language != nil && language.IsSource(file.Path)
			if file.Digest == "" || file.Optional || !isCode && !strings.HasSuffix(file.Path, "/") {
				continue
			}
			isBuilt = true
			if isCode {
				s.search.AddIgnored(file.Path)
			}
		}
		if isBuilt && loadsWhenNeeded(each) {
			s.search.Add(s.inSourceFolders(each)...)
		}
	}
}

// found ends the search, once the run has shown what it loaded.
func (s *sources) found(end Ending, ignored []check.IgnoredFile) (variable.Found, error) {
	s.addLoaded(end)
	s.addIgnored(ignored)
	s.addData()
	found, err := s.search.Found()
	if err == nil {
		s.search.Save()
	}
	return found, err
}
