package imports

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/script/shell"
)

// language is a kind of project.
type language struct {
	name string
	// manifests make a folder a project. workspace, in a folder above, makes every member's manifest bear on the others.
	manifests, workspace string
	// sources are extensions. The first is the one by which a workspace's member is left out.
	sources string
	// tools read no other language's files, unless a path leads there.
	tools string
	// settings are parts of the names of the files that its tools look for, in a project and above it.
	settings string
}

var (
	javaScript = &language{
		name: "js", manifests: "package.json",
		sources:  ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro .mdx .css .scss .sass .less .html",
		tools:    "tsc tsgo vue-tsc svelte-check vitest jest mocha",
		settings: ".config. .workspace. eslintrc babelrc prettierrc stylelintrc mocharc swcrc oxlintrc biome.json deno.json bunfig .pnpmfile .env",
	}
	golang = &language{
		name: "go", manifests: "go.mod go.work", workspace: "go.work",
		sources: ".go .s .c .h .cc .cpp",
		tools:   "go gofmt gofumpt goimports gotestsum golangci-lint staticcheck revive",
	}
	rust = &language{
		name: "rust", manifests: "Cargo.toml", workspace: "Cargo.toml",
		sources:  ".rs",
		tools:    "cargo rustfmt maturin",
		settings: "clippy.toml rustfmt.toml config.toml nextest.toml",
	}
	python = &language{
		name: "python", manifests: "pyproject.toml setup.py", workspace: "uv.lock",
		sources:  ".py .pyi .ipynb",
		tools:    "pytest unittest mypy pyright basedpyright ty ruff pyrefly black isort flake8 pylint uv pip pip3 poetry pdm",
		settings: "conftest.py pytest.ini tox.ini setup.cfg mypy.ini ruff.toml pyrightconfig ty.toml pylintrc .flake8 requirements .env",
	}
	// other projects can be left out of a scope, but get none: nothing here knows how their code finds files.
	other     = &language{name: "other", manifests: "pom.xml build.gradle build.gradle.kts composer.json mix.exs pubspec.yaml Gemfile"}
	languages = [...]*language{javaScript, golang, rust, python, other}
)

const (
	// inert files lead to no other file, even when a check reads them.
	inert = ".md .rst .adoc .lock .sum .snap .svg .png .jpg .jpeg .gif .webp .avif .ico .woff .woff2 .ttf .otf .pdf .mp3 .mp4 .zip .gz .tgz .wasm .map .csv .po " +
		".gitignore .dockerignore .prettierignore .eslintignore .npmignore .gitattributes"
	settingsFormats = ".json .jsonc .json5 .yaml .yml .toml .ini .cfg"
	// otherCode is read in a folder that is taken whole, since nothing says what runs it.
	otherCode = ".sh .bash .mk .rb .php .ex .exs .java .kt .kts .gradle .xml .cs .csproj .swift .dart .txtar"
)

func (l *language) isSource(name string) bool { return shell.Listed(l.sources, path.Ext(name)) }

func (l *language) isManifest(name string) bool {
	return shell.Listed(l.manifests, path.Base(name)) || l == other && shell.Listed(".sln .slnx", path.Ext(name))
}

func (l *language) isSettings(name string) bool { return holdsAny(path.Base(name), l.settings) }

func languageWhere(is func(*language) bool) *language {
	for _, l := range languages {
		if is(l) {
			return l
		}
	}
	return nil
}

func sourceLanguage(name string) *language {
	return languageWhere(func(l *language) bool { return l.isSource(name) })
}

func isInert(name string) bool {
	return shell.Listed(inert, path.Ext(name)) || holdsAny(path.Base(name), "-lock. .min.") || holdsAny("/"+name, "/.yarn/ /node_modules/")
}

func isTSConfig(name string) bool {
	return path.Ext(name) == ".json" && holdsAny(path.Base(name), "tsconfig jsconfig")
}

// holdsAny reports whether text holds one of a list of words.
func holdsAny(text, list string) bool {
	for word := range strings.FieldsSeq(list) {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// importNames returns the words by which other projects of its language can ask for a project.
func (g *Graph) importNames(p *project, manifest string) (names []string) {
	if p.language == other {
		return nil
	}
	text := g.settings(manifest)
	if p.language == javaScript {
		names = append(names, gjson.Get(text, "name").String())
		for command := range gjson.Get(text, "bin").Map() {
			names = append(names, command)
		}
		return names
	}
	for line := range strings.Lines(text) {
		if words := strings.Fields(strings.Replace(line, "=", " ", 1)); len(words) > 1 && (words[0] == "module" || words[0] == "name") && names == nil {
			name := strings.Trim(words[1], `"',`)
			names = append(names, name, strings.ReplaceAll(name, "-", "_"), strings.ReplaceAll(name, "_", "-"))
		}
	}
	switch p.language {
	case python:
		for _, name := range g.under(p.dir) {
			top, _, _ := strings.Cut(strings.TrimPrefix(relative(p.dir, name), "src/"), "/")
			if path.Base(name) == "__init__.py" && !shell.Listed("__init__.py test tests docs examples scripts", top) && g.owner(name) == p {
				names = append(names, top)
			}
		}
	case rust: // a workspace may know a member by another name
		for dir := range above(p.dir) {
			text := g.settings(path.Join(dir, "Cargo.toml"))
			for line := range strings.Lines(text) {
				if strings.Contains(line, "path") && slices.ContainsFunc(literals(line), func(to string) bool { return path.Join(dir, to) == p.dir }) {
					names = append(names, strings.Fields(strings.Replace(line, "=", " ", 1))[0])
				}
			}
		}
	}
	return names
}
