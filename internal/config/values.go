package config

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/check"
)

const (
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits = "0123456789"

	maxGlob = 1024
	// maxDuration keeps sums of durations and dates far from overflow.
	maxDuration = 100 * 365 * 24 * time.Hour
)

// consistsOf reports whether text is one or more of the given characters.
func consistsOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

// parseGlob returns a glob in its clean form. It refuses the spellings that
// could match no path in a tree: as a scope, they would leave files out unseen.
func parseGlob(text string) (string, error) {
	var fault string
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("/{,}", r) })
	switch {
	case text == "":
		return "", errors.New(`a glob is empty. Remove it, or write "**" for every file`)
	case len(text) > maxGlob:
		fault = fmt.Sprintf("is longer than %d bytes. Split it into several", maxGlob)
	case text[0] == '!':
		fault = `starts with "!", and globs can't be negated. List what to leave out under exclude`
	case isAbsolute(text):
		fault = "is absolute. Write it from the repository's root, as in src/**"
	case slices.Contains(parts, ".."):
		fault = `has "..". Write it from the repository's root, as in src/**`
	case strings.TrimSpace(text) != text || strings.ContainsFunc(text, unicode.IsControl) || strings.Contains(text, ", "):
		fault = "has stray white space. Write one glob to a list item, and ? for a space that a name really has there"
	case hasSeparatingBackslash(text):
		fault = "has a backslash. Separate directories with /, on Windows too"
	case strings.Contains(text, "{./") || strings.Contains(text, ",./") || strings.HasSuffix(text, "/}") || strings.Contains(text, "/,"):
		fault = `has a choice that starts with "./" or ends with "/". Leave those out, as in {api,web}/**`
	case !doublestar.ValidatePattern(text) || !doublestar.ValidatePattern(path.Clean(text)):
		fault = `isn't valid. Close each [ and {, or write \[ and \{ for the characters themselves`
	default:
		text = path.Clean(text)
		if text == "." {
			return "**", nil
		}
		return text, nil
	}
	return "", fmt.Errorf("the glob %.80q %s", text, fault)
}

func isAbsolute(glob string) bool {
	drive := len(glob) > 2 && glob[1] == ':' && (glob[2] == '/' || glob[2] == '\\')
	return drive || glob[0] == '/' || strings.HasPrefix(glob, "~/") || strings.HasPrefix(glob, "{/")
}

// hasSeparatingBackslash tells api\*.go, a Windows path, from app/\[id\], an escape.
func hasSeparatingBackslash(glob string) bool {
	return slices.ContainsFunc(strings.Split(glob, `\`)[1:], func(after string) bool {
		return after == "" || !strings.ContainsAny(after[:1], "[]{}()?!,")
	})
}

// parseDuration reads whole numbers with units, such as 7d or 1h30m.
func parseDuration(text string) (time.Duration, error) {
	units := [...]time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour, 7 * 24 * time.Hour}
	var total time.Duration
	for rest, first := text, true; first || rest != ""; first = false {
		end := strings.IndexAny(rest, "smhdw")
		if end < 0 || !consistsOf(rest[:end], digits) {
			return 0, fmt.Errorf("%.80q isn't a duration. Write a whole number and s, m, h, d or w, as in 7d or 1h30m", text)
		}
		unit := units[strings.IndexByte("smhdw", rest[end])]
		count, err := strconv.ParseInt(rest[:end], 10, 64)
		if err != nil || count > int64((maxDuration-total)/unit) {
			return 0, fmt.Errorf("%.80q is more than 100 years. Write a shorter time", text)
		}
		total += time.Duration(count) * unit
		rest = rest[end+1:]
	}
	if total == 0 {
		return 0, errors.New("max_age is zero. For a check that must never skip, write kind: deployment")
	}
	return total, nil
}

// parseVariable refuses DB_* and $DB, which would join the key as always unset.
func parseVariable(text string) (string, error) {
	if !consistsOf(text, lower+upper+digits+"_") {
		return "", fmt.Errorf("%.80q isn't a variable's name. Write each name in full, in letters, digits and _, as in DB_ENGINE", text)
	}
	return text, nil
}

func parseName(text string) (string, error) {
	return text, check.ValidateName(text[:min(len(text), 80)])
}

// parseKind reports whether the kind is deployment.
func parseKind(text string) (bool, error) {
	if text != "source" && text != "deployment" {
		return false, fmt.Errorf("%.80q isn't a kind of check. Write source, or deployment for a check of a live system", text)
	}
	return text == "deployment", nil
}

// ParseRepository checks a repository's name. It doesn't repeat the text: a pasted remote may hold a password.
func ParseRepository(text string) (string, error) {
	parts := strings.Split(text, "/")
	invalid := func(part string) bool { return !consistsOf(part, lower+upper+digits+"-._~:+%") }
	if len(parts) < 2 || slices.ContainsFunc(parts, invalid) || strings.HasSuffix(text, ".git") {
		return "", errors.New("repository isn't a host and a path. Write it without scheme, user or .git, as in github.com/acme/shop")
	}
	return text, nil
}
