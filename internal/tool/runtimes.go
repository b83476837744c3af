package tool

import (
	"regexp"
	"strings"
)

// Runtime is a toolchain whose version a check can depend on.
type Runtime struct {
	// Name is its key in counts_from, Example a version for error messages, and Label goes before a measured version.
	Name, Example, Label string
	// Series is how many numbers of a version name a release series: one for Node.js 22, two for Go 1.26.
	Series int

	// The first of Programs that PATH finds is asked for the version, with VersionArgs.
	Programs, VersionArgs []string
	// VersionPattern finds the version in the answer, as its first group.
	VersionPattern string

	// Family is the other programs that bring this toolchain with them when given by path.
	Family []string
	// Variants are other builds of it. So is any of Programs followed by a version, such as go1.24.3.
	Variants []string
	// Selectors are the variables that choose a toolchain, and Plugins its names in those of asdf and mise.
	Selectors, Plugins []string
	// VersionFiles, in a command's folder or above, make even its plain binary start another version.
	VersionFiles []string
	// OnNPM says that launchers such as npx can supply it, under its name.
	OnNPM bool

	// These are as in Tool, and hold for every tool that runs on it.
	Variables, Arguments, UserSettings, Narrowing, Caches []string
}

const version = `(\d[\w.+-]*)`

// Runtimes lists them all.
var Runtimes = [...]*Runtime{Go, Node, Rust, Xcode, Python, Java, Ruby, Dotnet, Swift, Bun, Deno}

