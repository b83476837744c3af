//go:build unix

package index

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const files = `git init -q; mkdir d e; for i in $(seq 200); do echo $i >d/$i; done; echo x >e/x; git add -A; git commit -qm files; `

var layouts = map[string]string{
	"version 2": files,
	"version 3": files + "echo n >new; git add -N new",
	"version 4": files + "git update-index --index-version 4",
	"split":     files + "git config splitIndex.maxPercentChange 100; git update-index --split-index; git rm -q d/1*; for f in d/[5-7]* d/new; do echo 0 >$f; done; git add -A",
	"sparse":    files + "git sparse-checkout set --sparse-index e",
}

func shell(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func TestReadAgreesWithGit(t *testing.T) {
	for name, script := range layouts {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			shell(t, dir, script)
			entries, err := Read(filepath.Join(dir, ".git", "index"), 20)
			var got strings.Builder
			for _, e := range entries {
				fmt.Fprintf(&got, "%06o %x 0\t%s\n", e.Mode, e.ID, e.Path)
			}
			if want := shell(t, dir, "git ls-files --sparse -s"); err != nil || got.String() != want {
				t.Errorf("got %v\n%s\nwant\n%s", err, &got, want)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, script := range layouts {
		dir := f.TempDir()
		shell(f, dir, strings.Replace(script, "seq 200", "seq 12", 1))
		seed, _ := os.ReadFile(filepath.Join(dir, ".git", "index"))
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, link, err := parse(data, 20)
		if err != nil || len(link) < 20 {
			return
		}
		if all, _ := join(make(Entries, 100), entries, []byte(link[20:])); len(all) > 100+len(entries) {
			t.Errorf("%d changes gave %d entries", len(entries), len(all))
		}
	})
}
