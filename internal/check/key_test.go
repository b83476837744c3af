package check

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

// Stored results are found by these keys. A change here makes every check everywhere run again.
func TestGoldenKeys(t *testing.T) {
	const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
	args := []string{"go", "test", "./..."}
	for want, spec := range map[string]Spec{
		"e98b20488e1e6146d043aea6b2f962b2701a8c4af6adb4e24c59d4353490ddaa": {Name: "test", Args: args, Dir: ".", Fingerprint: emptyTree},
		"0445c0013d79750103ff64f8a4945a32cbb027de93ac7c789c5f267e4d8db42c": {
			Name: "test", Args: args, Dir: "api", Fingerprint: emptyTree, Rule: "os=linux",
			Include: []string{"go.work", "api/**"}, Exclude: []string{"**/*.md"},
			Inputs: []Input{{Variable, "DB", Digest("postgres")}, {File, ".env", ""}},
		},
	} {
		if got := spec.Key().String(); got != want || spec.Masked().Key() != spec.Key() {
			t.Errorf("%+v has the key %s, and %s when masked", spec, got, spec.Masked().Key())
		}
	}
}

// The same letters, split differently among the fields, never make the same key.
func TestKeysAreUnambiguous(t *testing.T) {
	word := rapid.SampledFrom([]string{"", "a", "aa", "a\x00"})
	list := rapid.SliceOfN(word, 1, 2)
	seen := map[Key]Spec{}
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			spec := Spec{
				Name: word.Draw(t, "name"), Args: list.Draw(t, "args"), Dir: word.Draw(t, "dir"), Rule: word.Draw(t, "rule"),
				Include: sortedSet(list.Draw(t, "include")), Exclude: sortedSet(list.Draw(t, "exclude")), Fingerprint: word.Draw(t, "fingerprint"),
			}
			if other, ok := seen[spec.Key()]; ok && !reflect.DeepEqual(other, spec) {
				t.Fatalf("%#v and %#v share a key", spec, other)
			}
			seen[spec.Key()] = spec
		}
	})
}

func TestDeriveName(t *testing.T) {
	for _, c := range [][3]string{
		{"test:unit", "vitest", "test-unit"},
		{"Lint::FIX_all", "eslint", "lint-fix_all"},
		{"", "./node_modules/.bin/vitest", "vitest"},
		{"npx", `C:\tools\TSC.CMD`, "tsc"},
		{"bunx", "python3.12", "python3-12"},
		{"", "7z", "check-7z"},
		{"テスト", "x", "check"},
	} {
		if got := DeriveName(c[0], c[1]); got != c[2] {
			t.Errorf("%q gives %q", c, got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		if err := ValidateName(DeriveName(rapid.String().Draw(t, "script"), rapid.String().Draw(t, "program"))); err != nil {
			t.Fatal(err)
		}
	})
}
