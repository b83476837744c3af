// Package outbox keeps the results that wait for a shared store, a file for
// each. It needs no lock, since a store takes a second copy of a result for the first.
//
// Losing a pass costs one run. Losing a failure lets others go on skipping, so
// no pass pushes one out, and its file's name says enough to send it: neither a
// full disk nor a damaged file loses it.
package outbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

const (
	// MaxPasses is how many passes wait at most. The oldest goes first.
	MaxPasses    = 500
	maxPassBytes = 16 << 20
	// Past manyFailures, a failure goes once it is older than any pass that it could outrank.
	manyFailures = 1000
	// keyDigits is how much of a key comes before the dash in a file's name.
	keyDigits = 32
)

// Box is one store's outbox.
type Box struct {
	Passes, Failures cache.Dir
	// Others are more folders whose results are to be sent. Nothing is added to them.
	Others []cache.Dir
}

// Letter is a result that waits.
type Letter struct {
	Result check.Result `json:"result"`
	// Text is the JSON that Add was given. It is nil for a failure of which only the name is left.
	Text []byte `json:"-"`
	path string
}

// Add keeps a result. text is a JSON object whose field "result" holds it.
func (b Box) Add(result check.Result, text []byte) (Letter, error) {
	dir := b.Failures
	if result.Outcome == check.Passed {
		dir = b.Passes
	}
	key := result.Key.String()
	name := fmt.Sprintf("%020d-%s-%s.%s.%s.json", time.Now().UnixNano(), key[:keyDigits], key[keyDigits:], result.ID, result.Name)
	letter := Letter{Result: result, Text: text, path: dir.Path(name)}
	if err := dir.Make(); err != nil {
		return letter, err
	}
	err := dir.WriteFile(name, text)
	if result.Outcome == check.Passed {
		dir.Trim(MaxPasses, maxPassBytes)
		return letter, err
	}
	if err != nil {
		err = os.WriteFile(letter.path, nil, 0o600) // an empty file takes no room
	}
	b.dropAncientFailures()
	return letter, err
}

func (b Box) dropAncientFailures() {
	files, _ := os.ReadDir(string(b.Failures))
	for _, file := range files[:max(0, len(files)-manyFailures)] {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > check.DefaultMaxAge {
			_ = os.Remove(b.Failures.Path(file.Name()))
		}
	}
}

func (b Box) folders() []cache.Dir { return slices.Concat(b.Others, []cache.Dir{b.Failures, b.Passes}) }

// IsEmpty reports whether nothing waits. It reads no letter.
func (b Box) IsEmpty() bool { return !slices.ContainsFunc(b.folders(), hasLetter) }

// HasFailure reports whether a failure that was added here still waits.
func (b Box) HasFailure() bool { return hasLetter(b.Failures) }

func hasLetter(dir cache.Dir) bool {
	files, _ := os.ReadDir(string(dir))
	return slices.ContainsFunc(files, isLetter)
}

// isLetter is false for a file that is still being written.
func isLetter(file fs.DirEntry) bool {
	return strings.HasSuffix(file.Name(), ".json") || !strings.Contains(file.Name(), ".")
}

// Letters returns what waits, oldest first: for the given keys, or for all if there are none.
// That order rests on a clock, so each pass must say which failures it had seen.
func (b Box) Letters(keys ...check.Key) ([]Letter, error) {
	wanted := make(map[string]bool, len(keys))
	for _, key := range keys {
		wanted[key.String()[:keyDigits]] = true
	}
	var letters []Letter
	for _, dir := range b.folders() {
		files, err := os.ReadDir(string(dir))
		if errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		for _, file := range files {
			fields := strings.Split(file.Name(), "-")
			if !isLetter(file) || len(keys) > 0 && len(fields) > 2 && !wanted[fields[1]] {
				continue
			}
			if letter, ok := read(dir, file, dir != b.Passes); ok {
				letters = append(letters, letter)
			}
		}
	}
	slices.SortFunc(letters, func(a, b Letter) int { return strings.Compare(filepath.Base(a.path), filepath.Base(b.path)) })
	return letters, nil
}

func read(dir cache.Dir, file fs.DirEntry, mayBeFailure bool) (Letter, bool) {
	name := file.Name()
	letter := Letter{path: dir.Path(name)}
	text, err := os.ReadFile(letter.path)
	if err == nil && json.Unmarshal(text, &letter) == nil && letter.Result.Outcome != "" {
		letter.Text = text
		return letter, true
	}
	info, err := file.Info()
	if err != nil { // it has just been sent
		return Letter{}, false
	}
	failure, named := failureNamed(name, info.ModTime())
	if !named || !mayBeFailure {
		letter.Remove()
		return Letter{}, false
	}
	letter.Result = failure
	return letter, true
}

// failureNamed returns the failure that a file's name describes.
func failureNamed(name string, at time.Time) (check.Result, bool) {
	fields := strings.Split(name, ".")
	if len(fields) != 4 {
		return check.Result{}, false
	}
	failure := check.Result{
		ID: fields[1], Name: fields[2], Outcome: check.Failed, ExitCode: 1, At: at.UTC(), By: check.Runner{Kind: check.Person},
	}
	_, key, _ := strings.Cut(fields[0], "-")
	err := failure.Key.UnmarshalText([]byte(strings.Replace(key, "-", "", 1)))
	return failure, err == nil
}

// Remove takes a letter out of its box. One that stays is sent again.
func (l Letter) Remove() { _ = os.RemoveAll(l.path) }
