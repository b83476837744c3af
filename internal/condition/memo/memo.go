// Package memo remembers answers that are slow to work out, for as long as the files that they came from are untouched.
package memo

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// The bounds of the folder of answers.
const (
	maxAnswers = 512
	maxBytes   = 32 << 20
)

// A file can change twice within one tick of its file system's clock and keep its stamp.
const (
	fineTick   = 25 * time.Millisecond
	coarseTick = 3 * time.Second // where times have no fractions
)

// Answer is a value with the files that it came from, present or absent.
type Answer[T any] struct {
	Value T
	From  []string `json:"-"`
	// Fleeting says that the files don't decide it, so only Known may give it again.
	Fleeting bool
}

// Get returns the remembered answer to a question or, if one of its files has changed, a new one from find.
func Get[T any](dir cache.Dir, question []string, find func() Answer[T]) T {
	if kept, current := recall[T](dir, question); current && !kept.Fleeting {
		return kept.Value
	}
	began := time.Now()
	answer := find()
	digest, newest := stampsOf(answer.From)
	answer.Fleeting = answer.Fleeting || mayHideChange(newest, began)
	if value, err := json.Marshal(answer); err == nil {
		text := digest + "\n" + string(value) + "\n" + strings.Join(answer.From, "\x00")
		name := cache.Name(question...)
		_ = folder(dir).WriteFile(name, []byte(text)) // it only saves time
		if name < "1" {                               // now and then
			folder(dir).Trim(maxAnswers, maxBytes)
		}
	}
	return answer.Value
}

// Known returns the latest answer to a question, even a fleeting one, or the zero value if its files have changed. It suits a prediction.
func Known[T any](dir cache.Dir, question []string) (value T) {
	if kept, current := recall[T](dir, question); current {
		return kept.Value
	}
	return value
}

// ChangedAt returns when a file last changed in any way, or the zero time if it is absent.
func ChangedAt(path string) time.Time {
	if changed := stampOf(path).changed; changed != 0 {
		return time.Unix(0, changed)
	}
	return time.Time{}
}

func folder(dir cache.Dir) cache.Dir { return dir.Sub("answers") }

// recall reads an answer's file: the digest of the stamps, the answer as JSON, and the paths.
func recall[T any](dir cache.Dir, question []string) (kept Answer[T], current bool) {
	text, err := os.ReadFile(folder(dir).Path(cache.Name(question...)))
	parts := strings.SplitN(string(text), "\n", 3)
	if err != nil || len(parts) < 3 || json.Unmarshal([]byte(parts[1]), &kept) != nil {
		return kept, false
	}
	digest, _ := stampsOf(strings.FieldsFunc(parts[2], func(r rune) bool { return r == 0 }))
	return kept, digest == parts[0]
}

// stamp is the stat data that shows whether a file has changed. It is zero for one that is absent.
type stamp struct {
	size, modified, changed int64
	inode                   uint64
}

// stampAll returns the stamps of files. An install has thousands, so it uses every core.
func stampAll(paths []string) []stamp {
	const fewest = 200 // that are worth a goroutine
	stamps := make([]stamp, len(paths))
	share := max(fewest, len(paths)/runtime.GOMAXPROCS(0)+1)
	fill := func(from int) {
		for i := from; i < min(from+share, len(paths)); i++ {
			stamps[i] = stampOf(paths[i])
		}
	}
	var work safely.Group
	for from := share; from < len(paths); from += share {
		work.Go(func() { fill(from) })
	}
	fill(0)
	work.Wait()
	return stamps
}

// stampsOf returns a digest of the files' stamps, and the time of the latest change to any.
func stampsOf(paths []string) (digest string, newest time.Time) {
	data := make([]byte, 0, 32*len(paths))
	var latest int64
	for _, s := range stampAll(paths) {
		for _, number := range [...]uint64{uint64(s.size), uint64(s.modified), uint64(s.changed), s.inode} {
			data = binary.BigEndian.AppendUint64(data, number)
		}
		latest = max(latest, s.changed)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:]), time.Unix(0, latest)
}

// mayHideChange reports whether a file that last changed at one time could differ from what was read after another.
func mayHideChange(changed, read time.Time) bool {
	tick := fineTick
	if changed.Nanosecond()%int(10*time.Millisecond) == 0 {
		tick = coarseTick
	}
	return changed.After(read.Add(-tick))
}
