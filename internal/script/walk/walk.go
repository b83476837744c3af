// Package walk follows a job's steps through package scripts, Makefiles and
// shell scripts, and says for each command what has happened before it.
package walk

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/makefile"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

const (
	// maxDepth bounds scripts that call scripts, and so those that call themselves.
	maxDepth = 12
	// maxCommands bounds one job.
	maxCommands = 5000
)

// Kind is what a command means for the checks after it.
type Kind int

// The kinds.
const (
	Inert    Kind = iota // prints or moves about
	Setup                // installs a toolchain, or what a lockfile names
	Check                // a known check that isn't wrapped
	Wrapped              // hushrun run
	Followed             // starts a script that was read, whose commands come next
	Runner               // starts tasks that can't be read, any of which may be wrapped
	Other
)

// Command is one command of a job. Its text may hold the marks of package expr.
type Command struct {
	Kind Kind
	// Words is the command behind env, sh -c, npx and the like.
	Words   []string
	Dir     string
	Context shell.Context
	// Name, Scope, Force and Args are those of a Wrapped command.
	Name, Scope string
	Force       bool
	Args        []string
	// NamedByScript says that a Wrapped command takes its name from the package script that holds it.
	NamedByScript bool
	// Unread says that a Followed command may also run what couldn't be read.
	Unread bool
	// Launched says that a package manager provides the program.
	Launched bool
	// Nested says that it runs inside a wrapped command.
	Nested bool
	Step   *pipeline.Step
	// Via is the innermost script that holds it, or nil in a step's own text.
	Via *Via
	// Line is the written command that started it, or nil for an action.
	Line *Line
	Before

	env        *binding
	inSomeRuns bool
}

// Before is what a job has done when it reaches a command.
type Before struct {
	// Needs is as in pipeline.Leg.
	Needs  string
	Doubts []Doubt
	// Taken lists the conditional steps taken and the scripts followed.
	Taken []string
	// Downloads names the artifacts that it has downloaded on GitHub. An empty name stands for all.
	Downloads []string
	// Unforeseen says that it has run a program or an action that may do anything.
	Unforeseen bool
	Checkout   Checkout
}

// Checkout says what a job's copy of the repository has besides the commit's own files, or lacks of them.
type Checkout struct{ Submodules, LFS, Sparse bool }

// Doubt is something that may differ between runs with no file changing.
type Doubt struct {
	Clause string
	// Variable is the one that carries the difference, if one does.
	Variable string
	// If is the condition that decides it, if one does.
	If string
}

// Via is a package script, Make target or shell script.
type Via struct {
	// Package is set for a package script.
	Package *npm.Package
	// Name is the script, the target or the file.
	Name string
	// Line is what to type at the root to start it, or "".
	Line string
	// DoesMore says that it holds something besides checks and set-up.
	DoesMore bool
	// Outer is the script that started it, or nil.
	Outer *Via
}

// Trace is what one leg does.
type Trace struct {
	Commands []*Command
	// End stands for the end of the job.
	End *Command
	// Does is a clause for the first thing that it does besides set-up and wrapped checks.
	Does string
}

// Reader traces the jobs and scripts of one repository. It is safe for concurrent use.
type Reader struct {
	Packages  *npm.Reader
	fsys      fs.FS
	files     safely.Once[string, *document.File]
	scripts   safely.Once[string, parsed]
	makefiles safely.Once[[2]string, *makefile.Makefile]
}

// NewReader returns a reader of the repository whose root is fsys.
func NewReader(fsys fs.FS) *Reader { return &Reader{Packages: npm.NewReader(fsys), fsys: fsys} }

// file returns the file that name means in dir, or nil if it can't be read.
func (r *Reader) file(dir, name string) *document.File {
	name = join(dir, name)
	return r.files.Get(name, func() *document.File {
		if file, err := document.Read(r.fsys, name); err == nil {
			return file
		}
		return nil
	})
}

type walker struct {
	*Reader
	Trace
	Before
	step   *pipeline.Step
	jobEnv *binding
	done   stepRecord
	// left is how many more commands may be followed.
	left int
	// thorough says to list each launcher, and to follow all that may be started: also behind a launcher that
	// chooses its own packages, and the tasks of a runner that can only partly be read.
	thorough bool
	// read lists the files that were followed.
	read []string
}

// stepRecord is what the current step has done.
type stepRecord struct {
	// affects says that it ran a command of kind Runner or Other, and changes that it did that or set something up.
	affects, changes bool
	// sets names what it wrote to GITHUB_ENV.
	sets []string
}

// spend counts one more command, and reports whether it may still be followed.
func (t *walker) spend() bool {
	t.left--
	return t.left >= 0
}

// Typed traces a line as a person would type it at the root.
func (r *Reader) Typed(line string) []*Command { return r.TypedIn(".", line) }

// TypedIn is Typed in another directory.
func (r *Reader) TypedIn(dir, line string) []*Command {
	t := &walker{Reader: r, left: maxCommands}
	t.script(line, &scope{dir: dir})
	return t.Commands
}

