package message

import "fmt"

// LeavesScope says why a verified scope has no pass. program is how the user calls hushrun.
func LeavesScope(scope, why, program string) string {
	return fmt.Sprintf("it may read more than scope %s holds: %s. To widen the scope, run %s init", scope, why, program)
}

// ReadsLeftOut is LeavesScope for a check's own exclude.
func ReadsLeftOut(why, program string) string {
	return fmt.Sprintf("it may read a file that its exclude leaves out: %s. Take that out of the exclude, or run %s init", why, program)
}
