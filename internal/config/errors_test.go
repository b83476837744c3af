package config

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

type badFile struct{ text, want string }

// wrongShapes are the files that the schema refuses too.
func wrongShapes() []badFile {
	return []badFile{
		{"version: 1\nexlude: [a]", `2:1: unknown key "exlude". Did you mean "exclude"?`},
		{"checks:\n  test:\n    maxAge: 1d", `3:5: unknown key "maxAge". Did you mean "max_age"? checks.test takes kind,`},
		{"checks: {a: {inputs: {file: x}}}", `1:23: unknown key "file". Did you mean "files"?`},
		{"scopes: {a: {includes: x}}", `1:14: unknown key "includes"`},
		{"novel: 1\nversion: 2", "2:10: the file is of version 2, and this hushrun reads version 1. Update hushrun"},
		{`version: "1"`, "1:10: the version isn't one that hushrun knows"},
		{"- a", "1:1: The file is a list, not keys and values"},
		{"scopes: [api]", "1:9: scopes is a list, not keys and values"},
		{"shadow: yes", "1:9: shadow is text. Write true or false"},
		{"backend:", "1:9: backend has no value"},
		{"backend: http://h.example/o/a", "1:10: the backend's address would send tokens unencrypted"},
		{"backend: https://me@h.example/o/a", "1:10: the backend's address holds a user name"},
		{"repository: https://github.com/a/b", "1:13: repository isn't a host and a path"},
		{"repository: github.com/a/b.git", "1:13: repository isn't"},
		{"checks: {'test:unit': {}}", `1:10: "test:unit" isn't a valid name`},
		{"scopes: {API: {}}", `1:10: "API" isn't a valid name`},
		{"scopes: {a: {include: []}}", "1:14: include is empty"},
		{"exclude: {a: b}", "1:10: exclude is keys and values, not a list"},
		{"exclude: [[a]]", "1:11: exclude takes text here, not a list"},
		{"exclude: [2024]", `1:11: exclude takes text, and "2024" reads as a number`},
		{`exclude: [""]`, "1:11: a glob is empty"},
		{`exclude: ["!a"]`, `1:11: the glob "!a" starts with "!"`},
		{"exclude: [/a]", `1:11: the glob "/a" is absolute`},
		{"exclude: ['C:/a']", `1:11: the glob "C:/a" is absolute`},
		{"exclude: [a/../b]", `1:11: the glob "a/../b" has ".."`},
		{"exclude: ['{..,a}/b']", `1:11: the glob "{..,a}/b" has ".."`},
		{`exclude: ['api\**']`, `1:11: the glob "api\\**" has a backslash`},
		{"exclude: a/**, b/**", `1:10: the glob "a/**, b/**" has stray white space`},
		{"checks: {a: {kind: deploy}}", `1:20: "deploy" isn't a kind of check`},
		{"checks: {a: {max_age: 7}}", `1:23: "7" isn't a duration`},
		{"checks: {a: {max_age: 7 days}}", `1:23: "7 days" isn't a duration`},
		{"checks: {a: {max_age: 100ms}}", `1:23: "100ms" isn't a duration`},
		{"checks: {a: {max_age: 0d}}", "1:23: max_age is zero"},
		{"checks: {a: {inputs: {env: [DB_*]}}}", `1:29: "DB_*" isn't a variable's name`},
		{"counts_from: {go: 1.20}", "1:19: quote the version"},
		{"counts_from: {os: darwin}", "1:19: os can't be"},
		{"counts_from: {}", "1:14: counts_from must"},
		{"counts_from: {env: {HUSHRUN_TOKEN: a}}", "1:21: a rule can't name"},
		{"stages: {live: {require: []}}", "1:10: stages.live requires nothing"},
		{"stages: {live: }", "1:10: stages.live requires nothing"},
		{"stages: {live: {require: [Test]}}", `1:27: "Test" isn't a valid name`},
		{"stages: {live: {require: a}}\ncounts_from: {os: linux}", "2:1: counts_from can't go in a file with stages"},
		{"checks: {a: {counts_from: anywhere}}\nstages: {live: {require: a}}", "1:14: counts_from can't go"},
		{"scopes: {a: {counts_from: anywhere}}\nstages: {live: {require: a}}", "1:14: counts_from can't go"},
	}
}

