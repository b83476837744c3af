package adapter

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hushrun/hushrun/internal/part"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// JobVariable names the file that tells a hook inside a runner what to do.
const JobVariable = "HUSHRUN_PARTS"

// hookJob is what a hook is told. Its reports go beside that file.
type hookJob struct {
	Runner string `json:"runner"`
	// Roots is the repository's root, as given and with its links resolved.
	Roots []string `json:"roots"`
	// Reused is the files to leave out, from the root.
	Reused []string `json:"reused"`
}

// InstallHooks writes an adapter's hooks outside the repository, and the job for them.
// It returns their folder, and the check's environment with the job in it.
func InstallHooks(hooks fs.FS, runner string, call Call, job Job) (folder string, env []string, err error) {
	files := map[string][]byte{}
	var everything []string
	err = fs.WalkDir(hooks, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files[name], err = fs.ReadFile(hooks, name)
		everything = append(everything, name, string(files[name]))
		return err
	})
	if err != nil {
		return "", nil, err
	}
	dir := job.Hooks.Sub(cache.Name(everything...))
	for name, text := range files {
		if present, _ := os.ReadFile(dir.Path(name)); bytes.Equal(present, text) {
			continue
		}
		if err := dir.Sub(filepath.Dir(name)).WriteFile(filepath.Base(name), text); err != nil {
			return "", nil, err
		}
	}

	paths := NewPaths(call.Root)
	text, _ := json.Marshal(hookJob{Runner: runner, Roots: []string{paths.realRoot, paths.root}, Reused: append([]string{}, job.Reused...)})
	jobFile := filepath.Join(job.Scratch, "job.json")
	return string(dir), Setenv(job.Env, JobVariable, jobFile), os.WriteFile(jobFile, text, 0o600)
}

// A hook's report has a line for each thing that it saw: a JSON array of an
// owner, a verb and a value. Paths are from the repository's root. An owner is
// a part, or anything that parts use, such as a module. Every part uses the
// owner with the empty name.
type line [3]string

// owner is what the reports say of one owner.
type owner struct {
	inputs []part.Input
	uses   []string
	escape string
	// opensUnseen says that it has loaded native code which may open files by itself.
	opensUnseen           bool
	found, passed, failed bool
}

// Report is the reports of all of a runner's processes.
type Report struct {
	owners  map[string]*owner
	account part.Account
	refusal string
	ended   bool
}

// ReadReport reads what a runner's hooks have left in a scratch folder.
func ReadReport(scratch string) (*Report, error) {
	entries, err := os.ReadDir(scratch)
	if err != nil {
		return nil, err
	}
	r := &Report{owners: map[string]*owner{}}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".report" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(scratch, entry.Name()))
		if err != nil {
			return nil, err
		}
		if err := r.read(text); err != nil {
			return nil, err
		}
	}
	switch {
	case r.refusal != "":
		return nil, errors.New(r.refusal)
	case !r.ended:
		return nil, ErrNoAccount
	}
	return r, nil
}

// ErrNoAccount says that the runner ended without saying what its parts rest on.
var ErrNoAccount = errors.New("its runner didn't report what the tests read")

func (r *Report) read(text []byte) error {
	for raw := range bytes.Lines(text) {
		var l line
		if json.Unmarshal(raw, &l) != nil || !r.add(l[0], l[1], l[2]) {
			return errors.New("its runner's report is damaged")
		}
	}
	return nil
}

func (r *Report) owner(name string) *owner {
	if r.owners[name] == nil {
		r.owners[name] = new(owner)
	}
	return r.owners[name]
}

// add takes in one line, and reports whether it made sense.
func (r *Report) add(name, verb, value string) bool {
	o := r.owner(name)
	switch verb {
	case "reads":
		return o.addPath(part.Content, value)
	case "probes":
		return o.addPath(part.Exists, value)
	case "lists":
		return o.addPath(part.Listing, value)
	case "lists-below":
		o.inputs = append(o.inputs, part.Input{Kind: part.Names, Path: value, Pattern: "**/*"})
		return fs.ValidPath(value)
	case "reads-matching":
		o.inputs = append(o.inputs, part.Input{Kind: part.Files, Path: ".", Pattern: value})
	case "imports":
		o.inputs = append(o.inputs, part.NamesakesOf(value))
	case "uses":
		o.uses = append(o.uses, value)
	case "escapes":
		o.escape = value
	case "opens-unseen":
		o.opensUnseen = true
	case "found":
		o.found = true
	case "passed":
		o.passed = true
	case "failed":
		o.failed = true
	default:
		return r.addGeneral(verb, value)
	}
	return true
}

// addGeneral takes in a line about the run as a whole.
func (r *Report) addGeneral(verb, value string) bool {
	switch verb {
	case "variable":
		r.account.Variables = append(r.account.Variables, value)
	case "discovers":
		r.account.Listing = append(r.account.Listing, part.Input{Kind: part.Names, Path: ".", Pattern: value})
	case "stray-failure":
		r.account.StrayFailure = true
	case "refuses":
		r.refusal = value
	case "ends":
		r.ended = true
	default:
		return false
	}
	return true
}

func (o *owner) addPath(kind part.Kind, name string) bool {
	o.inputs = append(o.inputs, part.Input{Kind: kind, Path: name})
	return fs.ValidPath(name)
}

// Account returns the account of the run. It takes the glob of the runner's source files.
func (r *Report) Account(sources string) part.Account {
	account := r.account
	account.Sources = sources
	inShared := map[string]bool{}
	shared := r.gather("", inShared)
	account.Shared = shared.inputs
	account.Escape = shared.escape
	for _, name := range slices.Sorted(maps.Keys(r.owners)) {
		o := r.owners[name]
		if !o.found {
			continue
		}
		account.Suite = append(account.Suite, name)
		if !o.passed && !o.failed {
			continue
		}
		all := r.gather(name, maps.Clone(inShared))
		run := part.Run{Name: name, Failed: o.failed, Inputs: all.inputs, Escape: all.escape}
		run.OpensUnseen = all.opensUnseen || shared.opensUnseen
		itself := part.Input{Kind: part.Content, Path: name}
		if !slices.Contains(o.inputs, itself) {
			run.Escape = "its runner didn't report what it read"
		}
		account.Ran = append(account.Ran, run)
	}
	return account
}

// gather joins an owner with all that it uses, except for those in visited.
func (r *Report) gather(name string, visited map[string]bool) owner {
	var all owner
	for todo := []string{name}; len(todo) > 0; {
		next := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		o := r.owners[next]
		if o == nil || visited[next] {
			continue
		}
		visited[next] = true
		all.inputs = append(all.inputs, o.inputs...)
		if all.escape == "" {
			all.escape = o.escape
		}
		all.opensUnseen = all.opensUnseen || o.opensUnseen
		todo = append(todo, o.uses...)
	}
	return all
}
