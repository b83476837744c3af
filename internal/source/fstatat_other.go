//go:build unix && !(linux && (amd64 || arm64))

package source

import "golang.org/x/sys/unix"

func (f folder) fstatat(name string, st *unix.Stat_t) error {
	return unix.Fstatat(f.base, f.path+name, st, unix.AT_SYMLINK_NOFOLLOW)
}
