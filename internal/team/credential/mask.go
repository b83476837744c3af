package credential

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	mask = "***"
	// minSecret is the shortest variable that is searched for. Shorter values,
	// such as "true", turn up by chance.
	minSecret = 6
)

// secretName matches the name of a flag, variable or header that holds a secret.
const secretName = `[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|dsn|apikey|[_.-](?:key|pass|pwd|pat|auth))(?:[_.-][\w.-]*)?`

// tokenShapes matches the tokens of well-known services.
const tokenShapes = `\b(?:hr[uacs]_|gh[pousr]_|github_pat_|glpat-|npm_|xox[a-z]-|sk-|[sr]k_(?:live|test)_|AKIA|ASIA|AIza|eyJ)[\w.-]{16,}`

// MaskOutput masks the secrets in what a command printed: the values of
// secret-looking variables and flags, those announced with GitHub's add-mask,
// private keys, passwords in addresses, and tokens of well-known shapes.
func MaskOutput(text []byte, args, environ []string) []byte {
	known := slices.Clone(environ)
	for i, word := range args {
		if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.HasPrefix(word, "-") {
			known = append(known, args[i-1]+"="+word)
		}
		known = append(known, word)
	}
	for _, announced := range bytes.Split(text, []byte("::add-mask::"))[1:] {
		value, _, _ := bytes.Cut(announced, []byte("\n"))
		known = append(known, "secret="+strings.TrimSpace(string(value)))
	}
	// A value of several lines may be printed indented, or with other line ends.
	for _, pair := range known {
		if name, value, _ := strings.Cut(pair, "="); strings.Contains(value, "\n") {
			for line := range strings.Lines(value) {
				known = append(known, name+"="+strings.TrimSpace(line))
			}
		}
	}
	text = maskKeys(text)
	known = slices.DeleteFunc(known, func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return len(value) < minSecret || !hinted(name) || !bytes.Contains(text, []byte(value))
	})
	named := lazy(`(?i)^` + secretName + `$`)
	if len(known) > 0 {
		text = []byte(secretValues(known, named()).Replace(string(text)))
	}
	text = maskAfter(text, "://", `^[^/\s:@]*:([^/\s]+)@`)
	const header = `(?i)^["']?\s*[=:]\s*["']?(?:bearer|basic|token)\s+([^\s"']+)`
	text = maskAfter(text, "uthorization", header)
	text = maskAfter(text, "UTHORIZATION", header)
	return maskWords(text, named)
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

// secretWords holds a word of every name that secretName matches.
const secretWords = "token secret pass credential auth cookie dsn key pwd pat"

// hinted is a quick test that a name must pass to match secretName. Go's regexps
// read only a few megabytes a second, and compiling one shows in a short run.
func hinted(name string) bool {
	name = strings.ToLower(name)
	for word := range strings.FieldsSeq(secretWords) {
		if strings.Contains(name, word) {
			return true
		}
	}
	return false
}

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// maskAfter masks the group of a pattern that follows a marker.
func maskAfter(text []byte, marker, pattern string) []byte {
	if !bytes.Contains(text, []byte(marker)) {
		return text
	}
	parts, compiled := bytes.Split(text, []byte(marker)), regexp.MustCompile(pattern)
	for i := 1; i < len(parts); i++ {
		if at := compiled.FindSubmatchIndex(parts[i][:min(len(parts[i]), 8<<10)]); at != nil {
			parts[i] = slices.Concat(parts[i][:at[2]], []byte(mask), parts[i][at[3]:])
		}
	}
	return bytes.Join(parts, []byte(marker))
}

// maskWords masks tokens by their shape, and what follows a secret-looking name and "=".
func maskWords(text []byte, named func() *regexp.Regexp) []byte {
	shaped, masked := lazy(tokenShapes), make([]byte, 0, len(text))
	for len(text) > 0 {
		n := 0
		for n < len(text) && !inWord(text[n]) {
			n++
		}
		masked, text, n = append(masked, text[:n]...), text[n:], 0
		for n < len(text) && inWord(text[n]) {
			n++
		}
		word, rest := text[:n], text[n:]
		if n > 16 && mayBeToken(word) {
			// A colour's escape ends in a letter, which would hide where the word starts.
			digits := len(word) - len(bytes.TrimLeft(word, "0123456789"))
			if digits < n && word[digits] == 'm' {
				masked, word = append(masked, word[:digits+1]...), word[digits+1:]
			}
			word = shaped().ReplaceAll(word, []byte(mask))
		}
		masked, text = append(masked, word...), rest
		if n < 100 && len(rest) > 0 && rest[0] == '=' && hinted(string(word)) && named().Match(word) {
			start := len(rest) - len(bytes.TrimLeft(rest, `="'`))
			end := bytes.IndexAny(rest[start:], " \t\r\n&;\"'\x1b")
			if end < 0 {
				end = len(rest) - start
			}
			if end >= minSecret {
				masked, text = append(append(masked, rest[:start]...), mask...), rest[start+end:]
			}
		}
	}
	return masked
}

func inWord(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '.' || c == '-'
}

// mayBeToken passes every word that tokenShapes matches, and few others.
func mayBeToken(word []byte) bool {
	for start := range strings.FieldsSeq("hr gh github_ glpat- npm_ xox sk- k_live_ k_test_ AKIA ASIA AIza eyJ") {
		if bytes.Contains(word, []byte(start)) {
			return true
		}
	}
	return false
}

// maskKeys masks the body of each PEM private key. One that doesn't end is masked for as long as a key can be.
func maskKeys(text []byte) []byte {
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
		parts[i+1] = append([]byte(mask), body[end:]...)
	}
	return bytes.Join(parts, []byte(marker))
}
