package web

import (
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/state"
)

func TestMillis(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0s", 999 * time.Millisecond: "999ms", 59600 * time.Millisecond: "1m", 70 * time.Second: "1m 10s",
		time.Hour - time.Millisecond: "1h", 130 * time.Minute: "2h 10m", 1234 * time.Hour: "1,234h",
	} {
		if got := millis(d.Milliseconds()); got != want {
			t.Errorf("%v gives %s, want %s", d, got, want)
		}
	}
}

func TestPercentNeverRoundsToNoneOrAll(t *testing.T) {
	for part, want := range map[int64]string{0: "0%", 1: "<1%", 500: "50%", 999: ">99%", 1000: "100%"} {
		if got := percent(part, 1000); got != want {
			t.Errorf("%d of 1000 gives %s, want %s", part, got, want)
		}
	}
}

func TestChartsDrawTheirFigures(t *testing.T) {
	p := newPeriod([]state.DayTotals{
		{Day: 100, Kind: check.CI, Totals: state.Totals{Skips: 1, Passes: 3, SavedMS: 120_000}},
		{Day: 100, Kind: check.Agent, Totals: state.Totals{Skips: 1, SavedMS: 60_000}},
		{Day: 101, Kind: check.CI, Totals: state.Totals{Passes: 1}},
	}, 100, 4)
	saved := p.SavedChart()
	if top, bars := saved.Levels[len(saved.Levels)-1], saved.Columns[0].Bars; top != (label{"0.00%", "4m"}) ||
		len(bars) != 2 || bars[0] != (bar{check.CI, "50.00%", "50.00%"}) || bars[1] != (bar{check.Agent, "25.00%", "25.00%"}) {
		t.Errorf("the top is %v, and the first day is %v", top, bars)
	}
	if legend := p.SkippedChart().Legend; legend[0] != (series{check.CI, "20%", "M12.5 75.0L37.5 100.0", ""}) ||
		legend[2] != (series{check.Agent, "100%", "", "M12.5 0.0h0"}) {
		t.Errorf("the lines are %v", legend)
	}
}
