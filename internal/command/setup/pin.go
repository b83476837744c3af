package setup

// What the folder .hushrun holds: which hushrun the repository uses, and the scripts that get it.

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/release"
)

// copySource brings a release that lies outside the repository into it, where CI can reach it.
func (p *planner) copySource() error {
	if !p.Source.Local || p.Source.Portable() || len(p.inCI) == 0 {
		return nil
	}
	data, err := p.Source.Package()
	if err != nil {
		return fmt.Errorf("%s offers no npm package: %w", p.Source.Location, err)
	}
	p.writeOwn(release.File{Path: path.Base(release.CopiedPackage), Data: data})
	p.explain(release.CopiedPackage, "a copy of hushrun's package, %d KB, since CI can't reach %s", len(data)>>10, p.Source.Location)
	p.Source = release.Source{Kind: release.Tarball, Location: release.CopiedPackage, Local: true}
	return nil
}

// writePin pins the source, if the package or a job's install step reads the pin.
func (p *planner) writePin() error {
	if !p.usesPackage && !p.stepReadsPin || p.Source.Kind == release.None || p.Source.Unreachable() {
		return nil
	}
	pin := release.ParsePin(p.draft.Text(release.PinFile))
	var err error
	switch {
	case p.Source.Kind == release.Origin:
		pin, err = p.pinOwn(pin)
		p.explain(release.PinFile, "hushrun %s comes from origin, and is checked against the SHA-256 here", pin.Version)
	case pin.From == "" || p.NamedSource:
		pin, err = p.Source.Pin(p.ctx, p.draft)
		p.explain(release.PinFile, "hushrun comes from %s", pin.From)
	}
	if err != nil {
		return err
	}
	p.pin = pin
	p.writeOwn(release.InstallerFiles(pin)...)
	p.explain(release.InstallScript, "gets the pinned hushrun. While it can't, checks run bare")
	return nil
}

// writeOwn puts files in .hushrun.
func (p *planner) writeOwn(files ...release.File) {
	for _, file := range files {
		name := path.Join(release.RepositoryFolder, file.Path)
		if p.ignored(name) {
			p.draft.Append(ignoreFile, ownLines+"!/"+release.RepositoryFolder+"\n")
			p.draft.Append(ignoreFile, ownLines+"!/"+release.RepositoryFolder+"/*\n")
			p.explain(ignoreFile, "every clone needs the files in %s", release.RepositoryFolder)
		}
		p.draft.Write(name, &file.Data)
	}
}

// removeTarballs removes the packages that no package.json depends on any more.
func (p *planner) removeTarballs() {
	tarballs, _ := fs.Glob(p.fsys, release.TarballPackages) // the pattern is valid
	for _, name := range append(tarballs, release.CopiedPackage) {
		if name != p.Source.Location && npm.Exists(p.fsys, name) {
			p.draft.Write(name, nil)
			p.explain(name, "the folder %s is the package now", release.RepositoryFolder)
		}
	}
}

// InstalledFrom returns where a repository already gets hushrun, in the form that --from takes, or "".
func InstalledFrom(root string) string {
	fsys := os.DirFS(root)
	from := release.PinnedFrom(fsys)
	if pkg := npm.NewReader(fsys).Nearest("."); from == "" && pkg != nil && isOurs(dependency(pkg)) && !fromInit(dependency(pkg)) {
		from = strings.TrimPrefix(dependency(pkg), "file:")
	}
	isPath := !slices.Contains([]string{"", release.OriginName}, from) && !strings.Contains(from, ":")
	if isPath && !filepath.IsAbs(from) {
		return filepath.Join(root, from)
	}
	return from
}
