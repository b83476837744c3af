package rule

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// otherNames is what people call a key or a value when it isn't a typo.
var otherNames = [...]struct {
	meant string
	names []string
}{
	{"macos", []string{"darwin", "osx", "mac", "ios"}},
	{"linux", []string{"ubuntu", "debian", "alpine"}},
	{"amd64", []string{"x64", "x86_64", "x86-64"}},
	{"arm64", []string{"aarch64"}},
	{"os", []string{"platform", "system"}},
	{"go", []string{"golang"}},
	{"rust", []string{"cargo"}},
	{"java", []string{"jdk", "jvm"}},
	{"env", []string{"environment"}},
	{"arch", []string{"architecture", "cpu"}},
}

// Nearest returns the known word that a mistaken one in hushrun.yaml most likely means.
func Nearest(word string, known []string) string {
	word = strings.ToLower(word[:min(len(word), 80)])
	for _, other := range otherNames {
		if slices.Contains(other.names, word) && slices.Contains(known, other.meant) {
			return other.meant
		}
	}
	return slices.MinFunc(known, func(a, b string) int {
		return levenshtein.ComputeDistance(word, a) - levenshtein.ComputeDistance(word, b)
	})
}
