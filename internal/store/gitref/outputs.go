package gitref

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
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
	// These keep one push well within an exchange's time, and the length of a command line.
	bytesPerPush = 2 << 20
	filesPerPush = 160
)

// The details of a pass with outputs are the byte withOutputs, their ID and size, and then the usual details.
const outputsHeaderSize = 1 + len(check.BlobID{}) + 4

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

// refName names the ref of a pass's outputs, or of a link's manifest.
func (e entry) refName() string { return fmt.Sprintf("%x-%x", e.key, e.tag) }

// outputRefs returns the refs that hold the outputs of a segment's passes, as a set.
func (s segment) outputRefs() map[string]bool {
	refs := map[string]bool{}
	for _, e := range s.entries {
		if b, _ := e.outputs(); b.Exists() {
			refs[outputsPrefix+e.refName()] = true
		}
	}
	return refs
}

// attachedRefs adds to those the refs of its manifests.
func (s segment) attachedRefs() map[string]bool {
	refs := s.outputRefs()
	for _, e := range s.links {
		if e.link().manifest().Exists() {
			refs[manifestsPrefix+e.refName()] = true
		}
	}
	return refs
}

// shedOutputs takes the outputs from all but the newest passes.
func (s segment) shedOutputs() segment {
	s.entries = slices.Clone(s.entries)
	room := keptOutputs
	for i, e := range slices.Backward(s.entries) {
		if b, bare := e.outputs(); b.Exists() {
			room--
			if room < 0 {
				s.entries[i] = bare
			}
		}
	}
	return s
}

// attachments reads the outputs and manifests of as many of the first letters as
// one push takes, and returns those letters. What the cache has lost stays behind.
func (s *Store) attachments(letters []letter) ([]letter, map[string][]byte) {
	files := map[string][]byte{}
	size := int64(0)
	for i, l := range letters {
		outputs, bare := l.segment.entries[0].outputs()
		size += outputs.Size + min(l.Result.Manifest().Size, maxManifest)
		if size > bytesPerPush || len(files) >= filesPerPush {
			return letters[:i], files
		}
		if file, err := blob.In(s.blobs, check.OutputsBlob).Read(outputs); err == nil {
			files[outputsPrefix+bare.refName()] = file
		} else {
			l.segment.entries[0] = bare
		}
		for _, link := range l.segment.links {
			if file, err := blob.In(s.blobs, check.PartsBlob).Read(link.link().manifest()); err == nil && len(file) <= maxManifest {
				files[manifestsPrefix+link.refName()] = file
			}
		}
	}
	return letters, files
}

// MaxOutputs implements store.Shared.
func (s *Store) MaxOutputs() int64 { return maxOutputs }

// Fetch implements store.Shared. Logs never travel through git.
func (s *Store) Fetch(ctx context.Context, key check.Key, _ check.BlobKind, b check.Blob, w io.Writer) error {
	known, _, err := s.known(key)
	if err != nil {
		return err
	}
	name := ""
	for _, e := range known.entries {
		if outputs, _ := e.outputs(); outputs == b {
			name = e.refName()
		}
	}
	if name == "" {
		return blob.ErrGone
	}
	files, err := s.fetchFiles(ctx, outputsPrefix, []string{name}, maxOutputs)
	if failure, ok := errors.AsType[*store.NotSharedError](notShared(err)); ok {
		return errors.New(remoteName + ": " + failure.Cause)
	}
	if err != nil {
		return err
	}
	if files[0] == nil {
		return blob.ErrGone
	}
	_, err = w.Write(files[0])
	return err
}

// fetchFiles uses a repository of its own, so it waits for no other exchange.
func (s *Store) fetchFiles(ctx context.Context, prefix string, names []string, limit int64) ([][]byte, error) {
	ctx, resume := proc.PutOffSignals(ctx)
	defer resume()
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	dir := s.dir.Path("fetching-" + rand.Text())
	defer os.RemoveAll(dir)
	sidecar, err := s.repo.Sidecar(ctx, git.SidecarOptions{Dir: dir, Prefix: prefix, Unattended: s.job != ""})
	if err != nil {
		return nil, err
	}
	return sidecar.FetchFiles(ctx, names, limit)
}
