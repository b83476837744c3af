package gittest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Enter makes a new repository with the files the current directory, for a user with a new home.
// Of the test's own variables only those that find programs stay, and env adds others as NAME=value.
func Enter(t *testing.T, files map[string]string, env ...string) {
	t.Helper()
	home, err := os.MkdirTemp("", "hushrun-home-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) }) // work that a process's exit would end may still be writing there
	t.Chdir(t.TempDir())
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if !slices.Contains([]string{"", "PATH", "PATHEXT", "SYSTEMROOT", "TEMP", "TMP"}, strings.ToUpper(name)) { // Windows needs these
			t.Setenv(name, "") // so that it is put back
			_ = os.Unsetenv(name)
		}
	}
	for _, pair := range append([]string{"HOME=" + home, "HUSHRUN_CACHE_DIR=" + filepath.Join(home, "cache")}, env...) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	Git(t, ".", "init", "-q")
}
