package outputs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/pierrec/lz4/v4"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// maxWorkers bounds the memory of a restore, at about 4 MiB each.
const maxWorkers = 8

// Restore puts back the files of a bundle, and returns how many there are. They
// are unpacked aside, and none is moved into place before the whole bundle has
// passed every check.
func (d Declared) Restore(ctx context.Context, store blob.Store, b check.Blob) (int, error) {
	bundle, err := store.Open(b)
	if err != nil {
		return 0, err
	}
	defer bundle.Close()
	frames, err := readIndex(bundle, b.Size)
	var files []file
	for _, f := range frames {
		files = append(files, f.files...)
	}
	if err == nil && files == nil && d.Optional {
		return 0, blob.Verify(bundle, b)
	}
	if err == nil && files == nil {
		err = errMalformed
	}
	if err == nil {
		err = d.admit(files)
	}
	if err != nil {
		return 0, cmp.Or(blob.Verify(bundle, b), err)
	}
	if d.untouched(b, files) {
		return len(files), d.renew(b, files)
	}
	verified := safely.Start(func() error { return blob.Verify(bundle, b) })
	ignored := safely.Start(func() error { return d.requireIgnored(ctx, files) })
	stage, err := d.newStage(files)
	if err == nil {
		defer stage.remove()
		err = stage.unpack(ctx, bundle, frames)
	}
	if err := cmp.Or(verified(), ignored(), err); err != nil {
		return 0, err
	}
	if err := stage.merge(stage.base); err != nil || !stage.again.Load() {
		return len(files), err
	}
	return len(files), d.renew(b, files)
}

// unpack gives each worker a stretch of frames of its own to begin with, so that
// they create files in different folders and don't wait for one folder's lock.
func (s *stage) unpack(ctx context.Context, bundle io.ReaderAt, frames []frame) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	workers := min(runtime.GOMAXPROCS(0), maxWorkers, len(frames))
	taken := make([]atomic.Bool, len(frames))
	var group safely.Group
	for worker := range workers {
		group.Go(func() {
			u := unpacker{stage: s, bundle: bundle, decoder: lz4.NewReader(nil)}
			for n := 0; n < len(frames) && ctx.Err() == nil; n++ {
				i := (worker*len(frames)/workers + n) % len(frames)
				if taken[i].Swap(true) {
					continue
				}
				if err := u.frame(frames[i]); err != nil {
					fail(err)
				}
			}
		})
	}
	group.Wait()
	return context.Cause(ctx)
}

// unpacker is one worker, with buffers that it uses again.
type unpacker struct {
	*stage
	bundle     io.ReaderAt
	decoder    *lz4.Reader
	plain, old []byte
}

// frame writes exactly the bytes that the index promised, whatever the frame holds.
func (u *unpacker) frame(f frame) error {
	u.decoder.Reset(io.NewSectionReader(u.bundle, f.offset, f.stored))
	unpack := u.hold
	if f.size() > frameBytes {
		unpack = u.stream
	}
	if err := unpack(f); err != nil {
		return err
	}
	if _, err := io.ReadFull(u.decoder, make([]byte, 1)); !errors.Is(err, io.EOF) {
		return errMalformed
	}
	return nil
}

// hold unpacks a frame in memory, and passes over the files that are in place.
func (u *unpacker) hold(f frame) error {
	u.plain = resized(u.plain, frameBytes) // with room for a whole block, the decoder needs no copy of its own
	if n, _ := io.ReadFull(u.decoder, u.plain); int64(n) != f.size() {
		return errMalformed
	}
	plain := u.plain
	for _, file := range f.files {
		content := plain[:file.size]
		plain = plain[file.size:]
		if u.inPlace(file, content) {
			u.again.Store(true)
		} else if err := u.write(file, bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return nil
}

// stream unpacks a frame that is too large to hold.
func (u *unpacker) stream(f frame) error {
	for _, file := range f.files {
		if _, err := stampOf(u.onDisk(file.path)); err == nil {
			u.again.Store(true)
		}
		if err := u.write(file, io.LimitReader(u.decoder, file.size)); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) write(f file, content io.Reader) error {
	mode := fs.FileMode(0o666)
	if f.executable {
		mode = 0o777
	}
	out, err := os.OpenFile(u.staged(f.path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	written, err := io.Copy(out, content)
	if err == nil && written != f.size {
		err = errMalformed
	}
	return errors.Join(err, out.Close())
}

// inPlace reports whether the working tree has this very file already. Reading
// it costs far less than replacing it.
func (u *unpacker) inPlace(f file, content []byte) bool {
	path := u.onDisk(f.path)
	if old, err := stampOf(path); err != nil || old.size != f.size || old.executable != f.executable {
		return false
	}
	old, err := os.Open(path)
	if err != nil {
		return false
	}
	defer old.Close()
	u.old = resized(u.old, f.size)
	_, err = io.ReadFull(old, u.old)
	return err == nil && bytes.Equal(u.old, content)
}

func resized(buffer []byte, size int64) []byte { return slices.Grow(buffer[:0], int(size))[:size] }
