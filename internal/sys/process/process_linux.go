package process

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Find returns the process with the given id.
func Find(id int) Process {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id)) // "ID (NAME) STATE PARENT GROUP ..."
	text := string(stat)
	nameStart := strings.IndexByte(text, '(')
	nameEnd := strings.LastIndexByte(text, ')')
	fields := strings.Fields(text[nameEnd+1:])
	const ignoredSignals = 30 // its place after the name
	if nameStart < 0 || nameEnd < nameStart || len(fields) <= ignoredSignals {
		return Process{}
	}
	p := Process{ID: id, Name: text[nameStart+1 : nameEnd], Suspended: fields[0] == "T"}
	p.Parent, _ = strconv.Atoi(fields[1])
	p.Group, _ = strconv.Atoi(fields[2])
	p.IgnoredSignals, _ = strconv.ParseUint(fields[ignoredSignals], 10, 64)
	return p
}

// ids lists every process.
func ids() (all []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, id)
		}
	}
	return all
}