// Leg traces one leg.
func (r *Reader) Leg(leg *pipeline.Leg) *Trace {
	t := &walker{Reader: r, left: maxCommands, jobEnv: bind(nil, leg.Env)}
	t.Commands = make([]*Command, 0, len(leg.Steps))
	t.Needs, t.Does = leg.Needs, leg.Does
	if leg.Provider == place.GitLab {
		t.Checkout = Checkout{
			Submodules: isOneOf(t.jobEnv.value("GIT_SUBMODULE_STRATEGY"), "normal", "recursive"), LFS: t.jobEnv.value("GIT_LFS_SKIP_SMUDGE") != "1",
		}
	}
	if leg.Doubt != "" {
		t.Doubts = []Doubt{{Clause: leg.Doubt}}
	}
	s := scope{dir: ".", env: t.jobEnv}
	moved := false
	for i := range leg.Steps {
		step := &leg.Steps[i]
		if step.Runs == expr.No {
			continue
		}
		t.step = step
		t.done = stepRecord{}
		takenBefore := slices.Clip(t.Taken)
		if !step.Continues {
			s = scope{dir: join(".", step.Dir), env: bind(t.jobEnv, step.Env)}
		}
		s.source = step.Source
		if moved {
			s.dir = expr.Opaque
		}
		switch {
		case step.Unread != "":
			t.affect(t.record(Runner, []string{expr.Marks(step.Script + expr.Opaque)}, s), step.Unread)
		case step.Uses != "":
			moved = t.action(step, s) || moved
		default:
			t.script(step.Script, &s)
		}
		t.closeStep(i, step, takenBefore)
	}
	if t.left < 0 {
		t.Doubts = append(t.Doubts, Doubt{Clause: "runs more commands than hushrun reads"})
		t.Does = cmp.Or(t.Does, "runs more commands than hushrun reads")
	}
	t.End = &Command{Before: t.Before, env: s.env}
	return &t.Trace
}

// closeStep notes what a finished step means for those after it.
func (t *walker) closeStep(index int, step *pipeline.Step, takenBefore []string) {
	if t.done.affects {
		// A here-document's text is in no command's words.
		if strings.Contains(step.Script, expr.Varying) && (step.Unread != "" || strings.Contains(step.Script, "<<")) {
			t.Doubts = append(t.Doubts, Doubt{Clause: "has an earlier step that is given a value which can change between runs"})
		}
		if strings.Contains(step.Script, expr.Secret) {
			t.Needs = cmp.Or(t.Needs, "gives a secret to an earlier step")
		}
	}
	if step.If == "" {
		return
	}
	if !t.done.changes && t.done.sets == nil {
		t.Taken = takenBefore // runs with and without it are alike
		return
	}
	t.Taken = append(t.Taken, fmt.Sprint("step ", index, step.Runs))
	if step.Runs == expr.Yes {
		return
	}
	doubt := Doubt{Clause: "has an earlier step that only some runs take", If: step.If}
	if t.done.changes {
		t.Doubts = append(t.Doubts, doubt)
	}
	for _, name := range t.done.sets {
		doubt.Variable = name
		t.Doubts = append(t.Doubts, doubt)
	}
}

func (t *walker) record(kind Kind, words []string, s scope) *Command {
	c := &Command{
		Kind: kind, Words: words, Dir: s.dir, Context: s.context, Launched: s.launched, Nested: s.nested, Step: t.step, Via: s.via,
		Line: s.line, Before: t.Before, env: s.env, inSomeRuns: s.inSomeRuns,
	}
	t.Commands = append(t.Commands, c)
	return c
}

// note records a command that isn't followed, and applies what it means.
func (t *walker) note(kind Kind, words []string, s scope) {
	c := t.record(kind, words, s)
	if words[0] == "git" {
		t.Checkout.Submodules = t.Checkout.Submodules || slices.Contains(words, "submodule") && slices.Contains(words, "update")
		t.Checkout.LFS = t.Checkout.LFS || slices.Contains(words, "lfs") && hasAny(words, "pull", "checkout")
	}
	switch {
	case s.nested && kind != Other:
	case kind == Setup:
		t.done.changes = true
		t.doubt(c, "sets up", false)
	case kind == Check, kind == Runner && onlyChecks(words):
		if t.Does == "" {
			t.Does = "runs " + summary(words)
		}
	case kind == Runner, kind == Other:
		t.affect(c, "runs "+summary(words))
	}
}

// affect notes that a command may leave anything behind for later checks.
func (t *walker) affect(c *Command, clause string) {
	t.Unforeseen = true
	t.done.affects = true
	t.done.changes = true
	t.Does = cmp.Or(t.Does, clause)
	for via := c.Via; via != nil; via = via.Outer {
		via.DoesMore = true
	}
	t.doubt(c, "runs", true)
}

// doubt notes the varying values that reach a command.
func (t *walker) doubt(c *Command, verb string, byEnv bool) {
	if slices.ContainsFunc(c.Words, varies) {
		t.Doubts = append(t.Doubts, Doubt{Clause: verb + " " + summary(c.Words) + " with a value that can change between runs"})
	}
	if c.inSomeRuns {
		t.Doubts = append(t.Doubts, Doubt{Clause: verb + " " + summary(c.Words) + " in some runs only"})
	}
	if !byEnv {
		return
	}
	settled := map[string]bool{} // the names that are doubted already, or that a later value hides
	for _, d := range t.Doubts {
		settled[d.Variable] = settled[d.Variable] || d.If == ""
	}
	for b := c.env; b != nil; b = b.outer {
		if !settled[b.Name] && varies(b.Value) && !b.local && !Harmless(b.Variable) {
			clause := "gives an earlier step " + expr.Show(b.Name) + ", which can change between runs"
			t.Doubts = append(t.Doubts, Doubt{Clause: clause, Variable: b.Name})
		}
		settled[b.Name] = true
	}
}

func varies(text string) bool { return strings.Contains(text, expr.Varying) }

// summary names a command by its first few plain words. Later ones may hold a secret.
func summary(words []string) string {
	n := 1
	for n < min(3, len(words)) && len(words[n]) < 30 && !strings.ContainsAny(words[n], "=@ \n") && !strings.HasPrefix(words[n], "-") {
		n++
	}
	return "`" + expr.Show(strings.Join(words[:n], " ")) + "`"
}
