package document

import "testing"

// Aliases may multiply the values of a file, but not without bound.
func FuzzStrings(f *testing.F) {
	f.Add("a: &a [1, {b: true}]\nc: {<<: {d: *a}}\n")
	f.Add("a: &a [*a]\n")
	f.Add("[a.b]\nc = [{d = 'e'}]\n")
	f.Add(`{"a": [1, "b", {"c": null}], /* d */}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.yaml", "a.toml", "a.json"} {
			values := 0
			Strings(&File{Path: name, Text: text}, func([]string, string) {
				values++
				if values > len(text)+1_000_000 {
					t.Fatalf("%s has over %d values", name, values)
				}
			})
		}
	})
}
