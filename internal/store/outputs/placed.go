package outputs

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// A note on a bundle says that a working tree holds its files, by a digest of
// their stamps. While that matches, a restore has nothing to unpack.
const maxNotes = 256

func (d Declared) noteName(b check.Blob) string { return cache.Name(d.Repo.Root, b.ID.String()) }

// stamps digests the files' stamps, and returns their distinct times of modification.
func (d Declared) stamps(files []file) (digest []byte, modified []int64) {
	h := sha256.New()
	for _, f := range files {
		s, _ := stampOf(d.onDisk(f.path)) // a missing file has the zero stamp
		fmt.Fprintf(h, "%s\x00%d %d %d\n", f.path, s.size, s.modified, s.changed)
		modified = append(modified, s.modified)
	}
	return h.Sum(nil), slices.Compact(modified)
}

// untouched reports whether nothing has happened to the files since renew.
func (d Declared) untouched(b check.Blob, files []file) bool {
	noted, err := os.ReadFile(d.Notes.Path(d.noteName(b)))
	if err != nil {
		return false
	}
	digest, _ := d.stamps(files)
	return slices.Equal(noted, digest)
}

// renew makes files that are in place count as written now, as after a run: for
// make, and for a check that wraps this one.
func (d Declared) renew(b check.Blob, files []file) error {
	// No write, however soon, gets this very time from the system. A file
	// system that rounds it off can't show that, and gets no note.
	now := time.Now().Truncate(time.Microsecond).Add(-100 * time.Nanosecond)
	for _, f := range files {
		if err := os.Chtimes(d.onDisk(f.path), time.Time{}, now); err != nil {
			return err
		}
	}
	digest, modified := d.stamps(files)
	if slices.Equal(modified, []int64{now.UnixNano()}) && d.Notes.WriteFile(d.noteName(b), digest) == nil {
		d.Notes.Trim(maxNotes, maxNotes*sha256.Size)
	}
	return nil
}
