// Package heap prepares memory for a process that lives for milliseconds, in
// which page faults are a quarter of the time. It imports only syscall, so that
// it is initialised before any library allocates. It does nothing but on Linux.
package heap
