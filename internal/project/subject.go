package project

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/tool"
)

// Subject is one check on one version of the code.
type Subject struct {
	catalog.Call
	Settings config.Settings
	Traits   tool.Traits
	Files    *source.Selection
	Spec     check.Spec
	Key      check.Key
	// InputFiles describes each declared input file as it was when it was read.
	InputFiles map[string]fs.FileInfo
}

// Subject makes the key of a call, on the given files and with the given environment.
func (p *Project) Subject(call catalog.Call, tree *source.Tree, env []string) (*Subject, error) {
	return p.subject(call, tree, env, func(string) bool { return true })
}

// SubjectInCI is Subject for a new checkout of tree, which lacks this one's ignored files.
func (p *Project) SubjectInCI(call catalog.Call, tree *source.Tree, env []string) (*Subject, error) {
	return p.subject(call, tree, env, tree.Select(source.Scope{}).Has)
}

// Recall is Subject for a call that the journal knows only by its arguments' digests.
func (p *Project) Recall(call *local.Call, tree *source.Tree, env []string) (*Subject, error) {
	s, err := p.Subject(catalog.Call{Name: call.Spec.Name, Args: []string{call.Program}, Dir: call.Spec.Dir, Scope: call.Scope}, tree, env)
	if err != nil {
		return nil, err
	}
	s.Args, s.Spec.ArgDigests = nil, call.Spec.ArgDigests
	s.Key, s.Traits.NeverSkips = s.Spec.Key(), call.NeverSkips
	return s, nil
}

// Journaled returns the call as the journal keeps it.
func (s *Subject) Journaled() *local.Call {
	call := &local.Call{Spec: s.Spec.Masked(), Scope: s.Scope, Program: "sh", NeverSkips: s.Traits.NeverSkips}
	if started := slices.DeleteFunc(shell.Started(s.Args), func(c shell.Command) bool { return c.Launcher }); len(started) == 1 {
		call.Program = started[0].Program()
	}
	return call
}

// subject takes from the disk only the files for which present is true.
func (p *Project) subject(call catalog.Call, tree *source.Tree, env []string, present func(path string) bool) (*Subject, error) {
	settings, err := p.Config.Resolve(call.Name, call.Scope)
	if err != nil {
		return nil, err
	}
	s := &Subject{Call: call, Settings: settings, Traits: tool.Read(call.Args, env)}
	s.Files = tree.Select(source.Scope{Include: settings.Include, Exclude: settings.Exclude})
	if len(settings.Include)+len(settings.Exclude) > 0 && s.Files.Empty() {
		return nil, fmt.Errorf("the globs of %s in %s match no file", cmp.Or(settings.Scope, "exclude"), config.FileName)
	}
	if call.Scope == "" && settings.Scope != "" && !s.Files.Reaches(call.Dir) {
		return nil, fmt.Errorf("it runs in %s, outside %s, the only scope in %s. Add a scope for it, or give --scope", call.Dir, settings.Scope, config.FileName)
	}
	s.Spec = check.Spec{
		Name: call.Name, Args: call.Args, Dir: call.Dir, Include: settings.Include, Exclude: settings.Exclude,
		Fingerprint: s.Files.ID, Rule: settings.Rule.String(),
		Inputs: tool.Hidden(p.Repo.Root, call.Dir, call.Args, env, func(path string) bool { return s.Files.Has(path) || !present(path) }),
	}
	if s.Files.Filtered != "" {
		s.Spec.Inputs = append(s.Spec.Inputs, check.Input{Kind: check.File, Name: "(filtered files)", Digest: s.Files.Filtered})
	}
	s.Spec.Inputs = slices.Concat(s.Spec.Inputs, variableInputs(settings, env), outputInputs(settings.Outputs))
	if err := s.addInputFiles(os.DirFS(p.Repo.Root), present); err != nil {
		return nil, err
	}
	s.Key = s.Spec.Key()
	return s, nil
}

func variableInputs(settings config.Settings, env []string) (inputs []check.Input) {
	for _, name := range settings.InputEnv {
		input := check.Input{Kind: check.Variable, Name: name}
		if value, set := shell.LookupEnv(env, name); set {
			input.Digest = check.Digest(value)
		}
		inputs = append(inputs, input)
	}
	return inputs
}

// addInputFiles reads the declared files from disk, since they may be ignored ones.
func (s *Subject) addInputFiles(root fs.FS, present func(string) bool) error {
	s.InputFiles = map[string]fs.FileInfo{}
	for _, glob := range s.Settings.InputFiles {
		s.Spec.Inputs = append(s.Spec.Inputs, check.Input{Kind: check.File, Name: glob})
		for _, pattern := range []string{glob, path.Join(glob, "**")} {
			err := doublestar.GlobWalk(root, pattern, func(name string, _ fs.DirEntry) error {
				info, err := fs.Stat(root, name)
				if errors.Is(err, fs.ErrNotExist) || err == nil && (!info.Mode().IsRegular() || s.InputFiles[name] != nil || !present(name)) {
					return nil
				} else if err != nil {
					return err
				}
				digest, err := digestFile(root, name)
				s.InputFiles[name], s.Spec.Inputs = info, append(s.Spec.Inputs, check.Input{Kind: check.File, Name: name, Digest: digest})
				return err
			})
			if err != nil {
				return fmt.Errorf("can't read the input %s: %w", glob, err)
			}
		}
	}
	return nil
}

func digestFile(root fs.FS, name string) (string, error) {
	file, err := root.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	h := sha256.New()
	_, err = io.Copy(h, file)
	return hex.EncodeToString(h.Sum(nil)), err
}

// Declared returns the inputs and outputs that hushrun.yaml declares for the check.
func (s *Subject) Declared() []check.Input {
	return slices.DeleteFunc(slices.Clone(s.Spec.Inputs), func(in check.Input) bool {
		return in.Kind != check.Output && !slices.Contains(s.Settings.InputEnv, in.Name) && !slices.Contains(s.Settings.InputFiles, in.Name)
	})
}

// Needs returns what the catalog must know of the check to judge a job.
func (s *Subject) Needs() catalog.Needs {
	return catalog.Needs{OwnRule: s.Settings.OwnRule, KeyedEnv: slices.Concat(s.Settings.InputEnv, tool.HiddenVariables())}
}

// NeverSkips says why the check itself takes no pass, wherever it runs, or is empty.
func (s *Subject) NeverSkips() string {
	if s.Settings.Deployment {
		return "it tests a live system (kind: deployment)"
	}
	return s.Traits.NeverSkips
}
