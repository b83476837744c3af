package tool

import (
	"slices"
	"strings"
	"testing"
)

func FuzzInstalls(f *testing.F) {
	f.Add("go install example.com/lint/v2/cmd/lint@v2.1.0")
	f.Add("sudo -E apt-get -y install a=1 b")
	f.Add("pipx install ruff[all]==0.5.1 --python")
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Fields(line)
		if len(words) == 0 {
			return
		}
		installed, _ := Installs(words)
		for _, one := range installed {
			if one.Name == "" || !strings.Contains(line, one.Version) {
				t.Errorf("it installs %+v", one)
			}
		}
	})
}

// No line of a user's settings hides a later one that narrows a check.
func FuzzUserSettings(f *testing.F) {
	f.Add("\ufeff; a comment\r\nnode-options=--max-old-space-size=4096\n[a]\nignore-scripts = false")
	f.Fuzz(func(t *testing.T, text string) {
		if found := NarrowingIn(text+"\nignore-scripts=true", []string{IgnoreScripts}); !slices.Contains(found, IgnoreScripts) {
			t.Errorf("only %q is found", found)
		}
	})
}
