package shell

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPlainCommandsAreWhatTheParserReads(t *testing.T) {
	pieces := strings.Fields(keywords + " in foreach repeat @test a B 2 + , - . / : _ = @ -- A=1 += ~ * # $ ;")
	pieces = append(pieces, slices.Repeat([]string{" ", "\n", "go", "go "}, 15)...)
	rapid.Check(t, func(t *rapid.T) {
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8), 50, 50).Draw(t, "scripts") {
			script := strings.Join(parts, "")
			if got, ok := plainCommands(script); ok {
				if want, err := Parse(script + "\n#"); err != nil || len(got)+len(want.Commands) > 0 && !reflect.DeepEqual(got, want.Commands) {
					t.Fatalf("%q: got %+v, want %+v, %v", script, got, want.Commands, err)
				}
			}
		}
	})
}