// otherFaults are those of YAML itself, and those that a schema can't express.
func otherFaults() []badFile {
	return []badFile{
		{"exclude: [a]\nexclude: [b]", `2:1: the key "exclude" is repeated. Join it with the one on line 1`},
		{"checks:\n  a:\n  a:", `3:3: the key "a" is repeated`},
		{"<<: {shadow: true, shadow: false}", `1:20: the key "shadow" is repeated`},
		{"<<: text", "1:5: << can only merge"},
		{"[a]: b", "1:1: a key is a list"},
		{"exclude: ['a[']", `1:11: the glob "a[" isn't valid`},
		{"exclude: ['{a/,b/}']", `1:11: the glob "{a/,b/}" has a choice`},
		{"exclude:\n  - !docs/**", `2:5: YAML reads "!docs/**" as a tag`},
		{"exclude:\n  - **/*.md", "2:5: this isn't valid YAML"},
		{"scopes:\n\ta: {}", "2:1: this isn't valid YAML"},
		{"backend: \"git\nshadow: true\n", "1:10: this isn't valid YAML"},
		{"shadow: true\n# caf\xe9 noir\n", "2:7: this isn't valid YAML"},
		{"shadow: true\n---\nshadow: false", "3:1: a second document"},
		{"checks: {a: {max_age: 99999999999999w}}", `1:23: "99999999999999w" is more than 100 years`},
		{"checks: &a {b: *a}", "1:"},
	}
}

func TestErrorsGivePlaceCauseAndFix(t *testing.T) {
	for _, bad := range append(wrongShapes(), otherFaults()...) {
		_, err := Load(files(FileName, bad.text))
		wantError(t, err, FileName+":"+bad.want)
	}
}

func TestFilesThatAreRefusedWhole(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for want, fsys := range map[string]fstest.MapFS{
		"hushrun.yml: hushrun doesn't read this file. Rename it to hushrun.yaml": files(misspeltFile, ""),
		"larger than 256 KiB":   files(FileName, strings.Repeat("#", maxYAMLSize+1)),
		"more than 100000":      files(FileName, bomb),
		"nest more than 32":     files(FileName, strings.Repeat("[", 40)+strings.Repeat("]", 40)),
		"isn't a regular file":  {FileName: {Mode: fs.ModeNamedPipe}},
		"link to a file that i": {FileName: {Mode: fs.ModeSymlink, Data: []byte("gone")}},
	} {
		if _, err := Load(fsys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Load(fstest.MapFS{packageFile: {Mode: fs.ModeNamedPipe}}); err != nil {
		t.Errorf("a package.json that is no file: %v", err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(full(f), `{"hushrun": {"backend": "http://[::1]:8/o/a"}}`)
	for _, bad := range append(wrongShapes(), otherFaults()...) {
		f.Add(bad.text, "")
	}
	f.Fuzz(func(t *testing.T, text, manifest string) {
		c, err := Load(files(FileName, text, packageFile, manifest))
		if err != nil {
			if _, ok := errors.AsType[*Error](err); !ok || strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Fatalf("not a one-line *Error: %q", err)
			}
			return
		}
		if again, err := ParseBackend(c.Backend.String()); again != c.Backend {
			t.Errorf("backend %v came back as %v, %v", c.Backend, again, err)
		}
		for scope := range c.Scopes {
			s, err := c.Resolve("test", scope)
			if err != nil || s.MaxAge <= 0 {
				t.Fatalf("Resolve gave %+v, %v", s, err)
			}
			for _, glob := range append(s.Exclude, s.Include...) {
				if !doublestar.ValidatePattern(glob) || !fs.ValidPath(glob) {
					t.Errorf("took the glob %q", glob)
				}
			}
		}
	})
}
