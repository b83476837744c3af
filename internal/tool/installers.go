package tool

import (
	"path"
	"slices"
	"strings"
)

// InstallCommand is an entry for commands that install the programs or libraries that their operands name, outside the project.
type InstallCommand struct {
	// Commands are a program and its verbs, as in "go install".
	Commands []string
	// Separator stands between a name and its version in one operand. VersionOptions give the version apart.
	Separator      string
	VersionOptions Flags
	// Valued are the other options that take a value.
	Valued Flags
}

var installCommands = []InstallCommand{
	{Commands: list{"apt install", "apt-get install", "apk add"}, Separator: "=", Valued: Flags{"-o", "-t", "--virtual"}},
	{Commands: list{"dnf install", "yum install", "microdnf install", "zypper install", "pacman -S", "pacman -Sy", "pacman -Syu"}},
	{Commands: list{"brew install", "brew reinstall", "brew upgrade", "go install", "mint install"}, Separator: "@"},
	{Commands: list{"choco install", "scoop install", "dotnet tool install"}, VersionOptions: Flags{"--version"}},
	{Commands: list{"pipx install", "pipx inject", "uv tool install"}, Separator: "==", Valued: Flags{"--python", "-p", "--with"}},
	{Commands: list{"gem install"}, Separator: ":", VersionOptions: Flags{"-v", "--version"}},
	{
		Commands: list{"cargo install", "cargo binstall"}, Separator: "@", VersionOptions: Flags{"--version", "--vers"},
		Valued: Flags{"--features", "--git", "--rev", "--tag", "--branch"},
	},
	{Commands: list{"playwright install", "playwright install-deps", "cypress install"}},
	// These only prepare an installer.
	{
		Commands: list{
			"apt update", "apt upgrade", "apt-get update", "apt-get upgrade", "apt-get dist-upgrade", "apt-get clean", "apk update", "apk upgrade",
			"dnf update", "dnf upgrade", "brew update", "brew tap", "gem update", "pipx ensurepath",
		},
	},
}

// Installed is a program or a library that a job installs. Version is empty unless the job names one.
type Installed struct{ Name, Version string }

// Installs returns what a command installs by one of those installers, and reports whether it is one.
// A path among its operands makes it none, since it then installs the project's own code.
func Installs(words []string) (all []Installed, ok bool) {
	operands := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "-y" || strings.HasPrefix(word, "-q") })
	if len(operands) > 0 {
		operands[0], _, _ = strings.Cut(path.Base(operands[0]), "@")
	}
	for _, installer := range installCommands {
		for _, command := range installer.Commands {
			verbs := strings.Fields(command)
			if len(operands) >= len(verbs) && slices.Equal(operands[:len(verbs)], verbs) {
				return installer.read(operands[len(verbs):])
			}
		}
	}
	return nil, false
}

func (t InstallCommand) read(args []string) (all []Installed, ok bool) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains(t.Valued, arg), slices.Contains(t.VersionOptions, arg):
			i++
		case strings.HasPrefix(arg, "."), strings.HasPrefix(arg, "--path"), strings.HasSuffix(arg, ".gem"):
			return nil, false
		case !strings.HasPrefix(arg, "-"):
			one := ReadInstalled(arg, t.Separator)
			if version := t.VersionOptions.Value(args); version != "" {
				one.Version = version
			}
			all = append(all, one)
		}
	}
	return all, true
}

// ReadInstalled reads an operand such as ruff==0.5.1 or example.com/lint/v2/cmd/lint@v2.1.0, and names it as its program is likely named.
func ReadInstalled(operand, separator string) Installed {
	name, version := operand, ""
	if i := strings.LastIndex(operand, separator); separator != "" && i > 0 {
		name, version = operand[:i], operand[i+len(separator):]
	}
	if i := strings.IndexAny(name, "[<>~!"); i > 0 {
		name = name[:i]
	}
	if last := path.Base(name); len(last) > 1 && strings.Trim(last, "v0123456789") == "" { // a Go module's major version
		name = path.Dir(name)
	}
	return Installed{Name: strings.ToLower(path.Base(name)), Version: version}
}

