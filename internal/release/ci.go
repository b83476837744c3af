package release

import (
	"cmp"
	"strings"

	"github.com/hushrun/hushrun/packaging"
)

// GitHubShell is the shell for a step that runs GitHubScript. Alpine has no bash,
// and plain "sh" isn't a known name on Windows, where Git's sh is on PATH.
const GitHubShell = "sh {0}"

// GitHubScript returns the lines of a step that puts hushrun on PATH for the rest
// of the job, or else a stand-in that runs wrapped commands bare. The step doesn't
// fail. It must follow the checkout if the source is in the repository.
func (s Source) GitHubScript() string {
	return `mkdir -p "$RUNNER_TEMP/hushrun" && cd "$RUNNER_TEMP/hushrun" && echo "$RUNNER_TEMP/hushrun" >>"$GITHUB_PATH" || exit 0` + "\n" +
		standIn(` && echo '@sh "%~dp0hushrun" %*' >hushrun.cmd`) + s.install("GITHUB_WORKSPACE")
}

// GitLabScript is GitHubScript for one item of a before_script, in any POSIX
// shell. It leaves the job's directory and shell options as they were.
func (s Source) GitLabScript() string { return gitLabScript(s.install("CI_PROJECT_DIR")) }

func gitLabScript(install string) string {
	return `hushrun_dir=$(mktemp -d) && export PATH="$hushrun_dir:$PATH" && (cd "$hushrun_dir" || exit` + "\n" +
		standIn("") + install + ") || true\n"
}

// standIn is written before anything is downloaded, so that no way of failing
// leaves a job without one. It doesn't hide a hushrun that the runner has.
func standIn(more string) string {
	return "command -v hushrun >/dev/null || { cat >hushrun && chmod +x hushrun" + more + "; } <<'EOF'\n" + packaging.Bare + "EOF\n"
}

// install returns the lines that replace the stand-in in the working directory.
// The variable named by checkout holds the repository's root.
func (s Source) install(checkout string) string {
	from := quote(s.Location)
	if s.Local && !s.absolute() {
		from = `"$` + checkout + `"/` + from
	}
	var command string
	switch {
	case s.Kind == None:
		return ""
	case s.Kind == Origin:
		from, command = `"$`+checkout+`"/`+InstallScript, `sh "$from" .`
	case s.Kind == Git:
		command = `git init -q src && cd src && GIT_TERMINAL_PROMPT=0 git fetch -q --depth 1 "$from" ` + cmp.Or(s.ref, "HEAD") +
			" && git checkout -q FETCH_HEAD &&\n" +
			"  { [ -d bin ] || CGO_ENABLED=0 GOFLAGS='' GOOS='' GOARCH='' GOWORK=off go build -trimpath -o bin/ ./cmd/hushrun; }" +
			" && rm -f ../hushrun && cp -R bin/. .."
	case s.Kind == Tarball && s.Local:
		command = `cp "$from" got && ` + unpack
	case s.Kind == Tarball:
		command = download("") + " &&\n  " + unpack
	case s.Local:
		command = `sh "$from/install.sh" --from "$from" --to .`
	default:
		command = fromRelease()
	}
	return attempt(from, command)
}

// unpack tests the whole tarball first, so that a damaged one replaces nothing.
const unpack = "gzip -t <got && tar -xzof got --strip-components=2 package/bin"

// download bounds wget from outside, since some builds of BusyBox crash on -T.
func download(file string) string {
	return `{ curl -fsSLm60 -o got "$from` + file + `" || timeout 60 wget -qO got "$from` + file + `"; } 2>/dev/null`
}

func fromRelease() string {
	return download("/install.sh") + " &&\n" + `  sh got --from "$from" --to .`
}

func attempt(from, command string) string {
	return "from=" + from + "\n" + command + ` || echo "hushrun: couldn't be installed from $from" >&2` + "\n"
}

// quote is for any POSIX shell, where shell.Quote may use the escapes of bash.
func quote(text string) string {
	if strings.Trim(text, alphanumeric+"-._:/%+@") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
