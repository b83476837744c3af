package rule

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/hushrun/hushrun/internal/script/shell"
)

// otherNames is what people call a key or a value when it isn't a typo.
var otherNames = [...]struct{ meant, names string }{
	{"macos", "darwin osx mac ios"},
	{"linux", "ubuntu debian alpine"},
	{"amd64", "x64 x86_64 x86-64"},
	{"arm64", "aarch64"},
	{"os", "platform system"},
	{"go", "golang"},
	{"rust", "cargo"},
	{"java", "jdk jvm"},
	{"env", "environment"},
	{"arch", "architecture cpu"},
}

// Nearest returns the known word that a mistaken one in hushrun.yaml most likely means.
func Nearest(word string, known []string) string {
	word = strings.ToLower(word[:min(len(word), 80)])
	for _, other := range otherNames {
		if shell.Listed(other.names, word) && slices.Contains(known, other.meant) {
			return other.meant
		}
	}
	return slices.MinFunc(known, func(a, b string) int {
		return levenshtein.ComputeDistance(word, a) - levenshtein.ComputeDistance(word, b)
	})
}
