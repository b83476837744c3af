package watch

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/hushrun/hushrun/internal/sys/safely"
)

// maxFolders bounds the time that a plan's trees take before the check can start, at about half a second.
const maxFolders = 50_000

// foldersBelow returns the plan's trees and every folder in them. It goes down a level at a time, on every core.
func foldersBelow(plan Plan) ([]string, error) {
	var all []string
	for level := plan.Trees; len(level) > 0; {
		all = append(all, level...)
		if len(all) > maxFolders {
			return nil, fmt.Errorf("there are more than %d folders to watch", maxFolders)
		}
		found := make([][]string, min(runtime.GOMAXPROCS(0), len(level)))
		var workers safely.Group
		for worker := range found {
			workers.Go(func() {
				for i := worker; i < len(level); i += len(found) {
					found[worker] = append(found[worker], foldersIn(plan, level[i])...)
				}
			})
		}
		workers.Wait()
		level = slices.Concat(found...)
	}
	return all, nil
}

func foldersIn(plan Plan, parent string) (folders []string) {
	// Where a file system counts a folder's links, two mean that it holds no folder. Most hold none.
	var stat unix.Stat_t
	if unix.Stat(plan.Root+"/"+parent, &stat) == nil && stat.Nlink == 2 {
		return nil
	}
	entries, _ := os.ReadDir(plan.Root + "/" + parent) // what can't be listed can't be watched, and add says so
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		folder := parent + "/" + entry.Name()
		if plan.LeaveOut == nil || !plan.LeaveOut(folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}
