package message

import (
	"fmt"

	"github.com/hushrun/hushrun/internal/check"
)

// Restored ends the line of a skip that put files back. It is empty for none.
func Restored(files int) string {
	if files == 0 {
		return ""
	}
	return "; put back " + Count(files, "file")
}

// OutputsTooLarge is the line of a pass whose outputs the shared store won't take.
func OutputsTooLarge(name string, size, limit int64) string {
	return fmt.Sprintf("%s's outputs take %d KiB compressed and the backend shares up to %d, so only this machine can skip on this pass",
		name, (size+1023)>>10, limit>>10)
}

func whyNoOutputs(pass check.Result) string {
	if pass.Outputs.Unshared {
		return "the outputs of its pass aren't shared"
	}
	return "its pass came without its outputs, or they are no longer kept"
}
