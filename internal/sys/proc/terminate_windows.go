package proc

import "os"

// Terminate ends a child. The console has sent Ctrl-C to the processes below it.
func Terminate(child *os.Process) error { return child.Kill() }
