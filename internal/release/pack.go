package release

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/hushrun/hushrun/packaging"
)

// File is one file of an archive.
type File struct {
	Path       string
	Data       []byte
	Executable bool
}

// WriteArchive writes a .tar.gz whose bytes depend on the files alone.
func WriteArchive(w io.Writer, files []File) error {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	for _, file := range files {
		header := tar.Header{Name: file.Path, Size: int64(len(file.Data)), Mode: 0o644, ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		if file.Executable {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// manifest has no scripts and no dependencies, and is private: no name in any
// registry is ours. Yarn's Plug'n'Play can't start a binary unless it is unplugged.
const manifest = `{
  "name": "hushrun",
  "version": %q,
  "description": "Skip a check that this exact code already passed",
  "private": true,
  "bin": {"hushrun": "bin/hushrun"},
  "preferUnplugged": true
}
`

// WritePackage writes the npm package with the given files, whose paths are
// relative to its bin folder.
func WritePackage(w io.Writer, version string, more []File) error {
	files := []File{{Path: "package/package.json", Data: fmt.Appendf(nil, manifest, strings.TrimPrefix(version, "v"))}}
	scripts, err := packaging.Launcher.ReadDir("npm/bin")
	if err != nil {
		return err
	}
	for _, script := range scripts {
		data, err := fs.ReadFile(packaging.Launcher, "npm/bin/"+script.Name())
		if err != nil {
			return err
		}
		files = append(files, File{"package/bin/" + script.Name(), data, script.Name() == "hushrun"})
	}
	for _, file := range more {
		files = append(files, File{"package/bin/" + file.Path, file.Data, file.Path != pinFile})
	}
	return WriteArchive(w, files)
}

const standInVersion = "0.0.0"

// WriteStandIn writes an npm package of a few kilobytes with no binary, for a
// repository to commit when no source is known. It starts the hushrun on PATH,
// and where there is none, runs wrapped commands bare.
func WriteStandIn(w io.Writer) error { return WritePackage(w, standInVersion, nil) }
