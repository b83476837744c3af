//go:build unix

package cache

import (
	"io/fs"
	"os"
	"syscall"
)

// private reports whether this user owns a folder, and nobody else can enter it.
func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid() && info.Mode().Perm()&0o077 == 0
}
