package expr

import "testing"

func contexts() *Contexts {
	return new(Contexts).With("secrets", Secret).With("matrix", Object{"os": "Linux", "node-version": 22.0, "tags": []Value{"a", "b"}})
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"n${{ matrix.node-version }}-${{ Matrix['OS'] }}":     "n22-Linux",
		"${{ matrix.absent }}|${{ matrix.tags[1] }}":          "|b",
		"${{ matrix.os == 'linux' && 'it''s }}' || 'no' }}":   "it's }}",
		"${{ matrix.node-version >= '22' && null == 0 }}":     "true",
		"${{ !contains(matrix.tags, 'A') }}":                  "false",
		"${{ format('{{{0}}}', join(matrix.tags, '+')) }}":    "{a+b}",
		"${{ toJSON(fromJSON('{\"b\": 1.50, \"a\": []}')) }}": `{"a":[],"b":1.5}`,
		"${{ false && vars.A }}":                              "false",
		"a${{ vars.A || 'b' }}":                               "a" + Varying,
		"${{ secrets.A != '' }}":                              Secret,
		"${{ hashFiles('a') }}":                               Opaque,
		"${{ unheardOf(1) }}":                                 Varying,
		"${{ 1 + }}":                                          Varying,
		"${{ open":                                            Varying,
	} {
		if got := Text(Expand(text, contexts())); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestCondition(t *testing.T) {
	for text, want := range map[string]Truth{
		"": Yes, "always()": Yes, "failure()": No, "vars.A": Maybe, "!vars.A": Maybe,
		"vars.A && matrix.os == 'Windows'": No, "${{ vars.A || matrix.os }}": Yes, "!(vars.A && false)": Yes,
		"${{ false }} && ${{ false }}": Yes, // a string that isn't empty
	} {
		if got := Truthy(Condition(text, contexts())); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func variable(name string) Value { return Object{"A": "feat/x", "EMPTY": "", "FAR": Varying}[name] }

func TestRule(t *testing.T) {
	for text, want := range map[string]Truth{
		`$A`: Yes, `$EMPTY`: No, `$UNSET == null`: Yes, `$EMPTY == null`: No, `$A =~ /^FEAT\/.$/i`: Yes, `$A !~ /x/`: No,
		`$FAR == "a"`: Maybe, `$FAR && $UNSET`: No, `$A || $UNSET && $EMPTY`: Yes, `($A || $UNSET) && $EMPTY`: No, `$A ==`: Maybe,
	} {
		if got := Rule(text, variable); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func FuzzExpressions(f *testing.F) {
	f.Add("a ${{ format('{0}', matrix.tags.*.x) || !(1 < 2) }} b")
	f.Add(`($A =~ /a\/b/i || $B != 'c')`)
	f.Fuzz(func(t *testing.T, text string) {
		expanded := Text(Expand(text, contexts()))
		if at, ok := Origin(text, contexts(), len(expanded)/2); ok && at > len(text) {
			t.Errorf("offset %d is past the text", at)
		}
		if truth := Rule(text, variable); truth < No || truth > Yes {
			t.Errorf("got %v", truth)
		}
	})
}
