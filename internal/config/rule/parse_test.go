package rule

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/internal/check"
)

func parseText(text string) (Rule, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil || len(doc.Content) == 0 {
		return Rule{}, errors.New("not YAML")
	}
	return Parse(doc.Content[0])
}

func mustParse(t testing.TB, text string) Rule {
	t.Helper()
	r, err := parseText(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return r
}

// These strings are in keys: changing one makes its checks run again.
func TestNormalForm(t *testing.T) {
	for text, want := range map[string]string{
		`anywhere`:                              "",
		`os: macos`:                             "os=macos",
		"go: \"1.25\"\r\nos: linux\r\n":         "os=linux go=1.25",
		`{go: ['1.26', "1.25", "1.26"]}`:        "go=1.25|1.26",
		`{node: "2", deno: "2", arch: [arm64]}`: "arch=arm64 deno=2 node=2",
		`{java: ["1.8", "8"]}`:                  "java=8",
		`env: {B: 1.20, A: "x|y"}`:              "env.A=" + check.Digest("x|y") + " env.B=" + check.Digest("1.20"),
	} {
		r := mustParse(t, text)
		if r.String() != want || r.IsZero() != (want == "") {
			t.Errorf("%s: got %q, want %q", text, r, want)
		}
	}
	if mustParse(t, `{os: linux, env: {A: b}}`).NamesTools() || !mustParse(t, `go: "1"`).NamesTools() {
		t.Error("NamesTools is wrong")
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"go: 1.20":                      `1:5: quote the version, as in go: "1.20"`,
		"go: 1.25.3":                    `1:5: quote the version`,
		`node: ["22", 24]`:              `1:14: quote the version, as in node: "24"`,
		`go: ">=1.25"`:                  `1:5: ">=1.25" isn't a version of go`,
		`go: "1.25.x"`:                  `isn't a version`,
		`go: "1.25."`:                   `isn't a version`,
		`node: "v22"`:                   `such as "24"`,
		`go: ""`:                        `isn't a version`,
		"os: linux\nnoed: \"2\"":        `2:1: counts_from has no key "noed": did you mean node?`,
		`golang: "1"`:                   `did you mean go?`,
		"os: linux\nos: macos":          `2:1: os is already on line 1`,
		"env: {A: b, A: c}":             `1:13: A is already on line 1`,
		"os: darwin":                    `did you mean macos?`,
		"arch: x86_64":                  `did you mean amd64?`,
		"os: []":                        `1:5: no machine can meet an empty list`,
		"os:":                           `os takes one value or a list`,
		"os: [[linux]]":                 `os takes one value or a list`,
		"env: {A: }":                    `A takes one value or a list`,
		"env: [A]":                      `env must give variables`,
		"env: {A=B: c}":                 `isn't a variable's name`,
		"env: {HUSHRUN_TOKEN: a}":       `1:7: a rule can't name HUSHRUN_TOKEN`,
		"env: {HUSHRUN_AGENT: a}":       `can't name`,
		"env: {hushrun_machine_key: a}": `can't name`,
		"env: {HUSHRUN_ID_TOKEN: a}":    `can't name`,
		"linux":                         `or be the word anywhere`,
		"{}":                            `or be the word anywhere`,
		"os: [" + strings.Repeat("linux,", 101) + "]": `more than 100 values`,
	} {
		_, err := parseText(text)
		if fault, ok := errors.AsType[*Error](err); !ok || !strings.Contains(fault.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestMatches(t *testing.T) {
	for _, tt := range []struct{ want, yes, no string }{
		{"1.25", "1.25 1.25.14", "1 1.2 1.250 1.25rc2"},
		{"1.94", "1.94.0", "1.94.0-nightly"},
		{"1.25rc2", "1.25rc2", "1.25 1.25rc20"},
		{"1.95.0-beta", "1.95.0-beta 1.95.0-beta.3", "1.95.0"},
	} {
		for version := range strings.FieldsSeq(tt.yes) {
			if !matches(tt.want, version) {
				t.Errorf("%s doesn't match %s", tt.want, version)
			}
		}
		for version := range strings.FieldsSeq(tt.no) {
			if matches(tt.want, version) {
				t.Errorf("%s matches %s", tt.want, version)
			}
		}
	}
}

func TestMatchesByWholeSegments(t *testing.T) {
	segments := rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 12, 120}), 1, 4)
	dotted := func(s []int) string { return strings.ReplaceAll(strings.Trim(fmt.Sprint(s), "[]"), " ", ".") }
	rapid.Check(t, func(t *rapid.T) {
		want, have := segments.Draw(t, "want"), segments.Draw(t, "have")
		prefix := len(want) <= len(have)
		for i := range min(len(want), len(have)) {
			prefix = prefix && want[i] == have[i]
		}
		if matches(dotted(want), dotted(have)) != prefix {
			t.Fatalf("want a match: %v", prefix)
		}
		early := dotted(have) + rapid.SampledFrom([]string{"rc1", "-nightly", "-beta.3"}).Draw(t, "suffix")
		if matches(dotted(want), early) || matches(early, dotted(want)) || !matches(early, early) {
			t.Fatalf("%s must match itself, and no release", early)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`{os: [linux], go: &a "1.25", env: {A: [*a, b]}}`)
	f.Add("&a {env: *a}")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := parseText(text)
		if r.IsZero() != (r.String() == "") || err != nil && !r.IsZero() {
			t.Fatalf("got %q, %v", r, err)
		}
	})
}

// BenchmarkSkip is all that a rule adds to a skip.
func BenchmarkSkip(b *testing.B) {
	for b.Loop() {
		_ = mustParse(b, `{os: linux, go: ["1.25", "1.26"], env: {SANDBOX: a}}`).String()
	}
}
