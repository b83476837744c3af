package docs

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"
)

func TestEveryPackageIsListedAndImportsPointDown(t *testing.T) {
	page, err := os.ReadFile("architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]int{}
	for n, row := range regexp.MustCompile("(?m)^\\| (`[^|]+) \\|").FindAllStringSubmatch(string(page), -1) {
		for name := range strings.SplitSeq(row[1], ", ") {
			rows[strings.TrimPrefix(strings.Trim(name, "`"), "internal/")] = n + 1
		}
	}
	const module = "github.com/hushrun/hushrun/"
	// A package that has no row belongs to that of the folder above it.
	rowOf := func(pkg string) int {
		name := strings.TrimPrefix(strings.TrimPrefix(pkg, module), "internal/")
		if pkg+"/" == module {
			name = path.Base(pkg)
		}
		for rows[name] == 0 && name != "." {
			name = path.Dir(name)
		}
		return rows[name]
	}
	list, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"cmd/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(list)) {
		packages := strings.Fields(line)
		if !strings.HasPrefix(line, module) {
			continue
		}
		if rowOf(packages[0]) == 0 {
			t.Errorf("%s isn't listed", packages[0])
		}
		for _, imported := range packages[1:] {
			if strings.HasPrefix(imported, module) && rowOf(imported) < rowOf(packages[0]) {
				t.Errorf("%s imports %s, which is above it", packages[0], imported)
			}
		}
	}
}
