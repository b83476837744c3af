package outputs

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/blob"
)

// Survey is the files that the globs matched at one moment.
type Survey map[string]stamp

// stamp changes whenever a file is written.
type stamp struct {
	size, modified, changed int64
	executable              bool
}

// Survey notes the matching files, so that Keep can tell which of them a run wrote.
func (d Declared) Survey() (Survey, error) {
	found := Survey{}
	for _, pattern := range d.patterns() {
		err := doublestar.GlobWalk(os.DirFS(d.Repo.Root), pattern, func(name string, entry fs.DirEntry) (err error) {
			if entry.IsDir() || gitReads(name) || d.IsCode(name) || strings.Contains(name, stagePrefix) {
				return nil
			}
			found[name], err = stampOf(d.onDisk(name))
			if errors.Is(err, fs.ErrNotExist) {
				delete(found, name)
				return nil
			}
			return err
		}, doublestar.WithNoFollow())
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Keep stores the matching files that were written since before.
func (d Declared) Keep(ctx context.Context, before Survey, store blob.Store) (check.Blob, error) {
	now, err := d.Survey()
	if err != nil {
		return check.Blob{}, err
	}
	var files []file
	var total int64
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if s := now[name]; s != before[name] {
			files, total = append(files, file{name, s.size, s.executable}), total+s.size
		}
	}
	switch {
	case len(files) == 0 && !d.Optional:
		err = fmt.Errorf("it wrote no ignored file that matches %s", strings.Join(d.Globs, " or "))
	case len(files) > maxFiles:
		err = errTooMany
	case total > maxBytes:
		err = errTooLarge
	default:
		if err = d.admit(files); err == nil {
			err = d.requireIgnored(ctx, files)
		}
	}
	if err != nil {
		return check.Blob{}, err
	}
	return store.Put(func(w io.Writer) error {
		return pack(w, files, func(w io.Writer, f file) error { return d.copyFile(w, f, now[f.path]) })
	})
}

func (d Declared) copyFile(w io.Writer, f file, was stamp) error {
	source, err := os.Open(d.onDisk(f.path))
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = io.CopyN(w, source, f.size)
	if now, _ := stampOf(source.Name()); now != was {
		return fmt.Errorf("%s is still being written", f.path)
	}
	return err
}

// pack writes a bundle of files, given in order. It holds no times, so the same files make the same bytes.
func pack(w io.Writer, files []file, content func(io.Writer, file) error) error {
	out, frames := &counter{Writer: w}, split(files)
	for i := range frames {
		f := &frames[i]
		f.offset = out.written
		if err := compress(out, func(w io.Writer) (err error) {
			for n := 0; n < len(f.files) && err == nil; n++ {
				err = content(w, f.files[n])
			}
			return err
		}); err != nil {
			return err
		}
		f.stored = out.written - f.offset
	}
	return writeIndex(out, frames)
}

// writeIndex ends a bundle.
func writeIndex(out *counter, frames []frame) error {
	index, start := encodeIndex(frames), out.written
	if len(index) > maxIndex {
		return fmt.Errorf("their names take over %d MiB", maxIndex>>20)
	}
	if err := compress(out, func(w io.Writer) error { _, err := w.Write(index); return err }); err != nil {
		return err
	}
	_, err := out.Write(append(binary.BigEndian.AppendUint32(nil, uint32(out.written-start)), magic...))
	return err
}

// split makes frames of at most frameBytes, but for those of one larger file.
func split(files []file) (frames []frame) {
	var size int64
	for i, f := range files {
		size += f.size
		if i == 0 || size > frameBytes {
			frames, size = append(frames, frame{}), f.size
		}
		last := &frames[len(frames)-1]
		last.files = append(last.files, f)
	}
	return frames
}

type counter struct {
	io.Writer
	written int64
}

func (c *counter) Write(p []byte) (int, error) {
	c.written += int64(len(p))
	return c.Writer.Write(p)
}
