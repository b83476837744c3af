package web

import (
	"crypto/rand"
	"fmt"
	"html/template"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/message"
)

func (s *Site) functions() template.FuncMap {
	return template.FuncMap{
		"date":       func(t time.Time) string { return t.UTC().Format(time.DateOnly) },
		"moment":     func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") },
		"ago":        func(t time.Time) string { return message.Ago(t, s.DB.Now()) },
		"duration":   func(d time.Duration) string { return millis(d.Milliseconds()) },
		"millis":     millis,
		"mean":       func(sum, count int64) int64 { return sum / max(count, 1) },
		"number":     humanize.Comma,
		"count":      count,
		"percent":    percent,
		"share":      func(part, whole int64) string { return fmt.Sprintf("%.1f%%", min(share(part, whole), 100)) },
		"join":       func(words []string) string { return strings.Join(words, ", ") },
		"short":      func(commit string) string { return commit[:min(len(commit), 7)] },
		"inert":      message.Inert,
		"kind":       kindName,
		"where":      where,
		"host":       host,
		"random":     rand.Text,
		"conditions": message.Conditions,
		"conflict":   message.Conflict,
	}
}

// millis gives a length of time in its two largest units. Sums stay in hours, since a day of work isn't 24 of them.
func millis(ms int64) string {
	switch seconds, minutes := (ms+500)/1000, (ms+30_000)/60_000; {
	case ms == 0:
		return "0s"
	case ms < 1000:
		return fmt.Sprintf("%dms", ms)
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 60*60:
		return strings.TrimSuffix(fmt.Sprintf("%dm %ds", seconds/60, seconds%60), " 0s")
	case minutes < 100*60:
		return strings.TrimSuffix(fmt.Sprintf("%dh %dm", minutes/60, minutes%60), " 0m")
	default:
		return humanize.Comma((minutes+30)/60) + "h"
	}
}

func count(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(n) + " " + many
}

func share(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

// percent never rounds to none or to all, which would claim more than is so.
func percent(part, whole int64) string {
	switch value := share(part, whole); {
	case whole == 0:
		return "–"
	case part > 0 && value < 1:
		return "<1%"
	case part < whole && value > 99:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", value)
	}
}

func kindName(kind check.RunnerKind) string {
	switch kind {
	case check.CI:
		return "CI"
	case check.Agent:
		return "Agents"
	}
	return "People"
}

// where names a result's job, if it has one, and its platform.
func where(r check.Result) string {
	var parts []string
	if r.Place.Workflow != "" {
		parts = append(parts, path.Base(r.Place.Workflow))
	}
	if job := strings.TrimSpace(r.Place.Job + " " + r.Place.Variant); job != "" {
		parts = append(parts, job)
	}
	return message.Inert(strings.Join(append(parts, r.Platform), " · "))
}

// host shows where a link leads, since a client may have chosen it.
func host(link string) string {
	u, err := url.Parse(link)
	if err != nil {
		return ""
	}
	return u.Host
}
