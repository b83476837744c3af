package pipeline

import (
	"os"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

// outputsFollowFiles reports whether a step works its outputs out from the repository's files
// alone, as one that reads a version does. They can't then change while no file does.
func (s *Step) outputsFollowFiles() bool {
	if s.If != "" || !strings.Contains(s.Script, "GITHUB_OUTPUT") || !expr.Known(s.Script+s.Dir) {
		return false
	}
	script, err := shell.Parse(s.Script)
	if err != nil {
		return false
	}
	known := []string{"GITHUB_OUTPUT"}
	for _, v := range s.Env {
		if expr.Known(v.Value) {
			known = append(known, v.Name)
		}
	}
	for _, c := range script.Commands {
		if !tool.OnlyReadsFiles(c) && !slices.Contains([]string{"", "echo", "printf", "tee", "set", "[", "test"}, c.Program()) {
			return false
		}
		for _, assigned := range c.Env {
			known = append(known, assigned.Name)
		}
	}
	follows := true
	os.Expand(s.Script, func(name string) string {
		follows = follows && (slices.Contains(known, name) || len(name) == 1 && '0' < name[0] && name[0] <= '9') // awk has $1
		return ""
	})
	return follows
}
