package manifest

import (
	"strings"
	"testing"
)

var samples = []struct{ file, text, want string }{
	{"go.mod", "module m\nreplace (\n\ta => ../a // why\n\tb => c v1.0.0\n)\n", "../a"},
	{"package.json", `{
		"main": "../main.js", "scripts": {"a": "../run"}, "workspaces": {"packages": ["web", "../w/*"]},
		"dependencies": {"a": "file:../a", "b": "link:../b", "c": "../c", "d": "~1.2.0", "e": "file:../e.tgz", "f": "workspace:*", "g": "user/repo"},
		"devDependencies": {"hushrun": "file:../hushrun", "h": "file:///srv/my%20h", "i": "workspace:../i"},
		"resolutions": {"j": "portal:../j"}, "overrides": {"x": {"k": "file:../k"}}, "pnpm": {"overrides": {"l": "link:../l"}}
	}`, "../w/*|../a|../b|../c|/srv/my h|../i|../j|../k|../l"},
	{"pnpm-workspace.yaml", "packages: [web, ../a]\noverrides:\n  b: link:../b\n  c: ^1\n", "../a|../b"},
	{"Cargo.toml", `
[package]
readme = "../README.md" # path = "../comment"
workspace = "../w"
[package.metadata.docs]
path = "../docs"
[dependencies]
a = { version = "1", path = "../a" }
b.path = '../b'
[target.'cfg(unix)'.dev-dependencies.c]
path = "../c"
[patch."https://example.com/x"]
d = { path = "../d" }
[[bin]]
path = "../e.rs"
`, "../w|../a|../b|../c|../d|../e.rs"},
	{"pyproject.toml", `
[project]
readme = "../README.md"
dependencies = ["requests>=2", "a[x] @ file:///srv/a ; python_version > '3'", "b @ {root:uri}/../b", "c @ git+https://example.com/c@v1"]
[dependency-groups]
dev = ["-e file:///${PROJECT_ROOT}/../d#egg=d"]
[tool.poetry.dependencies]
python = "^3.11"
e = { path = "../e", develop = true }
[tool.uv]
sources.f = [{ path = "../f", marker = "sys_platform == 'linux'" }]
workspace.members = ["../g/*"]
`, "/srv/a|./../b|./../d|../e|../f|../g/*"},
	{"Pipfile", "[packages]\na = {editable = true, path = \"./../a\"}\nb = \"*\"\n", "./../a"},
	{"requirements.txt", "# ../no\nrequests==2 \\\n  --hash=sha256:0\n-e ../a[test]  # why\n--editable=../b\n../c\nd@file:///srv/d\n-r ../e.txt\n-e \\\n  ../f\n", "../a|../b|../c|/srv/d|../e.txt|../f"},
	{"tox.ini", "[testenv]\nchangedir = ../no\ndeps = -e{toxinidir}/../a\n\tpytest\n\t../b\n", "./../a|../b"},
	{"environment.yml", "dependencies:\n  - python=3.12\n  - pip:\n    - -e ../a\n", "../a"},
}

func TestManifests(t *testing.T) {
	for _, sample := range samples {
		for _, text := range []string{sample.text, strings.ReplaceAll(sample.text, "\n", "\r\n"), "\ufeff" + sample.text} {
			if got := strings.Join(Read(sample.file, text).Paths, "|"); got != sample.want {
				t.Errorf("%s names\n%s, not\n%s", sample.file, got, sample.want)
			}
		}
	}
}

func TestNames(t *testing.T) {
	for _, sample := range []struct{ file, text, want string }{
		{"api/go.mod", "// module old\nmodule \"example.com/api\" // why\n", "example.com/api"},
		{"package.json", `{"name": "@a/cli", "bin": {"a": "a.js"}}`, "@a/cli a"},
		{"Cargo.toml", "[[bin]]\nname = 'tool'\n[package]\nname='core'\n", "core"},
		{"pyproject.toml", "[[tool.uv.index]]\nname = 'mirror'\n[project]\nname = 'ml'\n", "ml"},
		{"pyproject.toml", "[tool.poetry]\nname = 'ml'\n", "ml"},
		{"setup.py", "setup(name='ml', author_name='x')\n", "ml"},
	} {
		if got := strings.Join(Read(sample.file, sample.text).Names, " "); got != sample.want {
			t.Errorf("%s: got %q, want %q", sample.file, got, sample.want)
		}
	}
}

func FuzzManifests(f *testing.F) {
	for i, sample := range samples {
		f.Add(uint(i), sample.text)
	}
	f.Fuzz(func(t *testing.T, kind uint, text string) {
		file := samples[kind%uint(len(samples))].file
		if len(Read(file, text).Paths) > len(text) && file != "pnpm-workspace.yaml" { // aliases multiply
			t.Error("there are more paths than bytes")
		}
	})
}
