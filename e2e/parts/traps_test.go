//go:build unix

package parts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/hushrun/hushrun/e2e/harness"
	"github.com/hushrun/hushrun/internal/command/why"
)

// A suite's archives hold a project, and under breaks/NAME/ an edit that breaks the
// part with NAME in its name. One named all-NAME breaks every part. No other reaches the part named calm,
// but for those named wide-NAME or escapes-NAME: the runner can't say whose input theirs is, so it belongs to every part.
type suite struct {
	files  map[string]string
	breaks map[string]map[string]string
}

func readSuite(t *testing.T, archives ...string) suite {
	s := suite{files: map[string]string{}, breaks: map[string]map[string]string{}}
	for _, name := range archives {
		archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			rest, isBreak := strings.CutPrefix(file.Name, "breaks/")
			if !isBreak {
				s.files[file.Name] = string(file.Data)
				continue
			}
			trap, path, _ := strings.Cut(rest, "/")
			if s.breaks[trap] == nil {
				s.breaks[trap] = map[string]string{}
			}
			s.breaks[trap][path] = string(file.Data)
		}
	}
	return s
}

// runner is one way to run a suite.
type runner struct {
	name     string
	archives string
	command  string
	// first is a program that goes first on PATH, and installed a package that is linked into node_modules. Each has its version.
	first, installed [2]string
}

var (
	oldestNode   = [2]string{"node", "v20."}
	oldestNPM    = [2]string{"vitest", `"version": "3.0.`} // Jest 29.0 is beside it
	newestNPM    = [2]string{"vitest", `"version": "5.`}   // and Jest 30
	newestPytest = [2]string{"pytest", "pytest 9."}
)

func (r runner) project(t *testing.T, files map[string]string) *project {
	var front []string
	if r.first[0] != "" {
		front = append(front, harness.Release(t, r.first[0], r.first[1]))
	}
	p := newProject(t, files, strings.Fields(r.command), front...)
	if r.installed[0] != "" {
		p.install(filepath.Dir(harness.Release(t, r.installed[0], r.installed[1])))
	}
	return p
}

func TestNoBreakIsMissed(t *testing.T) {
	for _, r := range []runner{
		{name: "oldest go", archives: "go", command: "go test ./...", first: [2]string{"go", "go1.22."}},
		{name: "newest go", archives: "go", command: "go test ./..."},
		{name: "oldest vitest", archives: "node vitest", command: "npm test -- --pool=threads", first: oldestNode, installed: oldestNPM},
		{name: "newest vitest", archives: "node node26 vitest", command: "npm test", installed: newestNPM},
		{name: "oldest jest", archives: "node jest", command: "npm test -- -i", first: oldestNode, installed: oldestNPM},
		{name: "newest jest", archives: "node node26 jest jest30", command: "npm test -- -w 2", installed: newestNPM},
		{name: "oldest pytest", archives: "pytest", command: "pytest", first: [2]string{"pytest", "pytest 7.2."}},
		{name: "newest pytest", archives: "pytest", command: "python -m pytest tests", first: newestPytest},
		{name: "pytest in workers", archives: "pytest", command: "pytest -n 2", first: newestPytest},
	} {
		t.Run(r.name, func(t *testing.T) {
			isQuick := r.name == "newest go" || r.name == "newest pytest"
			if !isQuick && os.Getenv("HUSHRUN_TEST_SLOW") == "" {
				t.Skip("HUSHRUN_TEST_SLOW=1 runs this too")
			}
			t.Parallel()
			s := readSuite(t, strings.Fields(r.archives)...)
			s.try(r.project(t, s.files))
		})
	}
}

// install gives the project a node_modules of its own, with the same files as another.
func (p *project) install(modules string) {
	if _, linked := p.exec("cp", "-al", modules, "node_modules"); !linked {
		p.must("sh", "-c", `rm -rf node_modules && cp -a "$0" node_modules`, modules)
	}
}

func (s suite) try(p *project) {
	t := p.t
	if output := p.passes("test passed"); strings.Contains(output, "runs whole") {
		t.Fatal(output)
	}

	p.write(map[string]string{"README.md": "A better shop.\n", "docs/new.md": "News.\n"})
	for _, part := range p.parts().Running {
		if !strings.Contains(part.Name, "escapes") {
			t.Errorf("after an edit to the docs, %s would run: %s", part.Name, part.Why)
		}
	}
	p.undo()

	for trap, edit := range s.breaks {
		p.write(edit)
		if strings.HasPrefix(trap, "all-") {
			// Where no earlier run's conditions hold, there are no parts to list.
			if explained, output := p.explain(); explained.Skip || explained.Parts != nil && len(explained.Parts.Reused) > 0 {
				t.Errorf("%s: something would be reused:\n%s", trap, output)
			}
			p.undo()
			continue
		}
		parts := p.parts()
		isCalm := func(name string) bool { return strings.Contains(name, "calm") }
		switch _, runs := find(parts.Running, trap); {
		case !runs:
			t.Errorf("%s: the broken part would be reused; only these would run: %v", trap, parts.Running)
		case isNarrow(trap) && !slices.ContainsFunc(parts.Reused, isCalm):
			calm, _ := find(parts.Running, "calm")
			t.Errorf("%s: a part that the edit doesn't reach would run: %s", trap, calm.Why)
		}
		p.undo()
	}

	// One real run shows that each edit does break its part, and that the runner leaves out the rest.
	for trap, edit := range s.breaks {
		if isNarrow(trap) {
			p.write(edit)
		}
	}
	output := p.fails("nothing that the others use has changed")
	if strings.Contains(output, "calm") {
		t.Errorf("the calm part ran:\n%s", output)
	}
	running := p.parts().Running
	for trap := range s.breaks {
		part, _ := find(running, trap)
		didNotBuild := strings.Contains(output, trap+" [build failed]")
		if isNarrow(trap) && !strings.Contains(part.Why, "has failed") && !didNotBuild {
			t.Errorf("%s: its part hasn't failed (%s)", trap, part.Why)
		}
	}
	if t.Failed() {
		t.Log(output)
	}
}

func isNarrow(trap string) bool {
	return !strings.HasPrefix(trap, "all-") && !strings.HasPrefix(trap, "wide-") && !strings.HasPrefix(trap, "escapes")
}

func find(parts []why.RunningPart, word string) (why.RunningPart, bool) {
	at := slices.IndexFunc(parts, func(part why.RunningPart) bool { return strings.Contains(part.Name, word) })
	if at < 0 {
		return why.RunningPart{}, false
	}
	return parts[at], true
}
