//go:build unix

package process

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Group returns the processes in this one's process group.
func Group() (members []Process) {
	for _, id := range sharing(unix.Getpgid) {
		members = append(members, Find(id))
	}
	return members
}

// Session returns the ids of the processes in this one's session, which holds every job of its shell.
func Session() []int { return sharing(unix.Getsid) }

// sharing returns the ids of the processes that have the same property as this one.
func sharing(property func(id int) (int, error)) []int {
	own, _ := property(0)
	return slices.DeleteFunc(ids(), func(id int) bool {
		other, err := property(id)
		return id == 0 || err != nil || other != own
	})
}

// IsShell reports whether the process is a POSIX shell.
func (p Process) IsShell() bool {
	return slices.Contains([]string{"sh", "ash", "dash", "bash", "ksh", "zsh"}, p.Name)
}
