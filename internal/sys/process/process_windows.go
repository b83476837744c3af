package process

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Find returns the process with the given id. It reads the whole table, which is the only way to a parent's id.
func Find(id int) Process {
	table, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return Process{}
	}
	defer windows.CloseHandle(table) //nolint:errcheck // it was only read
	row := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(table, &row); err == nil; err = windows.Process32Next(table, &row) {
		if int(row.ProcessID) == id {
			return Process{ID: id, Parent: int(row.ParentProcessID)}
		}
	}
	return Process{}
}
