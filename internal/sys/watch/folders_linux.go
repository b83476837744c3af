package watch

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/hushrun/hushrun/internal/sys/safely"
)

// maxFolders bounds the time that a plan's trees take before the check can start, at about a third of a second.
const maxFolders = 50_000

// onEveryCore shares a list out, and joins what the shares give.
func onEveryCore[T any](names []string, work func(share []string) []T) []T {
	const leastShare = 64 // less isn't worth waking a core for
	shares := slices.Collect(slices.Chunk(names, max(leastShare, len(names)/runtime.GOMAXPROCS(0)+1)))
	if len(shares) <= 1 {
		return work(names)
	}
	results := make([][]T, len(shares))
	var workers safely.Group
	for i, share := range shares {
		workers.Go(func() { results[i] = work(share) })
	}
	workers.Wait()
	return slices.Concat(results...)
}

// foldersBelow returns the plan's trees and every folder in them, a level at a time.
func foldersBelow(plan Plan) ([]string, error) {
	root, err := unix.Open(plan.Root, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(root)
	var all []string
	for level := plan.Trees; len(level) > 0; {
		all = append(all, level...)
		if len(all) > maxFolders {
			return nil, fmt.Errorf("there are more than %d folders to watch", maxFolders)
		}
		level = onEveryCore(level, func(parents []string) (folders []string) {
			buffer := make([]byte, 16<<10)
			for _, parent := range parents {
				folders = appendFolders(folders, root, parent, buffer)
			}
			return folders
		})
		if plan.LeaveOut != nil {
			level = slices.DeleteFunc(level, plan.LeaveOut)
		}
	}
	return all, nil
}

// appendFolders adds the folders in parent. It reads linux_dirent64 structures itself,
// since os.ReadDir takes twice as long to make and sort an entry for every file.
func appendFolders(folders []string, root int, parent string, buffer []byte) []string {
	// Where a file system counts a folder's links, two mean that it holds no folder. Most hold none.
	var stat unix.Stat_t
	if unix.Fstatat(root, parent, &stat, 0) == nil && stat.Nlink == 2 {
		return folders
	}
	dir, err := unix.Openat(root, parent, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return folders // the check can't list it either
	}
	defer unix.Close(dir)
	for {
		size, _ := unix.Getdents(dir, buffer)
		if size <= 0 {
			return folders
		}
		const lengthAt, typeAt, nameAt = 16, 18, 19
		for entry := buffer[:size]; len(entry) > 0; entry = entry[binary.NativeEndian.Uint16(entry[lengthAt:]):] {
			kind := entry[typeAt]
			if kind != unix.DT_DIR && kind != unix.DT_UNKNOWN {
				continue
			}
			name := unix.ByteSliceToString(entry[nameAt:])
			if kind == unix.DT_UNKNOWN && unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR {
				kind = unix.DT_DIR
			}
			if kind == unix.DT_DIR && name != "." && name != ".." {
				folders = append(folders, parent+"/"+name)
			}
		}
	}
}
