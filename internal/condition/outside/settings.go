package outside

import (
	"path"
	"slices"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/tool"
)

// lintsOnlyNew says that the settings which golangci-lint finds from dir compare with a commit, or is empty.
func (c Check) lintsOnlyNew(dir string, words []string) string {
	if slices.Contains(words, "--no-config") {
		return ""
	}
	var files []string
	if named := (tool.Flags{"-c", "--config"}).Value(words); named != "" {
		files = append(files, path.Join(dir, named))
	}
	for above := range npm.Upward(dir) {
		for _, name := range tool.Named("golangci-lint").Settings {
			files = append(files, path.Join(above, name))
		}
	}
	for _, file := range files {
		if text, ok := tool.ReadSmall(c.abs(file)); ok {
			if key := comparingKey(file, text); key != "" {
				return "in " + file + ", it reads git history (" + key + ")"
			}
			break
		}
	}
	return ""
}

func comparingKey(file, text string) (found string) {
	document.Strings(&document.File{Path: file, Text: text}, func(keys []string, value string) {
		isSet := len(keys) == 2 && keys[0] == "issues" && value != "" && value != "false"
		if isSet && slices.Contains([]string{"new", "new-from-rev", "new-from-merge-base"}, keys[1]) {
			found = keys[1]
		}
	})
	return found
}
