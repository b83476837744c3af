package mask

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// Checkout is the working tree that a command ran in. The zero value has no files.
type Checkout struct {
	Files fs.FS
	// Dir is the command's directory in Files.
	Dir string
	// Ignores reports whether git ignores a path in Files.
	Ignores func(path string) bool
}

// commonWords are the subcommands, tools and one-dash options of usual checks.
const commonWords = "run test tests check lint vet build fmt format typecheck verify exec all ci true false" +
	" vitest jest mocha playwright eslint prettier biome tsc node npm npx pnpm yarn bun go cargo clippy nextest make" +
	" python python3 pytest ruff mypy tox rspec rubocop rake sh bash -race -run -count -short -tags -timeout -cover ./..."

// callerFiles are where a repository writes its calls of hushrun, from its root or from a check's directory.
const callerFiles = "package.json Makefile makefile GNUmakefile justfile Justfile Taskfile.yml tox.ini pyproject.toml" +
	" .gitlab-ci.yml .github/workflows/*.yml .github/workflows/*.yaml"

const maxCallerFile = 1 << 20

// Command joins a command's words into a line that may leave this machine, and
// stops at the word that reaches limit characters. Nothing can tell a password
// from another word, so it shows only words that are known to be none: the
// program's name, the names of options, common words, the checkout's paths, and
// what the checkout's own calls of hushrun say. Among those it still hides
// whatever Output would.
func (c Checkout) Command(args, environ []string, limit int) string {
	calls := sync.OnceValue(c.calls)
	public := func(word string) bool { return harmless(word) || c.has(word) || standsIn(calls(), word) }
	secrets := replacerOf(givenSecrets(args, environ))
	var words []string
	for i := 0; i < len(args) && limit > 0; i++ {
		word := args[i]
		name, value, assigns := strings.Cut(word, "=")
		switch {
		case public(word):
		case i == 0: // it was started, so it is a file's name
			word = word[strings.LastIndexAny(word, `/\`)+1:]
		case !assigns || !public(name):
			word = hidden
		case !public(value):
			word = name + "=" + hidden
		}
		word = string(hide([]byte(word), secrets))
		if word == "" || strings.ContainsAny(word, " \t\n\"'") {
			word = strconv.Quote(word)
		}
		words = append(words, word)
		limit -= utf8.RuneCountInString(word) + 1
	}
	return strings.Join(words, " ")
}

// harmless reports whether a word is one character, an option's name, or a common word.
func harmless(word string) bool {
	if name, long := strings.CutPrefix(word, "--"); long {
		return strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-") == ""
	}
	return len(strings.TrimPrefix(word, "-")) <= 1 || slices.Contains(strings.Fields(commonWords), word)
}

// has reports whether a word is the path of a file or folder that git doesn't ignore, or Go's pattern for one.
func (c Checkout) has(word string) bool {
	word = strings.TrimSuffix(word, "/...")
	_, exists := c.stat(path.Join(c.Dir, word))
	// In "secret/../src", the dots cancel a name that needn't exist.
	return exists && !path.IsAbs(word) && !strings.Contains(strings.TrimLeft(word, "./"), "/..")
}

func (c Checkout) stat(name string) (fs.FileInfo, bool) {
	if c.Files == nil {
		return nil, false
	}
	info, err := fs.Lstat(c.Files, name)
	return info, err == nil && !c.Ignores(name)
}

// calls returns the lines that name hushrun in the checkout's callerFiles.
func (c Checkout) calls() (lines []string) {
	if c.Files == nil {
		return nil
	}
	var names []string
	for pattern := range strings.FieldsSeq(callerFiles) {
		inRoot, _ := fs.Glob(c.Files, pattern) // the patterns are well formed
		names = append(names, inRoot...)
		names = append(names, path.Join(c.Dir, pattern))
	}
	slices.Sort(names)
	joined := strings.NewReplacer("\\\n", " ", "\\\r\n", " ", `\"`, `"`)
	for _, name := range slices.Compact(names) {
		if info, ok := c.stat(name); !ok || !info.Mode().IsRegular() || info.Size() > maxCallerFile {
			continue
		}
		text, _ := fs.ReadFile(c.Files, name) // what can't be read is masked
		for line := range strings.Lines(joined.Replace(string(text))) {
			if strings.Contains(line, "hushrun") {
				lines = append(lines, " "+line+" ")
			}
		}
	}
	return lines
}

// standsIn reports whether a word is in one of the lines, and not as a part of a longer one.
func standsIn(lines []string, word string) bool {
	const edges = " \t\r\n\"'=;"
	return slices.ContainsFunc(lines, func(line string) bool {
		for rest := line; ; {
			at := strings.Index(rest[1:], word) + 1
			end := at + len(word)
			if at == 0 || end == len(rest) {
				return false
			}
			if strings.IndexByte(edges, rest[at-1]) >= 0 && strings.IndexByte(edges, rest[end]) >= 0 {
				return true
			}
			rest = rest[at:]
		}
	})
}