// The runtimes.
var (
	Go = &Runtime{
		Name: "go", Example: "1.25", Label: "go", Series: 2,
		// A toolchain built with experiments appends "-X:name" or " X:name".
		Programs: list{"go"}, VersionArgs: list{"env", "GOVERSION"}, VersionPattern: `^(?:devel )?go(\d[\w.+-]*?)(?:-X:|\s|$)`,
		Family: list{"gofmt"}, Variants: list{"gotip"},
		Selectors: list{"GOTOOLCHAIN", "GOROOT", "GOENV_VERSION"}, Plugins: list{"GO", "GOLANG"}, VersionFiles: list{"go.mod", "go.work"},
		Variables:    list{"TZ", "GODEBUG", "GOEXPERIMENT", "GORACE", "GOFIPS140", "CGO_ENABLED", "GOAMD64", "GOARM64"},
		Arguments:    list{"GOFLAGS", "GOOS", "GOARCH", "GOWORK"},
		UserSettings: list{"~/.config/go/env", "~/Library/Application Support/go/env", "~/AppData/Roaming/go/env"},
		Narrowing:    list{"CGO_ENABLED", "GOEXPERIMENT", "GOFIPS140"},
	}
	Node = &Runtime{
		Name: "node", Example: "24", Label: "node ", Series: 1,
		Programs: list{"node"}, VersionArgs: list{"--version"}, VersionPattern: `^v` + version,
		Family: list{"npm", "npx"}, Variants: list{"nodejs"}, OnNPM: true,
		Selectors: list{"NODENV_VERSION", "npm_config_use_node_version"}, Plugins: list{"NODE", "NODEJS"},
		Variables: list{"TZ", "NODE_ENV", "NODE_OPTIONS", "NODE_TLS_REJECT_UNAUTHORIZED", "NODE_PRESERVE_SYMLINKS", "TS_NODE_*", "BABEL_ENV"},
	}
	Rust = &Runtime{
		Name: "rust", Example: "1.94", Label: "rust ", Series: 2,
		Programs: list{"rustc"}, VersionArgs: list{"--version"}, VersionPattern: `^rustc ` + version,
		Family:    list{"cargo", "rustdoc", "rustfmt", "cargo-clippy"},
		Selectors: list{"RUSTUP_TOOLCHAIN", "RUSTC", "CARGO_BUILD_RUSTC"}, Plugins: list{"RUST"},
		Variables: list{"TZ", "RUSTDOCFLAGS", "RUSTC_BOOTSTRAP", "CARGO_BUILD_TARGET"},
		Arguments: list{"RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"},
	}
	Xcode = &Runtime{
		Name: "xcode", Example: "16.2", Label: "xcode ", Series: 1,
		Programs: list{"xcodebuild"}, VersionArgs: list{"-version"}, VersionPattern: `^Xcode ` + version,
		Family: list{"xcrun", "swift"}, Selectors: list{"DEVELOPER_DIR"},
	}
	Python = &Runtime{
		Name: "python", Example: "3.13", Label: "python ", Series: 2,
		Programs: list{"python3", "python"}, VersionArgs: list{"--version"}, VersionPattern: `^Python ` + version,
		Family: list{"pytest"}, Variants: list{"py", "pypy", "pypy3"},
		Selectors: list{"PYENV_VERSION"}, Plugins: list{"PYTHON"},
		Variables: list{"TZ", "PYTHONPATH", "PYTHONWARNINGS", "PYTHONOPTIMIZE", "PYTHONDEVMODE", "PYTHONSAFEPATH", "PYTHONHASHSEED"},
		Caches:    list{"__pycache__"},
	}
	Java = &Runtime{
		Name: "java", Example: "21", Label: "java ", Series: 1,
		Programs: list{"java"}, VersionArgs: list{"-version"}, VersionPattern: `^\w+ version "` + version,
		Family: list{"javac"}, Selectors: list{"JAVA_HOME", "JENV_VERSION"}, Plugins: list{"JAVA"},
		Variables: list{"TZ"},
	}
	Ruby = &Runtime{
		Name: "ruby", Example: "3.4", Label: "ruby ", Series: 2,
		// Before 3.2, a release ends in its patch level: 3.1.2p20.
		Programs: list{"ruby"}, VersionArgs: list{"--version"}, VersionPattern: `^ruby (\d[\w.+-]*?)(?:p\d+)?(?:\s|$)`,
		Variants: list{"jruby", "truffleruby"}, Selectors: list{"RBENV_VERSION"}, Plugins: list{"RUBY"},
		Variables: list{"TZ", "RAILS_ENV", "RACK_ENV"},
	}
	Dotnet = &Runtime{
		Name: "dotnet", Example: "9.0", Label: "dotnet ", Series: 2,
		Programs: list{"dotnet"}, VersionArgs: list{"--version"}, VersionPattern: `^(\d+\.[\w.+-]+)\s*$`,
		Selectors: list{"DOTNET_ROOT"}, Plugins: list{"DOTNET", "DOTNET_CORE"}, VersionFiles: list{"global.json"},
		Variables: list{"TZ"},
	}
	Swift = &Runtime{
		Name: "swift", Example: "6.1", Label: "swift ", Series: 2,
		Programs: list{"swift"}, VersionArgs: list{"--version"}, VersionPattern: `Swift version ` + version,
		Family: list{"swiftc"}, Selectors: list{"DEVELOPER_DIR", "TOOLCHAINS", "SWIFT_VERSION"}, Plugins: list{"SWIFT"},
		Variables: list{"TZ"},
	}
	Bun = &Runtime{
		Name: "bun", Example: "1.2", Label: "bun ", Series: 2,
		Programs: list{"bun"}, VersionArgs: list{"--version"}, VersionPattern: `^(\d+\.[\w.+-]+)\s*$`,
		Family: list{"bunx"}, Plugins: list{"BUN"}, OnNPM: true,
		Variables: list{"TZ", "NODE_ENV", "BUN_OPTIONS"},
	}
	Deno = &Runtime{
		Name: "deno", Example: "2", Label: "deno ", Series: 1,
		Programs: list{"deno"}, VersionArgs: list{"--version"}, VersionPattern: `^deno ` + version,
		Plugins: list{"DENO"}, OnNPM: true,
		Variables: list{"TZ", "NODE_ENV"},
	}
)

// RuntimeNamed returns the runtime with that key in counts_from, or nil.
func RuntimeNamed(name string) *Runtime {
	for _, r := range Runtimes {
		if r.Name == name {
			return r
		}
	}
	return nil
}

// VersionIn returns the version in the runtime's answer, or "". It holds only letters, digits and ._+-, so it is safe to print.
func (r *Runtime) VersionIn(answer string) string {
	const longest = 64
	m := regexp.MustCompile("(?m)" + r.VersionPattern).FindStringSubmatch(answer)
	if m == nil || len(m[1]) > longest {
		return ""
	}
	return r.Canonical(m[1])
}

// Canonical gives a version one spelling. Java 8 calls itself 1.8.0_222, which becomes 8.0.222.
func (r *Runtime) Canonical(version string) string {
	if r == Java {
		return strings.ReplaceAll(strings.TrimPrefix(version, "1."), "_", ".")
	}
	return version
}
