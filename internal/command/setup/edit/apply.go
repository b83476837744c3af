package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Read returns a file under root, or nil if it can't be read.
func Read(root, path string) *[]byte {
	data, err := os.ReadFile(filepath.Join(root, filepath.FromSlash(path)))
	if err != nil {
		return nil
	}
	return &data
}

// Apply makes the changes under root. If a file is no longer as its change
// found it, or can't be written, all are left as they were.
func Apply(root string, changes []Change) error {
	for _, c := range changes {
		if !Same(Read(root, c.Path), c.Before) {
			return fmt.Errorf("%s changed in the meantime. Run the command again", c.Path)
		}
	}
	for i, c := range changes {
		if err := write(root, c.Path, c.After); err != nil {
			return errors.Join(fmt.Errorf("%s can't be written: %w", c.Path, err), Revert(root, changes[:i]))
		}
	}
	return nil
}

// Revert puts each file back as its change found it.
func Revert(root string, changes []Change) (err error) {
	for _, c := range slices.Backward(changes) {
		if !Same(Read(root, c.Path), c.Before) {
			err = errors.Join(err, write(root, c.Path, c.Before))
		}
	}
	return err
}

// write replaces a file in one step and keeps its mode. It follows a link, but not out of root.
func write(root, path string, data *[]byte) error {
	name := filepath.Join(root, filepath.FromSlash(path))
	if data == nil {
		err := os.Remove(name)
		if dir := filepath.Dir(name); filepath.Base(dir) == ".hushrun" {
			_ = os.Remove(dir) // it stays unless it is empty
		}
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	name, mode, err := resolve(root, name)
	if err != nil {
		return err
	}
	if bytes.HasPrefix(*data, []byte("#!")) && filepath.Base(filepath.Dir(name)) == ".hushrun" {
		mode = 0o755
	}
	temp, err := os.CreateTemp(filepath.Dir(name), ".hushrun-")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(*data)
	if err := errors.Join(err, temp.Chmod(mode), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), name)
}

// resolve returns the real file that name means, and the mode to give it.
func resolve(root, name string) (string, fs.FileMode, error) {
	mode := fs.FileMode(0o644)
	dir, err := filepath.EvalSymlinks(filepath.Dir(name))
	target := filepath.Join(dir, filepath.Base(name))
	if _, absent := os.Lstat(name); absent == nil {
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			return "", 0, errors.New("it isn't a regular file")
		}
		mode = info.Mode().Perm()
		target, _ = filepath.EvalSymlinks(name) // Stat has just followed it
	}
	realRoot, _ := filepath.EvalSymlinks(root)
	if rel, _ := filepath.Rel(realRoot, target); err == nil && !filepath.IsLocal(rel) {
		err = errors.New("a link leads out of the repository")
	}
	return target, mode, err
}
