package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// maxFile bounds what is read. A larger hook is a program, and is left whole.
const maxFile = 4 << 20

// Edit is a change to one file.
type Edit struct {
	Action Action
	Path   string // absolute
	// Before and After are the file's text. Before is empty for Create and Wrap,
	// and After for Delete and Unwrap.
	Before, After string
	// Aside is where Wrap moves the file, and where Unwrap takes it from.
	Aside string
	// InTree is true for a file of the working tree, which may be committed.
	InTree bool
}

// Action is the kind of an Edit.
type Action string

// The actions.
const (
	Create Action = "create"
	Change Action = "change"
	Delete Action = "delete"
	Wrap   Action = "wrap"   // move a hook aside, and write one that runs it
	Unwrap Action = "unwrap" // move it back
)

// file is what is at a path. Its text is read through a link.
type file struct {
	path   string
	text   string
	exists bool
	// plain is true for a regular file, not a link, whose text was read.
	plain      bool
	executable bool
}

func read(path string) file {
	f := file{path: path}
	link, err := os.Lstat(path)
	f.exists = err == nil
	if !f.exists {
		return f
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return f
	}
	f.executable = info.Mode()&0o100 != 0 || runtime.GOOS == "windows"
	if info.Size() <= maxFile {
		data, err := os.ReadFile(path)
		f.text, f.plain = string(data), err == nil && link.Mode().IsRegular()
	}
	return f
}

func (e Edit) verify() error {
	now := read(e.Path)
	if now.exists == (e.Action == Create) || e.Action != Wrap && now.text != e.Before {
		return fmt.Errorf("%s changed in the meantime. Run the command again", e.Path)
	}
	return nil
}

func (e Edit) apply(root string) (err error) {
	switch e.Action {
	case Delete:
		err = os.Remove(e.Path)
		// Only an empty directory goes, such as .lefthook/pre-push.
		for dir := filepath.Dir(e.Path); err == nil && e.InTree && dir != root && filepath.Base(dir) != ".husky"; dir = filepath.Dir(dir) {
			if info, statErr := os.Lstat(dir); statErr != nil || !info.IsDir() || os.Remove(dir) != nil {
				break
			}
		}
	case Unwrap:
		err = os.Rename(e.Aside, e.Path)
	case Wrap:
		if err = os.Rename(e.Path, e.Aside); err == nil {
			if err = write(e.Path, e.After); err != nil {
				err = errors.Join(err, os.Rename(e.Aside, e.Path))
			}
		}
	default:
		err = write(e.Path, e.After)
	}
	if err != nil {
		return fmt.Errorf("couldn't %s %s: %w", e.Action, e.Path, err)
	}
	return nil
}

// write replaces a file in one step and keeps its mode. A new script is executable.
func write(path, text string) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	} else if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".hushrun-")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.WriteString(text)
	if err := errors.Join(err, temp.Chmod(mode), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

// removals returns the edits that take hushrun out of those files that have it.
func (s *site) removals(paths []string) (edits []Edit) {
	done := map[string]bool{}
	for _, path := range paths {
		f := read(path)
		before, after, _ := cutBlock(f.text)
		rest := withoutSimpleCall(before + after)
		if !f.plain || rest == f.text || !s.owns(path) || done[path] {
			continue
		}
		done[path] = true
		edit := Edit{Action: Change, Path: path, Before: f.text, After: rest, InTree: !s.isPrivate(path)}
		if made := unixLines(rest); made == header || made == lefthookHeader {
			edit.Action, edit.After = Delete, ""
			if name := asideName(f.text); name != "" && read(filepath.Join(filepath.Dir(path), name)).exists {
				edit.Action, edit.Aside = Unwrap, filepath.Join(filepath.Dir(path), name)
			}
		}
		edits = append(edits, edit)
	}
	return edits
}
