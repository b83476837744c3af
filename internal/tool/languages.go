package tool

import (
	"path"
	"slices"
	"strings"
)

// Language is a kind of project.
type Language struct {
	Name string
	// Manifests make a folder a project. Workspace, in a folder above, makes every member's manifest bear on the others.
	Manifests []string
	Workspace string
	// With one of WholeWorkspace, its tools work on other members too.
	WholeWorkspace Flags
	// Sources are extensions. The first is the usual one.
	Sources []string
	// Discovered are patterns for the names of the source files that its tools pick up though nothing imports them.
	Discovered []string
	// Settings are parts of the names of the files that its tools look for, in a project and above it.
	Settings []string
}

// Languages lists them all.
var Languages = [...]*Language{JavaScript, GoSource, RustSource, PythonSource, OtherSource}

// The languages. Of OtherSource, hushrun knows only where a project starts.
var (
	JavaScript = &Language{
		Name: "js", Manifests: list{"package.json"},
		Sources: list{
			".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro", ".mdx",
			".css", ".scss", ".sass", ".less", ".html",
		},
		Discovered: list{"*.test.*", "*.spec.*"},
		Settings: list{
			".config.", ".workspace.", "eslintrc", "babelrc", "prettierrc", "stylelintrc", "mocharc", "swcrc", "oxlintrc",
			"biome.json", "deno.json", "bunfig", ".pnpmfile", ".env",
		},
	}
	GoSource = &Language{
		Name: "go", Manifests: list{"go.mod", "go.work"}, Workspace: "go.work", WholeWorkspace: Flags{"all", "work"},
		Sources:    list{".go", ".s", ".c", ".h", ".cc", ".cpp"},
		Discovered: list{"*.go"},
	}
	RustSource = &Language{
		Name: "rust", Manifests: list{"Cargo.toml"}, Workspace: "Cargo.toml", Sources: list{".rs"},
		WholeWorkspace: Flags{"--workspace", "--all", "--package"},
		Settings:       list{"clippy.toml", "rustfmt.toml", "config.toml", "nextest.toml"},
	}
	PythonSource = &Language{
		Name: "python", Manifests: list{"pyproject.toml", "setup.py"}, Workspace: "uv.lock", Sources: list{".py", ".pyi", ".ipynb"},
		Discovered:     list{"conftest.py", "test_*.py", "*_test.py", "local_settings.py"},
		WholeWorkspace: Flags{"--all-packages", "--package"},
		Settings: list{
			"conftest.py", "pytest.ini", "tox.ini", "setup.cfg", "mypy.ini", "ruff.toml", "pyrightconfig", "ty.toml", "pylintrc",
			".flake8", "requirements", ".env",
		},
	}
	OtherSource = &Language{
		Name:      "other",
		Manifests: list{"pom.xml", "build.gradle", "build.gradle.kts", "composer.json", "mix.exs", "pubspec.yaml", "Gemfile"},
	}
)

// LanguageOf returns the language of a source file, or nil. Paths here have slashes.
func LanguageOf(file string) *Language {
	for _, l := range Languages {
		if l.IsSource(file) {
			return l
		}
	}
	return nil
}

// IsSource reports whether a file is written in the language.
func (l *Language) IsSource(file string) bool { return slices.Contains(l.Sources, path.Ext(file)) }

// IsManifest reports whether a file makes its folder a project of the language.
func (l *Language) IsManifest(file string) bool {
	isSolution := path.Ext(file) == ".sln" || path.Ext(file) == ".slnx"
	return slices.Contains(l.Manifests, path.Base(file)) || l == OtherSource && isSolution
}

// IsSettings reports whether one of the language's tools may look for a file.
func (l *Language) IsSettings(file string) bool { return HoldsAny(path.Base(file), l.Settings...) }

// HoldsAny reports whether one of the parts is in text.
func HoldsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
