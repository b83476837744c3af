//go:build unix

package stdin

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/hushrun/hushrun/internal/sys/process"
)

// hasProducer reports whether a process beside this one may still write to stdin, as an earlier
// command of a pipeline does. The runners and agents that merely hold stdin open are ancestors.
func hasProducer() bool {
	var st unix.Stat_t
	if unix.Fstat(0, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFIFO { // shells make no sockets
		return false
	}
	family := append(process.Ancestors(), os.Getpid())
	return slices.ContainsFunc(process.Session(), func(id int) bool {
		if slices.Contains(family, id) {
			return false
		}
		writes, known := writesToStdin(id)
		if !known {
			writes = isEarlierInPipeline(process.Find(id), family)
		}
		return writes && !onlyWaits(id)
	})
}

// isEarlierInPipeline guesses from the process table, for a process whose open files can't be seen.
// It is one if a shell started it before a member of the family, as part of the same job.
func isEarlierInPipeline(other process.Process, family []int) bool {
	if !slices.Contains(family, other.Parent) || !process.Find(other.Parent).IsShell() {
		return false
	}
	return slices.ContainsFunc(family, func(id int) bool {
		member := process.Find(id)
		return member.Parent == other.Parent && member.Group == other.Group && member.ID > other.ID
	})
}