// services are the programs whose install may start a server. A test that finds none may leave itself out.
var services = list{
	"postgres", "postgresql", "postgis", "mysql", "mariadb", "mssql", "sqlserver", "redis", "valkey", "memcached", "mongo", "mongodb",
	"elasticsearch", "opensearch", "rabbitmq", "kafka", "clickhouse", "minio", "localstack", "supabase", "nginx", "docker", "podman", "qemu",
	"buildx", "minikube", "kind", "k3d", "k3s", "tailscale",
}

// NamesService reports whether a package or an action is named after a server, and not after its client or headers.
func NamesService(name string) bool {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_/@.", r) })
	return Flags(services).In(parts) && !Flags{"client", "dev", "devel", "tools"}.In(parts)
}

// Toolchain is an entry for an action that sets up a runtime.
type Toolchain struct {
	Actions []string
	Runtime *Runtime
	// Input names the version, and FileInput a file that holds it. File is read where neither is given.
	Input, FileInput, File string
	// InRef says that the action's own ref names the version otherwise, as in rust-toolchain@stable.
	InRef bool
	// Images are the official container images, whose tags start with the version.
	Images []string
}

var toolchains = []Toolchain{
	{Actions: list{"actions/setup-node"}, Runtime: Node, Input: "node-version", FileInput: "node-version-file", Images: list{"node"}},
	{Actions: list{"actions/setup-go"}, Runtime: Go, Input: "go-version", FileInput: "go-version-file", Images: list{"golang"}},
	{
		Actions: list{"actions/setup-python"}, Runtime: Python, Input: "python-version", FileInput: "python-version-file",
		File: ".python-version", Images: list{"python"},
	},
	{Actions: list{"astral-sh/setup-uv", "pdm-project/setup-pdm"}, Runtime: Python, Input: "python-version"},
	{Actions: list{"ruby/setup-ruby"}, Runtime: Ruby, Input: "ruby-version", File: ".ruby-version", Images: list{"ruby"}},
	{
		Actions: list{"actions/setup-java"}, Runtime: Java, Input: "java-version", FileInput: "java-version-file",
		Images: list{"eclipse-temurin", "openjdk"},
	},
	{Actions: list{"dtolnay/rust-toolchain"}, Runtime: Rust, Input: "toolchain", InRef: true, Images: list{"rust"}},
	{Actions: list{"actions-rs/toolchain", "actions-rust-lang/setup-rust-toolchain"}, Runtime: Rust, Input: "toolchain"},
	{Actions: list{"oven-sh/setup-bun"}, Runtime: Bun, Input: "bun-version", FileInput: "bun-version-file", Images: list{"oven/bun"}},
	{
		Actions: list{"denoland/setup-deno"}, Runtime: Deno, Input: "deno-version", FileInput: "deno-version-file",
		Images: list{"denoland/deno"},
	},
	{Actions: list{"actions/setup-dotnet"}, Runtime: Dotnet, Input: "dotnet-version"},
	{Actions: list{"swift-actions/setup-swift"}, Runtime: Swift, Input: "swift-version", Images: list{"swift"}},
	{Actions: list{"maxim-lobanov/setup-xcode"}, Runtime: Xcode, Input: "xcode-version"},
}

// ToolchainOf returns the entry of an action or an image, which is given without its version.
func ToolchainOf(name string) (Toolchain, bool) {
	name = strings.ToLower(name)
	for _, t := range toolchains {
		if slices.Contains(t.Actions, name) || slices.Contains(t.Images, name) {
			return t, true
		}
	}
	return Toolchain{}, false
}

// Floats reports whether a version's name stands for some ordinary release, as against another build such as pypy3.10 or nightly.
func Floats(version string) bool {
	return slices.Contains(list{"stable", "oldstable", "latest", "latest-stable", "current", "node", "lts", "ruby"}, version) ||
		strings.HasPrefix(version, "lts/") || strings.Trim(version, "0123456789.^~<>=*x ") == ""
}
