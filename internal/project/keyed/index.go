package keyed

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/tool"
)

// indexInputs names the input that stands for each use of git's index.
var indexInputs = [...]string{tool.TrackedNames: "(files not added to git)", tool.Uncommitted: "(uncommitted changes)"}

// indexUse says how much a check learns from git's index, by its own words or by a script's.
// Following scripts would be much of a skip's time, so the answer for the files on disk is remembered. A stale
// one costs no more than a skip: a run follows them again, and records nothing under a key that lacks the index.
func (m Maker) indexUse(c *Check, tree *source.Tree) tool.IndexUse {
	if !tool.MayStartOthers(c.Args) {
		return c.Behaviour.Index
	}
	if tree != m.OnDisk {
		return indexUseOf(m.Scripts, c)
	}
	memory := m.Cache.Sub("index-use")
	call := cache.Name(append([]string{m.Repo.Root, c.Dir}, c.Args...)...)
	slot := call[:2] // so that there are never more than 256 files
	question := call + tree.Select(source.Scope{}).ID
	kept, _ := os.ReadFile(memory.Path(slot))
	if answer, found := strings.CutPrefix(string(kept), question); found && len(answer) == 1 && int(answer[0]) < len(indexInputs) {
		return tool.IndexUse(answer[0])
	}
	use := indexUseOf(walk.NewReader(os.DirFS(m.Repo.Root)), c)
	_ = memory.Replace(slot, func(file *os.File) error {
		_, err := file.Write(append([]byte(question), byte(use)))
		return err
	})
	return use
}

func indexUseOf(scripts *walk.Reader, c *Check) tool.IndexUse {
	use := c.Behaviour.Index
	for _, command := range scripts.Start(c.Dir, c.Args).Commands() {
		if !command.OnlyPrints() {
			use = max(use, tool.Read(command.Words, nil).Index)
		}
	}
	return use
}

// journaledIndexUse is indexUse for a call whose words aren't kept.
func journaledIndexUse(spec check.Spec) tool.IndexUse {
	for _, input := range spec.Inputs {
		if use := slices.Index(indexInputs[:], input.Name); use > 0 {
			return tool.IndexUse(use)
		}
	}
	return tool.NoIndex
}

// addIndex keys a check on how git's index differs from its files. On committed code that
// is nothing, on any machine, so a laptop's pass still counts in CI.
func (m Maker) addIndex(c *Check, use tool.IndexUse, committed bool) error {
	c.Behaviour.Index = use
	if use == tool.NoIndex {
		return nil
	}
	var differences []string
	var err error
	index, _ := shell.LookupEnv(c.Env, "GIT_INDEX_FILE") // git gives a pre-commit hook an index of its own
	switch {
	case committed:
	case use == tool.TrackedNames:
		differences, err = m.Repo.NotAdded(context.Background(), index, c.Files.Has)
	default:
		differences, err = m.Repo.Status(context.Background(), index)
	}
	if err != nil {
		return fmt.Errorf("can't read git's index, which the check reads: %w", err)
	}
	digest := check.Digest(fmt.Sprintf("%q", differences))
	c.Spec.Inputs = append(c.Spec.Inputs, check.Input{Kind: check.File, Name: indexInputs[use], Digest: digest})
	return nil
}
