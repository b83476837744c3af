package tool

import (
	"slices"
	"strings"
)

// InnerCache is a tool's own cache of verdicts.
type InnerCache struct {
	// Name is what a line calls it.
	Name string
	// With one of On, it uses File, or the place that one of FileOptions names.
	On, FileOptions Flags
	File            string
	// A cache without a File is used by every run of tests, unless one of Off is among the arguments
	// or in OffVariable. Only the output shows whether it answered. OffValue in OffVariable turns it off.
	Off                   Flags
	Used                  *Sign
	OffVariable, OffValue string
}

// Sign is what a tool prints when something has happened.
type Sign struct {
	Text string
	// Summary is printed by every run that would have printed Text too. Without it, the lack of Text shows nothing.
	Summary string
}

// IgnoreScripts is the setting with which a package manager leaves out the scripts before and after the one that it was asked for.
const IgnoreScripts = "ignore-scripts"

// ShimSettings are the files in which version managers keep a user's choice of versions.
var ShimSettings = list{"~/.tool-versions", "~/.config/mise/config.toml"}

// OtherSources are the extensions of the languages that OtherSource stands for.
var OtherSources = list{
	".rb", ".rake", ".erb", ".java", ".kt", ".kts", ".scala", ".groovy", ".gradle", ".cs", ".fs", ".swift", ".m", ".php",
	".ex", ".exs", ".dart", ".zig", ".c", ".cc", ".cpp", ".lua", ".pl", ".pm", ".bats",
}

// incidental are the variables that tell of a person's machine and not of the check. A * stands for any start or end.
var incidental = list{
	// Locations.
	"PATH", "PATHEXT", "HOME", "HOMEDRIVE", "HOMEPATH", "PWD", "OLDPWD", "CDPATH", "TMPDIR", "TMP", "TEMP", "XDG_*", "*APPDATA", "USERPROFILE",
	"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PROGRAMDATA", "PROGRAMFILES*", "LD_LIBRARY_PATH", "DYLD_*", "PKG_CONFIG_PATH", "MANPATH",
	"GOROOT", "GOPATH", "GOBIN", "GOCACHE", "GOMODCACHE", "GOTMPDIR", "NODE_PATH", "NVM_*", "FNM_*", "VOLTA_HOME", "PNPM_HOME", "BUN_INSTALL",
	"COREPACK_*", "VIRTUAL_ENV*", "CONDA_*", "PYENV_*", "ASDF_*", "MISE_*", "DIRENV_*", "HOMEBREW_*", "JAVA_HOME", "GEM_HOME", "GEM_PATH",
	"CARGO_HOME", "RUSTUP_HOME", "*_CACHE_DIR", "GITHUB_WORKSPACE", "GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH",
	"RUNNER_TEMP", "CI_PROJECT_DIR",
	// The person, the session and the terminal.
	"USER", "USERNAME", "LOGNAME", "HOSTNAME", "COMPUTERNAME", "SHELL", "SHLVL", "EDITOR", "VISUAL", "PAGER", "GIT_PAGER", "GIT_EDITOR",
	"LESS", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_*", "SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_TTY", "SSH_CONNECTION", "SSH_CLIENT", "GPG_TTY",
	"TERM", "TERM_PROGRAM*", "TERM_SESSION_ID", "TERMINFO*", "TERMINAL_EMULATOR",
	"COLUMNS", "LINES", "TMUX*", "STY", "WT_SESSION", "ITERM_*", "KITTY_*", "WEZTERM_*", "VTE_VERSION", "VSCODE_*", "WSL_*",
	// Locale, proxies, colours and memory.
	"LANG", "LANGUAGE", "LC_*", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "GOPROXY", "SSL_CERT_*", "NODE_EXTRA_CA_CERTS",
	"COLORTERM", "COLORFGBG", "CLICOLOR*", "NO_COLOR", "*FORCE_COLOR", "CARGO_TERM_COLOR", "PY_COLORS", "NODE_DISABLE_COLORS", "LS_COLORS",
	"GOMEMLIMIT", "GOGC", "GOMAXPROCS",
	// What shells, make and package managers set for what they start, whatever it was before.
	"BASH_*", "OSTYPE", "RANDOM", "IFS", "UID", "EUID", "MAKE", "MAKEFLAGS", "MAKELEVEL", "MAKECMDGOALS", "MAKEFILE_LIST", "CURDIR", "INIT_CWD",
	"NPM_PACKAGE_*", "NPM_LIFECYCLE_*", "NPM_EXECPATH", "NPM_NODE_EXECPATH", "NPM_COMMAND", "NPM_CONFIG_USER_AGENT", "NPM_CONFIG_REGISTRY",
	"HUSHRUN_*",
}

// Incidental reports whether a variable is about locations, the terminal, locale, proxies, colours or memory, and so is no condition.
func Incidental(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(incidental, func(pattern string) bool {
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
