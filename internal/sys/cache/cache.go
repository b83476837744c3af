// Package cache finds the folder where hushrun keeps its files on this
// machine, and writes and trims the files in it.
package cache

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// format names the folder of this version of the layout. Other versions' folders are left alone.
const format = "v1"

// ErrOff means that the user asked for nothing to be kept.
var ErrOff = errors.New("HUSHRUN_CACHE_DIR is set to nothing")

// Dir is a folder in the cache. The empty Dir keeps nothing: it reads as
// missing and refuses writes.
type Dir string

// Open returns the cache: in HUSHRUN_CACHE_DIR, or else in the user's cache
// folder. Where that can't be written, as in many sandboxes, it is in a temp
// folder that this user alone owns.
func Open() (Dir, error) {
	usual, spare, err := locations()
	if errors.Is(err, ErrOff) {
		return "", err
	}
	if err == nil {
		err = prepare(string(usual))
	}
	if err == nil {
		return usual, nil
	}
	_ = os.Mkdir(filepath.Dir(string(spare)), 0o700) // whether it was there before or not, only the next check matters
	if !inPrivateFolder(spare) || prepare(string(spare)) != nil {
		return "", fmt.Errorf("the cache can't be written: %w", err)
	}
	return spare, nil
}

// locations returns where the cache is, and the temp folder that stands in for it. After an error only that one holds.
func locations() (usual, spare Dir, err error) {
	base, set := os.LookupEnv("HUSHRUN_CACHE_DIR")
	switch {
	case set && base == "":
		return "", "", ErrOff
	case set:
		base, err = filepath.Abs(base)
	default:
		base, err = os.UserCacheDir()
		base = filepath.Join(base, "hushrun")
	}
	temp := filepath.Join(os.TempDir(), fmt.Sprintf("hushrun-%d-%s", os.Getuid(), Name(base)[:8]))
	return Dir(filepath.Join(base, format)), Dir(filepath.Join(temp, format)), err
}

func inPrivateFolder(d Dir) bool {
	info, err := os.Lstat(filepath.Dir(string(d)))
	return err == nil && info.IsDir() && private(info)
}

// Other returns the usual cache for the temp folder that stands in for it, and
// the reverse. Failures recorded in one must count in both. It is empty if there is no other.
func (d Dir) Other() Dir {
	usual, spare, err := locations()
	switch {
	case err == nil && d == spare:
		return usual
	case err == nil && d == usual && inPrivateFolder(spare):
		return spare
	}
	return ""
}

// Make creates a folder of an open cache. It removes a file that stands in its place, or in that of a folder above it.
func (d Dir) Make() error {
	if d == "" {
		return ErrOff
	}
	err := os.MkdirAll(string(d), 0o700)
	if obstacle, ok := errors.AsType[*fs.PathError](err); ok {
		if info, statErr := os.Lstat(obstacle.Path); statErr == nil && info.Mode().IsRegular() && os.Remove(obstacle.Path) == nil {
			return os.MkdirAll(string(d), 0o700)
		}
	}
	return err
}

// prepare proves that dir can be written by opening a file in it, since a
// sandbox may refuse what the permissions allow. The file also keeps a cache
// that lies inside a working tree out of its fingerprint.
func prepare(dir string) error {
	file, err := Dir(dir).OpenFile(".gitignore", os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		_, _ = file.WriteString("*\n") // a full disk still holds results worth reading
	}
	return nil
}

// Name returns a file name that stands for the given texts.
func Name(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// Sub returns a folder below d. It is made when something is first written to it.
func (d Dir) Sub(name string) Dir { return Dir(d.Path(name)) }

// Path returns the path of a file in d, or "" if d keeps nothing.
func (d Dir) Path(name string) string {
	if d == "" {
		return ""
	}
	return filepath.Join(string(d), name)
}

// OpenFile opens a file that only this user can read, making d if flag creates the file.
func (d Dir) OpenFile(name string, flag int) (*os.File, error) {
	file, err := os.OpenFile(d.Path(name), flag, 0o600)
	if errors.Is(err, fs.ErrNotExist) && flag&os.O_CREATE != 0 && d != "" {
		err = os.MkdirAll(string(d), 0o700)
		if err == nil {
			file, err = os.OpenFile(d.Path(name), flag, 0o600)
		}
	}
	return file, err
}

// Replace puts a whole file in place of name. A reader sees the old file, the
// new one or none. Nothing is synced, so it suits only files whose loss costs time.
func (d Dir) Replace(name string, write func(*os.File) error) error {
	temp := name + "." + rand.Text()[:10]
	file, err := d.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	err = errors.Join(write(file), file.Close())
	if err == nil {
		_ = os.Remove(d.Path(name)) // ext4 starts writing to disk when a rename replaces a file
		err = os.Rename(d.Path(temp), d.Path(name))
	}
	if err != nil {
		_ = os.Remove(d.Path(temp))
	}
	return err
}

// Link gives a file of the cache a second name, in d.
func (d Dir) Link(path, name string) error {
	err := os.Link(path, d.Path(name))
	if errors.Is(err, fs.ErrNotExist) && d != "" && os.MkdirAll(string(d), 0o700) == nil {
		err = os.Link(path, d.Path(name))
	}
	return err
}

// WriteFile is Replace for bytes at hand.
func (d Dir) WriteFile(name string, data []byte) error {
	return d.Replace(name, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}

// Recently reports whether it was called with the same words in the last day,
// for what is to be said once. It is true where nothing can be kept.
func (d Dir) Recently(words ...string) bool {
	dir := d.Sub("told")
	name := Name(words...)
	if info, err := os.Stat(dir.Path(name)); err == nil && time.Since(info.ModTime()).Abs() < 24*time.Hour {
		return true
	}
	defer dir.Trim(256, 0)
	return dir.WriteFile(name, nil) != nil
}

// Trim removes the files that were written longest ago, until d holds at most
// maxFiles files and maxBytes bytes. The newest file always stays.
func (d Dir) Trim(maxFiles int, maxBytes int64) {
	entries, _ := os.ReadDir(string(d))
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for i, info := range files {
		size += info.Size()
		if i > 0 && (i >= maxFiles || size > maxBytes) {
			_ = os.RemoveAll(d.Path(info.Name()))
		}
	}
}
