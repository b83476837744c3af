package tool

import (
	"path"
	"slices"
	"strings"
)

// InnerCache is a tool's own cache of its work, which is known to miss inputs.
type InnerCache struct {
	// Name is what a line calls it.
	Name string
	// With one of On, it uses File, or the place that one of FileOptions names.
	On, FileOptions Flags
	File            string
	// A cache without a File is used by every run of tests or tasks, unless one of Off is among the arguments
	// or in OffVariable. Only the output shows whether it answered. OffValue in OffVariable turns it off.
	Off                   Flags
	Used                  *Sign
	OffVariable, OffValue string
	// FolderVariable says where it is kept, if it holds compiled sources and misses only changes to other files and to their names.
	FolderVariable string
}

// Sign is what a tool prints when something has happened.
type Sign struct {
	Text string
	// Summary is printed by every run that would have printed Text too. Without it, the lack of Text shows nothing.
	Summary string
	// NeedsSummary says that settings can hide Text, so that only Summary shows that it didn't happen.
	NeedsSummary bool
}

// IgnoreScripts is the setting with which a package manager leaves out the scripts before and after the one that it was asked for.
const IgnoreScripts = "ignore-scripts"

// NarrowingIn returns those of the keys that a settings file turns on, whether it is written as INI, TOML, YAML, XML or options.
func NarrowingIn(settings string, keys []string) (found []string) {
	for line := range strings.Lines(settings) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n\uFEFF=:<>[],\"'", r) })
		if len(words) == 0 || strings.ContainsAny(words[0][:1], "#;") {
			continue
		}
		for i, word := range words {
			value := strings.Join(words[i+1:], " ")
			onlyMemory := word == "node-options" && len(words) == 3 && incidentalNodeOptions.In(words[1:2])
			if slices.Contains(keys, word) && !strings.HasPrefix(value, "false") && !onlyMemory {
				found = append(found, word)
			}
		}
	}
	return found
}

// MovedSettings returns the variables that give another place for a file of a user's settings.
func MovedSettings(name string) []string {
	switch name {
	case "~/.npmrc":
		return list{"npm_config_userconfig", "NPM_CONFIG_USERCONFIG"}
	case "~/.config/go/env":
		return list{"GOENV"}
	case "~/.pylintrc":
		return list{"PYLINTRC"}
	}
	return nil
}

// ShimSettings are the files in which version managers keep a user's choice of versions.
var ShimSettings = list{"~/.tool-versions", "~/.config/mise/config.toml"}

// ProxyMarks are programs whose folder holds binaries that only stand in for a tool: those of rustup and Volta, and macOS's own.
var ProxyMarks = list{"rustup", "rustup.exe", "volta", "volta.exe", "xcrun"}

// PythonInstallers are the packages that one way of making a virtualenv puts in it, and another leaves out.
var PythonInstallers = list{"pip", "setuptools", "wheel", "uv", "distribute", "pkg-resources"}

// CIDetectors are what JavaScript imports to learn whether CI is set.
var CIDetectors = list{`"is-ci"`, `'is-ci'`, "is-in-ci", "ci-info", "{ isCI", " isCI,", " isCI }"}

// VariableLibraries are what code imports to read variables by the names that it gives them.
var VariableLibraries = list{"@nestjs/config", "'nconf'", `"nconf"`, "from decouple ", "starlette.config", "auto_envvar_prefix"}

// VariableModules are the starts of the JavaScript modules whose exports are variables.
var VariableModules = list{"$env/", "astro:env"}

// ProgramSearches are how code and scripts ask whether a program is installed. Its name follows.
var ProgramSearches = list{
	"LookPath(", "which(", "which.sync(", "whichSync(", "commandExists(", "commandExists.sync(", "commandExistsSync(", "find_executable(",
	"command -v ", "which ", "type -p ",
}

// NodeModules are those of Node.js's own modules whose names are also those of common packages.
var NodeModules = list{
	"assert", "buffer", "constants", "crypto", "events", "fs", "os", "path", "process", "punycode", "querystring", "stream",
	"string_decoder", "url", "util",
}

