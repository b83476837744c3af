package release

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/hushrun/hushrun/packaging"
)

// What init has a repository commit, by path from its root.
const (
	RepositoryFolder = ".hushrun"
	PinFile          = RepositoryFolder + "/pinned"
	InstallScript    = RepositoryFolder + "/install"
	// CopiedPackage is a release's npm tarball, copied from where CI can't reach it. Many repositories ignore *.tgz.
	CopiedPackage = RepositoryFolder + "/release.tar.gz"
	// TarballPackages matches the packages that earlier releases wrote.
	TarballPackages = RepositoryFolder + "/package-*.tar.gz"
)

// InRepositoryFolder reports whether a path from the repository's root is of a file in RepositoryFolder.
func InRepositoryFolder(name string) bool { return strings.HasPrefix(name, RepositoryFolder+"/") }

// asWritten keeps git from giving the scripts CRLF on Windows, which no shell reads.
func asWritten() File {
	return File{Path: ".gitattributes", Data: []byte("* -text linguist-generated\n")}
}

// InstallerFiles returns the files of RepositoryFolder that install what is pinned.
func InstallerFiles(pin Pin) []File {
	return []File{
		asWritten(),
		{Path: path.Base(InstallScript), Data: []byte(packaging.InstallPinned)},
		{Path: path.Base(PinFile), Data: []byte(pin.String())},
	}
}

// PackageFiles returns the files that make RepositoryFolder an npm package. It starts what is
// pinned, else the hushrun on PATH, and else runs wrapped commands bare. Its package.json
// is indented as given, since the repository's formatter reads it.
//
// It is a folder because some versions of pnpm take a tarball for a package of the registry.
func PackageFiles(indent string) []File {
	text := strings.ReplaceAll(fmt.Sprintf(manifest, "0.0.0", "hushrun"), "  ", indent)
	return append(launcher(), asWritten(), File{Path: "package.json", Data: []byte(text)})
}

// PinnedFrom returns the source that a repository pins, in the form that Open takes, or "".
func PinnedFrom(repository fs.FS) string {
	if text, err := fs.ReadFile(repository, PinFile); err == nil {
		return ParsePin(string(text)).From
	}
	tarballs, _ := fs.Glob(repository, TarballPackages) // the pattern is valid
	for _, name := range tarballs {
		tarball, _ := fs.ReadFile(repository, name) // what can't be read names no source
		if _, err := fromArchive(tarball, "package/bin/linux-amd64/hushrun"); err == nil {
			return name
		}
		var pin struct{ From string }
		if data, err := fromArchive(tarball, "package/bin/source.json"); err == nil && json.Unmarshal(data, &pin) == nil {
			return pin.From
		}
	}
	return ""
}
