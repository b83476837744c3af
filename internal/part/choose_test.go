package part

import (
	"testing"

	"github.com/hushrun/hushrun/internal/check"
)

func TestAFailureWhoseManifestIsLostOutranksPassesOnOtherCode(t *testing.T) {
	code := files{"a.js": "1"}
	pass := ran(t, code, Observed{}, Run{Name: "a", Inputs: reads("a.js")})
	lost := ran(t, code.with("README.md", "1"), Observed{}, Run{Name: "a", Inputs: reads("a.js"), Failed: true})
	lost.Result.Key = check.Key{1}
	lost.Manifest = nil
	if choice := Choose([]Past{lost, pass}, code.checkout(), check.Place{}); len(choice.Reused) > 0 {
		t.Error("a part is reused that may have failed since")
	}
}
