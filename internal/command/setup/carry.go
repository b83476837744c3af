package setup

// The repository's own remote carries hushrun's binary, so that nobody has to host a release.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/release"
)

const (
	listWait = 10 * time.Second
	// pushWait lets a line of 1 Mbit/s send one binary.
	pushWait = 2 * time.Minute
)

// Push is a binary of hushrun that goes to origin.
type Push struct {
	Platform string `json:"platform"`
	// How says where the binary comes from.
	How string `json:"how"`

	get    func(context.Context) ([]byte, error)
	binary []byte
}

func (p Push) String() string {
	return fmt.Sprintf("hushrun for %s (%s) is pushed to origin, under %s. It is about 8 MB, and no clone fetches it unasked.",
		p.Platform, p.How, release.RefPrefix)
}

// pinOwn pins the running version, and plans a push for each platform that origin lacks.
// The digests of those are filled in when the plan is applied.
func (p *planner) pinOwn(old release.Pin) (release.Pin, error) {
	version, err := p.Own.Name()
	if err != nil {
		return old, err
	}
	pin := release.Pin{From: release.OriginName, Version: version, Files: map[string]release.PinnedFile{}}
	wanted := slices.Concat(p.jobPlatforms, p.Platforms)
	if p.usesPackage {
		wanted = append(wanted, release.Platform)
	}
	var held []string
	var listErr error
	if old.Version == version {
		pin.Files = old.Files
		held, listErr = heldBinaries(p.ctx, p.Repo)
	}
	slices.Sort(wanted)
	for _, platform := range slices.Compact(wanted) {
		file, pinned := pin.Files[platform]
		if !pinned || listErr == nil && !slices.Contains(held, file.SHA256) {
			p.planPush(platform)
		}
	}
	return pin, nil
}

// planPush builds unasked only for Linux, since each build is slow and other jobs seldom take a laptop's pass.
func (p *planner) planPush(platform string) {
	supply, found := p.Own.AtHand(p.ctx, platform)
	if !found && (strings.HasPrefix(platform, "linux") || slices.Contains(p.Platforms, platform)) {
		supply, found = p.Own.Built(platform)
	}
	if !found {
		p.note("Jobs on %s run their checks bare, since no hushrun for them is at hand. To build one with Go, add --platform %[1]s.", platform)
		return
	}
	p.Pushes = append(p.Pushes, Push{Platform: platform, How: supply.How, get: supply.Get})
}

// getBinaries reads or builds what is to be pushed, and pins it. A platform that fails is left out.
func (p *Plan) getBinaries(ctx context.Context) {
	if len(p.Pushes) == 0 {
		return
	}
	for i := range p.Pushes {
		push := &p.Pushes[i]
		binary, err := push.get(ctx)
		if err != nil {
			p.warn("there is no hushrun for %s, so checks run bare there: %v. To try again, run hushrun init", push.Platform, err)
			continue
		}
		push.binary = binary
		p.pin.Files[push.Platform] = release.Carried(binary)
	}
	p.Changes = slices.DeleteFunc(p.Changes, func(c edit.Change) bool { return c.Path == release.PinFile })
	before := edit.Read(p.options.Repo.Root, release.PinFile)
	p.Changes = append(p.Changes, edit.Change{Path: release.PinFile, Before: before, After: new([]byte(p.pin.String()))})
}

// pushBinaries never fails the plan: until they arrive, jobs run their checks bare.
func (p *Plan) pushBinaries(ctx context.Context) {
	if len(p.Pushes) == 0 {
		return
	}
	held, err := heldBinaries(ctx, p.options.Repo)
	for _, push := range p.Pushes {
		name := release.Sum(push.binary)
		if err != nil || push.binary == nil || slices.Contains(held, name) {
			continue
		}
		err = atOrigin(ctx, p.options.Repo, pushWait, func(ctx context.Context, origin *git.Sidecar) error {
			_, err := origin.Push(ctx, git.SidecarPush{Name: name, File: push.binary})
			return err
		})
	}
	if err != nil {
		p.warn("hushrun wasn't pushed to origin, so CI runs the checks bare: %v. To try again, run hushrun init", err)
	}
}

func (p *Plan) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// heldBinaries lists the SHA-256 of each binary that origin has.
func heldBinaries(ctx context.Context, repo git.Repo) (held []string, err error) {
	err = atOrigin(ctx, repo, listWait, func(ctx context.Context, origin *git.Sidecar) (err error) {
		held, err = origin.Names(ctx)
		return err
	})
	return held, err
}

func atOrigin(ctx context.Context, repo git.Repo, wait time.Duration, work func(context.Context, *git.Sidecar) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, wait, errors.New("origin took too long"))
	defer cancel()
	dir, err := os.MkdirTemp("", "hushrun-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	origin, err := repo.Sidecar(ctx, git.SidecarOptions{Dir: filepath.Join(dir, "git"), Prefix: release.RefPrefix})
	if err != nil {
		return err
	}
	return work(ctx, origin)
}
