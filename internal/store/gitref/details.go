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

	"github.com/hushrun/hushrun/internal/check"
)

// maxDetails bounds plain details. Details in pieces may be larger by a result's conditions.
const maxDetails = 8 << 10

// details is the part of a result that repeats from run to run.
type details struct {
	Name       string            `json:"name"`
	ExitCode   int               `json:"exitCode,omitempty"`
	By         check.Runner      `json:"by"`
	Platform   string            `json:"platform"`
	Tools      []check.Tool      `json:"tools,omitempty"`
	Place      check.Place       `json:"place,omitzero"`
	Setup      string            `json:"setup,omitempty"`
	Conditions *check.Conditions `json:"conditions,omitempty"`
	Parts      *check.Parts      `json:"parts,omitempty"`
}

func shorten(key check.Key) shortKey { return shortKey(key[:]) }

func tagOf(id string) tag {
	sum := sha256.Sum256([]byte(id))
	return tag(sum[:])
}

func clamp(n int64) uint32 { return uint32(min(max(n, 0), math.MaxUint32)) }

// pack prepares a result for the remote, as a segment with one entry. A failure
// always gets there, in the form that every version reads, if need be without its details.
func pack(r check.Result, seen []byte) (segment, error) {
	e := entry{
		key: shorten(r.Key), tag: tagOf(r.ID), failed: r.Outcome != check.Passed,
		at: clamp(r.At.Unix()), took: clamp(r.Duration.Milliseconds()), seen: seen,
	}
	d := details{Name: r.Name, ExitCode: r.ExitCode, By: r.By, Platform: r.Platform, Tools: r.Tools, Place: r.Place, Setup: r.Setup}
	d.Parts = partsToShare(r)
	var s segment
	if e.failed || r.Conditions == nil && r.Parts == nil {
		e.details = appendJSON([]byte{plainDetails}, d)
	} else {
		d.Conditions = r.Conditions
		e.details, s.pieces = inPieces(d)
	}
	if _, err := s.details(e); err != nil {
		if !e.failed {
			return segment{}, err
		}
		e.details = []byte{plainDetails}
	}
	if !e.failed && r.Outputs.Exists() && r.Outputs.Size <= maxOutputs {
		e = e.with(r.Outputs)
	}
	s.entries = []entry{e}
	if r.Parts != nil {
		link := newLink(r, e)
		if e.failed && r.Conditions != nil {
			// The parts that passed in it need its conditions. They go with the link, so they never take a failure's room.
			d.Conditions = r.Conditions
			d.Parts = nil
			var inner []byte
			inner, s.pieces = inPieces(d)
			link.details = append(link.details, inner...)
		}
		s.links = []entry{link}
	}
	return s, nil
}

// partsToShare leaves out the manifest, which the link names, and what nobody else needs.
// Through git nothing is withdrawn, so of the sources only the oldest from each place matters.
func partsToShare(r check.Result) *check.Parts {
	if r.Parts == nil {
		return nil
	}
	parts := *r.Parts
	parts.Manifest = check.Blob{}
	parts.Sources = nil
	if r.Outcome != check.Passed {
		return &parts
	}
	for _, source := range slices.SortedFunc(slices.Values(r.Sources()), func(a, b check.Source) int { return a.At.Compare(b.At) }) {
		if !slices.ContainsFunc(parts.Sources, func(s check.Source) bool { return s.Place == source.Place && s.Setup == source.Setup }) {
			parts.Sources = append(parts.Sources, source)
		}
	}
	return &parts
}

func appendJSON[T any](data []byte, value T) []byte {
	text, _ := json.Marshal(value) // plain values always marshal
	return append(data, text...)
}

// inPieces splits details by how often they change, so that a long list which
// many passes have in common is stored once. Each piece is JSON that fills in some fields.
func inPieces(d details) (raw []byte, pieces map[shortKey][]byte) {
	type someConditions struct {
		Unset   []string            `json:"unset,omitempty"`
		Files   []check.IgnoredFile `json:"files,omitempty"`
		Machine string              `json:"machine,omitempty"`
		Stamps  []check.Stamp       `json:"stamps,omitempty"`
	}
	type piece struct {
		By         check.Runner   `json:"by,omitzero"`
		Conditions someConditions `json:"conditions,omitzero"`
		Parts      *check.Parts   `json:"parts,omitempty"`
	}
	var apart []piece
	if d.Conditions != nil {
		rest := *d.Conditions
		apart = []piece{
			{Conditions: someConditions{Unset: rest.Unset}},
			{Conditions: someConditions{Files: rest.Files}},
			{By: d.By, Conditions: someConditions{Machine: rest.Machine, Stamps: rest.Stamps}},
		}
		rest.Unset = nil
		rest.Files = nil
		rest.Machine = ""
		rest.Stamps = nil
		d.By = check.Runner{}
		d.Conditions = &rest
	}
	unique := piece{Parts: d.Parts}
	d.Parts = nil
	texts := [][]byte{appendJSON([]byte{pieceDetails}, d)}
	for _, p := range apart {
		texts = append(texts, appendJSON([]byte{pieceDetails}, p))
	}

	raw = []byte{detailsInPieces, byte(len(texts))}
	pieces = map[shortKey][]byte{}
	for _, text := range texts {
		key := shorten(sha256.Sum256(text))
		pieces[key] = text
		raw = append(raw, key[:]...)
	}
	return appendJSON(raw, unique), pieces
}

