package check

import (
	"fmt"
	"strings"
)

const maxName = 63

// ValidateName reports whether name matches ^[a-z][a-z0-9_-]{0,62}$.
func ValidateName(name string) error {
	if name == "" || len(name) > maxName || !isLetter(rune(name[0])) || strings.ContainsFunc(name, outsideName) {
		return fmt.Errorf("%q isn't a valid name: start with a-z, then use up to 62 of a-z, 0-9, _ and -, as in %q", name, nameFrom(name))
	}
	return nil
}

// DeriveName names a check that wasn't given a name: after the package.json
// script that started it (npm_lifecycle_event), or else after its program.
func DeriveName(script, program string) string {
	if script != "" && script != "npx" && script != "bunx" {
		return nameFrom(script)
	}
	return nameFrom(ProgramName(program))
}

// ProgramName returns a program's name in lower case, without its directory or
// a Windows suffix.
func ProgramName(path string) string {
	start := len(path)
	for start > 0 && path[start-1] != '/' && path[start-1] != '\\' {
		start--
	}
	name := strings.ToLower(path[start:])
	if stem := len(name) - len(".exe"); stem >= 0 && (name[stem:] == ".exe" || name[stem:] == ".cmd" || name[stem:] == ".bat") {
		return name[:stem]
	}
	return name
}

// nameFrom lower-cases text and turns each run of other characters into one dash.
func nameFrom(text string) string {
	name := strings.Join(strings.FieldsFunc(strings.ToLower(text), outsideName), "-")
	if name == "" {
		return "check"
	}
	if !isLetter(rune(name[0])) {
		name = "check-" + name
	}
	return name[:min(len(name), maxName)]
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' }

func outsideName(r rune) bool {
	return !isLetter(r) && (r < '0' || r > '9') && r != '_' && r != '-'
}
