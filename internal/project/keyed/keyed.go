// Package keyed makes every key: it joins a call of a check with its settings, files and inputs.
package keyed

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
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/tool"
)

// Check is one check on one version of the code.
type Check struct {
	catalog.Call
	// Env is the environment that the key was made with.
	Env       []string
	Settings  config.Settings
	Behaviour tool.Behaviour
	Files     *source.Selection
	Spec      check.Spec
	Key       check.Key
	// InputFiles describes each declared input file as it was when it was read.
	InputFiles map[string]fs.FileInfo
}

// Maker makes the keys of one repository.
type Maker struct {
	Repo    git.Repo
	Config  *config.Config
	Scripts *walk.Reader
	Cache   cache.Dir
	// OnDisk is the working tree. Any other tree counts as committed.
	OnDisk *source.Tree
}

// Make makes the key of a call, on the given files and with the given environment.
func (m Maker) Make(call catalog.Call, tree *source.Tree, env []string) (*Check, error) {
	return m.build(call, tree, env, func(string) bool { return true })
}

// MakeForCI is Make for a new checkout of tree, which lacks this one's ignored files.
func (m Maker) MakeForCI(call catalog.Call, tree *source.Tree, env []string) (*Check, error) {
	m.OnDisk = nil
	return m.build(call, tree, env, tree.Select(source.Scope{}).Has)
}

// Recall is Make for a call that the journal knows only by its arguments' digests.
func (m Maker) Recall(call *local.Call, tree *source.Tree, env []string) (*Check, error) {
	known := catalog.Call{Name: call.Spec.Name, Args: []string{call.Program}, Dir: call.Spec.Dir, Scope: call.Scope}
	c, err := m.Make(known, tree, env)
	if err != nil {
		return nil, err
	}
	c.Spec.Inputs = slices.DeleteFunc(c.Spec.Inputs, func(in check.Input) bool { return slices.Contains(indexInputs[:], in.Name) })
	if err := m.addIndex(c, journaledIndexUse(call.Spec), tree != m.OnDisk); err != nil {
		return nil, err
	}
	c.Args = nil
	c.Spec.ArgDigests = call.Spec.ArgDigests
	c.Key = c.Spec.Key()
	c.Behaviour.NeverSkips = call.NeverSkips
	return c, nil
}

// Journaled returns the call as the journal keeps it.
func (c *Check) Journaled() *local.Call {
	call := &local.Call{Spec: c.Spec.Masked(), Scope: c.Scope, Program: "sh", NeverSkips: c.Behaviour.NeverSkips}
	started := slices.DeleteFunc(tool.Started(c.Args), func(command shell.Command) bool { return command.Launcher })
	if len(started) == 1 {
		call.Program = started[0].Program()
	}
	return call
}

// build takes from the disk only the files for which present is true.
func (m Maker) build(call catalog.Call, tree *source.Tree, env []string, present func(path string) bool) (*Check, error) {
	settings, err := m.Config.Resolve(call.Name, call.Scope)
	if err != nil {
		return nil, err
	}
	c := &Check{Call: call, Env: env, Settings: settings, Behaviour: tool.Read(call.Args, env)}
	c.Files = tree.Select(source.Scope{Include: settings.Include, Exclude: settings.Exclude})
	if len(settings.Include)+len(settings.Exclude) > 0 && c.Files.Empty() {
		return nil, fmt.Errorf("the globs of %s in %s match no file", cmp.Or(settings.Scope, "exclude"), config.FileName)
	}
	c.Spec = check.Spec{
		Name: call.Name, Args: call.Args, Dir: call.Dir, Include: settings.Include, Exclude: settings.Exclude,
		Fingerprint: c.Files.ID, Rule: settings.Rule.String(),
		Inputs: tool.Hidden(m.Repo.Root, call.Dir, call.Args, env, func(path string) bool { return c.Files.Has(path) || !present(path) }),
	}
	if c.Files.Filtered != "" {
		c.Spec.Inputs = append(c.Spec.Inputs, check.Input{Kind: check.File, Name: "(filtered files)", Digest: c.Files.Filtered})
	}
	c.Spec.Inputs = append(c.Spec.Inputs, variableInputs(settings, env)...)
	for _, glob := range settings.Outputs { // so that no pass answers for outputs that it didn't keep
		c.Spec.Inputs = append(c.Spec.Inputs, check.Input{Kind: check.Output, Name: glob})
	}
	if err := c.addInputFiles(os.DirFS(m.Repo.Root), present); err != nil {
		return nil, err
	}
	if err := m.addIndex(c, m.indexUse(c, tree), tree != m.OnDisk); err != nil {
		return nil, err
	}
	c.Key = c.Spec.Key()
	return c, nil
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
func (c *Check) addInputFiles(root fs.FS, present func(string) bool) error {
	c.InputFiles = map[string]fs.FileInfo{}
	for _, glob := range c.Settings.InputFiles {
		c.Spec.Inputs = append(c.Spec.Inputs, check.Input{Kind: check.File, Name: glob})
		for _, pattern := range []string{glob, path.Join(glob, "**")} {
			err := doublestar.GlobWalk(root, pattern, func(name string, _ fs.DirEntry) error {
				info, err := fs.Stat(root, name)
				switch {
				case errors.Is(err, fs.ErrNotExist):
					return nil
				case err != nil:
					return err
				case !info.Mode().IsRegular(), c.InputFiles[name] != nil, !present(name):
					return nil
				}
				digest, err := digestFile(root, name)
				c.InputFiles[name] = info
				c.Spec.Inputs = append(c.Spec.Inputs, check.Input{Kind: check.File, Name: name, Digest: digest})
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
func (c *Check) Declared() []check.Input {
	return slices.DeleteFunc(slices.Clone(c.Spec.Inputs), func(in check.Input) bool {
		return in.Kind != check.Output && !slices.Contains(c.Settings.InputEnv, in.Name) && !slices.Contains(c.Settings.InputFiles, in.Name)
	})
}

// Needs returns what the catalog must know of the check to judge a job.
func (c *Check) Needs() catalog.Needs {
	return catalog.Needs{
		OwnRule:    c.Settings.OwnRule,
		AnyRule:    c.Settings.Anywhere || !c.Settings.Rule.IsZero(),
		KeyedEnv:   slices.Concat(c.Settings.InputEnv, tool.HiddenVariables()),
		IgnoredEnv: c.Settings.Ignore.Env,
	}
}

// NeverSkips says why the check itself takes no pass, wherever it runs.
func (c *Check) NeverSkips() check.Cause {
	switch {
	case c.Settings.Deployment:
		return check.Cause{Kind: check.LiveSystem}
	case c.Behaviour.NeverSkips != "":
		return check.Cause{Kind: check.ReadsMoreThanCode, Detail: c.Behaviour.NeverSkips}
	}
	return check.Cause{}
}
