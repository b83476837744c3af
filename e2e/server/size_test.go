//go:build unix

package server

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/e2e/harness"
	st "github.com/hushrun/hushrun/internal/server/servertest"
)

// reportCPU runs a check that is recorded each time, and reports the processor time that it takes.
func (c machine) reportCPU(b *testing.B, command ...string) {
	args := append([]string{"run", "--force", "test", "--"}, command...)
	var used time.Duration
	for b.Loop() {
		run := c.command(harness.Binary("hushrun"), args...)
		out, err := run.CombinedOutput()
		st.Check(b, err)
		find(b, string(out[max(0, len(out)-200):]), `test passed in \S+\n$`)
		used += run.ProcessState.UserTime() + run.ProcessState.SystemTime()
	}
	b.ReportMetric(used.Seconds()*1000/float64(b.N), "cpu-ms/op")
}

// Ten times as many file names or masked values must take no more than ten times as long.
func BenchmarkLargeRuns(b *testing.B) {
	m := newTeam(b, st.SQLite)
	for _, count := range []int{4000, 40_000} {
		laptop := m.machine(m.owner.Login().Env())
		var names []string
		var announced strings.Builder
		for i := range count {
			names = append(names, fmt.Sprintf("src/%d/%d.ts", i/100, i))
			fmt.Fprintf(&announced, "::add-mask::%x\nusing %[1]x\n", 1<<40+i*2654435761)
		}
		laptop.write("announced.txt", announced.String())
		b.Run(fmt.Sprint("masks=", count), func(b *testing.B) { laptop.reportCPU(b, "cat", "announced.txt") })

		for _, name := range names {
			laptop.write(name, "")
		}
		laptop.sh("git add -A; git commit -qm files")
		laptop.runs() // so that the files have been scanned
		b.Run(fmt.Sprint("files=", count), func(b *testing.B) { laptop.reportCPU(b, append([]string{"check"}, names...)...) })
	}
}
