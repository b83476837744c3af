package source

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/hushrun/hushrun/internal/git/index"
)

// A file that came and went between two scans leaves no trace but a new stamp
// on its folder, and a check's own temporary file leaves the same. What tells
// them apart is whether git was at work on the working tree meanwhile.

// headStamps are those of the files that git writes when it moves HEAD.
type headStamps struct{ head, origHead, reftable, log stamp }

func (w *Worktree) stampHead() headStamps {
	stampOf := func(name string) stamp {
		found, _ := cwd.lstat(filepath.Join(w.repo.GitDir, name)) // one that is missing has none
		return found
	}
	return headStamps{stampOf("HEAD"), stampOf("ORIG_HEAD"), stampOf("reftable/tables.list"), stampOf("logs/HEAD")}
}

// gitWork is what git has done between two scans.
type gitWork int

const (
	noWork     gitWork = iota // nothing, or only commits, which write no file
	wroteIndex                // a weak sign, since git status may write it too
	movedHead                 // a switch, reset, stash, merge or the like
)

func (w *Worktree) gitWorkSince(before headStamps) gitWork {
	now := w.stampHead()
	if now == before {
		if w.index.is(touched) {
			return wroteIndex
		}
		return noWork
	}
	now.log = before.log
	log, _ := readSmall(cwd, filepath.Join(w.repo.GitDir, "logs", "HEAD"))
	if now != before || int64(len(log)) <= before.log.size {
		return movedHead
	}
	for line := range strings.Lines(string(log[before.log.size:])) {
		if _, reason, _ := strings.Cut(line, "\t"); !strings.HasPrefix(reason, "commit") {
			return movedHead
		}
	}
	return noWork
}

// changedFolder is a folder in which a name was made or removed since the last scan.
type changedFolder struct {
	path      string
	sameNames bool
}

func (s *scan) logFolder(v *visit, sameNames bool) {
	if !s.logging {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folders = append(s.folders, changedFolder{strings.TrimSuffix(v.path, "/"), sameNames})
}

// blameGit adds to a scan's changes the folders through which git may have passed a file.
func (s *scan) blameGit(changes []Change, work gitWork) []Change {
	for i := range changes {
		if work == movedHead && changes[i].Kind == Touched {
			changes[i].Kind = Switched
		}
	}
	onlyIndex := work == wroteIndex && len(changes) == 0
	for _, folder := range s.folders {
		change := Change{Path: cmp.Or(folder.path, "."), mode: index.ModeTree}
		switch {
		case work == movedHead:
			change.Kind = Switched
		case onlyIndex && folder.sameNames:
			change.Kind = Touched
		default:
			continue
		}
		changes = append(changes, change)
	}
	return sorted(changes)
}
