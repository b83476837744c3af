package gitref

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
)

// maxWaiting bounds the outbox, which every lookup lists.
const maxWaiting = 500

// own is a result recorded on this machine, whole.
type own struct {
	Result check.Result `json:"result"`
	Seen   []byte       `json:"seen,omitempty"` // as in entry
}

func readOwn(path string) (own, error) {
	var o own
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &o)
	}
	return o, err
}

// label names a result in the outbox and among those that were sent.
func (e entry) label() string {
	outcome := check.Passed
	if e.failed {
		outcome = check.Failed
	}
	return fmt.Sprintf("%x-%x-%s", e.key, e.tag, outcome)
}

// outbox is a directory of results that wait for the remote, a file each,
// named NUMBER-LABEL. Numbers keep their order without a clock or a lock.
type outbox string

// letter is a result in the outbox.
type letter struct {
	path   string
	result check.Result
	entry  entry
}

func (o outbox) names() ([]string, error) {
	files, err := os.ReadDir(string(o))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), ".") {
			names = append(names, file.Name())
		}
	}
	return names, err
}

// letters returns what waits, oldest first: for the given keys, or for all if
// there are none. A damaged file is removed.
func (o outbox) letters(keys ...shortKey) ([]letter, error) {
	names, err := o.names()
	if err != nil {
		return nil, err
	}
	wanted := make([]string, len(keys))
	for i, key := range keys {
		wanted[i] = fmt.Sprintf("-%x-", key)
	}
	var letters []letter
	for _, name := range names {
		if len(keys) > 0 && !slices.ContainsFunc(wanted, func(key string) bool { return strings.Contains(name, key) }) {
			continue
		}
		l := letter{path: filepath.Join(string(o), name)}
		waiting, err := readOwn(l.path)
		if err == nil {
			l.result = waiting.Result
			l.entry, err = newEntry(waiting.Result, waiting.Seen)
		}
		var unreadable *fs.PathError
		switch {
		case err == nil:
			letters = append(letters, l)
		case errors.Is(err, fs.ErrNotExist): // it has just been sent
		case errors.As(err, &unreadable):
			return nil, err
		default:
			_ = os.Remove(l.path)
		}
	}
	return letters, nil
}

// add puts a result behind all that wait. A full outbox loses its oldest pass,
// or else its oldest failure.
func (o outbox) add(result check.Result, e entry) error {
	names, err := o.names()
	if err != nil {
		return err
	}
	last := 0
	if len(names) > 0 {
		digits, _, _ := strings.Cut(names[len(names)-1], "-")
		last, _ = strconv.Atoi(digits)
	}
	for len(names) >= maxWaiting {
		i := max(0, slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, string(check.Passed)) }))
		_ = os.Remove(filepath.Join(string(o), names[i]))
		names = slices.Delete(names, i, i+1)
	}
	data, err := json.Marshal(own{result, e.seen})
	if err != nil {
		return err
	}
	return writeWhole(filepath.Join(string(o), fmt.Sprintf("%09d-%s", last+1, e.label())), data)
}
