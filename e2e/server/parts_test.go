//go:build unix

package server

import (
	"strings"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
	st "github.com/hushrun/hushrun/internal/server/servertest"
)

func TestPartsTravelThroughTheServer(t *testing.T) {
	t.Parallel()
	python := harness.Release(t, "pytest", "pytest 9.")
	m := newTeam(t, st.SQLite)
	// run gives a machine two test files, each with a comment of its own, and runs them.
	run := func(c machine, price, stock string, status int, flags ...string) string {
		t.Helper()
		c.write("hushrun.yaml", "repository: "+st.Repository+"\nbackend: "+m.origin+"/o/acme\nparts: true\n")
		c.write(".github/workflows/ci.yml", strings.Replace(workflow, "-- check", "-- pytest", 1))
		c.write(".gitignore", "__pycache__\n")
		c.write("test_price.py", "import os\ndef test_it(): assert not os.path.exists('../broken') # "+price)
		c.write("test_stock.py", "def test_it(): pass # "+stock)
		args := append([]string{"run"}, flags...)
		return c.with("PATH="+python+":/usr/bin:/bin").exits(status, append(args, "test", "--", "pytest")...)
	}
	laptop := m.laptop(m.owner)
	find(t, run(laptop, "old", "old", 0), "2 passed")
	find(t, run(m.job(nil), "new", "old", 0), "running 1 of 2 files")
	find(t, run(laptop, "old", "new", 0), "running 1 of 2 files")
	find(t, run(m.job(nil), "new", "new", 0), "skipped: no change reaches its 2 files")

	// A whole run that contradicts a part turns parts off for everyone.
	laptop.write("../broken", "")
	run(laptop, "old", "new", 1, "--force")
	find(t, run(m.job(nil), "new", "newer", 0), "parts are off")

	// Where CI reuses only CI's results, a laptop's parts count for nothing there.
	m.owner.Post(m.repo+"/settings", "ci_only", "on").OK()
	run(laptop, "new", "newest", 0)
	find(t, run(m.job(nil), "newest", "newest", 0), "2 passed")
}
