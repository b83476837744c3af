package logs

import (
	"regexp"
	"strings"

	"github.com/hushrun/hushrun/internal/message"
)

// Inert escapes what a terminal or a CI runner would act on in a log. Lines,
// tabs and colours stay, and a line that was drawn over shows as it ended.
func Inert(text string) string {
	harmless := regexp.MustCompile("\x1b\\[[0-9;]*m|\t")
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		line = line[strings.LastIndexByte(line, '\r')+1:]
		if strings.HasPrefix(strings.TrimSpace(line), "::") { // a command to GitHub's runner
			line = strings.Replace(line, "::", ": :", 1)
		}
		done := 0
		for _, at := range harmless.FindAllStringIndex(line, -1) {
			out.WriteString(message.Inert(line[done:at[0]]) + line[at[0]:at[1]])
			done = at[1]
		}
		out.WriteString(message.Inert(line[done:]) + "\n")
	}
	if strings.Contains(text, "\x1b[") {
		out.WriteString("\x1b[0m")
	}
	return out.String()
}
