package disk

import (
	"io/fs"
	"os"
)

// Open is os.OpenFile.
func Open(path string, flag int, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag, mode)
}
