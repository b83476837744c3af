package state

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/server/db"
)

func TestTypedRepositoryNames(t *testing.T) {
	for want, spellings := range map[string][]string{
		"github.com/acme/shop": {
			" GitHub.com/Acme/Shop/ ", "github.com/acme/shop.git", "git@github.com:acme/shop.git", "ssh://git@github.com:22/acme/shop",
			"https://user:secret@github.com/acme/shop.git", "https://github.com/acme/shop/tree/main/src?tab=readme#top",
		},
		"gitlab.example/acme/web/shop": {"https://gitlab.example/acme/web/shop/-/merge_requests/7"},
		"git/acme/shop":                {"git@git:acme/shop.git"},
		"": {"", "acme/web", "hello world", "github.com", "github.com/acme", "/srv/shop", "../shop",
			"https://", "example.com/a b"},
	} {
		for _, typed := range spellings {
			if got, err := typedRepositoryName(typed); got != want || (err != nil) != (want == "") {
				t.Errorf("%q gives %q, %v", typed, got, err)
			}
		}
	}
}

func FuzzTypedRepositoryName(f *testing.F) {
	f.Add("https://user:secret@github.com/acme/shop/tree/main")
	f.Add("git@example.com:acme/shop.git")
	f.Fuzz(func(t *testing.T, typed string) {
		name, err := typedRepositoryName(typed)
		if _, notInConfig := config.ParseRepository(name); err == nil && notInConfig != nil {
			t.Errorf("%q gives %q, which hushrun.yaml couldn't name", typed, name)
		}
	})
}

func TestValidBranchAgreesWithGit(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "a", "main", "é", "/", ".", "-", "@", "{", ".lock", " ", "~", "[", "HEAD"})
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOfN(pieces, 1, 4).Draw(t, "pieces"), "")
		git := exec.Command("git", "check-ref-format", "--branch", name)
		git.Dir = dir
		if accepted := git.Run() == nil; validBranch(name) != accepted {
			t.Errorf("git accepts %q: %t", name, accepted)
		}
	})
}

func TestDeletingReachesEveryTable(t *testing.T) {
	database, err := db.Open(t.Context(), filepath.Join(t.TempDir(), "hushrun.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	for column, listed := range map[string][]string{"repo_id": repositoryTables, "org_id": orgTables} {
		tables, err := db.All(database.Read(t.Context()), db.Column[string],
			`SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name = $1 ORDER BY 1`, column)
		if err != nil || !slices.Equal(tables, slices.Sorted(slices.Values(listed))) {
			t.Errorf("the tables with a %s are %q, %v", column, tables, err)
		}
	}
}
