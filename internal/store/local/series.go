package local

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
)

// A series has a file that lists its results, a line "KEY ID OUTCOME" each.
const (
	seriesFiles    = 1024
	bytesPerSeries = 64 << 10
)

// addToSeries lists a result that has parts. A failure that can't be listed takes the list with it.
func (s *Store) addToSeries(r check.Result) {
	if r.Parts == nil {
		return
	}
	dir := s.dir.Sub("series")
	name := r.Parts.Series.String()
	lines := fmt.Appendf(nil, "\n%s %s %s\n", r.Key, r.ID, r.Outcome)
	old, ok := readFile(dir.Path(name), 2*bytesPerSeries)
	if !ok || len(old) > bytesPerSeries {
		_ = os.RemoveAll(dir.Path(name))
		_, newerHalf, _ := bytes.Cut(old[len(old)/2:], []byte("\n"))
		lines = append(newerHalf, lines...)
	}
	failed := r.Outcome == check.Failed
	if err := appendLines(dir, name, lines, failed); err != nil && failed {
		_ = os.RemoveAll(dir.Path(name))
	}
	if len(old) == 0 {
		dir.Trim(seriesFiles, seriesFiles*bytesPerSeries)
	}
}

// Recent implements store.Store.
func (s *Store) Recent(ctx context.Context, series check.Key) ([]check.Result, error) {
	if s.other != nil {
		others, _ := s.other.Recent(ctx, series)
		for _, r := range others {
			if r.Outcome == check.Failed {
				_ = s.Record(ctx, r) // which drops the series if it can't list it
			}
		}
	}
	list, _ := readFile(s.dir.Sub("series").Path(series.String()), 2*bytesPerSeries)
	lines := strings.FieldsFunc(string(list), func(r rune) bool { return r == '\n' })
	histories := map[check.Key][]check.Result{}
	var results []check.Result
	listed := map[string]bool{}
	for _, line := range slices.Backward(lines[max(0, len(lines)-check.RecentResults):]) {
		var key check.Key
		fields := strings.Fields(line)
		if len(fields) != 3 || key.UnmarshalText([]byte(fields[0])) != nil {
			break // it may have been a failure
		}
		if _, read := histories[key]; !read {
			found, _ := s.Lookup(ctx, key)
			histories[key] = check.OfSeries(found[key], series)
		}
		id := fields[1]
		at := slices.IndexFunc(histories[key], func(r check.Result) bool { return r.ID == id })
		if at < 0 && fields[2] != string(check.Passed) {
			break
		}
		if at >= 0 && !listed[id] {
			listed[id] = true
			results = append(results, histories[key][at])
		}
	}
	slices.Reverse(results)
	return results, nil
}
