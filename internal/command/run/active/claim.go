// Package active lets runs that are under way on one machine know of each other:
// a run waits for another of the same key, and a nested run reports to the run
// that wraps it. Both rest on file locks, which a dead process can't keep.
package active

import (
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/process"
)

// maxWait bounds the wait for a run that may be hung. Past it the check runs twice, which is only slower.
const maxWait = 15 * time.Minute

// Claim is the right to run a key before others do. The zero Claim holds nothing.
type Claim struct{ file *os.File }

// TryClaim claims a key. If another run holds it, it returns that run's process id instead.
func TryClaim(dir cache.Dir, key check.Key) (claim Claim, holder int, taken bool) {
	for range 3 {
		file, err := dir.Sub("claims").OpenFile(key.String(), os.O_RDWR|os.O_CREATE)
		if err != nil {
			break
		}
		if !tryLock(file) {
			text, _ := io.ReadAll(io.LimitReader(file, 32))
			holder, _ = strconv.Atoi(string(text))
			_ = file.Close()
			return Claim{}, holder, true
		}
		// The last holder may have removed the file between our open and our lock.
		ours, ourErr := file.Stat()
		if linked, err := os.Stat(file.Name()); err == nil && ourErr == nil && os.SameFile(ours, linked) {
			if ours.Size() > 0 {
				_ = file.Truncate(0)
			}
			_, _ = file.WriteString(strconv.Itoa(os.Getpid()))
			return Claim{file}, 0, false
		}
		_ = file.Close()
	}
	return Claim{}, 0, false
}

// WorthWaiting reports whether the process that holds a claim can end while this one waits.
func WorthWaiting(holder int) bool {
	return !process.Find(holder).Suspended && !slices.Contains(process.Ancestors(), holder)
}

// Await returns when the run that holds a key has ended, died or been suspended, or has taken too long.
func Await(dir cache.Dir, key check.Key, holder int) {
	file, err := dir.Sub("claims").OpenFile(key.String(), os.O_RDWR)
	if err != nil {
		return
	}
	defer file.Close()
	for deadline := time.Now().Add(maxWait); !tryLock(file) && !process.Find(holder).Suspended && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

// Release gives the claim up.
func (c Claim) Release() {
	if c.file != nil {
		discard(c.file)
	}
}

// Sweep removes the files that killed runs have left behind.
func Sweep(dir cache.Dir) {
	for _, folder := range []cache.Dir{dir.Sub("claims"), dir.Sub(running)} {
		entries, _ := os.ReadDir(string(folder))
		for _, entry := range entries {
			// A file that is new may not be locked yet.
			if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
				continue
			}
			if file, err := folder.OpenFile(entry.Name(), os.O_RDWR); err == nil && tryLock(file) {
				discard(file)
			} else if err == nil {
				_ = file.Close()
			}
		}
	}
}
