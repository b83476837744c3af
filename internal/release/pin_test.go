package release

import (
	"reflect"
	"testing"
)

func FuzzParsePin(f *testing.F) {
	pin := Pin{From: "my tools", Version: "v1.2.3", Files: map[string]PinnedFile{
		"linux-amd64": Carried(nil),
		AnyPlatform:   {Sum(nil), ByFile, "my tools/hushrun.tgz"},
	}}
	if read := ParsePin(pin.String()); !reflect.DeepEqual(read, pin) {
		f.Fatalf("%v was read as %v", pin, read)
	}
	f.Add(pin.String())
	f.Fuzz(func(t *testing.T, text string) {
		first := ParsePin(text)
		if second := ParsePin(first.String()); !reflect.DeepEqual(first, second) {
			t.Errorf("%q became %q", first, second)
		}
	})
}
