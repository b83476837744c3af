// Package objects holds the bytes of outputs and logs, in a folder or in
// S3-compatible storage. The database knows what each object is, and whose.
package objects

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Store keeps objects under names that the server made up. Each is written once.
type Store interface {
	// Put returns once size bytes of content are stored durably.
	Put(ctx context.Context, name string, content io.Reader, size int64) error
	// Open returns fs.ErrNotExist for an object that isn't there.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Delete succeeds for an object that isn't there.
	Delete(ctx context.Context, name string) error
}

// Folder is a Store on this machine's disk. It is made when first written to.
type Folder string

func (f Folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

// Put implements Store.
func (f Folder) Put(_ context.Context, name string, content io.Reader, size int64) error {
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, size)
	return errors.Join(err, file.Sync(), file.Close())
}

// Open implements Store.
func (f Folder) Open(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(f.path(name))
}

// Delete implements Store.
func (f Folder) Delete(_ context.Context, name string) error {
	if err := os.Remove(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
