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
	all := slices.Clone(plan.Trees)
	for parents := plan.Trees; len(parents) > 0; {
		level := onEveryCore(parents, func(share []string) (found []folder) {
			buffer := make([]byte, 16<<10)
			for _, parent := range share {
				found = appendFolders(found, root, parent, buffer)
			}
			return found
		})
		parents = nil
		for _, found := range level {
			if plan.LeaveOut != nil && plan.LeaveOut(found.path) {
				continue
			}
			all = append(all, found.path)
			if found.mayHoldFolders {
				parents = append(parents, found.path)
			}
		}
		if len(all) > maxFolders {
			return nil, fmt.Errorf("there are more than %d folders to watch", maxFolders)
		}
	}
	return all, nil
}

type folder struct {
	path           string
	mayHoldFolders bool
}

// appendFolders adds the folders in parent. It reads linux_dirent64 structures itself,
// since os.ReadDir takes twice as long to make and sort an entry for every file.
func appendFolders(folders []folder, root int, parent string, buffer []byte) []folder {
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
			var stat unix.Stat_t
			if name == "." || name == ".." || unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
				continue
			}
			if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
				// Where a file system counts a folder's links, two mean that it holds no folder. Most hold none.
				folders = append(folders, folder{path: parent + "/" + name, mayHoldFolders: stat.Nlink != 2})
			}
		}
	}
}
