package outputs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// Declared is a check's outputs in one working tree.
type Declared struct {
	Repo  git.Repo
	Globs []string
	// Optional says that a run may write none of them.
	Optional bool
	// IsCode reports whether a path is a file, link or submodule of the whole tree's fingerprint.
	IsCode func(path string) bool
	// Notes is a folder for what a restore learns for the next.
	Notes cache.Dir
}

func (d Declared) onDisk(name string) string {
	return filepath.Join(d.Repo.Root, filepath.FromSlash(name))
}

// patterns has each glob cover what lies below a directory that it matches.
func (d Declared) patterns() (patterns []string) {
	for _, glob := range d.Globs {
		patterns = append(patterns, glob)
		if path.Base(glob) != "**" {
			patterns = append(patterns, glob+"/**")
		}
	}
	return patterns
}

// admit says why some of these files may not be put back, or returns nil.
// Packing asks too, so that no pass is recorded with outputs that nobody takes.
func (d Declared) admit(files []file) error {
	patterns, sound := d.patterns(), map[string]bool{".": true}
	for _, f := range files {
		switch {
		case !portable(f.path):
			return fmt.Errorf("%.200q isn't a path that outputs may have", f.path)
		case !slices.ContainsFunc(patterns, func(p string) bool { return doublestar.MatchUnvalidated(p, f.path) }):
			return fmt.Errorf("%s isn't among the declared outputs", f.path)
		case d.IsCode(f.path):
			return fmt.Errorf("%s is part of the code", f.path)
		}
		if err := d.admitFolder(path.Dir(f.path), sound); err != nil {
			return err
		}
		if !sound[path.Dir(f.path)] {
			continue
		}
		if info, err := os.Lstat(d.onDisk(f.path)); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is %s", f.path, kindOf(info))
		}
	}
	return nil
}

// admitFolder checks that a folder, and each above it, is a real one or is
// absent. exists gains which of the two.
func (d Declared) admitFolder(name string, exists map[string]bool) error {
	if _, known := exists[name]; known {
		return nil
	}
	if err := d.admitFolder(path.Dir(name), exists); err != nil {
		return err
	}
	info, err := os.Lstat(d.onDisk(name))
	exists[name] = err == nil
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil && !info.IsDir():
		return fmt.Errorf("%s is %s, where a folder should be", name, kindOf(info))
	case d.IsCode(name):
		return fmt.Errorf("%s is another repository", name)
	}
	return nil
}

func kindOf(info fs.FileInfo) string {
	switch {
	case info.Mode().IsRegular():
		return "a file"
	case info.IsDir():
		return "a folder"
	case info.Mode()&fs.ModeSymlink != 0:
		return "a link"
	}
	return "a special file"
}

// requireIgnored asks git, since the files needn't exist yet.
func (d Declared) requireIgnored(ctx context.Context, files []file) error {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.path
	}
	ignorer := d.Repo.NewIgnorer()
	defer ignorer.Close()
	ignored, err := ignorer.Ignored(ctx, paths)
	if i := slices.Index(ignored, false); err == nil && i >= 0 {
		return fmt.Errorf("git doesn't ignore %s", paths[i])
	}
	return err
}

// portable reports whether a path stays inside the working tree on this system, and is nothing that git reads.
func portable(name string) bool {
	_, err := filepath.Localize(name) // it refuses "..", a leading slash, NUL, and Windows's drives, streams and devices
	return err == nil && name != "." && len(name) <= maxPath && !gitReads(name)
}

// gitReads reports whether a path is in a .git, or is a file that changes what
// the fingerprint holds, under any spelling that macOS or Windows takes for the same.
func gitReads(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		part = strings.Map(func(r rune) rune {
			if r >= 0x80 && unicode.Is(unicode.Cf, r) { // HFS+ passes over these
				return -1
			}
			return unicode.ToLower(r)
		}, part)
		part = strings.TrimRight(part, ". ")
		switch part {
		case ".git", ".gitignore", ".gitattributes", ".gitmodules":
			return true
		}
		if short, _, ok := strings.Cut(part, "~"); ok && slices.Contains([]string{"git", "gitign", "gitatt", "gitmod"}, short) {
			return true
		}
	}
	return false
}
