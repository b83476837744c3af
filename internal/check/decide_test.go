package check

import (
	"strings"
	"testing"
	"time"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func placeOf(name string) Place {
	return map[string]Place{
		"node22":  {Provider: "github", Job: "test", Variant: `{"node":22}`, Platform: "linux/amd64"},
		"node24":  {Provider: "github", Job: "test", Variant: `{"node":24}`, Platform: "linux/amd64"},
		"windows": {Provider: "github", Job: "test", Variant: `{"node":22}`, Platform: "windows/amd64"},
	}[name] // any other name is outside CI
}

// history reads results such as "laptop+ node22-", oldest first. A pass may be followed by its age.
func history(text string) (results []Result) {
	for word := range strings.FieldsSeq(text) {
		at := strings.IndexAny(word, "+-")
		age, _ := time.ParseDuration(word[at+1:])
		r := Result{ID: word, Outcome: Passed, Place: placeOf(word[:at]), At: now.Add(-age)}
		if word[at] == '-' {
			r.Outcome = Failed
		}
		results = append(results, r)
	}
	return results
}

func TestDecide(t *testing.T) {
	laptop, plain := Asker{}, Asker{Place: placeOf("node22")}
	leg := Asker{Place: placeOf("node22"), OwnPassesOnly: Cause{Kind: JobDiffers}}
	for _, c := range []struct {
		history string
		asker   Asker
		want    Reason
		on      string
	}{
		{"", laptop, NoPass, ""},
		{"laptop+", laptop, HasPass, "laptop+"},
		{"laptop+ agent-", laptop, LastFailed, "agent-"},
		{"laptop- agent+", laptop, HasPass, "agent+"},
		{"windows+", laptop, HasPass, "windows+"},
		{"laptop- windows+", laptop, HasPass, "windows+"},

		// A job takes its own passes, and a plain job also those from outside CI.
		{"node22+", leg, HasPass, "node22+"},
		{"node24+", leg, PassElsewhere, "node24+"},
		{"windows+", plain, PassElsewhere, "windows+"},
		{"laptop+", plain, HasPass, "laptop+"},
		{"laptop+", leg, PassElsewhere, "laptop+"},
		{"node22+ laptop+ node24+", leg, HasPass, "node22+"},
		{"node22+", Asker{Place: leg.Place, Setup: "other files"}, PassElsewhere, "node22+"},

		// Any newer failure forces a run, even one that its own place has answered.
		{"node22+ laptop-", leg, LastFailed, "laptop-"},
		{"node22+ node24-", leg, LastFailed, "node24-"},
		{"node22+ node24- node24+", leg, PassElsewhere, "node24+"},
		{"node22+ laptop- agent+", leg, PassElsewhere, "agent+"},
		{"node24- node22+", leg, HasPass, "node22+"},

		// A place's failure is cleared for it by its own pass alone, and for nobody by another place's.
		{"node22- laptop+", plain, LastFailed, "node22-"},
		{"node22- node22+", plain, HasPass, "node22+"},
		{"node22- laptop+", laptop, HasPass, "laptop+"},
		{"windows- node22+", laptop, LastFailed, "windows-"},
		{"windows- windows+", laptop, HasPass, "windows+"},
		{"windows- laptop+", plain, HasPass, "laptop+"},

		// Time expires a pass, and never orders results.
		{"laptop+25h", laptop, Expired, "laptop+25h"},
		{"laptop+1h agent+25h", laptop, HasPass, "laptop+1h"},
		{"node22+25h node24+", leg, Expired, "node22+25h"},
		{"laptop+-1m", laptop, HasPass, "laptop+-1m"},
		{"laptop+-1h", laptop, FromFuture, "laptop+-1h"},
		{"laptop+-1m agent-99h", laptop, LastFailed, "agent-99h"},

		{"node22+", Asker{Place: leg.Place, MustRun: Cause{Kind: Scheduled}}, Barred, ""},
	} {
		got := Decide(history(c.history), Question{Asker: c.asker, Now: now, MaxAge: 24 * time.Hour})
		if got.Reason != c.want || got.Result.ID != c.on || got.Skip() != (c.want == HasPass) {
			t.Errorf("after %q, %+v gets reason %d on %q; want %d on %q", c.history, c.asker, got.Reason, got.Result.ID, c.want, c.on)
		}
	}
}

func TestFlaky(t *testing.T) {
	for text, want := range map[string]bool{
		"laptop+ agent-": true, "laptop- laptop+": true, "node22+ node22-": true, "laptop+ node22-": true,
		"node22+ node24-": false, "laptop- laptop-": false, "laptop-": false,
	} {
		all := history(text)
		if got := Flaky(all[:len(all)-1], all[len(all)-1]); got != want {
			t.Errorf("%q is flaky: %t", text, got)
		}
	}
}
