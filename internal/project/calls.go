package project

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/sys/cache"
)

// callsFile names the file to which each call of a key, in this run of the CI job, appends a byte.
func (p *Project) callsFile(key check.Key) (dir cache.Dir, name string) {
	place := p.Here.Place()
	dir = cache.Dir(cmp.Or(string(p.Cache), os.Getenv("RUNNER_TEMP"), os.TempDir())).Sub("hushrun-calls")
	return dir, cache.Name(p.Here.RunID, place.Workflow, place.Job, place.Variant, key.String())
}

// EarlierCalls returns how often this run of the CI job has called a key.
func (p *Project) EarlierCalls(key check.Key) int {
	if p.Here.RunID == "" {
		return 0
	}
	dir, name := p.callsFile(key)
	info, err := os.Stat(dir.Path(name))
	if err != nil {
		return 0
	}
	return int(info.Size())
}

// CountCall counts one more call of a key, and returns how many came before it.
func (p *Project) CountCall(key check.Key) (int, error) {
	if p.Here.RunID == "" {
		return 0, nil
	}
	dir, name := p.callsFile(key)
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return 0, fmt.Errorf("can't tell whether this job has called it before: %w", err)
	}
	defer file.Close()
	_, writeErr := file.WriteString(".")
	calls, err := file.Seek(0, io.SeekCurrent)
	if key[0] < 16 { // now and then, on a runner that is kept
		dir.Trim(1024, 1<<20)
	}
	return max(int(calls)-1, 0), errors.Join(writeErr, err)
}
