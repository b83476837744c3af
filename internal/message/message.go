// Package message holds the sentences that hushrun prints about a check. They go
// to stderr and start with "hushrun: "; stdout belongs to the check.
package message

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Printer prints hushrun's own lines.
type Printer struct{ W io.Writer }

// Say prints one line, with one write. Whatever is in it stays text.
func (p Printer) Say(format string, args ...any) {
	_, _ = io.WriteString(p.W, "hushrun: "+Inert(fmt.Sprintf(format, args...))+"\n")
}

// Continue prints lines that belong to the one before. Those that are indented go without the prefix.
func (p Printer) Continue(lines []string) {
	for _, line := range lines {
		if strings.HasPrefix(line, " ") {
			_, _ = io.WriteString(p.W, Inert(line)+"\n")
		} else {
			p.Say("%s", line)
		}
	}
}

// Inert escapes what a terminal or a CI log would act on: control characters,
// marks that reorder text, and bytes that aren't UTF-8.
func Inert(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || r != ' ' && !unicode.IsGraphic(r) {
			quoted := strconv.Quote(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return strings.ReplaceAll(out.String(), "##[", "## [") // GitHub's runner obeys this anywhere in a line
}

// Duration gives a length of time in its two largest units, as in 41s or 2m5s.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second-time.Millisecond/2:
		return fmt.Sprintf("%dms", d.Round(time.Millisecond).Milliseconds())
	case d < time.Hour:
		return d.Round(time.Second).String()
	}
	return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
}

// Ago says roughly how long ago something was.
func Ago(then, now time.Time) string {
	if now.Sub(then) < time.Minute {
		return "just now"
	}
	return span(now.Sub(then)) + " ago"
}

// span gives a length of time in one unit.
func span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return Count(int(d.Seconds()), "second")
	case d < time.Hour:
		return Count(int(d.Minutes()), "minute")
	case d < 48*time.Hour:
		return Count(int(d.Hours()), "hour")
	}
	return Count(int(d.Hours()/24), "day")
}

// Count gives a number with its noun, as in "1 check" and "2 checks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few items, and counts the others.
func List(items []string) string {
	const most = 5
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
