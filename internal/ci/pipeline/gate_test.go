package pipeline

import (
	"slices"
	"testing"
)

func TestUngated(t *testing.T) {
	own := Gated("lint", "")
	for condition, want := range map[string][]string{
		"":                              {""},
		own:                             {"lint", ""},
		"${{ " + own + " }}":            {"lint", ""},
		Gated("job", own):               {"job", "lint", ""},
		Gated("lint", "a || f(')')"):    {"lint", "a || f(')')"},
		own + " && (a) || (b)":          {own + " && (a) || (b)"},
		own + " || always()":            {own + " || always()"},
		"${{ a }} && ${{ " + own + "}}": {"${{ a }} && ${{ " + own + "}}"},
	} {
		if gates, rest := Ungated(condition); !slices.Equal(append(gates, rest), want) {
			t.Errorf("%q gave %q and %q, want %q", condition, gates, rest, want)
		}
	}
}

func FuzzUngated(f *testing.F) {
	f.Add(Gated("job", Gated("lint", "a == ')'")))
	f.Add("${{ a }}")
	f.Add("${{")
	f.Fuzz(func(t *testing.T, condition string) {
		if _, rest := Ungated(condition); len(rest) > len(condition) {
			t.Errorf("%q grew to %q", condition, rest)
		}
	})
}
