//go:build unix

package source

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"
)

func TestScopes(t *testing.T) {
	root := t.TempDir()
	shell(t, root, `git init -q; mkdir -p api/db web lib/deep real .github/workflows
for f in api/main.go api/README.md api/db/x.go web/app.ts lib/a lib/deep/b lib/unused real/c 'lib/[x]' .github/workflows/ci.yml README.md; do echo "$f" >"$f"; done
ln -s ../lib/a api/a; ln -s ../lib/deep api/deep; ln -s ../via/c api/c; ln -s real via; ln -s '../lib/[x]' api/x
ln -s loop api/loop; ln -s /etc/passwd api/outside; ln -s ../../lib/unused api/above
git add -A; git commit -qm files`)
	shell(t, root, "git clone -q . ../other; cd ../other; echo 2 >api/main.go; echo '*.ts' >.gitignore; echo 1 >lib/x.ts")
	commit, err := scanned(t, t, root+"/../other", "").Commit(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	defer commit.Close()
	const ci = ".github/workflows/ci.yml "
	for want, scope := range map[string]Scope{
		ci + "web/app.ts":             {Include: []string{"web"}},
		ci + "api/db/x.go web/app.ts": {Include: []string{"{web,api/db}/**"}},
		ci + "README.md":              {Include: []string{"*.md"}, Exclude: []string{".github"}},
		ci + "real/c via":             {Include: []string{"via/c"}},
		ci + "api/a api/above api/c api/db/x.go api/deep api/loop api/main.go api/outside api/x lib/[x] lib/a lib/deep/b real/c via": {
			Include: []string{"api/**"}, Exclude: []string{"**/*.md"},
		},
	} {
		onDisk, committed := scanned(t, t, root, "").Select(scope), commit.Select(scope)
		if got := strings.Join(onDisk.Files(), " "); got != want {
			t.Errorf("%v holds\n%s, not\n%s", scope, got, want)
		}
		gits := shell(t, root, `export GIT_INDEX_FILE=.git/scope; rm -f .git/scope; git --literal-pathspecs add "$@"; git write-tree`, strings.Fields(want)...)
		if onDisk.ID != gits || committed.ID != gits {
			t.Errorf("%v is %s on disk and %s committed; git has %s", scope, onDisk.ID, committed.ID, gits)
		}
	}
	if text, err := fs.ReadFile(commit, "api/deep/b"); err != nil || string(text) != "lib/deep/b\n" {
		t.Errorf("reading through a link gives %q, %v", text, err)
	}
	if names, _ := fs.Glob(commit, "*/*.ts"); !slices.Equal(names, []string{"web/app.ts"}) {
		t.Errorf("listing the commit gives %q", names)
	}
}

func TestMatcherAgreesWithDoublestar(t *testing.T) {
	segments := func(from ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(from), 1, 4), func(all []string) string { return strings.Join(all, "/") })
	}
	globs, paths := segments("a", "b", "*", "**", "*.go", "{a,b}", "{a/b,c.go}", "?"), segments("a", "b", "c.go", ".x")
	rapid.Check(t, func(t *rapid.T) {
		for range 200 {
			glob, file := globs.Draw(t, "glob"), paths.Draw(t, "path")
			want := false
			for above := file; above != "."; above = path.Dir(above) {
				for _, one := range expandBraces(glob) {
					for strings.HasSuffix(one, "/**/**") {
						one = strings.TrimSuffix(one, "/**")
					}
					if parent, ok := strings.CutSuffix(one, "/**"); ok {
						one = parent + "/*" // doublestar would also match a file called parent
					}
					want = want || doublestar.MatchUnvalidated(one, above)
				}
			}
			parent, name := path.Split(file)
			if got := (filter{include: newMatcher([]string{glob})}).at(parent).include.matches(name); got != want {
				t.Fatalf("%s matches %s: %t", glob, file, got)
			}
		}
	})
}

func FuzzParseTree(f *testing.F) {
	f.Add([]byte("100644 a\x0001234567890123456789" + "40000 b\x0001234567890123456789"))
	f.Fuzz(func(t *testing.T, content []byte) {
		if entries, _ := parseTree(content, 20); len(entries)*22 > len(content) {
			t.Errorf("%d bytes gave %d entries", len(content), len(entries))
		}
	})
}
