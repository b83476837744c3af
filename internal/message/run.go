package message

import (
	"fmt"
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

// Skipped is the line of a skip.
func Skipped(name string, pass check.Result, now time.Time) string {
	return fmt.Sprintf("%s skipped: this exact code passed %s, saving %s", name, Where(pass, now), Duration(pass.WholeDuration()))
}

// Running is the line before a check runs.
func Running(name, why string) string { return name + " running: " + why }

// WontCount is the reason to give Running for a run that can leave no pass.
func WontCount(why string) string { return "this run won't count: " + why }

// WithoutSkipping is the line before a check runs where hushrun can't do its work.
func WithoutSkipping(name, cause string) string { return name + " running without skipping: " + cause }

// Waiting is the line before a wait for another run of the same key.
func Waiting(name string, process int) string {
	return fmt.Sprintf("%s waiting: process %d is running it on this exact code", name, process)
}

// DryRun is the answer of --dry-run.
func DryRun(name string, skips bool, why string) string {
	if skips {
		return name + " would skip: " + why
	}
	return name + " would run: " + why
}

// Ending is how a run ended, and what became of its result.
type Ending struct {
	Name string
	Took time.Duration
	// Saved is how much longer it would have taken without reusing parts.
	Saved time.Duration
	Code  int
	// Signal names the signal that ended the command, if one did.
	Signal      string
	Interrupted bool
	Flaky       bool
	// Measured says where a run met its rule, and Unmet why it didn't.
	Measured, Unmet string
	// FilesChanged, or else Unrecorded, says why no result was recorded.
	FilesChanged bool
	Unrecorded   string
}

func (e Ending) String() string {
	took := Duration(e.Took)
	line := fmt.Sprintf("%s passed in %s", e.Name, took)
	switch {
	case e.Interrupted:
		return fmt.Sprintf("%s was interrupted after %s, so it wasn't recorded", e.Name, took)
	case e.Signal != "":
		line = fmt.Sprintf("%s failed in %s (signal: %s)", e.Name, took, e.Signal)
	case e.Code != 0:
		line = fmt.Sprintf("%s failed in %s (exit %d)", e.Name, took, e.Code)
	case e.Saved > 0:
		line += ", saving " + Duration(e.Saved)
	}
	switch {
	case e.Unmet != "":
		return line + "; it won't count: " + e.Unmet
	case e.FilesChanged:
		return fmt.Sprintf("%s, but files changed while it ran, so it wasn't recorded. If %s writes files, list them in .gitignore", line, e.Name)
	case e.Unrecorded != "":
		return line + ", but it wasn't recorded: " + e.Unrecorded
	case e.Flaky && e.Code != 0:
		return line + "; this exact code passed before, so it may be flaky"
	case e.Measured != "" && e.Code == 0:
		return line + " on " + e.Measured + "; it counts"
	}
	return line
}

// Switched names the files and folders that git may have changed and put back during a run.
func Switched(paths []string) string {
	return "git switched, reset or stashed meanwhile, so files may have come and gone: " + List(paths)
}

// Changed names the files that changed during a run. With sameBytes, they all hold what they held before.
func Changed(paths []string, sameBytes bool) string {
	if sameBytes {
		return "changed and put back: " + List(paths) + ". If the check itself rewrites them, its next run is recorded"
	}
	return "changed: " + List(paths)
}

// SavedOthers is the line of `stats` for the skips of teammates and CI on one person's passes.
func SavedOthers(skips, inCI int, saved time.Duration) string {
	if skips == 0 {
		return "Nobody else has skipped on your passes of the last 30 days."
	}
	return fmt.Sprintf("Your passes of the last 30 days saved others %s: %s, %d of them in CI.", Duration(saved), Count(skips, "skip"), inCI)
}

// JobSkipped is the last line of a gate that skips a job's set-up along with its checks.
func JobSkipped(gate string) string {
	return gate + " skipped: each of its checks skips, so nothing is set up"
}

// InstallUnproved says why a job's set-up runs though its checks may skip.
func InstallUnproved(dir string) string {
	return "only an install can tell whether the lockfile in " + dir + "/ is up to date"
}
