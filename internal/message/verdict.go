package message

import (
	"cmp"
	"fmt"
	"path"
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

// NoPass is the usual reason to run a check.
const NoPass = "no pass yet for this exact code"

// NotInstalled is why a run didn't count that lacked a program.
func NotInstalled(program string) string {
	return program + " isn't installed here. Install it and run the check again, or leave that to CI"
}

// Who names whoever recorded a result, as in "Ada", "the agent codex" or "CI (job test of ci.yml)".
func Who(r check.Result) string {
	switch {
	case r.Place.InCI() || r.By.Kind == check.CI:
		return "CI" + job(r.Place)
	case r.By.Kind == check.Agent && r.By.Name != "":
		return "the agent " + r.By.Name
	case r.By.Kind == check.Agent:
		return "an agent"
	}
	return cmp.Or(r.By.Name, "a person")
}

func job(p check.Place) string {
	if p.Job == "" {
		return ""
	}
	text := "job " + p.Job
	if p.Variant != "" {
		text += " " + p.Variant
	}
	if p.Workflow != "" {
		text += " of " + path.Base(p.Workflow)
	}
	return " (" + text + ")"
}

// Where says where and when a result came about, as in "on Ada's machine 2 hours ago".
func Where(r check.Result, now time.Time) string {
	switch when := Ago(r.At, now); {
	case r.Place.InCI() || r.By.Kind == check.CI:
		return "in " + Who(r) + " " + when
	case r.By.Kind == check.Agent:
		return "for " + Who(r) + " " + when
	case r.By.Name == "":
		return "on a developer's machine " + when
	default:
		return "on " + r.By.Name + "'s machine " + when
	}
}

// Why gives the ground of a decision as a clause.
func Why(d check.Decision) string {
	r, q := d.Result, d.Question
	if q.MustRun.Kind == check.Forced || q.MustRun.LeavesNoResult() { // these matter more than a failure
		return Cause(q.MustRun)
	}
	switch d.Reason {
	case check.HasPass:
		return "this exact code passed " + Where(r, q.Now)
	case check.Retested:
		return Cause(q.MustRun) + ", or it would skip: this exact code passed " + Where(r, q.Now)
	case check.LastFailed:
		if r.Place.InCI() && r.Place != q.Place {
			return "it failed on this exact code last time, in " + Who(r)
		}
		return "it failed on this exact code last time"
	case check.Expired:
		return fmt.Sprintf("its pass from %s ago has expired (max_age is %s)", span(q.Now.Sub(r.At)), age(q.MaxAge))
	case check.FromFuture:
		return "its pass is dated in the future, so a clock is wrong"
	case check.PassElsewhere:
		return whyElsewhere(r, q)
	case check.Conflicted:
		return Conflicts(d.Conflicts)
	case check.NoOutputs:
		return whyNoOutputs(r)
	case check.Barred:
		return Cause(q.MustRun)
	default:
		if q.OwnPassesOnly.Kind == check.ServerReusesOnlyCI {
			return Cause(q.OwnPassesOnly) + " here, and has no pass yet for this exact code"
		}
		return NoPass
	}
}

func whyElsewhere(r check.Result, q check.Question) string {
	switch {
	case !r.Place.InCI():
		return "its pass comes from outside CI, and " + Cause(q.OwnPassesOnly)
	case r.Place == q.Place && check.SameFiles(r.Setup, q.Setup):
		return "this job has other variables than it passed with, which no file sets"
	case r.Place == q.Place:
		return "the files that define this job have changed since its pass"
	}
	return fmt.Sprintf("%s in this job; the pass of %s on %s counts only there", NoPass, Who(r), r.Place.Platform)
}

func age(d time.Duration) string {
	const day = 24 * time.Hour
	if d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return Duration(d)
}
