//go:build unix

package server

import (
	"strings"
	"syscall"
	"testing"

	st "github.com/hushrun/hushrun/internal/server/servertest"
)

func TestStatsShowsWhatYourPassesSavedOthers(t *testing.T) {
	t.Parallel()
	st.EachDatabase(t, func(t *testing.T, database st.Database) {
		m := newTeam(t, database)
		author := m.machine(m.owner.Login().Env())
		colleague := m.machine(st.Join(t, m.owner.Invitation("member"), "colleague").Login().Env())
		author.runs()
		author.skips()
		colleague.skips()
		colleague.exits(0, "sync")
		m.job(nil).skips()
		st.Check(t, m.stop(syscall.SIGTERM)) // which waits until the skips are written
		if out := author.exits(0, "stats"); !strings.Contains(out, "didn't answer") || strings.Contains(out, "our passes of") {
			t.Errorf("with the server down it printed:\n%s", out)
		}
		m.start()
		author.exits(0, "sync")
		find(t, author.exits(0, "stats"), `\nYour passes of the last 30 days saved others \S+: 2 skips, 1 of them in CI\.\n$`)
		find(t, author.exits(0, "stats", "--format", "json"), `"skipsInCI": 1`)
		find(t, colleague.exits(0, "stats"), "Nobody else has skipped")
	})
}
