//go:build !linux

package proc

// HastenNextStart does nothing, since only Linux can be asked for huge pages of a file.
func HastenNextStart() error { return nil }
