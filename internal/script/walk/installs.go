package walk

import (
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/tool"
)

// installsPinned reports whether a command installs what a file of the repository pins.
func (r *Reader) installsPinned(use tool.Use, words []string, dir string) bool {
	switch {
	case use.Lockfile == "" && !use.Requirements:
		return false
	case hasAny(words, "-U", "--upgrade", "--upgrade-package", "--resolution", "--prerelease"):
		return use.Is("pip") && len(words) == 4 && slices.Contains(words, "pip") // pip upgrades only itself
	case use.Lockfile != "":
		return r.Packages.HasAbove(dir, use.Lockfile)
	}
	for i := slices.Index(words, "install") + 1; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-r" && i+1 < len(words):
			i++
			if file := r.file(dir, words[i]); file == nil || !allPinned(file.Text) {
				return false
			}
		case !strings.HasPrefix(word, "-") && !strings.Contains(word, "==") && word != "pip" && !tool.Named(word).UsesProjectEnvironment:
			return false
		}
	}
	return true
}

func allPinned(requirements string) bool {
	for line := range strings.Lines(requirements) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if line != "" && !strings.Contains(line, "==") && !strings.HasPrefix(line, "--hash") {
			return false
		}
	}
	return true
}

// installsTool reports whether a command is part of installing hushrun, git or a pinned tool.
func installsTool(words []string) bool {
	mentions := func(parts ...string) bool {
		return tool.HoldsAny(strings.ToLower(strings.Join(words[1:], " ")), parts...)
	}
	putsFiles := runs(words, "curl", "wget", "tar", "unzip", "install", "mv", "cp", "ln", "sh", "bash") ||
		runsVerb(words, "go", "install", "build") || runsVerb(words, "gh", "release") && slices.Contains(words, "download")
	switch last := words[len(words)-1]; {
	case putsFiles && mentions("hushrun") && !slices.Contains(words, "run"):
		return true
	case runs(words, "curl", "wget"):
		return mentions("/download/install.sh", "astral.sh/uv", "sh.rustup.rs", "bun.sh/install", "get.pnpm.io")
	case runsVerb(words, "go", "install"):
		return strings.Contains(last, "@v") || last == "tool"
	case runsVerb(words, "cargo", "install"):
		return hasAny(words, "--locked") && (hasAny(words, "--version") || mentions("@"))
	case runs(words, "apt-get", "apt", "apk"):
		return !slices.ContainsFunc(words[1:], func(word string) bool {
			basic := isOneOf(word, "install", "add", "update", "git", "git-lfs", "curl", "wget", "ca-certificates", "make", "bash")
			return !basic && !strings.HasPrefix(word, "-")
		})
	}
	return false
}

// installsHushrun reports whether a command is plumbing of hushrun's own install step, which works outside the repository.
func (t *walker) installsHushrun(words []string, s scope) bool {
	if t.step == nil || s.via != nil || !strings.Contains(t.step.Script, "command -v hushrun") {
		return false
	}
	unpacks := runs(words, "cat", "cp", "rm", "curl", "wget", "gzip", "tar", "git") || runsVerb(words, "go", "build")
	return runs(words, "mktemp", "mkdir", "echo", "chmod", "command", "exit", "[") ||
		runs(words, "cp") && path.Base(words[len(words)-1]) == "hushrun" ||
		runs(words, "sh") && hasAny(words, "--from") ||
		runs(words, "sh") && len(words) == 3 && strings.Contains(words[1], release.InstallScript) ||
		unpacks && s.dir == expr.Opaque
}
