package active

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/process"
	"github.com/hushrun/hushrun/internal/tool"
)

const (
	running = "running"
	// outerVariable names the file of the nearest run that wraps this process.
	outerVariable = "HUSHRUN_OUTER"
	forcedSuffix  = ".forced"
	retestMark    = ".retest"
)

// Nest is where the runs inside a running check report. Its file is named
// PID.RANDOM, then .retest if the run stands in for a skip, and then .forced if nothing inside may skip.
// The nil Nest is one that couldn't be made, and hears nothing.
type Nest struct{ file *os.File }

// Report is what a nested run tells the run that wraps it.
type Report struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Counted is true once it has skipped or been recorded. A run reports false
	// first, so that one that is killed stays uncounted.
	Counted bool `json:"counted"`
	// Root is its repository, and Scope the files in it that it compares.
	Root  string       `json:"root,omitempty"`
	Scope source.Scope `json:"scope,omitzero"`
	// Inputs is what joined its key from outside the files.
	Inputs   []check.Input `json:"inputs,omitempty"`
	MaxAge   time.Duration `json:"maxAge,omitempty"`
	CIReuses config.Reuse  `json:"ciReuses,omitempty"`
	// Index is how much of git's index its key holds.
	Index tool.IndexUse `json:"index,omitempty"`
	// OnlyForThisBranch says that it skipped on a pass which a job of the default branch wouldn't take.
	OnlyForThisBranch bool `json:"onlyForThisBranch,omitempty"`
	// Conditions are those of its result, or of the pass that it skipped on.
	Conditions *check.Conditions `json:"conditions,omitempty"`
}

// NewNest opens the nest of a check that is about to run.
func NewNest(dir cache.Dir, forced, retest bool) (*Nest, error) {
	name := strconv.Itoa(os.Getpid()) + "." + rand.Text()[:10]
	if retest {
		name += retestMark
	}
	if forced {
		name += forcedSuffix
	}
	file, err := dir.Sub(running).OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	tryLock(file)
	return &Nest{file}, nil
}

// Env returns env with the variable that leads nested runs to n.
func (n *Nest) Env(env []string) []string {
	if n == nil {
		return env
	}
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return strings.HasPrefix(pair, outerVariable+"=") })
	return append(env, outerVariable+"="+n.file.Name())
}

// Close returns the last report of each nested run.
func (n *Nest) Close() ([]Report, error) {
	if n == nil {
		return nil, nil
	}
	defer discard(n.file)
	data, err := io.ReadAll(n.file)
	var reports []Report
	for line := range bytes.Lines(data) {
		var report Report
		if json.Unmarshal(line, &report) != nil {
			return nil, errors.New("the report of a nested run is damaged")
		}
		reports = append(slices.DeleteFunc(reports, func(r Report) bool { return r.ID == report.ID }), report)
	}
	return reports, err
}

// Outer is the run that wraps this process. The zero Outer is none.
type Outer struct{ path, id string }

// FindOuter returns the nearest run that wraps this process. Task runners may
// strip the variable that names it, so it also looks among its ancestors.
func FindOuter(dir cache.Dir) Outer {
	if path := os.Getenv(outerVariable); path != "" && isLocked(path) {
		return Outer{path, rand.Text()}
	}
	entries, _ := os.ReadDir(string(dir.Sub(running)))
	if len(entries) == 0 {
		return Outer{}
	}
	for _, ancestor := range process.Ancestors() {
		for _, entry := range entries {
			path := dir.Sub(running).Path(entry.Name())
			if strings.HasPrefix(entry.Name(), strconv.Itoa(ancestor)+".") && isLocked(path) {
				return Outer{path, rand.Text()}
			}
		}
	}
	return Outer{}
}

// isLocked reports whether a live run holds a file.
func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return !tryLock(file)
}

// Exists reports whether any run wraps this process.
func (o Outer) Exists() bool { return o.path != "" }

// Forced reports whether the wrapping run, or one around that, was forced.
func (o Outer) Forced() bool { return strings.HasSuffix(o.path, forcedSuffix) }

// Nesting says how a run in this process lies within others.
func (o Outer) Nesting() check.Nesting {
	switch {
	case !o.Exists():
		return ""
	case strings.Contains(filepath.Base(o.path), retestMark):
		return check.NestedInRetest
	}
	return check.Nested
}

// Tell sends a report to the wrapping run, if there is one.
func (o Outer) Tell(report Report) {
	if !o.Exists() {
		return
	}
	report.ID = o.id
	line, _ := json.Marshal(report)
	if file, err := os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = file.Write(append(line, '\n'))
		_ = file.Close()
	}
}
