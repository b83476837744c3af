package run

import (
	"context"
	"io/fs"
	"maps"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/store/local"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// changedFiles is what changed during a run, so that its result belongs to no one version of the code.
type changedFiles struct {
	paths []string
	// touched is a digest of paths if they all hold the bytes that they held before.
	touched string
	// switched says that git moved HEAD meanwhile, and may have taken files through paths.
	switched bool
}

func (c changedFiles) line() string {
	if c.switched {
		return message.Switched(c.paths)
	}
	return message.Changed(c.paths, c.touched != "")
}

// changedFiles looks at the files again. An edit that was undone counts, since
// the check may have seen it. What the check itself writes again doesn't.
func (r *run) changedFiles(ctx context.Context) (changedFiles, error) {
	p, before := r.project, r.check
	changes, err := p.Files.Rescan(ctx)
	if err != nil {
		return changedFiles{}, err
	}
	ignored := r.recording.Files.Rewritten()
	if len(changes) == 0 && len(ignored) == 0 && len(before.Spec.Inputs) == 0 {
		return changedFiles{}, nil
	}
	after, err := p.Keys.Make(r.call, &p.Files.Tree, r.env)
	if err != nil {
		return changedFiles{}, err
	}
	var changed, touched, switched []string
	for _, change := range changes {
		switch {
		case !before.Files.Holds(change) && !after.Files.Holds(change):
		case change.Kind == source.Switched:
			switched = append(switched, change.Path)
		case change.Kind == source.Touched:
			touched = append(touched, change.Path)
		default:
			changed = append(changed, change.Path)
		}
	}
	if after.Key != before.Key {
		changed = append(changed, check.DifferingInputs(before.Spec.Inputs, after.Spec.Inputs)...)
		if len(changed) == 0 {
			changed = []string{"the files of its scope"}
		}
		return changedFiles{paths: changed}, nil
	}
	if len(switched) > 0 && !p.Here.InCI() { // however often that happens, it isn't the check's doing
		return changedFiles{paths: switched, switched: true}, nil
	}
	touched = slices.Concat(touched, changed, ignored, rewritten(before.InputFiles, after.InputFiles))
	if len(touched) == 0 || p.Here.InCI() { // nobody edits files in CI
		return changedFiles{}, nil
	}
	digest := cache.Name(touched...)
	switch digest {
	case r.learned().Touched:
	case p.Results.Local.Note(before.Key).Touched: // twice on the same code, so it is the check's doing
		r.learn(func(note *local.Note) { note.Touched = digest })
	default:
		return changedFiles{paths: touched, touched: digest}, nil
	}
	return changedFiles{}, nil
}

// rewritten returns the input files that were written between two looks.
func rewritten(before, after map[string]fs.FileInfo) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(path string) bool {
		return after[path] != nil && after[path].ModTime().Equal(before[path].ModTime())
	})
}
