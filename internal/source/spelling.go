package source

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hushrun/hushrun/internal/git/index"
)

// respell gives a directory's sorted names the spelling that the index has for them.
//
// A disk that ignores case, or how accents are encoded, finds a file under
// several names. git keeps the one that it first saw, so that is the one that
// gets committed, however the file was renamed since.
func (s *scan) respell(v *visit, names []string) ([]string, error) {
	all, err := s.index()
	if err != nil {
		return nil, err
	}
	var notOnDisk []string
	inIndex := make([]bool, len(names))
	for name := range namesIn(all.Under(v.path), v.path) {
		if at, found := slices.BinarySearch(names, name); found {
			inIndex[at] = true
		} else if name != "" {
			notOnDisk = append(notOnDisk, name)
		}
	}
	for _, name := range notOnDisk {
		wanted, err := v.folder.lstat(name)
		if err != nil {
			continue
		}
		for i, other := range names {
			if !inIndex[i] && (strings.EqualFold(name, other) || !isASCII(other) && v.hasStamp(other, wanted)) {
				names[i] = name
				inIndex[i] = true
				break
			}
		}
	}
	slices.Sort(names)
	return names, nil
}

func (v *visit) hasStamp(name string, wanted stamp) bool {
	found, _ := v.folder.lstat(name)
	return found == wanted
}

// namesIn yields each name that the index has directly in dir, with the first entry at or below it.
func namesIn(tracked index.Entries, dir string) iter.Seq2[string, *index.Entry] {
	return func(yield func(string, *index.Entry) bool) {
		for rest := tracked; len(rest) > 0; {
			first := &rest[0]
			name, _, isDir := strings.Cut(first.Path[len(dir):], "/")
			if isDir {
				rest = rest[len(rest.Under(first.Path[:len(dir)+len(name)+1])):]
			} else {
				rest = rest[1:]
			}
			if !yield(name, first) {
				return
			}
		}
	}
}

func isASCII(name string) bool { return utf8.RuneCountInString(name) == len(name) }

// IgnoresCase reports whether the disk finds a file by a name in another case.
func (w *Worktree) IgnoresCase() bool {
	_, err := cwd.lstat(filepath.Join(w.repo.Root, ".GIT"))
	return err == nil
}
