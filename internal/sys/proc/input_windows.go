package proc

import (
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func stdinState() (in Input) {
	switch kind, _ := windows.GetFileType(windows.Stdin); kind {
	case windows.FILE_TYPE_DISK:
		if info, err := os.Stdin.Stat(); err == nil {
			in.waiting = info.Size()
		}
		in.offset, _ = os.Stdin.Seek(0, io.SeekCurrent)
	case windows.FILE_TYPE_PIPE:
		_, waiting, open := peekNamedPipe()
		in.waiting, in.open = int64(waiting), open
	}
	return in
}

func peekStdin() ([]byte, bool) {
	start, _, ok := peekNamedPipe()
	return start, ok
}

// peekNamedPipe fails once the pipe is closed and drained.
func peekNamedPipe() (start []byte, waiting uint32, ok bool) {
	start = make([]byte, peekSize)
	var read uint32
	succeeded, _, _ := windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe").Call(uintptr(windows.Stdin),
		uintptr(unsafe.Pointer(&start[0])), peekSize, uintptr(unsafe.Pointer(&read)), uintptr(unsafe.Pointer(&waiting)), 0)
	return start[:read], waiting, succeeded != 0
}

// producer finds none, since Windows doesn't show who writes to a pipe.
func producer() string { return "" }
