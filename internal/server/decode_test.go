package server

import (
	"testing"

	"github.com/hushrun/hushrun/internal/team/api"
)

func FuzzLookupBody(f *testing.F) {
	f.Add([]byte(`{"keys":[],"names":{},"sources":["a","b"],"skips":[{},null,{"id":"a"}],"SKIPS":[{}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		limit := bodyLimit{entries: 20}
		var lookup api.Lookup
		err := limit.decode(body, &lookup)
		if err != nil && !api.Is(err, api.Invalid) && !api.Is(err, api.TooLarge) {
			t.Errorf("the body gives %v", err)
		}
		if longest := max(len(lookup.Keys), len(lookup.Names), len(lookup.Sources), len(lookup.Skips)); longest > limit.entries {
			t.Errorf("a list of %d entries was built", longest)
		}
	})
}
