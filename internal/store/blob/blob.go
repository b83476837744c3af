// Package blob keeps outputs, logs and manifests in the cache, each in one file
// that is named by the SHA-256 of its bytes. Only this user can read them.
package blob

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// What was used longest ago goes first. Nearly every run adds a log, and may
// add a manifest, so these are spread over 16 shards, of which a run trims one.
const (
	outputFiles = 1024
	outputBytes = 1 << 30

	logsPerShard     = 64
	logBytesPerShard = 8 << 20

	manifestsPerShard     = 128
	manifestBytesPerShard = 16 << 20
)

// The ways in which a blob can't be had.
var (
	ErrGone    = errors.New("the content is no longer kept")
	ErrDamaged = errors.New("the content doesn't match its hash")
)

// Store is the blobs of one kind. Many processes may use it at once.
type Store struct {
	dir  cache.Dir
	kind check.BlobKind
}

// In returns a cache's store of one kind.
func In(dir cache.Dir, kind check.BlobKind) Store { return Store{dir.Sub(string(kind)), kind} }

func (s Store) folder(id check.BlobID) cache.Dir {
	if s.kind != check.OutputsBlob {
		return s.dir.Sub(id.String()[:1])
	}
	return s.dir
}

func (s Store) path(id check.BlobID) string { return s.folder(id).Path(id.String()) }

// Put keeps what write writes, up to the kind's limit.
func (s Store) Put(write func(io.Writer) error) (check.Blob, error) {
	// A file that a crash leaves here is trimmed like any other.
	temp, err := s.folder(check.BlobID{}).OpenFile("new."+rand.Text()[:10], os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return check.Blob{}, err
	}
	defer os.Remove(temp.Name())
	meter := newMeter(s.kind.MaxSize())
	if err := errors.Join(write(io.MultiWriter(meter, temp)), temp.Close()); err != nil {
		return check.Blob{}, err
	}
	b := meter.blob()
	if err := os.MkdirAll(string(s.folder(b.ID)), 0o700); err != nil {
		return check.Blob{}, err
	}
	// A copy that is there may be damaged. It goes first, since ext4 starts
	// writing to disk when a rename replaces a file.
	_ = os.Remove(s.path(b.ID))
	if err := os.Rename(temp.Name(), s.path(b.ID)); err != nil {
		return check.Blob{}, err
	}
	switch s.kind {
	case check.LogBlob:
		s.folder(b.ID).Trim(logsPerShard, logBytesPerShard)
	case check.PartsBlob:
		s.folder(b.ID).Trim(manifestsPerShard, manifestBytesPerShard)
	default:
		s.dir.Trim(outputFiles, outputBytes)
	}
	return b, nil
}

// Receive keeps what write writes only if that is the blob want.
func (s Store) Receive(want check.Blob, write func(io.Writer) error) error {
	if want.Size > s.kind.MaxSize() {
		return tooLarge(s.kind.MaxSize())
	}
	_, err := s.Put(func(w io.Writer) error { return Expect(want, w, write) })
	return err
}

// Has reports whether a blob is here. It doesn't read it.
func (s Store) Has(b check.Blob) bool {
	info, err := os.Stat(s.path(b.ID))
	return err == nil && info.Mode().IsRegular() && info.Size() == b.Size && b.Size <= s.kind.MaxSize()
}

// Open opens a blob and counts that as a use. Its bytes aren't to be trusted before Verify.
func (s Store) Open(b check.Blob) (*os.File, error) {
	if !s.Has(b) {
		return nil, ErrGone
	}
	_ = os.Chtimes(s.path(b.ID), time.Time{}, time.Now()) // otherwise it is only trimmed sooner
	file, err := os.Open(s.path(b.ID))
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrGone
	}
	return file, err
}

// Verify checks an opened blob against its ID, and removes one that is damaged.
// It leaves the file's offset alone.
func Verify(file *os.File, b check.Blob) error {
	err := Expect(b, io.Discard, func(w io.Writer) error {
		_, err := io.CopyBuffer(w, io.NewSectionReader(file, 0, b.Size), make([]byte, min(b.Size, 256<<10)))
		return err
	})
	if errors.Is(err, ErrDamaged) {
		_ = os.Remove(file.Name())
	}
	return err
}

// Read returns a blob's verified bytes.
func (s Store) Read(b check.Blob) ([]byte, error) {
	file, err := s.Open(b)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := Verify(file, b); err != nil {
		return nil, err
	}
	return io.ReadAll(file)
}

// Expect passes on to w what write writes, and fails unless that is the blob
// want. It stops write at the first byte past want's size.
func Expect(want check.Blob, w io.Writer, write func(io.Writer) error) error {
	meter := newMeter(want.Size)
	err := write(io.MultiWriter(meter, w))
	if got := meter.blob(); got.Size > want.Size || err == nil && (got.ID != want.ID || got.Size != want.Size) {
		return ErrDamaged
	}
	return err
}

// meter hashes and counts what is written to it, up to a limit.
type meter struct {
	hash        hash.Hash
	size, limit int64
}

func newMeter(limit int64) *meter { return &meter{hash: sha256.New(), limit: limit} }

func (m *meter) Write(p []byte) (int, error) {
	m.size += int64(len(p))
	if m.size > m.limit {
		return 0, tooLarge(m.limit)
	}
	return m.hash.Write(p)
}

func (m *meter) blob() check.Blob { return check.Blob{ID: check.BlobID(m.hash.Sum(nil)), Size: m.size} }

func tooLarge(limit int64) error {
	return fmt.Errorf("the content is over %d MiB when compressed", limit>>20)
}
