package store

import (
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
)

// history reads results such as "a+ b-": an id, and whether it passed.
func history(text string) (results []check.Result) {
	for word := range strings.FieldsSeq(text) {
		r := check.Result{ID: word, Outcome: check.Passed}
		if strings.HasSuffix(word, "-") {
			r.Outcome = check.Failed
		}
		results = append(results, r)
	}
	return results
}

func TestMerge(t *testing.T) {
	for _, c := range []struct {
		own, shared, want string
		inCI              bool
	}{
		{own: "a+", shared: "a+ b-", want: "a+ b-"},
		{own: "a+", shared: "b-", want: "a+ b-"},
		{own: "a-", shared: "b+", want: "b+ a-"},
		{own: "a- c+", shared: "b+", want: "b+ a- c+"},
		{own: "a- c+", shared: "c+", want: "c+ a- c+"},
		{own: "a- c+", shared: "c+ b-", want: "c+ b- a-"},
		{own: "b- a+", shared: "b-", want: "b- a+"},
		{own: "b- a+", shared: "b- c-", want: "a+ b- c-"},
		{own: "a+", shared: "", want: "", inCI: true},
		{own: "a- c+", shared: "b+", want: "b+ a-", inCI: true},
	} {
		var got []string
		for _, r := range (&Backend{InCI: c.inCI}).merge(history(c.own), history(c.shared)) {
			got = append(got, r.ID)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
