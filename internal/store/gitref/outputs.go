package gitref

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/store"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/sys/proc"
)

// outputsPrefix holds a ref for each pass that has outputs. No lookup lists or fetches them.
const outputsPrefix = "refs/hushrun/outputs/v1/"

const (
	maxOutputs = 512 << 10
	// When more than mostOutputs passes have outputs, the newest keptOutputs keep them.
	mostOutputs = 150
	keptOutputs = 100
	// outputsPerPush keeps one push well within an exchange's time.
	outputsPerPush = 2 << 20
)

// The details of a pass with outputs are this byte, their ID and size, and then the usual details.
const (
	withOutputs       = 2
	outputsHeaderSize = 1 + len(check.BlobID{}) + 4
)

func (e entry) with(outputs check.Blob) entry {
	e.details = slices.Concat([]byte{withOutputs}, outputs.ID[:], binary.BigEndian.AppendUint32(nil, uint32(outputs.Size)), e.details)
	return e
}

// outputs returns the outputs that e names, if any, and e without them.
func (e entry) outputs() (check.Blob, entry) {
	if len(e.details) < outputsHeaderSize || e.details[0] != withOutputs {
		return check.Blob{}, e
	}
	b := check.Blob{ID: check.BlobID(e.details[1:]), Size: int64(binary.BigEndian.Uint32(e.details[outputsHeaderSize-4:]))}
	e.details = e.details[outputsHeaderSize:]
	return b, e
}

func (e entry) outputsName() string { return fmt.Sprintf("%x-%x", e.key, e.tag) }

// outputRefs returns the refs that hold the outputs of a segment's passes.
func (s segment) outputRefs() (refs []string) {
	for _, e := range s.entries {
		if b, _ := e.outputs(); b.Exists() {
			refs = append(refs, outputsPrefix+e.outputsName())
		}
	}
	slices.Sort(refs)
	return slices.Compact(refs)
}

// shedOutputs takes the outputs from all but the newest passes.
func (s segment) shedOutputs() segment {
	s.entries = slices.Clone(s.entries)
	room := keptOutputs
	for i, e := range slices.Backward(s.entries) {
		if b, bare := e.outputs(); b.Exists() {
			if room--; room < 0 {
				s.entries[i] = bare
			}
		}
	}
	return s
}

// attachments reads the outputs of the first letters, up to outputsPerPush, and
// returns those letters. One whose outputs the cache has lost goes without.
func (s *Store) attachments(letters []letter) ([]letter, map[string][]byte) {
	files, size := map[string][]byte{}, int64(0)
	for i, l := range letters {
		b, bare := l.entry.outputs()
		if !b.Exists() {
			continue
		}
		if size += b.Size; size > outputsPerPush {
			return letters[:i], files
		}
		if file, err := s.outputs.Read(b); err == nil {
			files[outputsPrefix+bare.outputsName()] = file
		} else {
			letters[i].entry = bare
		}
	}
	return letters, files
}

// MaxOutputs implements store.Shared.
func (s *Store) MaxOutputs() int64 { return maxOutputs }

// Fetch implements store.Shared. Logs never travel through git. It uses a
// repository of its own, so it waits for no other exchange.
func (s *Store) Fetch(ctx context.Context, key check.Key, _ check.BlobKind, b check.Blob, w io.Writer) error {
	known, _, err := s.known(shorten(key))
	if err != nil {
		return err
	}
	name := ""
	for _, e := range known.entries {
		if outputs, _ := e.outputs(); outputs == b {
			name = e.outputsName()
		}
	}
	if name == "" {
		return blob.ErrGone
	}
	ctx, resume := proc.PutOffSignals(ctx)
	defer resume()
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	dir := filepath.Join(s.dir, "fetching-"+rand.Text())
	defer os.RemoveAll(dir)
	sidecar, err := s.repo.Sidecar(ctx, git.SidecarOptions{Dir: dir, Prefix: outputsPrefix, Unattended: s.job != ""})
	var file []byte
	if err == nil {
		file, err = sidecar.FetchFile(ctx, name, maxOutputs)
	}
	if failure := (*store.NotSharedError)(nil); errors.As(notShared(err), &failure) {
		return errors.New(remoteName + ": " + failure.Cause)
	} else if err != nil {
		return err
	}
	_, err = w.Write(file)
	return err
}
