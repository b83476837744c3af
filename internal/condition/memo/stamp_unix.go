//go:build unix

package memo

import "golang.org/x/sys/unix"

func stampOf(path string) stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return stamp{}
	}
	return stamp{size: stat.Size, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano(), inode: stat.Ino}
}
