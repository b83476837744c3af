// Package mask hides secrets in what a command printed, and in its words.
//
// Go's regular expressions read only a few megabytes a second, and compiling
// one shows in a short run. So each is compiled when first needed, and only
// sees text that has passed a quicker test.
package mask

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	hidden = "***"
	// minSecret is the length of the shortest value that is hidden. Shorter ones, such as "true", turn up by chance.
	minSecret = 6
)

var (
	secretName = compileOnce(`(?i)^[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|dsn|apikey` +
		`|[_.-](?:key|pass|pwd|pat|auth))(?:[_.-][\w.-]*)?$`)
	secretNameHints = []string{"token", "secret", "pass", "credential", "auth", "cookie", "dsn", "key", "pwd", "pat"}

	knownToken = compileOnce(`\b(?:hr[uacs]_|gh[pousr]_|github_pat_|glpat-|npm_|xox[a-z]-|sk-` +
		`|[sr]k_(?:live|test)_|AKIA|ASIA|AIza|eyJ)[\w.-]{16,}`)
	knownTokenHints = []string{"hr", "gh", "github_", "glpat-", "npm_", "xox", "sk-", "k_live_", "k_test_", "AKIA", "ASIA", "AIza", "eyJ"}

	passwordInAddress = compileOnce(`^[^/\s:@]*:([^/\s]+)@`)
	tokenInHeader     = compileOnce(`(?i)^["']?\s*[=:]\s*["']?(?:bearer|basic|token)\s+([^\s"']+)`)
)

func compileOnce(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Output hides the secrets in what a command printed: the values of variables
// and flags with names like a secret's, values announced with GitHub's add-mask,
// private keys, passwords in addresses, and the tokens of well-known services.
func Output(text []byte, args, environ []string) []byte {
	secrets := givenSecrets(args, environ)
	for _, rest := range bytes.Split(text, []byte("::add-mask::"))[1:] {
		announced, _, _ := bytes.Cut(rest, []byte("\n"))
		secrets = append(secrets, string(bytes.TrimSpace(announced)))
	}
	// Looking for a few values one by one is far quicker than the replacer, which reads the text once for any number.
	if len(secrets) <= 32 {
		secrets = slices.DeleteFunc(secrets, func(secret string) bool { return !bytes.Contains(text, []byte(secret)) })
	}
	return hide(text, replacerOf(secrets))
}

func hide(text []byte, secrets *strings.Replacer) []byte {
	text = hidePrivateKeys(text)
	text = []byte(secrets.Replace(string(text)))
	text = hideAfter(text, "://", passwordInAddress)
	text = hideAfter(text, "uthorization", tokenInHeader)
	text = hideAfter(text, "UTHORIZATION", tokenInHeader)
	return hideWords(text)
}

// givenSecrets returns the values of the variables and flags whose names look like a secret's.
func givenSecrets(args, environ []string) (secrets []string) {
	pairs := slices.Concat(environ, args)
	for i := 1; i < len(args); i++ {
		if strings.HasPrefix(args[i-1], "-") && !strings.HasPrefix(args[i], "-") {
			pairs = append(pairs, args[i-1]+"="+args[i])
		}
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if len(value) < minSecret || !namesSecret(name) {
			continue
		}
		secrets = append(secrets, value)
		// A value of several lines may be printed indented, or with other line ends.
		for line := range strings.Lines(value) {
			secrets = append(secrets, strings.TrimSpace(line))
		}
	}
	return secrets
}

func replacerOf(secrets []string) *strings.Replacer {
	// The longest goes first, so that a secret which starts with another is hidden whole.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			pairs = append(pairs, secret, hidden)
		}
	}
	return strings.NewReplacer(pairs...)
}

// IsSecret reports whether a variable holds a secret, by its name or by the shape of its value.
func IsSecret(name, value string) bool {
	if value == "" || strings.EqualFold(value, "true") || strings.EqualFold(value, "false") {
		return false
	}
	return namesSecret(name) || string(hide([]byte(value), strings.NewReplacer())) != value
}

func namesSecret(name string) bool {
	return containsAny(strings.ToLower(name), secretNameHints) && secretName().MatchString(name)
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// hideAfter hides the group of a pattern that follows a marker.
func hideAfter(text []byte, marker string, pattern func() *regexp.Regexp) []byte {
	parts := bytes.Split(text, []byte(marker))
	for i := 1; i < len(parts); i++ {
		part := parts[i]
		if at := pattern().FindSubmatchIndex(part[:min(len(part), 8<<10)]); at != nil {
			parts[i] = slices.Concat(part[:at[2]], []byte(hidden), part[at[3]:])
		}
	}
	return bytes.Join(parts, []byte(marker))
}

// hideWords hides the tokens of well-known services, and what follows a secret's name and "=".
func hideWords(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for len(text) > 0 {
		start := 0
		for start < len(text) && !inWord(text[start]) {
			start++
		}
		end := start
		for end < len(text) && inWord(text[end]) {
			end++
		}
		word := text[start:end]
		out = append(out, text[:start]...)
		out = appendWithoutTokens(out, word)
		text = text[end:]
		if len(word) >= 100 || len(text) == 0 || text[0] != '=' || !namesSecret(string(word)) {
			continue
		}
		value := bytes.TrimLeft(text, `="'`)
		length := bytes.IndexAny(value, " \t\r\n&;\"'\x1b")
		if length < 0 {
			length = len(value)
		}
		if length >= minSecret {
			out = append(out, text[:len(text)-len(value)]...)
			out = append(out, hidden...)
			text = value[length:]
		}
	}
	return out
}

func appendWithoutTokens(out, word []byte) []byte {
	if len(word) <= 16 || !containsAny(string(word), knownTokenHints) {
		return append(out, word...)
	}
	// A colour's escape ends in digits and "m", which would hide where the token starts.
	if rest, coloured := bytes.CutPrefix(bytes.TrimLeft(word, "0123456789"), []byte("m")); coloured {
		out = append(out, word[:len(word)-len(rest)]...)
		word = rest
	}
	return append(out, knownToken().ReplaceAll(word, []byte(hidden))...)
}

func inWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '.' || c == '-'
}

// hidePrivateKeys hides the body of each PEM private key. One that doesn't end is hidden for as long as a key can be.
func hidePrivateKeys(text []byte) []byte {
	const marker, longest = "PRIVATE KEY-----", 16 << 10
	parts := bytes.Split(text, []byte(marker))
	for i, before := range slices.Clone(parts[:len(parts)-1]) {
		if !bytes.Contains(before[max(0, len(before)-32):], []byte("-----BEGIN ")) {
			continue
		}
		body := parts[i+1]
		end := bytes.Index(body, []byte("-----END "))
		if end < 0 || end > longest {
			end = min(len(body), longest)
		}
		parts[i+1] = append([]byte(hidden), body[end:]...)
	}
	return bytes.Join(parts, []byte(marker))
}