// IsFrameworkSettings reports whether a file holds an application's settings, in which its framework may fill in variables.
func IsFrameworkSettings(file string) bool {
	isData := slices.Contains(list{".yml", ".yaml", ".toml", ".ini", ".properties", ".conf"}, path.Ext(file))
	byName := HoldsAny(path.Base(file), "application", "settings") || inFolderNamed(file, "config", "configs", "conf", "settings")
	return isData && byName && !IsAside(file) && !strings.HasPrefix(file, ".")
}

// SharedSettings are the files that hold the settings of many tools, each in a section of its own.
var SharedSettings = list{"pyproject.toml", "setup.cfg", "tox.ini"}

// GeneratedInPackages are files in node_modules that show what a package's generator last worked from.
var GeneratedInPackages = list{".prisma/client/schema.prisma"}

// Drives reports whether a tool tests through a browser or a server, which only a check that names it does.
func (t *Tool) Drives() bool { return t.Reads == ReadsRepository }

// IsTest reports whether one of the language's files may be a test, or help one.
func (l *Language) IsTest(file string) bool {
	if l == GoSource {
		return strings.HasSuffix(file, "_test.go")
	}
	return !l.IsSettings(file) && slices.ContainsFunc(strings.FieldsFunc(file, isSeparator), func(word string) bool {
		return slices.Contains(list{"test", "tests", "spec", "specs", "e2e", "cy"}, word)
	})
}

// IsTest reports whether a source file of any language may be a test, or help one.
func IsTest(file string) bool {
	if slices.Contains(OtherSources, path.Ext(file)) {
		return OtherSource.IsTest(file)
	}
	language := LanguageOf(file)
	return language != nil && language.IsTest(file)
}

// IsSettingsModule reports whether a file is one that Django may load as its settings.
func IsSettingsModule(file string) bool {
	return path.Ext(file) == ".py" && !IsAside(file) && (strings.Contains(path.Base(file), "settings") || inFolderNamed(file, "settings"))
}

func isSeparator(r rune) bool { return r == '/' || r == '.' || r == '_' || r == '-' }

// InSourceFolder reports whether a file lies in a folder from which frameworks load code without any file naming it.
func InSourceFolder(file string) bool {
	return !IsAside(file) && inFolderNamed(file, "src", "lib", "app", "server", "pages", "components", "composables", "plugins", "utils")
}

// IsAside reports whether a path lies in a folder that, by its name, isn't part of the product or its tests.
func IsAside(path string) bool {
	return inFolderNamed(path+"/", "scripts", "docs", "website", "examples", "example", "playground", "benchmarks", "bench", "templates")
}

func inFolderNamed(file string, names ...string) bool {
	folders := strings.Split(file, "/")
	return slices.ContainsFunc(folders[:len(folders)-1], func(folder string) bool { return slices.Contains(names, folder) })
}

// Setting returns one of go's variables: the environment's, or else the one that go env -w wrote.
func Setting(name string, env []string) string { return readGoSettings(env).get(name) }

// OtherSources are the extensions of the languages that OtherSource stands for.
var OtherSources = list{
	".rb", ".rake", ".erb", ".java", ".kt", ".kts", ".scala", ".groovy", ".gradle", ".cs", ".fs", ".swift", ".m", ".php",
	".ex", ".exs", ".dart", ".zig", ".c", ".cc", ".cpp", ".lua", ".pl", ".pm", ".bats",
}

