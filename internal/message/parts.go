package message

import (
	"fmt"
	"time"
)

// RunningParts is the line before a check runs only some of its parts. wontCount says why it can leave no pass, or is empty.
func RunningParts(name string, running, reused int, noun, wontCount string) string {
	line := fmt.Sprintf("%s running %d of %s: nothing that the others use has changed", name, running, Count(running+reused, noun))
	if wontCount != "" {
		return line + "; " + WontCount(wontCount)
	}
	return line
}

// SkippedParts is the line of a check whose every part is reused.
func SkippedParts(name string, reused int, noun string, saved time.Duration) string {
	return fmt.Sprintf("%s skipped: no change reaches its %s, saving %s", name, Count(reused, noun), Duration(saved))
}

// RunsWhole is the line for a check that asks for parts and can't have them.
func RunsWhole(name, why string) string { return name + " runs whole, not in parts: " + why }
