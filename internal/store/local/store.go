// Package local keeps results in plain files that every clone and worktree of
// one user shares. It needs no lock: a result is one append to its key's file.
// docs/formats.md describes the files.
package local

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/blob"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// The keys are spread over 256 shards, so the store holds at most 8,192 keys
// and 256 MiB. A key's file goes whole, so a failure never goes before an older pass.
const (
	keysPerShard  = 32
	bytesPerShard = 1 << 20
	// A key's file that has passed bytesPerKey begins again. One past maxKeyFile is taken for damaged.
	bytesPerKey = 128 << 10
	maxKeyFile  = 512 << 10
)

// Store is this machine's results, as one repository sees them. Results are
// found by key alone; the repository only groups them for people.
type Store struct {
	dir        cache.Dir
	repository string
	// other is the store in the cache's other location, or nil.
	other *Store
}

// Open returns the store in a cache.
func Open(dir cache.Dir, repository string) *Store {
	s := &Store{dir: dir, repository: cache.Name(repository)}
	if other := dir.Other(); other != "" {
		s.other = &Store{dir: other}
	}
	return s
}

// record is one line of a key's file.
type record struct {
	Repository string       `json:"repository"`
	Result     check.Result `json:"result"`
}

func (s *Store) shard(key check.Key) cache.Dir { return s.dir.Sub("results").Sub(key.String()[:2]) }

// Lookup returns the results of each key, in the order written.
func (s *Store) Lookup(ctx context.Context, keys ...check.Key) (map[check.Key][]check.Result, error) {
	found := map[check.Key][]check.Result{}
	for _, key := range keys {
		s.adoptFailures(ctx, key)
		records, _ := s.read(key)
		for _, r := range records {
			if r.Result.Outputs.Exists() && !blob.In(s.dir, check.OutputsBlob).Has(r.Result.Outputs) {
				r.Result.Outputs = check.Blob{} // trimmed since
			}
			found[key] = append(found[key], r.Result)
		}
	}
	return found, nil
}

// adoptFailures copies here a key's failures from the cache's other location.
// Nothing says when they ran, so they count as the newest results.
func (s *Store) adoptFailures(ctx context.Context, key check.Key) {
	if s.other == nil {
		return
	}
	records, _ := s.other.read(key)
	for _, r := range lastFailures(records) {
		_ = s.Record(ctx, r.Result) // which drops the key's passes if it fails
	}
}

// read returns a key's records and the size of its file. A damaged line may
// have been a failure, so no pass before it is returned.
func (s *Store) read(key check.Key) (records []record, size int) {
	data, ok := readFile(s.shard(key).Path(key.String()), maxKeyFile)
	if !ok {
		return nil, math.MaxInt
	}
	for line := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r == '\n' }) {
		var r record
		err := json.Unmarshal(line, &r)
		if err != nil || r.Result.Key != key || r.Result.Outcome != check.Passed && r.Result.Outcome != check.Failed {
			records = withoutPasses(records)
		} else if !contains(records, r.Result.ID) {
			records = append(records, r)
		}
	}
	return records, len(data)
}

// readFile reads a missing file as empty, and refuses what isn't a readable file of a likely size.
func readFile(path string, limit int64) (data []byte, ok bool) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, true
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, false
	}
	data, err = os.ReadFile(path)
	return data, err == nil || errors.Is(err, fs.ErrNotExist)
}

func withoutPasses(records []record) []record {
	return slices.DeleteFunc(records, func(r record) bool { return r.Result.Outcome == check.Passed })
}

func contains(records []record, id string) bool {
	return slices.ContainsFunc(records, func(r record) bool { return r.Result.ID == id })
}

