//go:build !linux

package heap

// Enter does nothing on this system.
func Enter() {}
