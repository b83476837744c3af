package message

import "fmt"

// OpenedOutsideScope says why a pass can't stand for a verified scope.
func OpenedOutsideScope(files []string, scope string) string {
	if scope == "" {
		return fmt.Sprintf("it opened %s, which its exclude leaves out", List(files))
	}
	return fmt.Sprintf("it opened %s, which scope %s leaves out", List(files), scope)
}
