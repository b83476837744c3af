package setup

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyHushrunMayChangeInALockfile(t *testing.T) {
	const other = "ms@2.1.3:\n  integrity sha512-a\n\n"
	before := pins(new([]byte(other)))
	for text, same := range map[string]bool{
		"hushrun@file:x.tar.gz:\n  integrity sha512-b\n\n" + other:                 true,
		"\"node_modules/hushrun\": {\n  \"integrity\": \"sha512-b\"\n},\n" + other: true,
		"hushrun@file:x.tar.gz:\n\n" + strings.Replace(other, "-a", "-c", 1):       false,
		"lockfileVersion: 9\n" + other:                                             false,
	} {
		if slices.Equal(before, pins(new([]byte(text)))) != same {
			t.Errorf("taken for the same packages: %v\n%s", !same, text)
		}
	}
}
