package setup

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hushrun/hushrun/internal/command/hook/install"
	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/release"
)

// Report is a plan as it is shown.
type Report struct {
	// Backend and Trusted are empty for an undo.
	Backend   string    `json:"backend,omitempty"`
	Trusted   string    `json:"trusted,omitempty"`
	Files     []File    `json:"files"`
	Installs  []Install `json:"installs"`
	Pushes    []Push    `json:"pushes"`
	Hook      string    `json:"hook,omitempty"`
	Jobs      []Job     `json:"jobs"`
	OtherJobs []string  `json:"otherJobs"`
	Scripts   []string  `json:"scriptsLeft"`
	Notes     []string  `json:"notes"`
	Commands  []string  `json:"commands"`
	Applied   bool      `json:"applied"`
}

// File is the change to one file.
type File struct {
	Path string   `json:"path"`
	Why  []string `json:"why"`
	Diff string   `json:"diff"`
}

// Report returns the plan with its diffs.
func (p *Plan) Report() Report {
	// An empty list is [] in JSON, and not null.
	r := Report{
		Files:     []File{},
		Installs:  append([]Install{}, p.Installs...),
		Pushes:    append([]Push{}, p.Pushes...),
		Jobs:      append([]Job{}, p.Jobs...),
		OtherJobs: append([]string{}, p.OtherJobs...),
		Scripts:   append([]string{}, p.Scripts...),
		Notes:     append([]string{}, p.Notes...),
		Commands:  append([]string{}, p.Commands...),
	}
	for _, c := range p.Changes {
		r.Files = append(r.Files, File{c.Path, append([]string{}, p.Reasons[c.Path]...), diff(c)})
	}
	for _, e := range p.Hook.Edits {
		if !e.InTree {
			continue
		}
		name := strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(e.Path, p.options.Repo.Root)), "/")
		change := edit.Change{Path: name, Before: new([]byte(e.Before)), After: new([]byte(e.After))}
		r.Files = append(r.Files, File{name, []string{"the pre-push hook"}, diff(change)})
	}
	switch {
	case p.undo && p.Hook.Config == install.RemoveConfig:
		r.Hook = "The pre-push hook is removed."
	case p.Hook.Changed():
		r.Hook = fmt.Sprintf("A pre-push hook, through %s, says what CI would still run.", p.Hook.Via)
	}
	if !p.undo {
		r.Backend = p.options.Backend.String()
		r.Trusted = trusted(p.options.Backend)
	}
	return r
}

func trusted(backend config.Backend) string {
	switch backend.Kind {
	case config.GitBackend:
		return "Results are shared as refs on origin. Whoever can push there is trusted, and can make a check skip."
	case config.ServerBackend:
		return "Results are shared through that server. The members of " + backend.Org +
			", their agents, and the CI connected on the repository's page are trusted."
	}
	return "Results stay local, on this machine. Only this user is trusted."
}

func diff(c edit.Change) string {
	oldLabel, oldText := sideOfDiff("a/"+c.Path, c.Before)
	newLabel, newText := sideOfDiff("b/"+c.Path, c.After)
	if !utf8.ValidString(oldText) || !utf8.ValidString(newText) {
		return "Binary file " + c.Path + " changes\n"
	}
	return udiff.Unified(oldLabel, newLabel, oldText, newText)
}

func sideOfDiff(name string, data *[]byte) (label, text string) {
	if data == nil {
		return "/dev/null", ""
	}
	return name, string(*data)
}

// Lines returns the report for a person.
func (r Report) Lines() (lines []string) {
	section := func(title string, items ...string) {
		if len(items) > 0 {
			lines = append(lines, title)
			for _, item := range items {
				lines = append(lines, "  "+item)
			}
			lines = append(lines, "")
		}
	}
	var own []string // their text is the same in every repository
	for _, f := range r.Files {
		if release.InRepositoryFolder(f.Path) {
			own = append(own, strings.Join(append([]string{path.Base(f.Path)}, f.Why...), ": "))
			continue
		}
		section(f.Path, append(f.Why, strings.Split(strings.TrimSuffix(strings.ReplaceAll(f.Diff, "\r\n", "\n"), "\n"), "\n")...)...)
	}
	section(release.RepositoryFolder+"/", own...)
	var then, jobs []string
	for _, push := range r.Pushes {
		then = append(then, push.String())
	}
	for _, i := range r.Installs {
		then = append(then, fmt.Sprintf("`%s` runs in %s", strings.Join(i.Command, " "), i.Dir+"/"))
	}
	if r.Hook != "" {
		then = append(then, r.Hook)
	}
	section("Then", then...)
	wrapped := 0
	for _, j := range r.Jobs {
		state := "left   "
		if j.Wrapped {
			state = "wrapped"
			wrapped++
		}
		jobs = append(jobs, fmt.Sprintf("%s %s in %s: %s", state, j.Job, strings.TrimPrefix(j.File, ".github/workflows/"), j.Why))
	}
	section(fmt.Sprintf("Check jobs: %d of %d wrapped", wrapped, len(r.Jobs)), jobs...)
	var others []string
	for _, job := range r.OtherJobs {
		file, key, _ := strings.Cut(job, ":")
		others = append(others, key+" in "+strings.TrimPrefix(file, ".github/workflows/"))
	}
	section("Jobs in which hushrun sees no check", others...)
	section("Scripts left", r.Scripts...)
	if r.Backend != "" {
		section("Backend: "+r.Backend, r.Trusted)
	}
	section("Notes", r.Notes...)
	return lines
}
