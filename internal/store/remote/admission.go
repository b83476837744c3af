package remote

import (
	"os"

	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// maxAdmissions bounds the repositories whose admission is remembered. It is
// the local store's bound on keys, and each of them has one at least.
const maxAdmissions = 8192

// admission is an empty file. It says that a server has let this machine use a
// repository, so the machine's passes may be ones that the server can withdraw.
type admission struct {
	dir  cache.Dir
	name string
}

func admissionOf(options Options) admission {
	return admission{options.Cache.Sub("admissions"), cache.Name(options.Backend.String(), options.Repository)}
}

func (a admission) exists() bool {
	_, err := os.Stat(a.dir.Path(a.name))
	return err == nil
}

func (a admission) note() {
	if !a.exists() && a.dir.WriteFile(a.name, nil) == nil { // a cache that can't be written keeps no pass either
		a.dir.Trim(maxAdmissions, 0)
	}
}

// shutsOut reports whether a lookup failed for want of a credential that the server takes.
func shutsOut(err error) bool { return credential.SignedOut(err) || err != nil && !temporary(err) }

// IfShutOut calls erase if the last Lookup had no credential that works, where
// an earlier one had. Once erase has returned, later runs don't call it again.
func (s *Store) IfShutOut(erase func()) {
	if a := s.link.admission; s.shutOut.Load() && a.exists() {
		erase()
		_ = os.Remove(a.dir.Path(a.name)) // if it stays, checks run more often than they need to
	}
}