// pieceKeys returns the keys of an entry's pieces, if it has any, and the JSON after them.
func (e entry) pieceKeys() (keys []shortKey, rest []byte) {
	_, e = e.outputs()
	if !e.is(detailsInPieces) || len(e.details) < 2 {
		return nil, nil
	}
	end := 2 + int(e.details[1])*keySize
	if end > len(e.details) {
		return nil, nil
	}
	for key := range slices.Chunk(e.details[2:end], keySize) {
		keys = append(keys, shortKey(key))
	}
	return keys, e.details[end:]
}

var errUnknownVersion = errors.New("a result is of an unknown version")

// details reads an entry's details. A pass that lacks one of its pieces has none.
func (s segment) details(e entry) (details, error) {
	_, e = e.outputs()
	var texts [][]byte
	limit := maxDetails
	switch {
	case e.is(plainDetails):
		texts = [][]byte{e.details[1:]}
	case e.is(detailsInPieces):
		limit += check.MaxConditionsSize
		keys, rest := e.pieceKeys()
		for _, key := range keys {
			if s.pieces[key] == nil {
				return details{}, errors.New("a piece of a result is missing")
			}
			texts = append(texts, s.pieces[key][1:])
		}
		texts = append(texts, rest)
	default:
		return details{}, errUnknownVersion
	}
	var d details
	size := 1
	for _, text := range texts {
		size += len(text)
		if size > limit {
			return details{}, fmt.Errorf("a result's details are over %d bytes", limit)
		}
		if err := json.Unmarshal(text, &d); err != nil {
			return details{}, err
		}
	}
	if err := d.validate(); err != nil {
		return details{}, err
	}
	return d, nil
}

func (d details) validate() error {
	texts := append([]string{d.By.Name, d.Platform, d.Setup}, textsOf(d.Place)...)
	for _, tool := range d.Tools {
		texts = append(texts, tool.Name, tool.Version)
	}
	if d.Parts != nil {
		texts = append(texts, d.Parts.Contradicted...)
		for _, source := range d.Parts.Sources {
			texts = append(texts, source.ID, source.Setup)
			texts = append(texts, textsOf(source.Place)...)
		}
	}
	switch {
	case slices.ContainsFunc(texts, func(text string) bool { return strings.ContainsFunc(text, check.IsControl) }):
		return errors.New("a result holds a control character")
	case d.By.Kind != check.Person && d.By.Kind != check.Agent && d.By.Kind != check.CI:
		return errors.New("a result has an unknown kind of runner")
	case !d.Place.InCI() && d.Place != check.Place{}:
		return errors.New("a result's place has no provider")
	}
	return errors.Join(check.ValidateName(d.Name), d.Conditions.Validate())
}

func textsOf(p check.Place) []string {
	return []string{p.Provider, p.Workflow, p.Job, p.Variant, p.Platform}
}

// result rebuilds a result of key, under an ID made from its tag. There is
// none for an unknown version or an invalid pass. An invalid failure still
// counts, as one from outside CI about which nothing else is known.
func (s segment) result(e entry, key check.Key) (check.Result, bool) {
	d, err := s.details(e)
	if errors.Is(err, errUnknownVersion) || err != nil && !e.failed {
		return check.Result{}, false
	}
	r := check.Result{
		ID: "git-" + hex.EncodeToString(e.tag[:]), Key: key, Outcome: check.Passed,
		At: time.Unix(int64(e.at), 0).UTC(), Duration: time.Duration(e.took) * time.Millisecond,
		Name: d.Name, ExitCode: d.ExitCode, By: d.By, Platform: d.Platform, Tools: d.Tools, Place: d.Place, Setup: d.Setup,
		Conditions: d.Conditions, Parts: d.Parts,
	}
	if e.failed {
		r.Outcome = check.Failed
	}
	return r, true
}
