package gitref

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hushrun/hushrun/internal/check"
)

const (
	detailsVersion = 1 // the first byte of an entry's details
	maxDetails     = 8 << 10
)

// details is the part of a result that repeats from run to run.
type details struct {
	Name     string       `json:"name"`
	ExitCode int          `json:"exitCode,omitempty"`
	By       check.Runner `json:"by"`
	Platform string       `json:"platform"`
	Tools    []check.Tool `json:"tools,omitempty"`
	Place    check.Place  `json:"place,omitzero"`
	Setup    string       `json:"setup,omitempty"`
}

func shorten(key check.Key) shortKey { return shortKey(key[:]) }

func tagOf(id string) tag {
	sum := sha256.Sum256([]byte(id))
	return tag(sum[:])
}

func clamp(n int64) uint32 { return uint32(min(max(n, 0), math.MaxUint32)) }

// newEntry prepares a result for the remote. A failure always gets there, if
// need be without its details.
func newEntry(r check.Result, seen []byte) (entry, error) {
	e := entry{
		key: shorten(r.Key), tag: tagOf(r.ID), failed: r.Outcome != check.Passed,
		at: clamp(r.At.Unix()), took: clamp(r.Duration.Milliseconds()), seen: seen,
	}
	text, err := json.Marshal(details{r.Name, r.ExitCode, r.By, r.Platform, r.Tools, r.Place, r.Setup})
	if err != nil {
		return entry{}, err
	}
	e.details = append([]byte{detailsVersion}, text...)
	if _, err := parseDetails(e.details); err != nil {
		if !e.failed {
			return entry{}, err
		}
		e.details = e.details[:1]
	}
	if !e.failed && r.Outputs.Exists() && r.Outputs.Size <= maxOutputs {
		e = e.with(r.Outputs)
	}
	return e, nil
}

var errUnknownVersion = errors.New("a result is of an unknown version")

func parseDetails(raw []byte) (details, error) {
	var d details
	switch {
	case len(raw) == 0 || raw[0] != detailsVersion:
		return details{}, errUnknownVersion
	case len(raw) > maxDetails:
		return details{}, fmt.Errorf("a result's details are over %d bytes", maxDetails)
	}
	if err := json.Unmarshal(raw[1:], &d); err != nil {
		return details{}, err
	}
	if err := d.validate(); err != nil {
		return details{}, err
	}
	return d, nil
}

func (d details) validate() error {
	texts := []string{d.By.Name, d.Platform, d.Setup, d.Place.Provider, d.Place.Workflow, d.Place.Job, d.Place.Variant, d.Place.Platform}
	for _, tool := range d.Tools {
		texts = append(texts, tool.Name, tool.Version)
	}
	switch {
	case slices.ContainsFunc(texts, func(text string) bool { return strings.ContainsFunc(text, isControl) }):
		return errors.New("a result holds a control character")
	case d.By.Kind != check.Person && d.By.Kind != check.Agent && d.By.Kind != check.CI:
		return errors.New("a result has an unknown kind of runner")
	case !d.Place.InCI() && d.Place != check.Place{}:
		return errors.New("a result's place has no provider")
	}
	return check.ValidateName(d.Name)
}

// isControl reports whether r could steer a terminal, or break or reorder a line.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r >= 0x80 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// result rebuilds a result of key, under an ID made from its tag. There is
// none for an unknown version or an invalid pass. An invalid failure still
// counts, as one from outside CI about which nothing else is known.
func (e entry) result(key check.Key) (check.Result, bool) {
	_, e = e.outputs()
	d, err := parseDetails(e.details)
	if errors.Is(err, errUnknownVersion) || err != nil && !e.failed {
		return check.Result{}, false
	}
	r := check.Result{
		ID: "git-" + hex.EncodeToString(e.tag[:]), Key: key, Outcome: check.Passed,
		At: time.Unix(int64(e.at), 0).UTC(), Duration: time.Duration(e.took) * time.Millisecond,
		Name: d.Name, ExitCode: d.ExitCode, By: d.By, Platform: d.Platform, Tools: d.Tools, Place: d.Place, Setup: d.Setup,
	}
	if e.failed {
		r.Outcome = check.Failed
	}
	return r, true
}
