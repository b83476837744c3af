package variable

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/tool"
)

// readSearches finds the programs in exec.LookPath("docker"), shutil.which('git'), command -v tox and the like.
func (r *reader) readSearches(text string) {
	for _, search := range tool.ProgramSearches {
		for rest := text; ; {
			before, after, found := strings.Cut(rest, search)
			if !found {
				break
			}
			rest = after
			name := strings.TrimLeft(after, `"'`)
			quoted := len(name) < len(after)
			name = name[:len(name)-len(strings.TrimLeftFunc(name, inProgram))]
			isCall := strings.HasSuffix(search, "(")
			// "which" is also a word of comments.
			startsCommand := r.kind == plainText || endsWithAny(before, `"`, "'", "`") && !continuesSentence(after[len(name):])
			if name != "" && len(name) <= maxName && name[0] != '-' && (isCall && quoted || !isCall && startsCommand) {
				r.programs = append(r.programs, name)
			}
		}
	}
}

func continuesSentence(rest string) bool {
	return len(rest) > 1 && (rest[0] == ' ' || rest[0] == '\'') && 'a' <= rest[1] && rest[1] <= 'z'
}

func inProgram(c rune) bool { return c < 0x80 && (inWord(byte(c)) || c == '-') }

// readCommand finds the scripts in a command that a line starts.
func (r *reader) readCommand(line string) {
	if !tool.HoldsAny(line, "exec", "spawn", "Command", "subprocess", "system(", "$`") {
		return
	}
	for word := range strings.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(" \"'`,()[];", c) }) {
		if slices.Contains([]string{".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts"}, path.Ext(word)) && isPathLike(word) {
			r.mentions = append(r.mentions, path.Base(word))
		}
	}
}
