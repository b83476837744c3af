//go:build !linux

package source

func prefault[T byte | entry | dir](block []T) []T { return block }
