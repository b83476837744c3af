package shell

import (
	"runtime"
	"slices"
	"strings"
)

// LookupEnv finds a variable in a list of NAME=value as a child would see it:
// the last entry wins, and Windows ignores the name's case.
func LookupEnv(env []string, name string) (value string, ok bool) {
	for _, entry := range slices.Backward(env) {
		if len(entry) > len(name) && entry[len(name)] == '=' && SameName(entry[:len(name)], name) {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// SameName reports whether two names mean one variable on this system.
func SameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}
