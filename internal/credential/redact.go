package credential

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/api"
)

const (
	mask = "***"
	// minSecret is the shortest variable that is searched for. Shorter values,
	// such as "true", turn up in commands by chance.
	minSecret = 6
)

// secretName matches the name of a flag, variable or header that holds a secret.
const secretName = `[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|dsn|apikey|[_.-](?:key|pass|pwd|pat|auth))(?:[_.-][\w.-]*)?`

// tokenShapes matches the tokens of well-known services.
const tokenShapes = `\b(?:hr[uacs]_|gh[pousr]_|github_pat_|glpat-|npm_|xox[a-z]-|sk-|[sr]k_(?:live|test)_|AKIA|ASIA|AIza|eyJ)[\w.-]{16,}`

// Redact joins a command's words into a line that may leave this machine. It
// masks the values of secret-looking variables in environ, whatever follows a
// secret-looking name, passwords in addresses, and tokens of well-known shapes.
func Redact(args, environ []string) string {
	const value = `(?:"[^"]*"|'[^']*'|[^\s&;]+)`
	var (
		named   = regexp.MustCompile(`(?i)^` + secretName + `$`)
		userOpt = regexp.MustCompile(`^(?:-u|--user)$`)
		whole   = regexp.MustCompile(`(?is)^(` + secretName + `\s*[=:]\s*)(?:\S+|[^&;|]+)$`)
		inside  = regexp.MustCompile(`(?i)(` + secretName + `["']?\s*[=:]\s*(?:(?:bearer|basic|token)\s+)?|(?:^|\s)-` + secretName + `\s+|\bbearer\s+|\s(?:-u|--user)\s+[^\s:]*:)` + value)
		address = regexp.MustCompile(`(://)[^/\s]+@`)
		shaped  = regexp.MustCompile(`(?s)-----BEGIN .*|` + tokenShapes)
	)
	known := secretValues(environ, named)
	words := make([]string, len(args))
	for i, word := range args {
		word = known.Replace(word)
		switch {
		case i > 0 && strings.HasPrefix(args[i-1], "-") && named.MatchString(args[i-1]) && !strings.HasPrefix(word, "--"):
			word = mask
		case i > 0 && userOpt.MatchString(args[i-1]) && strings.Contains(word, ":"):
			word = mask
		}
		word = shaped.ReplaceAllString(word, mask)
		word = address.ReplaceAllString(word, "${1}"+mask+"@")
		word = whole.ReplaceAllString(word, "${1}"+mask)
		word = inside.ReplaceAllString(word, "${1}"+mask)
		if word == "" || strings.ContainsAny(word, " \t\n\"'") {
			word = strconv.Quote(word)
		}
		words[i] = word
	}
	return api.Printable(strings.Join(words, " "), api.MaxCommand)
}

func secretValues(environ []string, named *regexp.Regexp) *strings.Replacer {
	var values, pairs []string
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= minSecret && named.MatchString(name) {
			values = append(values, value)
		}
	}
	// Longest first, so that a secret which starts with another is masked whole.
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, value := range values {
		pairs = append(pairs, value, mask)
	}
	return strings.NewReplacer(pairs...)
}
