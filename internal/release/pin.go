package release

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	pinFile = "source.json"
	// A tarball with every platform's binary is about 40 MB.
	maxTarball  = 256 << 20
	tarballTime = 2 * time.Minute
)

// pin is where a package with no binary gets one. fetch.cjs reads it.
type pin struct {
	// From is the source in the form that Open takes.
	From string `json:"from"`
	// Files is by platform, such as linux-amd64, or under "any".
	Files map[string]pinnedFile `json:"files,omitempty"`
	Git   *pinnedRef            `json:"git,omitempty"`
}

type pinnedFile struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256"`
}

type pinnedRef struct {
	URL string `json:"url"`
	Ref string `json:"ref"`
}

// Remote says that the source offers a package, and that getting it takes a host.
func (s Source) Remote() bool { return s.Portable() && !s.Local && s.NPMSpec(".") != "" }

// WriteFetcher writes an npm package of a few kilobytes, for a repository to commit. On first
// use it gets its binary from a Remote source, and while it can't, it is the stand-in.
func (s Source) WriteFetcher(ctx context.Context, w io.Writer) error {
	pinned := pin{From: s.Location}
	var err error
	switch s.Kind {
	case Git:
		pinned.From, pinned.Git = s.NPMSpec("."), &pinnedRef{s.Location, cmp.Or(s.ref, "HEAD")}
	case Tarball:
		pinned.Files, err = pinTarball(ctx, s.Location)
	default:
		pinned.Files, err = pinArchives(ctx, s.Location)
	}
	if err != nil {
		return err
	}
	data, err := json.Marshal(pinned)
	if err != nil {
		return err
	}
	return WritePackage(w, standInVersion, []File{{Path: pinFile, Data: data}})
}

func pinTarball(ctx context.Context, address string) (map[string]pinnedFile, error) {
	ctx, cancel := context.WithTimeout(ctx, tarballTime)
	defer cancel()
	data, err := get(ctx, address, maxTarball)
	sum := sha256.Sum256(data)
	return map[string]pinnedFile{"any": {address, hex.EncodeToString(sum[:])}}, err
}

func pinArchives(ctx context.Context, folder string) (map[string]pinnedFile, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	data, err := get(ctx, folder+"/"+Checksums, maxChecksums)
	files := map[string]pinnedFile{}
	for name, sum := range sums(data) {
		if parts := strings.Split(strings.TrimSuffix(name, ".tar.gz"), "_"); len(parts) == 4 && parts[0] == "hushrun" {
			files[parts[2]+"-"+parts[3]] = pinnedFile{folder + "/" + name, sum}
		}
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s/%s lists no archive of hushrun", folder, Checksums)
	}
	return files, err
}

// FetchesFrom returns the source of a package that WriteFetcher wrote, or "" for any other data.
func FetchesFrom(tarball []byte) string {
	zipped, err := gzip.NewReader(bytes.NewReader(tarball))
	if err != nil {
		return ""
	}
	for archive := tar.NewReader(io.LimitReader(zipped, maxChecksums)); ; {
		header, err := archive.Next()
		if err != nil {
			return ""
		}
		var pinned pin
		if header.Name == "package/bin/"+pinFile && json.NewDecoder(archive).Decode(&pinned) == nil {
			return pinned.From
		}
	}
}
