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

	"github.com/hushrun/hushrun/internal/git"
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

// part is one ref of the remote and its segment.
type part struct {
	git.SidecarRef
	// data is empty if the ref holds no segment that this version reads, or is
	// an alias: one that names the same commit as a ref before it.
	data []byte
}

func (p part) rank() int {
	rank, _ := rankOf(p.Name)
	return rank
}

// remoteCopy is the remote's refs as last seen, sorted by name. It is kept in
// one file, so that a lookup is one read.
type remoteCopy []part

var errDamagedCopy = errors.New("the copy of the remote's results is damaged; the next hushrun sync replaces it")

func readCopy(path string) (remoteCopy, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// The outer length shows a file that a crash cut short between two parts.
	data, _, ok := cutSized(data)
	var parts remoteCopy
	for ok && len(data) > 0 {
		var fields [3][]byte
		for i := 0; ok && i < len(fields); i++ {
			fields[i], data, ok = cutSized(data)
		}
		parts = append(parts, part{git.SidecarRef{Name: string(fields[0]), ID: string(fields[1])}, fields[2]})
	}
	if !ok || len(parts) == 0 {
		return nil, errDamagedCopy
	}
	return parts, nil
}

func (c remoteCopy) write(path string) error {
	if len(c) == 0 {
		return os.RemoveAll(path)
	}
	slices.SortFunc(c, func(a, b part) int { return strings.Compare(a.Name, b.Name) })
	var data []byte
	for _, p := range c {
		data = appendSized(appendSized(appendSized(data, []byte(p.Name)), []byte(p.ID)), p.data)
	}
	return writeWhole(path, appendSized(nil, data))
}

// merged joins the segments: the entries of the given keys, or all if there are none.
func (c remoteCopy) merged(keys ...shortKey) (segment, error) {
	var all segment
	for _, p := range c {
		if len(p.data) > 0 && all.absorb(p.data, keys...) != nil {
			return segment{}, errDamagedCopy
		}
	}
	return all, nil
}

// readable leaves out the refs that are only kept.
func (c remoteCopy) readable() remoteCopy {
	return slices.DeleteFunc(slices.Clone(c), func(p part) bool { return len(p.data) == 0 })
}

// withAliases returns all the refs that name the commit of one of parts.
func (c remoteCopy) withAliases(parts remoteCopy) remoteCopy {
	ids := make(map[string]bool, len(parts))
	for _, p := range parts {
		ids[p.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(c), func(p part) bool { return !ids[p.ID] })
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
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(path), ".new-"+rand.Text())
	err := os.WriteFile(temp, data, 0o600)
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}
