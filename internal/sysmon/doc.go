// Package sysmon keeps the Go runtime's monitor thread from interrupting a scan.
// In a process's first milliseconds it sleeps for 20 µs at a time, and with
// every core busy each waking displaces a worker: a twentieth of a small skip.
// The package does nothing but on Linux.
package sysmon
