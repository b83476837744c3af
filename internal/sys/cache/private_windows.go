package cache

import (
	"io/fs"
	"os"
	"strings"
)

// private reports whether a folder in the temp directory is this user's alone.
// It is where that directory lies in the user's profile, whose access list it inherits.
func private(fs.FileInfo) bool {
	home, err := os.UserHomeDir()
	return err == nil && strings.HasPrefix(strings.ToLower(os.TempDir()), strings.ToLower(home)+`\`)
}
