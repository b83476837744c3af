// Package process reads the system's table of processes.
package process

import (
	"os"
	"slices"
)

// Process is a row of the table. It is zero for a process that is gone.
type Process struct {
	ID, Parent, Group int
	// Suspended says that it is stopped, as after Ctrl-Z.
	Suspended bool
	// IgnoredSignals has bit n-1 set if it ignores signal n.
	IgnoredSignals uint64
	Name           string
}

// Ancestors returns the ids of this process's parent, its parent and so on.
func Ancestors() []int {
	var ids []int
	for id := os.Getppid(); id > 0 && !slices.Contains(ids, id); id = Find(id).Parent {
		ids = append(ids, id)
	}
	return ids
}
