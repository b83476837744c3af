package lockfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestALockfileIsUpToDateUntilAManifestChanges(t *testing.T) {
	const manifest = `{"name": "shop", "dependencies": {"pad": "^1.0.0"}}`
	const specifier = "importers:\n  .:\n    dependencies:\n      pad:\n        specifier: ^1.0.0\n        version: 1.3.0\n"
	for _, lock := range []struct{ file, text string }{
		{"package-lock.json", `{"packages": {"": ` + manifest + `}}`},
		{"bun.lock", `{"workspaces": {"": ` + manifest + `,},}`},
		{"pnpm-lock.yaml", specifier},
		{"yarn.lock", "pad@^1.0.0:\n  version \"1.3.0\"\n"},
		{"yarn.lock", "__metadata:\n  version: 8\n\"shop@workspace:.\":\n  resolution: \"shop@workspace:.\"\n  dependencies:\n    pad: \"npm:^1.0.0\"\n"},
	} {
		for edited, want := range map[string]bool{
			manifest: true,
			strings.Replace(manifest, "shop", "store", 1):             true,
			strings.Replace(manifest, "^1", "^2", 1):                  false,
			strings.Replace(manifest, `"pad"`, `"ms": "2", "pad"`, 1): false,
		} {
			if got := upToDate(t, lock.file, lock.text, "package.json", edited); got != want {
				t.Errorf("%s is up to date for %s: %v", lock.file, edited, got)
			}
		}
	}

	const catalog = "catalogs:\n  default:\n    ms:\n      specifier: ^2\n"
	for settings, want := range map[string]bool{
		"catalog:\n  ms: ^2\n":                       true,
		"catalog:\n  ms: ^3\n":                       false,
		"catalog:\n  ms: ^2\noverrides:\n  pad: 2\n": false,
	} {
		if got := upToDate(t, "package.json", manifest, "pnpm-lock.yaml", catalog+specifier, "pnpm-workspace.yaml", settings); got != want {
			t.Errorf("pnpm's lockfile is up to date for %q: %v", settings, got)
		}
	}
}

// upToDate asks about a new project. Its files are given as names and texts in turn.
func upToDate(t *testing.T, files ...string) bool {
	project := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(project, files[i]), []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return UpToDate(project, []string{"."})
}
