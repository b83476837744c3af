package stdin

import (
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func currentState() (in State) {
	switch kind, _ := windows.GetFileType(windows.Stdin); kind {
	case windows.FILE_TYPE_DISK:
		if info, err := os.Stdin.Stat(); err == nil {
			in.waiting = info.Size()
		}
		in.offset, _ = os.Stdin.Seek(0, io.SeekCurrent)
	case windows.FILE_TYPE_PIPE:
		_, waiting, open := peekNamedPipe()
		in.waiting = int64(waiting)
		in.open = open
	}
	return in
}

func peek() ([]byte, bool) {
	start, _, ok := peekNamedPipe()
	return start, ok
}

// peekNamedPipe fails once the pipe is closed and drained.
func peekNamedPipe() (start []byte, waiting uint32, ok bool) {
	start = make([]byte, peekSize)
	var read uint32
	function := windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")
	succeeded, _, _ := function.Call(uintptr(windows.Stdin),
		uintptr(unsafe.Pointer(&start[0])), peekSize, uintptr(unsafe.Pointer(&read)), uintptr(unsafe.Pointer(&waiting)), 0)
	return start[:read], waiting, succeeded != 0
}

// hasProducer finds none, since Windows doesn't show who writes to a pipe.
func hasProducer() bool { return false }
