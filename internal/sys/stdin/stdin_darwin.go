package stdin

import "github.com/hushrun/hushrun/internal/sys/process"

const countBytes = 0x4004667f // FIONREAD

// peekPipe fails, since macOS can't read a pipe without draining it.
func peekPipe() ([]byte, bool) { return nil, false }

// writesToStdin can't tell, since the process table doesn't show open files.
func writesToStdin(int) (writes, known bool) { return false, false }

// onlyWaits knows the command with which people hold a pipe open and write nothing.
func onlyWaits(id int) bool { return process.Find(id).Name == "sleep" }
