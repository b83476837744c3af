package setup

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/hushrun/hushrun/internal/command/hook/install"
	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/release"
)

// recorded is a file as it was before init, and a digest of what init left. The
// record stays in git's own folder, and lets --undo restore every byte.
type recorded struct {
	Path   string  `json:"path"`
	Before *[]byte `json:"before"`
	After  string  `json:"after"`
}

func recordPath(repo git.Repo) string { return filepath.Join(repo.GitDir, "hushrun-init.json") }

// readRecord returns nothing for a record that is absent or damaged: --undo can do without.
func readRecord(repo git.Repo) (record []recorded) {
	data, _ := os.ReadFile(recordPath(repo))
	if json.Unmarshal(data, &record) != nil {
		return nil
	}
	return record
}

func digest(data *[]byte) string {
	if data == nil {
		return ""
	}
	return release.Sum(*data)
}

// remember adds changes to the record. A file that was edited since the last run can no longer be restored whole.
func remember(repo git.Repo, changes []edit.Change) {
	record := readRecord(repo)
	for _, c := range changes {
		switch i := slices.IndexFunc(record, func(r recorded) bool { return r.Path == c.Path }); {
		case i < 0:
			record = append(record, recorded{c.Path, c.Before, digest(c.After)})
		case record[i].After == digest(c.Before):
			record[i].After = digest(c.After)
		}
	}
	data, _ := json.Marshal(record)
	_ = os.WriteFile(recordPath(repo), data, 0o600) // --undo can do without
}

// Apply carries out the plan. If any part fails, the files are put back as they were.
func (p *Plan) Apply(ctx context.Context) error {
	repo := p.options.Repo
	if p.undo {
		return p.applyUndo(ctx)
	}
	p.getBinaries(ctx)
	if err := ctx.Err(); err != nil {
		return err
	}
	done, err := p.change(ctx, p.Changes)
	if err != nil {
		return err
	}
	if p.Hook.Changed() { // planned again, since it may edit a file that has just changed
		if _, err := install.Install(ctx, repo, install.Options{Binary: p.options.Binary, Shared: true}); err != nil {
			return errors.Join(err, edit.Revert(repo.Root, done))
		}
	}
	remember(repo, done)
	p.markLauncher(ctx)
	p.pushBinaries(ctx)
	return nil
}

// markLauncher tells git that the launcher is a program, where the disk can't. Otherwise
// each install on another system would change its mode, and with it the working tree.
func (p *Plan) markLauncher(ctx context.Context) {
	const launcher = release.RepositoryFolder + "/hushrun"
	repo := p.options.Repo
	if !slices.ContainsFunc(p.Changes, func(c edit.Change) bool { return c.Path == launcher && c.Before == nil }) {
		return
	}
	if keepsModes, _ := repo.Line(ctx, "config", "--type=bool", "core.fileMode"); keepsModes != "false" {
		return
	}
	if _, err := repo.Line(ctx, "update-index", "--add", "--chmod=+x", launcher); err != nil {
		p.warn("before you commit, run: git add --chmod=+x %s", launcher)
	}
}

// change writes the files and runs the installs. It returns the changes, with those to lockfiles.
func (p *Plan) change(ctx context.Context, changes []edit.Change) ([]edit.Change, error) {
	root := p.options.Repo.Root
	if err := edit.Apply(root, changes); err != nil {
		return nil, err
	}
	done := slices.Clone(changes)
	for _, i := range p.Installs {
		lock, err := i.run(ctx, root)
		if lock.Path != "" {
			done = append(done, lock)
		}
		if err != nil {
			return nil, errors.Join(err, edit.Revert(root, done))
		}
	}
	// Some managers write package.json again in their own layout.
	var again []edit.Change
	for _, c := range changes {
		again = append(again, edit.Change{Path: c.Path, Before: c.After})
	}
	return done, edit.Revert(root, again)
}

func (p *Plan) applyUndo(ctx context.Context) error {
	repo := p.options.Repo
	if _, err := p.change(ctx, p.Changes); err != nil {
		return err
	}
	for _, c := range p.Changes {
		if dropsDependency(c) {
			removeInstalled(repo.Root, path.Dir(c.Path))
		}
	}
	_ = os.Remove(recordPath(repo)) // a fresh clone has none
	_, err := install.Uninstall(ctx, repo)
	return err
}
