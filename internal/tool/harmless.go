package tool

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/script/expr"
)

// Harmless reports whether a variable leaves alone what a check checks: it
// is about colours, caches, telemetry, installing, or hushrun itself.
func Harmless(name, value string) bool {
	name = strings.ToUpper(name)
	if name == "NODE_OPTIONS" {
		changesMore := func(option string) bool { return !strings.HasPrefix(option, "--max-old-space-size=") }
		return expr.Known(value) && !slices.ContainsFunc(strings.Fields(strings.ReplaceAll(value, "_", "-")), changesMore)
	}
	endsWith := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	return slices.Contains(harmlessNames, name) || strings.HasPrefix(name, "HUSHRUN_") || slices.ContainsFunc(harmlessEndings, endsWith)
}

// ChoosesLocale reports whether a variable picks a language or a region, and not just an encoding.
func ChoosesLocale(name, value string) bool {
	locale, _, _ := strings.Cut(value, ".")
	return (name == "LANG" || strings.HasPrefix(name, "LC_")) && !slices.Contains(list{"", "C", "POSIX", "en_US"}, locale)
}

var harmlessEndings = list{
	"_CACHE_DIR", "_CACHE_FOLDER", "_TELEMETRY_DISABLED", "_TELEMETRY_DISABLE", "_TELEMETRY_OPTOUT", "_DISABLE_TELEMETRY",
}

var harmlessNames = list{
	"CI", "PATH", "TERM", "COLORTERM", "COLUMNS", "FORCE_COLOR", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "PY_COLORS",
	"MYPY_FORCE_COLOR", "DEBIAN_FRONTEND", "CARGO_TERM_COLOR", "CARGO_TERM_VERBOSE", "CARGO_INCREMENTAL", "CARGO_HOME",
	"CARGO_TARGET_DIR", "CARGO_NET_RETRY", "CARGO_REGISTRIES_CRATES_IO_PROTOCOL", "RUSTUP_HOME", "RUSTUP_MAX_RETRIES", "RUST_BACKTRACE",
	"SCCACHE_DIR", "SCCACHE_GHA_ENABLED", "CCACHE_DIR", "GOPATH", "GOBIN", "GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB",
	"GOLANGCI_LINT_CACHE", "XDG_CACHE_HOME", "DO_NOT_TRACK", "SCARF_ANALYTICS", "NG_CLI_ANALYTICS", "HOMEBREW_NO_ANALYTICS",
	"HOMEBREW_NO_AUTO_UPDATE", "NO_UPDATE_NOTIFIER", "HUSKY", "LEFTHOOK", "SKIP_INSTALL_SIMPLE_GIT_HOOKS", "PUPPETEER_SKIP_DOWNLOAD",
	"PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "PLAYWRIGHT_BROWSERS_PATH", "CYPRESS_INSTALL_BINARY", "NPM_CONFIG_CACHE", "NPM_CONFIG_AUDIT",
	"NPM_CONFIG_FUND", "NPM_CONFIG_COLOR", "NPM_CONFIG_PROGRESS", "NPM_CONFIG_LOGLEVEL", "NPM_CONFIG_UPDATE_NOTIFIER", "PNPM_HOME",
	"STORE_PATH", "YARN_ENABLE_GLOBAL_CACHE", "YARN_ENABLE_TELEMETRY", "COREPACK_ENABLE_DOWNLOAD_PROMPT",
	"FORCE_JAVASCRIPT_ACTIONS_TO_NODE24", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PIP_DISABLE_PIP_VERSION_CHECK",
	"PIP_NO_PYTHON_VERSION_WARNING", "PIP_PROGRESS_BAR", "PIP_ROOT_USER_ACTION", "UV_FROZEN", "UV_LOCKED", "UV_LINK_MODE",
	"UV_NO_PROGRESS", "POETRY_VIRTUALENVS_IN_PROJECT", "PRE_COMMIT_HOME", "BUNDLE_PATH", "BUNDLE_JOBS", "GRADLE_USER_HOME",
	"DOTNET_NOLOGO", "DOTNET_SKIP_FIRST_TIME_EXPERIENCE", "NUGET_PACKAGES", "GIT_DEPTH", "GIT_STRATEGY", "GIT_SUBMODULE_STRATEGY",
	"FF_USE_FASTZIP", "NODE_VERSION", "GO_VERSION", "PYTHON_VERSION", "PNPM_VERSION", "BUN_VERSION", "UV_VERSION", "JAVA_VERSION",
	"RUST_VERSION", "GOLANGCI_LINT_VERSION", "TURBO_TOKEN", "TURBO_TEAM", "NX_CLOUD_ACCESS_TOKEN", "CODECOV_TOKEN",
}
