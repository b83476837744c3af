package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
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
  "private": true,
  "description": "Skip a check that this exact code already passed",
  "bin": {
    "hushrun": %q
  },
  "preferUnplugged": true
}
`

// WritePackage writes a release's npm package with the given binaries, whose
// paths are relative to its bin folder.
func WritePackage(w io.Writer, version string, binaries []File) error {
	files := []File{{Path: "package/package.json", Data: fmt.Appendf(nil, manifest, strings.TrimPrefix(version, "v"), "bin/hushrun")}}
	for _, file := range launcher() {
		files = append(files, File{"package/bin/" + file.Path, file.Data, file.Executable})
	}
	for _, file := range binaries {
		files = append(files, File{"package/bin/" + file.Path, file.Data, true})
	}
	return WriteArchive(w, files)
}

// launcher returns the scripts that start a package's binary.
func launcher() (files []File) {
	scripts, _ := packaging.Launcher.ReadDir("npm/bin") // it is embedded
	for _, script := range scripts {
		data, _ := packaging.Launcher.ReadFile("npm/bin/" + script.Name())
		files = append(files, File{script.Name(), data, bytes.HasPrefix(data, []byte("#!"))})
	}
	return files
}

// fromArchive returns the file of a .tar.gz that has one of the names.
func fromArchive(data []byte, names ...string) ([]byte, error) {
	zipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	archive := tar.NewReader(io.LimitReader(zipped, maxDownload))
	for {
		header, err := archive.Next()
		if err != nil {
			return nil, fmt.Errorf("the archive has no %s: %w", names[0], err)
		}
		if slices.Contains(names, header.Name) {
			return io.ReadAll(archive)
		}
	}
}
