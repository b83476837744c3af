package remote

import (
	"os"

	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// maxAdmissions bounds the repositories whose admission is remembered. It is
// the local store's bound on keys, and each of them has one at least.
const maxAdmissions = 8192

// admission returns the place of an empty file. It says that a server has let this
// machine use a repository, so the machine's passes may be ones that the server can withdraw.
func (l *link) admission() (dir cache.Dir, name string, exists bool) {
	dir = l.options.Cache.Sub("admissions")
	name = cache.Name(l.options.Backend.String(), l.options.Repository)
	_, err := os.Stat(dir.Path(name))
	return dir, name, err == nil
}

func (l *link) noteAdmitted() {
	dir, name, exists := l.admission()
	if !exists && dir.WriteFile(name, nil) == nil { // a cache that can't be written keeps no pass either
		dir.Trim(maxAdmissions, 0)
	}
}

// shutsOut reports whether a lookup failed for want of a credential that the server takes.
func shutsOut(err error) bool { return credential.SignedOut(err) || err != nil && !temporary(err) }

// IfShutOut calls erase if the last Lookup had no credential that works, where
// an earlier one had. Once erase has returned, later runs don't call it again.
func (s *Store) IfShutOut(erase func()) {
	if dir, name, exists := s.link.admission(); exists && s.shutOut.Load() {
		erase()
		_ = os.Remove(dir.Path(name)) // if it stays, checks run more often than they need to
	}
}