// Record appends a result. A failure that can't be written, as on a full disk,
// takes the key's passes with it.
func (s *Store) Record(_ context.Context, result check.Result) error {
	if s.dir == "" {
		return cache.ErrOff
	}
	records, size := s.read(result.Key)
	if contains(records, result.ID) {
		return nil
	}
	var lines []byte
	if size > bytesPerKey {
		s.Drop(result.Key)
		lines = essentials(records)
	}
	lines = append(lines, record{s.repository, result}.line()...)
	s.addToSeries(result)
	shard := s.shard(result.Key)
	failed := result.Outcome == check.Failed
	if err := appendLines(shard, result.Key.String(), lines, failed && size > 0); err != nil {
		if failed {
			s.Drop(result.Key)
		}
		return fmt.Errorf("the cache can't be written: %w", err)
	}
	shard.Trim(keysPerShard, bytesPerShard)
	return nil
}

// line starts with a newline, which keeps it apart from a line that a crash cut short.
func (r record) line() []byte {
	text, _ := json.Marshal(r) // plain values always marshal
	return slices.Concat([]byte("\n"), text, []byte("\n"))
}

func lastFailures(records []record) []record {
	failures := withoutPasses(slices.Clone(records))
	return failures[max(0, len(failures)-16):]
}

// essentials returns the lines that a full file begins again with: its last
// failures and, of the passes since, the newest on each set of conditions.
func essentials(records []record) []byte {
	var failures, passes []byte
	for _, r := range lastFailures(records) {
		r.Result.Conditions = nil
		failures = append(failures, r.line()...)
	}
	kept := map[string]bool{}
	for _, r := range slices.Backward(records) {
		line := r.line()
		if r.Result.Outcome != check.Passed || len(passes)+len(line) > bytesPerKey*3/4 {
			break
		}
		if grounds := r.Result.Grounds(); !kept[grounds] {
			kept[grounds] = true
			passes = append(line, passes...)
		}
	}
	return append(failures, passes...)
}

// Drop removes every result of a key. It needs no room on the disk.
func (s *Store) Drop(key check.Key) { _ = os.RemoveAll(s.shard(key).Path(key.String())) }

// appendLines writes with one call, so that lines of concurrent writers don't mix.
func appendLines(dir cache.Dir, name string, lines []byte, durable bool) error {
	for range 5 {
		file, err := dir.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
		if err != nil {
			return err
		}
		_, err = file.Write(lines)
		if err == nil && durable {
			err = file.Sync() // the pass before it may be on the disk already
		}
		written, statErr := file.Stat()
		if err := errors.Join(err, statErr, file.Close()); err != nil {
			return err
		}
		// Another process may have removed the file meanwhile, and begun a new one.
		if linked, err := os.Stat(file.Name()); err == nil && os.SameFile(written, linked) {
			return nil
		}
	}
	return fs.ErrNotExist
}

// Keys lists the keys that have results and that this repository's checks have used.
func (s *Store) Keys() (keys []check.Key) {
	used := map[check.Key]bool{} // a skip here may rest on a result from another repository
	for _, event := range s.Events() {
		used[event.Key] = true
	}
	shards, _ := os.ReadDir(string(s.dir.Sub("results")))
	for _, shard := range shards {
		files, _ := os.ReadDir(string(s.dir.Sub("results").Sub(shard.Name())))
		for _, file := range files {
			var key check.Key
			if key.UnmarshalText([]byte(file.Name())) != nil {
				continue
			}
			records, _ := s.read(key)
			if slices.ContainsFunc(records, func(r record) bool { return used[key] || r.Repository == s.repository }) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// Forget removes the results of this repository's checks with the given name,
// or of all of them if it is empty. It returns how many it removed.
func (s *Store) Forget(name string) (count int, err error) {
	for _, key := range s.Keys() {
		records, _ := s.read(key)
		if slices.ContainsFunc(records, func(r record) bool { return name == "" || r.Result.Name == name }) {
			count += len(records)
			err = errors.Join(err, os.Remove(s.shard(key).Path(key.String())))
		}
	}
	return count, err
}
