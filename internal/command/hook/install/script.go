package install

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The lines from begin to end are hushrun's, in a script or in YAML. A file
// that holds nothing else but header is hushrun's as a whole.
const (
	begin  = "# hushrun: begin. `hushrun hook uninstall` removes these lines."
	end    = "# hushrun: end."
	header = "#!/bin/sh\n# Made by `hushrun hook install`.\n"

	packageBin = "node_modules/.bin/hushrun"
	searchPath = packageBin + " hushrun"
	// askTracked is the arguments with which git exits 1 only if it tracks nothing in
	// node_modules, in any case of letters, nor a link or a submodule of that name.
	askTracked = "-c core.fsmonitor=false --icase-pathspecs ls-files --error-unmatch node_modules"
	// asideSuffix marks a hook that was moved, since no lines could be added to it.
	asideSuffix = ".before-hushrun"
)

// function defines a shell function that fails only when hushrun refuses the
// push. Each line is a whole command, so that they can be joined into one.
//
// A checkout alone must not choose what a push starts, so where git tracks
// node_modules, no hushrun in there is used, even if PATH leads to it.
func function(binary string) []string {
	places := searchPath
	if binary != "" {
		places += " '" + strings.ReplaceAll(filepath.ToSlash(binary), "'", `'\''`) + "'"
	}
	return []string{
		`hushrun_pre_push() {`,
		`  hushrun_status=1;`,
		`  [ ! -e ` + packageBin + ` ] || { git ` + askTracked + ` >/dev/null 2>&1 && hushrun_status=0 || hushrun_status=$?; };`,
		`  for hushrun_bin in ` + places + `; do`,
		`    [ "$hushrun_status" = 1 ] || case $(command -v "$hushrun_bin") in *node_modules/*) continue ;; esac;`,
		`    case $hushrun_bin in */*) [ -f "$hushrun_bin" ] && [ -x "$hushrun_bin" ] ;; ` +
			`*) command -v hushrun >/dev/null ;; esac || continue;`,
		`    "$hushrun_bin" hook pre-push "$@" && return 0 || hushrun_status=$?;`,
		fmt.Sprintf(`    [ "$hushrun_status" != %d ] || return 1;`, RefuseStatus),
		`    echo "hushrun: this push wasn't checked: the hook ended with status $hushrun_status" >&2; return 0;`,
		`  done;`,
		`  echo "hushrun: this push wasn't checked: hushrun isn't on PATH, or in a node_modules that git doesn't track" >&2;`,
		`}`,
	}
}

// recordedBinary returns the path that function was given, from text that holds it.
func recordedBinary(text string) string {
	_, after, _ := strings.Cut(text, searchPath+" '")
	quoted, _, _ := strings.Cut(after, "'; do")
	return strings.ReplaceAll(quoted, `'\''`, "'")
}

// configCommand is the hook as one line, to which git appends "$@".
func configCommand(binary string) string {
	lines := function(binary)
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.Join(lines, " ") + "; hushrun_pre_push"
}

// block is the hook as lines for the top of a shell script. It reads stdin and
// puts it back for the lines below, and is safe under set -eu and a bare PATH.
// The usual push, of one ref, is read with no process.
func block(binary string, tail ...string) string {
	return strings.Join(slices.Concat([]string{begin}, function(binary), []string{
		`if IFS= read -r hushrun_refs && IFS= read -r hushrun_next; then`,
		`  hushrun_refs=$(printf '%s\n' "$hushrun_refs" "$hushrun_next"; command -p cat 2>/dev/null || cat) || :`,
		`fi`,
		`hushrun_with_refs() {`,
		`  [ -n "$hushrun_refs" ] || { "$@" </dev/null; return; }`,
		`  "$@" <<HUSHRUN`, `$hushrun_refs`, `HUSHRUN`,
		`}`,
		`hushrun_with_refs hushrun_pre_push "$@" || exit 1`,
		`[ -z "$hushrun_refs" ] || exec <<HUSHRUN`, `$hushrun_refs`, `HUSHRUN`,
	}, tail, []string{end, ""}), "\n")
}

// lfsTail stands in for Git LFS's hook, which LFS won't install over ours.
// Without it, a repository that took up LFS later would push pointers alone.
func lfsTail() []string {
	return []string{
		`if command -v git-lfs >/dev/null; then`,
		`  hushrun_git=${GIT_DIR:-.git}`,
		`  [ -d "$hushrun_git/objects" ] || hushrun_git=$(git rev-parse --git-common-dir)`,
		`  [ ! -d "$hushrun_git/lfs/objects" ] || hushrun_with_refs git lfs pre-push "$@" || exit`,
		`fi`,
	}
}

// asideTail runs the hook that was moved aside under the given name.
func asideTail(name string) string {
	return fmt.Sprintf(`[ ! -x "${0%%/*}/%s" ] || exec "${0%%/*}/%[1]s" "$@"`, name)
}

// asideName returns the hook that text runs through asideTail, or "".
func asideName(text string) string {
	for _, name := range []string{hookName + asideSuffix, legacyName + asideSuffix} {
		if strings.Contains(text, asideTail(name)) {
			return name
		}
	}
	return ""
}

// cutBlock returns what lies around hushrun's lines, whatever their indentation
// and line endings have become.
func cutBlock(text string) (before, after string, found bool) {
	start, offset := -1, 0
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == begin:
			start = offset
		case trimmed == end && start >= 0:
			return text[:start], text[offset+len(line):], true
		}
		offset += len(line)
	}
	return text, "", false
}

func hasBlock(text string) bool {
	_, _, found := cutBlock(text)
	return found
}

// withBlock replaces hushrun's lines in a script, or adds them below its first line.
func withBlock(script, block string) string {
	if before, after, found := cutBlock(script); found {
		if unixLines(script) == unixLines(before+block+after) {
			return script
		}
		return before + block + after
	}
	at, offset := 0, 0
	for line := range strings.Lines(script) {
		offset += len(line)
		// husky 8's line starts the script anew, so what is above it runs twice.
		shebang := offset == len(line) && strings.HasPrefix(line, "#!")
		restarts := strings.HasPrefix(line, ". ") && strings.Contains(line, "_/husky.sh")
		if (shebang || restarts) && strings.HasSuffix(line, "\n") {
			at = offset
		}
	}
	return script[:at] + block + script[at:]
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// isShell reports whether a hook is run by a POSIX shell, as git does with text
// that names no interpreter.
func isShell(text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	command, ok := strings.CutPrefix(first, "#!")
	if !ok {
		return !strings.Contains(text, "\x00")
	}
	for word := range strings.FieldsSeq(command) {
		if program := path.Base(word); program != "env" && word[0] != '-' {
			return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh"}, program)
		}
	}
	return false
}
