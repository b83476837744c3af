package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Sidecar is a private bare repository that exchanges small files with a
// working tree's origin. It borrows the working tree's remote settings and
// nothing else, so it writes nothing there and runs none of its hooks. Each
// file travels as a ref to a commit without parents.
//
// One caller at a time may use a Sidecar's directory. A terminal's signals
// don't reach its git processes: cancel the context to end them.
type Sidecar struct {
	dir    string
	prefix string // of the refs, ending in a slash
	root   string
	env    []string
}

// SidecarOptions says where a Sidecar lives and what it exchanges.
type SidecarOptions struct {
	Dir    string // absolute; created when needed, and safe to delete between uses
	Prefix string // such as "refs/tool/"
	// Unattended means that nobody is there to be prompted, so an askpass
	// program can only be a script that supplies a credential.
	Unattended bool
}

// SidecarRef is a ref, named without the prefix, and the id that it holds.
type SidecarRef struct{ Name, ID string }

// ErrSidecarFull means that the remote sent more than a Sidecar takes.
var ErrSidecarFull = errors.New("the remote sent too much data")

const (
	sidecarFile = "data" // the one file of each commit

	// A sidecar starts afresh past either bound. That replaces git's garbage
	// collection, at the price of one whole fetch.
	sidecarMaxFiles = 200
	sidecarMaxBytes = 2 << 20

	sidecarMaxFetch = 16 << 20
)

// Sidecar reads the working tree's remote settings and prepares a Sidecar.
func (r Repo) Sidecar(ctx context.Context, o SidecarOptions) (*Sidecar, error) {
	settings, err := r.remoteSettings(ctx)
	if err != nil {
		return nil, err
	}
	s := &Sidecar{dir: o.Dir, prefix: o.Prefix, root: r.Root, env: settings.environment(o)}
	if files, size := s.usage(); files > sidecarMaxFiles || size > sidecarMaxBytes {
		s.discard()
	}
	return s, settings.initialise(o.Dir)
}

// usage counts the files in the object directory, and their bytes.
func (s *Sidecar) usage() (files int, size int64) {
	_ = filepath.WalkDir(filepath.Join(s.dir, "objects"), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil // git moves files while it fetches
		}
		if info, err := entry.Info(); err == nil {
			files++
			size += info.Size()
		}
		return nil
	})
	return files, size
}

func (s *Sidecar) overfull() bool {
	_, size := s.usage()
	return size > sidecarMaxFetch
}

func (s *Sidecar) discard() { _ = os.RemoveAll(s.dir) }

// Fetch downloads the refs that are new, and lists all that the remote has.
// After an error, which may leave git's locks behind, the Sidecar is gone.
func (s *Sidecar) Fetch(ctx context.Context) ([]SidecarRef, error) { return s.fetch(ctx, s.prefix+"*") }

// FetchFiles downloads the files of some refs, of at most limit bytes each, and
// leaves nothing behind. A file is nil where the remote has none. No name may be the start of another.
func (s *Sidecar) FetchFiles(ctx context.Context, names []string, limit int64) ([][]byte, error) {
	defer s.discard()
	var patterns []string
	for _, name := range names {
		patterns = append(patterns, s.prefix+name+"*") // unlike a name, a pattern may match nothing
	}
	refs, err := s.fetch(ctx, patterns...)
	if err != nil {
		return nil, err
	}
	found, err := s.Read(ctx, refs, limit, sidecarMaxFetch)
	files := make([][]byte, len(names))
	for i, file := range found {
		if at := slices.Index(names, refs[i].Name); at >= 0 {
			files[at] = file
		}
	}
	return files, err
}

func (s *Sidecar) fetch(ctx context.Context, patterns ...string) ([]SidecarRef, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go s.watchSize(ctx, stop)
	args := []string{"fetch", "--quiet", "--prune", "--no-tags", "--no-auto-gc", "--no-write-fetch-head",
		"--no-recurse-submodules", "--no-show-forced-updates", "origin"}
	for _, pattern := range patterns {
		args = append(args, "+"+pattern+":"+pattern)
	}
	_, err := s.output(ctx, nil, args...)
	if err == nil && s.overfull() {
		err = ErrSidecarFull
	}
	if err != nil {
		s.discard()
		return nil, err
	}
	// Nothing ever packs a sidecar's refs, so each is a file.
	entries, err := os.ReadDir(filepath.Join(s.dir, s.prefix))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var refs []SidecarRef
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		ref, err := s.ref(entry.Name())
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
	return refs, nil
}

func (s *Sidecar) ref(name string) (SidecarRef, error) {
	id, err := os.ReadFile(filepath.Join(s.dir, s.prefix, name))
	return SidecarRef{name, string(bytes.TrimSpace(id))}, err
}

// watchSize stops a fetch that grows too large; git has no such limit itself.
func (s *Sidecar) watchSize(ctx context.Context, stop context.CancelCauseFunc) {
	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			if s.overfull() {
				stop(ErrSidecarFull)
			}
		}
	}
}

// Read returns the file of each fetched ref. It is nil where a ref holds no
// such file, or one of more than each bytes. More than total bytes in all is
// ErrSidecarFull.
func (s *Sidecar) Read(ctx context.Context, refs []SidecarRef, each, total int64) ([][]byte, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	var request []byte
	for _, ref := range refs {
		request = fmt.Appendf(request, "%s:%s\n", ref.ID, sidecarFile)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := s.command(ctx, request, "cat-file", "--batch=%(objecttype) %(objectsize)")
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, describe(ctx, err, "")
	}
	defer func() { stop(); _ = cmd.Wait() }()
	batch := bufio.NewReader(pipe)
	files := make([][]byte, len(refs))
	for i := range files {
		files[i], err = readSidecarFile(batch, each)
		if err != nil {
			s.discard()
			return nil, fmt.Errorf("reading what was fetched: %w", err)
		}
		total -= int64(len(files[i]))
		if total < 0 {
			return nil, ErrSidecarFull
		}
	}
	return files, nil
}

func readSidecarFile(batch *bufio.Reader, limit int64) ([]byte, error) {
	header, err := batch.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") {
		return nil, err
	}
	kind, digits, _ := strings.Cut(strings.TrimSpace(header), " ")
	size, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return nil, err
	}
	if kind != "blob" || size > limit {
		_, err = io.CopyN(io.Discard, batch, size+1)
		return nil, err
	}
	file := make([]byte, size+1)
	_, err = io.ReadFull(batch, file)
	return file[:size], err
}
