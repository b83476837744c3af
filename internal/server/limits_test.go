package server_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
	"github.com/hushrun/hushrun/internal/team/api"
)

// list returns a JSON list of n copies of an entry.
func list(entry string, n int) string { return "[" + strings.Repeat(entry+",", n-1) + entry + "]" }

func TestLongListsAreRefusedBeforeTheyFillMemory(t *testing.T) {
	m := newTeam(t, st.SQLite)
	for _, c := range []struct{ route, body string }{
		{"lookup", `{"skips":` + list("{}", 1_300_000) + `}`},
		{"lookup", `{"SKIPS":` + list("{}", 30_000) + `}`},
		{"lookup", `{"skips":` + list("{}", api.MaxSkips+1) + `}`},
		{"lookup", `{"keys":` + list("0", 2_000_000) + `}`},
		{"lookup", `{"unknown":` + list("[]", 1_000_000) + `}`},
		{"skips", `{"skips":` + list("{}", 15_000) + `}`},
		{"results", `{"seen":` + list(`""`, 80_000) + `}`},
		{"results", `{"result":{"tools":` + list("{}", 80_000) + `}}`},
		{"results", `{"result":{"parts":{"sources":` + list("{}", 80_000) + `}}}`},
		{"results", `{"result":{"conditions":{"files":` + list("{}", 80_000) + `}}}`},
		{"results", `{"command":"` + strings.Repeat("w", 1<<20) + `"}`},
		{"tokens", `{"publicKey":` + list("0", 30_000) + `}`},
		{"ci", `{"publicKey":` + list("0", 30_000) + `}`},
	} {
		request := signed(m.owner, m.laptop, http.MethodPost, "/api/v1/orgs/acme/"+c.route, []byte(c.body))
		answer := httptest.NewRecorder()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		m.Handler().ServeHTTP(answer, request)
		runtime.ReadMemStats(&after)
		allocated := after.TotalAlloc - before.TotalAlloc
		if answer.Code != http.StatusRequestEntityTooLarge || allocated > uint64(2*len(c.body)+1<<20) {
			t.Errorf("%s %.40s: HTTP %d, after allocating %d KiB: %s", c.route, c.body, answer.Code, allocated>>10, answer.Body)
		}
	}
}

func TestTheLargestHonestLookupIsAnswered(t *testing.T) {
	m := newTeam(t, st.SQLite)
	pass := m.record(m.laptop, "check-0", check.Passed)
	lookup := api.Lookup{Repository: st.Repository, Names: map[check.Key]string{}}
	for n := range api.MaxKeys {
		key := storetest.Key(fmt.Sprint("check-", n))
		lookup.Keys = append(lookup.Keys, key)
		lookup.Names[key] = strings.Repeat("w", 63)
	}
	for range api.MaxSkips {
		skip := api.Skip{ID: rand.Text(), Name: pass.Name, Pass: pass.ID, By: pass.By, Commit: "abc", Uncommitted: true,
			RunURL: "https://a"}
		lookup.Skips = append(lookup.Skips, skip)
	}
	answer, err := m.laptop.Lookup(t.Context(), st.Org, lookup)
	st.Check(t, err)
	if len(answer.Results) != 1 {
		t.Errorf("it has %d results", len(answer.Results))
	}
	m.Drain()
	m.owner.Get(m.repo).Says("100 of 101 checks")
}

func TestARefusalQuotesLittleOfItsRequest(t *testing.T) {
	m := newTeam(t, st.SQLite)
	body := toJSON(t, api.Submission{Result: check.Result{Name: strings.Repeat("W", 100_000)}})
	answer := m.owner.Do(signed(m.owner, m.laptop, http.MethodPost, "/api/v1/orgs/acme/results", body))
	if answer.Status != http.StatusBadRequest || len(answer.Body) > 1000 {
		t.Errorf("HTTP %d, with %d bytes", answer.Status, len(answer.Body))
	}
}

func TestALongAnswerTravelsCompressed(t *testing.T) {
	m := newTeam(t, st.SQLite)
	lookup := api.Lookup{Repository: st.Repository}
	for n := range 50 {
		pass := storetest.OnNode(storetest.Result(fmt.Sprint("check-", n), check.Passed), "22")
		st.Check(t, m.laptop.Record(t.Context(), st.Org, api.Submission{Repository: st.Repository, Result: pass}))
		lookup.Keys = append(lookup.Keys, pass.Key)
	}
	answer, err := m.laptop.Lookup(t.Context(), st.Org, lookup)
	st.Check(t, err)
	if len(answer.Results) != len(lookup.Keys) {
		t.Fatalf("it has %d results", len(answer.Results))
	}
	sizeWith := func(encoding string) int {
		request := signed(m.owner, m.laptop, http.MethodPost, "/api/v1/orgs/acme/lookup", toJSON(t, lookup))
		request.Header.Set("Accept-Encoding", encoding)
		return len(m.owner.Do(request).OK().Body)
	}
	plain := sizeWith("identity")
	packed := sizeWith("gzip")
	if packed > plain/3 {
		t.Errorf("%d bytes travel as %d", plain, packed)
	}
}
