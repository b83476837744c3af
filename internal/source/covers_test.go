package source

import (
	"strings"
	"testing"
)

func TestOneScopeCoversAnother(t *testing.T) {
	scope := func(text string) (s Scope) {
		for glob := range strings.FieldsSeq(text) {
			if excluded, ok := strings.CutPrefix(glob, "!"); ok {
				s.Exclude = append(s.Exclude, excluded)
			} else {
				s.Include = append(s.Include, glob)
			}
		}
		return s
	}
	for _, c := range []struct {
		outer, inner string
		want         bool
	}{
		{"", "api !api/docs", true},
		{"web", "api", false},
		{"api", "", false},
		{"api", "api/v1/**", true},
		{"api/**", "api", true},
		{"api", "api2", false},
		{"api/v1", "api", false},
		{"api/*.go", "api", false},
		{"{api,web}", "web/**/*.ts", true},
		{"**/*.go", "**/*.go", true},
		{"api", "api proto", false},
		{"!web", "api", true},
		{"!web", "", false},
		{"!web", "!api", false},
		{"!web/docs", "!web", true},
		{"!api/docs", "api", false},
		{"!**/*.md", "api", false},
		{"!**/*.md", "api !**/*.md", true},
	} {
		if got := scope(c.outer).Covers(scope(c.inner)); got != c.want {
			t.Errorf("%q covers %q: %t", c.outer, c.inner, got)
		}
	}
}
