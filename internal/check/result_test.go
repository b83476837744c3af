package check

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// Results come from other machines. Whatever one holds, conditions that are valid are fit to print and to compare.
func FuzzResult(f *testing.F) {
	f.Add(`{"outcome":"passed-on-conditions","conditions":{"format":1,"versions":[{"name":"node","version":"22.1.0","series":"22"}],
		"set":[{"name":"TZ","digest":"0"}],"unset":["CI"],"files":[{"path":"dist/"}],"packages":[{"language":"Python","dir":"."}],
		"missing":["psql"],"ignored":["A"],"stamps":[{"kind":"program","name":"sh"}],"stays":[{"reason":"inner-cache","name":"a"}]},
		"parts":{"sources":[{"id":"A"}]}}`)
	f.Add(`{"conditions":{"missing":["\u001b"],"ignored":["\n"]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var r, again Result
		if json.Unmarshal([]byte(text), &r) != nil || r.Conditions.Validate() != nil {
			return
		}
		if shown := fmt.Sprint(r.Conditions, Conflicts(r, Place{Provider: "github"}, Surroundings{})); strings.ContainsFunc(shown, IsControl) {
			t.Errorf("a control character would be printed: %q", shown)
		}
		stored, err := json.Marshal(r)
		if err == nil && (json.Unmarshal(stored, &again) != nil || again.Outcome != r.Outcome || again.Grounds() != r.Grounds()) {
			t.Errorf("%s comes back as %+v", stored, again)
		}
	})
}
