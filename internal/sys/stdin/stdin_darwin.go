package stdin

const countBytes = 0x4004667f // FIONREAD

// peekPipe fails, since macOS can't read a pipe without draining it.
func peekPipe() ([]byte, bool) { return nil, false }

// hasProducer finds none, since the process table doesn't show who writes to a pipe.
func hasProducer() bool { return false }
