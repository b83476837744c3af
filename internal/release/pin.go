package release

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	// maxDownload bounds an archive. One with every platform's binary is about 50 MB.
	maxDownload  = 256 << 20
	downloadWait = 2 * time.Minute

	// AnyPlatform marks a pinned file that serves every platform.
	AnyPlatform = "any"
	// RefPrefix is where a repository's remote holds binaries, each under its SHA-256.
	RefPrefix = "refs/hushrun/bin/"
)

// Pin says which hushrun a repository uses. It is committed as PinFile, which InstallScript reads.
type Pin struct {
	// From is the source, in the form that Open takes.
	From string
	// Version is set where the source is origin.
	Version string
	// Files is by platform, such as linux-amd64.
	Files map[string]PinnedFile
}

// PinnedFile is where one platform gets its binary.
type PinnedFile struct {
	SHA256   string
	Way      Way
	Location string
}

// Way says what a PinnedFile's location is.
type Way string

// The ways.
const (
	ByRef     Way = "ref"  // a ref of the repository's remote
	ByAddress Way = "url"  // an archive to download
	ByFile    Way = "file" // an archive in the repository
	ByGit     Way = "git"  // URL#REF of hushrun's source
)

// Sum returns data's SHA-256 in hexadecimal.
func Sum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Carried returns the PinnedFile for a binary that the repository's remote holds.
func Carried(binary []byte) PinnedFile {
	sum := Sum(binary)
	return PinnedFile{sum, ByRef, RefPrefix + sum}
}

// JobPlatform turns a job's platform, such as linux/arm64, into a pin's. Where it isn't known, the usual one is taken.
func JobPlatform(platform string) string {
	return cmp.Or(strings.ReplaceAll(platform, "/", "-"), "linux-amd64")
}

// Serves reports whether a platform can get a binary.
func (p Pin) Serves(platform string) bool {
	return p.Files[platform].Way != "" || p.Files[AnyPlatform].Way != ""
}

func (p Pin) String() string {
	text := "from " + p.From + "\n"
	if p.Version != "" {
		text += "version " + p.Version + "\n"
	}
	for _, platform := range slices.Sorted(maps.Keys(p.Files)) {
		file := p.Files[platform]
		text += fmt.Sprintf("%s %s %s %s\n", platform, file.SHA256, file.Way, file.Location)
	}
	return text
}

// ParsePin reads what String wrote. It leaves out lines that it doesn't understand.
func ParsePin(text string) Pin {
	pin := Pin{Files: map[string]PinnedFile{}}
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		key, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		fields := strings.SplitN(rest, " ", 3)
		switch {
		case key == "from":
			pin.From = rest
		case key == "version":
			pin.Version = rest
		case len(fields) == 3 && len(fields[0]) == hex.EncodedLen(sha256.Size):
			pin.Files[key] = PinnedFile{fields[0], Way(fields[1]), fields[2]}
		}
	}
	return pin
}

// Pin returns the files that the source offers now. Those inside the repository are read from it.
func (s Source) Pin(ctx context.Context, repository fs.FS) (Pin, error) {
	pin := Pin{From: s.Location, Files: map[string]PinnedFile{}}
	if s.Kind == Git {
		pin.From = strings.TrimSuffix("git+"+s.Location+"#"+s.ref, "#")
		location := s.Location + "#" + cmp.Or(s.ref, "HEAD")
		pin.Files[AnyPlatform] = PinnedFile{Sum([]byte(location)), ByGit, location}
		return pin, nil
	}
	way := ByAddress
	if s.Local {
		way = ByFile
	}
	if s.Kind == Tarball {
		data, err := s.read(ctx, repository, s.Location)
		pin.Files[AnyPlatform] = PinnedFile{Sum(data), way, s.Location}
		return pin, err
	}
	checksums, err := s.read(ctx, repository, s.Location+"/"+Checksums)
	if err != nil {
		return pin, err
	}
	for name, sum := range sums(checksums) {
		parts := strings.Split(strings.TrimSuffix(name, ".tar.gz"), "_")
		if len(parts) == 4 && parts[0] == "hushrun" {
			pin.Files[parts[2]+"-"+parts[3]] = PinnedFile{sum, way, s.Location + "/" + name}
		}
	}
	if len(pin.Files) == 0 {
		return pin, fmt.Errorf("%s/%s lists no archive of hushrun", s.Location, Checksums)
	}
	return pin, nil
}

// Package returns the npm tarball of a source outside the repository. It has the binaries of all the release's platforms.
func (s Source) Package() ([]byte, error) {
	name := s.Location
	if s.Kind == Folder {
		name += "/" + packageIn(localListing(s.Location))
	}
	return os.ReadFile(name)
}

func (s Source) read(ctx context.Context, repository fs.FS, location string) ([]byte, error) {
	switch {
	case s.absolute():
		return os.ReadFile(location)
	case s.Local:
		return fs.ReadFile(repository, path.Clean(location))
	}
	return getArchive(ctx, location)
}

func getArchive(ctx context.Context, location string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadWait)
	defer cancel()
	return get(ctx, location, maxDownload)
}
