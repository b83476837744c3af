package expr

import "strings"

// scanner holds what is left of an expression. Once it fails, nothing is left.
type scanner struct {
	rest   string
	depth  int
	failed bool
}

func (s *scanner) fail() {
	s.rest = ""
	s.failed = true
}

// take consumes token if it comes next. It skips white space either way.
func (s *scanner) take(token string) (taken bool) {
	for s.rest != "" && s.rest[0] <= ' ' {
		s.rest = s.rest[1:]
	}
	s.rest, taken = strings.CutPrefix(s.rest, token)
	return taken
}

func (s *scanner) takeAny(tokens ...string) string {
	for _, token := range tokens {
		if s.take(token) {
			return token
		}
	}
	return ""
}

func (s *scanner) expect(token string) {
	if !s.take(token) {
		s.fail()
	}
}

// until consumes and returns what comes before end, and consumes end.
func (s *scanner) until(end string) string {
	text, rest, ok := strings.Cut(s.rest, end)
	s.rest = rest
	if !ok {
		s.fail()
	}
	return text
}

// name consumes letters, digits, underscores and the characters in extra.
func (s *scanner) name(extra string) string {
	rest := strings.TrimLeftFunc(s.rest, func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || strings.ContainsRune(extra, r)
	})
	name := s.rest[:len(s.rest)-len(rest)]
	s.rest = rest
	if name == "" {
		s.fail()
	}
	return name
}

func (s *scanner) enter() bool {
	s.depth++
	if s.depth > maxNesting {
		s.fail()
	}
	return !s.failed
}

func (s *scanner) leave() { s.depth-- }

func (s *scanner) finished() bool { return !s.failed && strings.TrimSpace(s.rest) == "" }
