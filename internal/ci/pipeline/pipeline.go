// Package pipeline reads GitHub workflows and .gitlab-ci.yml into one shape:
// legs of jobs, each a list of steps with its expressions filled in. Text that
// the files don't give holds a mark of package expr.
package pipeline

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

const (
	// maxLegs is GitHub's limit on a matrix, and above GitLab's.
	maxLegs = 256
	// maxNesting is how deep both let workflows, actions, extends and references go.
	maxNesting = 11
	// maxWork bounds the legs and steps made from one file, since nesting multiplies them.
	maxWork = 100_000
)

// AnyBranch is the Ref of a push to a branch that could have any name.
const AnyBranch = "refs/heads/"

// Event is what started a run, as place.Here words it. The zero Event could be anything.
type Event struct {
	Name, Ref, HeadRef, BaseRef, DefaultBranch string
}

// Leg is one leg of one job, for one event.
type Leg struct {
	// Provider, Workflow and Job are what the running job's environment says.
	Provider, Workflow, Job string
	// Key is the job's key in its file, which on GitLab lacks the leg.
	Key string
	// Label names the leg for people.
	Label string
	// Identity differs between legs that share a Job: it holds callers, inputs and matrix values.
	Identity string
	// Node is the job's map, and Files are all the files that define it.
	Node  *document.Node
	Files []*document.File
	// Runs is false when the event doesn't start this leg by itself.
	Runs bool
	// RunsFor says whether it still starts when only the given files have changed. It is nil where no filter on paths applies.
	RunsFor func(changed []string) bool
	// Matrix is what toJSON(matrix) gives, normalised.
	Matrix string
	// Many says that this stands for the legs of a matrix made at run time.
	Many bool
	// Unread says that this stands for the jobs of a workflow that can't be read. Only Workflow is set.
	Unread bool
	// Called says that another job called the workflow that holds this one.
	Called bool
	// Foreign lists the calls of other repositories' workflows in the same run. Their jobs may have this one's key.
	Foreign []Foreign
	// Platform is predicted from the runner's label, or is empty.
	Platform string
	// Runner is the labels or tags that choose its machine, and Image its container's image.
	Runner, Image string
	Env           []Variable
	// EnvOnEvent holds the values that this event gives to those of Env which others give another.
	EnvOnEvent []Variable
	Steps      []Step
	// Artifacts are the paths that a GitLab job keeps when it passes.
	Artifacts []string
	// Producers are the keys of the GitLab jobs whose artifacts it gets.
	Producers []string
	// The rest are clauses, such as "has a postgres service", or empty.
	Given string // what the job is given that nobody can compare
	Needs string // the same, where a check can't work without it
	Doubt string // what may change between runs with no file changing
	Does  string // what it does besides its steps
}

// System is the leg's Platform, or a guess from the words in its runner's labels. Labels that say nothing stand for themselves.
func (l *Leg) System() string {
	label, arch := strings.ToLower(l.Runner), "amd64"
	if strings.Contains(label, "arm") || strings.Contains(label, "aarch64") {
		arch = "arm64"
	}
	switch {
	case l.Platform != "":
		return l.Platform
	case strings.Contains(label, "windows"):
		return "windows/" + arch
	case strings.Contains(label, "macos"):
		return "darwin/arm64"
	case label == "", l.Image != "", strings.Contains(label, "linux"), strings.Contains(label, "ubuntu"):
		return "linux/" + arch
	}
	return label
}

// Foreign is one call of a workflow that can't be read, since it is in another repository or at another commit.
type Foreign struct {
	Uses   string
	Inputs []Variable
}

// Variable is a variable, or an action's input.
type Variable struct{ Name, Value string }

// Step is a script or an action. The steps of a local composite action take its place.
type Step struct {
	// Node is the step's map on GitHub, and the script's string on GitLab.
	Node *document.Node
	// Written is the job's own step on GitHub: Node, or the one that uses the local action which holds it.
	Written *document.Node
	// Gates names the gates that can skip it. Runs and If hold for a run in which they don't.
	Gates []string
	// Runs says whether the step runs for this event, where no step fails.
	Runs expr.Truth
	// If is the step's condition, where that can differ between runs of the leg.
	If  string
	Env []Variable
	// Dir is the working directory, relative to the root.
	Dir string
	// Script is Source's text with expressions filled in.
	Script string
	Source *document.Node
	// Shell is the program that a GitHub step names to run it, or "".
	Shell string
	// Continues says that the script runs in the shell of the step before.
	Continues bool
	// Uses is an action without its version, and With is its inputs.
	Uses string
	With []Variable
	// Unread says why the step isn't understood, or is empty.
	Unread string

	contexts *expr.Contexts
}

// Origin maps an offset in Script to one in Source's text.
func (s *Step) Origin(offset int) (int, bool) {
	if s.contexts == nil {
		return offset, s.Script == s.Source.Text
	}
	return expr.Origin(s.Source.Text, s.contexts, offset)
}

// Reader reads each file once. It is safe for concurrent use.
type Reader struct {
	// Problems holds the files so far that exist and couldn't be read.
	Problems document.Problems
	fsys     fs.FS
	files    safely.Once[string, *document.File]
	roots    safely.Once[string, *document.Node]
	events   safely.Once[Event, expr.Object]
}

// NewReader returns a reader of the repository whose root is fsys.
func NewReader(fsys fs.FS) *Reader { return &Reader{fsys: fsys} }

// File returns a file, or nil if it can't be read.
func (r *Reader) File(path string) *document.File {
	return r.files.Get(path, func() *document.File {
		file, err := document.Read(r.fsys, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && fs.ValidPath(path) {
			r.Problems.Report(path, err)
		}
		return file
	})
}

// root returns a YAML file's map, or nil if it has none.
func (r *Reader) root(path string) *document.Node {
	return r.roots.Get(path, func() *document.Node {
		file := r.File(path)
		if file == nil {
			return nil
		}
		root, err := document.YAML(file)
		if root != nil && !root.Is(document.Map) {
			root, err = nil, errNotAMap
		}
		if err != nil {
			r.Problems.Report(path, err)
		}
		return root
	})
}

// budget counts the work left for one file.
type budget int

func (b *budget) spend() bool {
	*b--
	return *b >= 0
}

var (
	errTooLarge = errors.New("it expands to too many legs and steps")
	errNotAMap  = errors.New("it isn't a map of keys")
)
