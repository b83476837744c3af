package gitref

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// A ref is named by its rank and a random part. Rank 0 is the base; any other
// segment ranks above all that its writer had seen. Names sort in that order.
const (
	rankDigits = 6
	maxRank    = 999_999
)

func newName(rank int) string {
	return fmt.Sprintf("%0*d-%s", rankDigits, min(rank, maxRank), strings.ToLower(rand.Text()[:16]))
}

func rankOf(name string) (int, bool) {
	digits, _, _ := strings.Cut(name, "-")
	rank, err := strconv.ParseUint(digits, 10, 31)
	return int(rank), err == nil && len(digits) == rankDigits
}

// remoteRef is one ref of the remote and its segment.
type remoteRef struct {
	git.SidecarRef
	// data is empty if the ref holds no segment that this version reads, or is
	// an alias: one that names the same commit as a ref before it.
	data []byte
}

func (p remoteRef) rank() int {
	rank, _ := rankOf(p.Name)
	return rank
}

// remoteCopy is the remote's refs as last seen, sorted by name. It is kept in
// one file, so that a lookup is one read.
type remoteCopy []remoteRef

var errDamagedCopy = errors.New("the copy of the remote's results is damaged; the next hushrun sync replaces it")

func readCopy(path string) (remoteCopy, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	// The outer length shows a file that a crash cut short between two refs, or that can't be read at all.
	data, _, ok := cutSized(data)
	var refs remoteCopy
	for ok && len(data) > 0 {
		var fields [3][]byte
		for i := 0; ok && i < len(fields); i++ {
			fields[i], data, ok = cutSized(data)
		}
		refs = append(refs, remoteRef{git.SidecarRef{Name: string(fields[0]), ID: string(fields[1])}, fields[2]})
	}
	if !ok || len(refs) == 0 {
		return nil, errDamagedCopy
	}
	return refs, nil
}

func (c remoteCopy) write(path string) error {
	if len(c) == 0 {
		return os.RemoveAll(path)
	}
	slices.SortFunc(c, func(a, b remoteRef) int { return strings.Compare(a.Name, b.Name) })
	var data []byte
	for _, p := range c {
		data = appendSized(data, []byte(p.Name))
		data = appendSized(data, []byte(p.ID))
		data = appendSized(data, p.data)
	}
	return writeWhole(path, appendSized(nil, data))
}

// merged joins the segments: the entries of the given keys, or all if there are none.
func (c remoteCopy) merged(keys ...check.Key) (segment, error) {
	var wanted keySet
	if len(keys) > 0 {
		wanted = keySet{}
	}
	for _, key := range keys {
		wanted[shorten(key)] = true
	}
	var all segment
	for _, p := range c.readable() {
		s, err := decode(p.data, wanted)
		if err != nil {
			return segment{}, errDamagedCopy
		}
		all.join(s)
	}
	return all, nil
}

// readable leaves out the refs that are only kept.
func (c remoteCopy) readable() remoteCopy {
	return slices.DeleteFunc(slices.Clone(c), func(p remoteRef) bool { return len(p.data) == 0 })
}

// withAliases returns all the refs that name the commit of one of refs.
func (c remoteCopy) withAliases(refs remoteCopy) remoteCopy {
	ids := make(map[string]bool, len(refs))
	for _, p := range refs {
		ids[p.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(c), func(p remoteRef) bool { return !ids[p.ID] })
}

func (c remoteCopy) nextRank() int {
	rank := 0
	for _, p := range c.withAliases(c.readable()) {
		rank = max(rank, p.rank())
	}
	return rank + 1
}

// writeWhole replaces a file at once, so that no reader sees part of it.
func writeWhole(path string, data []byte) error {
	if err := cache.Dir(filepath.Dir(path)).Make(); err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(path), ".new-"+rand.Text())
	err := os.WriteFile(temp, data, 0o600)
	if err == nil {
		removeIfFolder(path)
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

// removeIfFolder clears the place of a file.
func removeIfFolder(path string) {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		_ = os.RemoveAll(path) // otherwise writing the file says what is wrong
	}
}
