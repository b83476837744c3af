package rule

import (
	"regexp"
	"strings"
)

// tool is everything hushrun knows of one toolchain. Lists are separated by spaces.
type tool struct {
	name    string // the rule's key
	example string // a version, for error messages
	label   string // goes before a measured version

	programs string // what to ask: the first of them that PATH finds
	args     string
	// pattern finds the version in the answer, as its first group.
	pattern string

	// family is the other programs that bring this toolchain with them when given by path.
	family string
	// variants is programs that are another build of the tool. So is any of
	// programs followed by a version, such as go1.24.3.
	variants string
	// variables choose a toolchain.
	variables string
	// plugins is the tool's names in the version variables of asdf and mise.
	plugins string
	// onNPM says that launchers such as npx can supply the tool, under its name.
	onNPM bool
}

const versionPattern = `(\d[\w.+-]*)`

var tools = [...]tool{
	{
		name: "go", example: "1.25", label: "go",
		// A toolchain built with experiments appends "-X:name" or " X:name".
		programs: "go", args: "env GOVERSION", pattern: `^(?:devel )?go(\d[\w.+-]*?)(?:-X:|\s|$)`,
		family: "gofmt", variants: "gotip", variables: "GOTOOLCHAIN GOROOT GOENV_VERSION", plugins: "GO GOLANG",
	},
	{
		name: "node", example: "24", label: "node ",
		programs: "node", args: "--version", pattern: `^v` + versionPattern,
		family: "npm npx", variants: "nodejs", variables: "NODENV_VERSION npm_config_use_node_version", plugins: "NODE NODEJS", onNPM: true,
	},
	{
		name: "rust", example: "1.94", label: "rust ",
		programs: "rustc", args: "--version", pattern: `^rustc ` + versionPattern,
		family: "cargo rustdoc rustfmt cargo-clippy", variables: "RUSTUP_TOOLCHAIN RUSTC CARGO_BUILD_RUSTC", plugins: "RUST",
	},
	{
		name: "xcode", example: "16.2", label: "xcode ",
		programs: "xcodebuild", args: "-version", pattern: `^Xcode ` + versionPattern,
		family: "xcrun swift", variables: "DEVELOPER_DIR",
	},
	{
		name: "python", example: "3.13", label: "python ",
		programs: "python3 python", args: "--version", pattern: `^Python ` + versionPattern,
		family: "pytest", variants: "py pypy pypy3", variables: "PYENV_VERSION", plugins: "PYTHON",
	},
	{
		name: "java", example: "21", label: "java ",
		programs: "java", args: "-version", pattern: `^\w+ version "` + versionPattern,
		family: "javac", variables: "JAVA_HOME JENV_VERSION", plugins: "JAVA",
	},
	{
		name: "ruby", example: "3.4", label: "ruby ",
		// Before 3.2, a release ends in its patch level: 3.1.2p20.
		programs: "ruby", args: "--version", pattern: `^ruby (\d[\w.+-]*?)(?:p\d+)?(?:\s|$)`,
		variants: "jruby truffleruby", variables: "RBENV_VERSION", plugins: "RUBY",
	},
	{
		name: "dotnet", example: "9.0", label: "dotnet ",
		programs: "dotnet", args: "--version", pattern: `^(\d+\.[\w.+-]+)\s*$`,
		variables: "DOTNET_ROOT", plugins: "DOTNET DOTNET_CORE",
	},
	{
		name: "swift", example: "6.1", label: "swift ",
		programs: "swift", args: "--version", pattern: `Swift version ` + versionPattern,
		family: "swiftc", variables: "DEVELOPER_DIR TOOLCHAINS SWIFT_VERSION", plugins: "SWIFT",
	},
	{
		name: "bun", example: "1.2", label: "bun ",
		programs: "bun", args: "--version", pattern: `^(\d+\.[\w.+-]+)\s*$`,
		family: "bunx", plugins: "BUN", onNPM: true,
	},
	{
		name: "deno", example: "2", label: "deno ",
		programs: "deno", args: "--version", pattern: `^deno ` + versionPattern,
		plugins: "DENO", onNPM: true,
	},
}

func toolNamed(name string) (tool, bool) {
	for _, t := range tools {
		if t.name == name {
			return t, true
		}
	}
	return tool{}, false
}

// versionIn returns the version in the tool's answer, or "". It holds only
// letters, digits and ._+-, so it is safe to print.
func (t tool) versionIn(answer string) string {
	const longest = 64
	m := regexp.MustCompile("(?m)" + t.pattern).FindStringSubmatch(answer)
	if m == nil || len(m[1]) > longest {
		return ""
	}
	return t.canonical(m[1])
}

// canonical gives a version one spelling. Java 8 calls itself 1.8.0_222, which becomes 8.0.222.
func (t tool) canonical(version string) string {
	if t.name == "java" {
		return strings.ReplaceAll(strings.TrimPrefix(version, "1."), "_", ".")
	}
	return version
}