// incidental are the variables, besides the Harmless ones, that tell of a person's machine and not of the check.
// A * stands for any start or end.
var incidental = list{
	// Locations.
	"PATHEXT", "HOME", "HOMEDRIVE", "HOMEPATH", "PWD", "OLDPWD", "CDPATH", "TMPDIR", "TMP", "TEMP", "XDG_*", "*APPDATA",
	"USERPROFILE", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PROGRAMDATA", "PROGRAMFILES*", "LD_LIBRARY_PATH", "DYLD_*",
	"PKG_CONFIG_PATH", "MANPATH", "GOROOT", "GOTMPDIR", "NODE_PATH", "NVM_*", "FNM_*", "VOLTA_HOME", "BUN_INSTALL", "COREPACK_*",
	"VIRTUAL_ENV*", "CONDA_*", "PYENV_*", "ASDF_*", "MISE_*", "DIRENV_*", "HOMEBREW_*", "JAVA_HOME", "GEM_HOME", "GEM_PATH",
	"GITHUB_WORKSPACE", "GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "RUNNER_TEMP", "CI_PROJECT_DIR",
	// The person, the session and the terminal.
	"USER", "USERNAME", "LOGNAME", "HOSTNAME", "COMPUTERNAME", "SHELL", "SHLVL", "EDITOR", "VISUAL", "PAGER", "GIT_PAGER",
	"GIT_EDITOR", "LESS", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_*", "SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_TTY", "SSH_CONNECTION",
	"SSH_CLIENT", "GPG_TTY", "TERM_PROGRAM*", "TERM_SESSION_ID", "TERMINFO*", "TERMINAL_EMULATOR", "LINES", "TMUX*", "STY",
	"WT_SESSION", "ITERM_*", "KITTY_*", "WEZTERM_*", "VSCODE_*", "WSL_*",
	// Locale, proxies, colours and memory.
	"LANG", "LANGUAGE", "LC_*", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_*", "NODE_EXTRA_CA_CERTS",
	"COLORFGBG", "NODE_DISABLE_COLORS", "LS_COLORS", "GOMEMLIMIT", "GOGC", "GOMAXPROCS",
	// What shells, make and package managers set for what they start, whatever it was before.
	"BASH_*", "OSTYPE", "RANDOM", "IFS", "UID", "EUID", "MAKE", "MAKEFLAGS", "MAKELEVEL", "MAKECMDGOALS", "MAKEFILE_LIST", "CURDIR",
	"INIT_CWD", "NPM_PACKAGE_*", "NPM_LIFECYCLE_*", "NPM_EXECPATH", "NPM_NODE_EXECPATH", "NPM_COMMAND", "NPM_CONFIG_USER_AGENT",
	"NPM_CONFIG_REGISTRY",
}

// Incidental reports whether a variable is about locations, the terminal, locale, proxies, colours or memory, and so is no condition.
func Incidental(name string) bool {
	name = strings.ToUpper(name)
	// A job may set these at no risk, but code that reads them may act on them.
	if name == "CI" || name == "NODE_OPTIONS" || strings.HasSuffix(name, "_VERSION") && name != "TERM_PROGRAM_VERSION" {
		return false
	}
	return Harmless(name, "") || slices.ContainsFunc(incidental, func(pattern string) bool {
		if start, open := strings.CutSuffix(pattern, "*"); open {
			return strings.HasPrefix(name, start)
		}
		if end, open := strings.CutPrefix(pattern, "*"); open {
			return strings.HasSuffix(name, end)
		}
		return name == pattern
	})
}

// incidentalNodeOptions are about memory and certificates.
var incidentalNodeOptions = Flags{"--max-old-space-size", "--max-semi-space-size", "--use-openssl-ca", "--use-system-ca"}

// Essence returns a variable's value without what changes no verdict. set is false if the rest acts as no value at all.
func Essence(name, value string) (essence string, set bool) {
	switch {
	case name == "NODE_OPTIONS":
		options := slices.DeleteFunc(strings.Fields(value), func(option string) bool {
			return incidentalNodeOptions.In([]string{strings.ReplaceAll(option, "_", "-")})
		})
		return strings.Join(options, " "), len(options) > 0
	case name == "CI" && (value == "1" || strings.EqualFold(value, "true")):
		return "true", true
	case name == "PYTHONPATH":
		return value, value != ""
	}
	return value, true
}
