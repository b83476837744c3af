package source

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/hushrun/hushrun/internal/git/index"
)

// Windows may update a directory's times late, so directories are always listed.
const directoriesAreStamped = false

// folder is the path of a directory.
type folder string

const cwd = folder("")

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func openRoot(path string) (folder, error) { return folder(path), nil }

func (f folder) below(path string) folder { return folder(f.path(path)) }

func (f folder) close() {}

func (f folder) names([]byte) ([]string, error) {
	dir, err := os.Open(string(f))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(-1)
}

// lstat opens the file, since a directory listing has no change time that can be trusted.
func (f folder) lstat(name string) (stamp, error) {
	path, err := windows.UTF16PtrFromString(longPath(f.path(name)))
	if err != nil {
		return stamp{}, err
	}
	handle, err := windows.CreateFile(path, windows.FILE_READ_ATTRIBUTES,
		windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return stamp{}, err
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // it was only read
	var info windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(handle, &info); err != nil {
		return stamp{}, err
	}
	var basic struct { // FILE_BASIC_INFO
		Created, Accessed, Written, Changed int64
		Attributes, _                       uint32
	}
	err = windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	if err != nil {
		return stamp{}, err
	}
	s := stamp{
		size:  int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		inode: uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
		mtime: unixNano(basic.Written), ctime: unixNano(basic.Changed), mode: typeFile,
	}
	if basic.Changed == 0 { // FAT keeps none
		s.ctime = s.mtime
	}
	if basic.Attributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0 {
		s.mode = typeDirectory
	}
	if basic.Attributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 {
		// Links and junctions have targets. Other reparse points, such as OneDrive's, are plain files.
		if _, err := os.Readlink(f.path(name)); err == nil {
			s.mode = typeLink
		}
	}
	return s, nil
}

func unixNano(fileTime int64) int64 { return (fileTime - 116444736000000000) * 100 }

// longPath lifts the limit of 260 characters from an absolute path.
func longPath(path string) string {
	switch {
	case strings.HasPrefix(path, `\\?\`):
		return path
	case strings.HasPrefix(path, `\\`):
		return `\\?\UNC` + path[1:]
	}
	return `\\?\` + path
}

func (f folder) readLink(name string, _ []byte) (string, error) {
	target, err := os.Readlink(f.path(name))
	return filepath.ToSlash(target), err
}

func (f folder) openFile(name string) (io.ReadCloser, error) { return os.Open(f.path(name)) }

// matches reports whether git saw this file as it is. Git for Windows keeps
// no change time, so a file that changed after it was last written, as when
// its mtime was put back, doesn't match.
func (s stamp) matches(seen index.Stat) bool {
	return seen.MtimeSec == uint32(s.mtime/1e9) && seen.MtimeNano == uint32(s.mtime%1e9) &&
		seen.Size == uint32(s.size) && s.ctime-s.mtime < int64(fineTick)
}
