package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/server/state"
)

// Charts are laid out in percentages, so that they fill any width while their text keeps its size.

// period is the totals of each day that a page covers, with none left out.
type period struct {
	state.Totals
	Kinds []kindTotals
	days  []dayTotals
}

type kindTotals struct {
	Kind check.RunnerKind
	state.Totals
}

type dayTotals struct {
	day state.Day
	state.Totals
	kinds []kindTotals
}

func noKinds() []kindTotals {
	return []kindTotals{{Kind: check.CI}, {Kind: check.Person}, {Kind: check.Agent}}
}

func newPeriod(rows []state.DayTotals, since state.Day, days int) period {
	p := period{Kinds: noKinds(), days: make([]dayTotals, days)}
	for i := range p.days {
		p.days[i] = dayTotals{day: since + state.Day(i), kinds: noKinds()}
	}
	for _, row := range rows {
		day := &p.days[min(int(row.Day-since), days-1)] // another replica's clock may be past midnight
		kind := slices.IndexFunc(p.Kinds, func(k kindTotals) bool { return k.Kind == row.Kind })
		for _, sum := range []*state.Totals{&p.Totals, &p.Kinds[kind].Totals, &day.Totals, &day.kinds[kind].Totals} {
			sum.Add(row.Totals)
		}
	}
	return p
}

// chart is drawn by the template of the same name.
type chart struct {
	Title         string
	Legend        []series
	Levels, Dates []label
	Columns       []column
	// Width is a column's, and BarWidth that of the bars in it.
	Width, BarWidth string
}

// series is one kind of runner. Line and Dots are its paths in a 100 by 100 box, if it has any.
type series struct {
	Kind              check.RunnerKind
	Value, Line, Dots string
}

type label struct{ At, Text string }

// column is one day. Values has a figure for each series, and then for all.
type column struct {
	X, BarX, Date string
	Values        []string
	Bars          []bar
}

type bar struct {
	Kind      check.RunnerKind
	Y, Height string
}

func at(percent float64) string { return fmt.Sprintf("%.2f%%", percent) }

// frame lays out the days, and writes each one's figures with value.
func (p period) frame(title string, value func(state.Totals) string) chart {
	width := 100 / float64(len(p.days))
	c := chart{Title: title, Width: at(width), BarWidth: at(width * 0.7)}
	for _, k := range p.Kinds {
		c.Legend = append(c.Legend, series{Kind: k.Kind, Value: value(k.Totals)})
	}
	for i, d := range p.days {
		x := float64(i) * width
		col := column{X: at(x), BarX: at(x + width*0.15), Date: d.day.Start().Format("Jan 2")}
		for _, k := range d.kinds {
			col.Values = append(col.Values, value(k.Totals))
		}
		col.Values = append(col.Values, value(d.Totals))
		c.Columns = append(c.Columns, col)
		if (len(p.days)-1-i)%((len(p.days)+4)/5+len(p.days)/30) == 0 {
			c.Dates = append(c.Dates, label{at(x + width/2), col.Date})
		}
	}
	return c
}

// SavedChart is the time that skips saved.
func (p period) SavedChart() chart {
	return p.stacked("Time saved", func(t state.Totals) int64 { return t.SavedMS })
}

// WouldSaveChart is the time of the runs that were made in place of skips.
func (p period) WouldSaveChart() chart {
	return p.stacked("Would have saved", func(t state.Totals) int64 { return t.WouldSaveMS })
}

func (p period) stacked(title string, ms func(state.Totals) int64) chart {
	c := p.frame(title, func(t state.Totals) string { return millis(ms(t)) })
	var most int64
	for _, d := range p.days {
		most = max(most, ms(d.Totals))
	}
	step := roundStep(most / 4)
	top := (most/step + 1) * step
	for level := int64(0); level <= top; level += step {
		c.Levels = append(c.Levels, label{at(100 - share(level, top)), millis(level)})
	}
	for i, d := range p.days {
		y := 100.0
		for _, k := range d.kinds {
			if height := share(ms(k.Totals), top); height > 0 {
				y -= height
				c.Columns[i].Bars = append(c.Columns[i].Bars, bar{k.Kind, at(y), at(height)})
			}
		}
	}
	return c
}

// roundStep returns the first round length of time that is above ms.
func roundStep(ms int64) int64 {
	const second, minute, hour = 1000, 60_000, 3_600_000
	for _, unit := range []int64{second, minute} {
		for _, n := range []int64{1, 2, 5, 10, 15, 30} {
			if n*unit > ms {
				return n * unit
			}
		}
	}
	for unit := int64(hour); ; unit *= 10 {
		for _, n := range []int64{1, 2, 5} {
			if n*unit > ms {
				return n * unit
			}
		}
	}
}

// SkippedChart is the share of calls that skipped. A line breaks on a day with no calls.
func (p period) SkippedChart() chart {
	c := p.frame("Share skipped", func(t state.Totals) string { return percent(t.Skips, t.Calls()) })
	for level := int64(0); level <= 100; level += 25 {
		c.Levels = append(c.Levels, label{at(float64(100 - level)), percent(level, 100)})
	}
	for kind := range c.Legend {
		var line, dots strings.Builder
		idle := func(i int) bool { return i < 0 || i == len(p.days) || p.days[i].kinds[kind].Calls() == 0 }
		for i, d := range p.days {
			t := d.kinds[kind]
			x, y := (float64(i)+0.5)*100/float64(len(p.days)), 100-share(t.Skips, t.Calls())
			switch {
			case idle(i):
			case idle(i-1) && idle(i+1):
				fmt.Fprintf(&dots, "M%.1f %.1fh0", x, y)
			case idle(i - 1):
				fmt.Fprintf(&line, "M%.1f %.1f", x, y)
			default:
				fmt.Fprintf(&line, "L%.1f %.1f", x, y)
			}
		}
		c.Legend[kind].Line = line.String()
		c.Legend[kind].Dots = dots.String()
	}
	return c
}

// stripRuns is how many runs a strip shows.
const stripRuns = 20

// strip is a check's newest runs, newest first.
type strip []state.Run

// Path draws the runs that end as "passed", "failed" or "void" as upright lines, as tall as they were long, with the newest on the right.
func (s strip) Path(ending string) string {
	var longest int64 = 1
	for _, r := range s {
		longest = max(longest, r.DurationMS)
	}
	var path strings.Builder
	for i, r := range s {
		if r.Ending() == ending {
			fmt.Fprintf(&path, "M%d 20v-%d", (stripRuns-i)*6-3, 4+16*r.DurationMS/longest)
		}
	}
	return path.String()
}

// Summary says in words what the strip shows.
func (s strip) Summary() string {
	failed := slices.DeleteFunc(slices.Clone(s), func(r state.Run) bool { return r.Outcome == check.Passed })
	return fmt.Sprintf("%d of the last %d failed", len(failed), len(s))
}
