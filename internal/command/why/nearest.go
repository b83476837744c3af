package why

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/project/keyed"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/store/local"
)

// Difference is what sets a check apart from one of its passes.
type Difference struct {
	PassedAt time.Time `json:"passedAt"`
	// Other describes each difference that isn't in a file.
	Other []string `json:"other,omitempty"`
	Files []File   `json:"files,omitempty"`
}

// File is a file that differs from the pass's.
type File struct {
	Path   string            `json:"path"`
	Change source.ChangeKind `json:"change"`
}

func (d *Difference) size() int { return len(d.Other) + len(d.Files) }

// maxCandidates bounds the passes that are compared, since each loads a tree.
const maxCandidates = 8

// nearest compares a check with its last passes on this machine, and with a
// pass from anywhere on the commit that is checked out.
func (e *explainer) nearest(ctx context.Context, c *keyed.Check) (best *Difference) {
	consider := func(d *Difference) {
		if d != nil && d.size() > 0 && (best == nil || d.size() < best.size()) {
			best = d
		}
	}
	candidates := 0
	for _, event := range slices.Backward(e.events) {
		if event.Kind == local.Passed && event.Name == c.Name && event.Call != nil && candidates < maxCandidates {
			candidates++
			consider(differ(c, event.Call.Spec, e.tree(ctx, event.Tree), event.At))
		}
	}
	consider(e.fromHead(ctx, c))
	return best
}

func (e *explainer) fromHead(ctx context.Context, c *keyed.Check) *Difference {
	tree := e.tree(ctx, "HEAD")
	if tree == nil {
		return nil
	}
	committed, err := e.project.Keys.Recall(c.Journaled(), tree, os.Environ())
	if err != nil {
		return nil
	}
	// What the shared store lacks has been said, and only a CI job gets an error from Decide.
	found, _ := e.project.Lookup(ctx, committed)
	decision, _ := e.project.Decide(committed, found[committed.Key], project.Request{For: project.Laptop})
	if decision.Skip() {
		return differ(c, committed.Spec, tree, decision.Result.At)
	}
	return nil
}

// tree returns a tree that a run kept, or else one that git has.
func (e *explainer) tree(ctx context.Context, id string) *source.Tree {
	if tree, known := e.trees[id]; known || id == "" {
		return tree
	}
	e.trees[id] = nil
	if tree, ok := e.project.Files.Kept(id); ok {
		e.trees[id] = tree
	} else if commit, err := e.project.Files.Commit(ctx, id); err == nil {
		commit.Close()
		e.trees[id] = &commit.Tree
	}
	return e.trees[id]
}

// differ compares a check with the spec and files of a pass. tree is nil where those files are no longer known.
func differ(c *keyed.Check, was check.Spec, tree *source.Tree, at time.Time) *Difference {
	d, now := &Difference{PassedAt: at}, c.Spec.Masked()
	say := func(format string, args ...any) { d.Other = append(d.Other, fmt.Sprintf(format, args...)) }
	if !slices.Equal(now.ArgDigests, was.ArgDigests) {
		say("%s", differingWords(c.Args, now.ArgDigests, was.ArgDigests))
	}
	if now.Dir != was.Dir {
		say("it runs in %s, and that ran in %s", now.Dir, was.Dir)
	}
	if now.Rule != was.Rule {
		say("its counts_from rule is %s, and was %s", cmp.Or(now.Rule, "none"), cmp.Or(was.Rule, "none"))
	}
	if !slices.Equal(now.Include, was.Include) || !slices.Equal(now.Exclude, was.Exclude) {
		say("its scope has other globs")
	}
	for _, name := range check.DifferingInputs(now.Inputs, was.Inputs) {
		say("the input %s differs", name)
	}
	switch {
	case now.Fingerprint == was.Fingerprint:
	case tree == nil:
		say("files differ, but which is no longer known")
	default:
		for _, change := range c.Files.Diff(tree.Select(source.Scope{Include: now.Include, Exclude: now.Exclude})) {
			d.Files = append(d.Files, File{change.Path, change.Kind})
		}
	}
	return d
}

// differingWords names the first word that differs. The pass's own words were never stored.
func differingWords(words, now, was []string) string {
	same := 0
	for same < min(len(now), len(was)) && now[same] == was[same] {
		same++
	}
	switch {
	case same == len(now):
		return "its command lacks the last " + message.Count(len(was)-same, "argument") + " of that one"
	case words == nil:
		return fmt.Sprintf("its command differs from word %d on", same+1)
	}
	return "its command differs at the argument " + shell.Quote(words[same:same+1])
}
