package edit

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
)

// An edit is planned twice: as bytes to splice into a file, and as what they should mean.
// Prove reads the spliced bytes back and compares the two.

// nodeID names a node of a file, however often that file was parsed.
type nodeID struct {
	start int
	kind  document.Kind
}

func idOf(n *document.Node) nodeID { return nodeID{n.Start(), n.Kind} }

// meaning is what the edits of one node are meant to do.
type meaning struct {
	// edits change a scalar's text.
	edits []splice
	// additions are maps, written as YAML or JSON, to lay over a map.
	additions []string
	// before and after are items, written as YAML, to put around an item of a list.
	before, after []string
	// becomesList says that a scalar becomes the last item of a list.
	becomesList bool
	// removed says that an item leaves its list.
	removed bool
}

func (d *Draft) meaningOf(n *document.Node) *meaning {
	f := d.file(n.File.Path)
	if f.meanings[idOf(n)] == nil {
		f.meanings[idOf(n)] = &meaning{}
	}
	return f.meanings[idOf(n)]
}

// Prove checks each changed YAML or JSON file. It must parse, repeat no key that it didn't
// repeat before, and differ from the old file by the planned keys, items and text alone.
func (d *Draft) Prove() error {
	for _, c := range d.Changes() {
		if err := d.prove(c); err != nil {
			return fmt.Errorf("%s: %w", c.Path, err)
		}
	}
	return nil
}

func (d *Draft) prove(c Change) error {
	parse := document.YAML
	switch path.Ext(c.Path) {
	case ".yml", ".yaml":
	case ".json":
		parse = document.JSON
	default:
		return nil
	}
	if c.After == nil {
		return nil
	}
	got, err := parse(&document.File{Path: c.Path, Text: string(*c.After)})
	if err != nil {
		return err
	}
	f := d.files[c.Path]
	old, _ := parse(&document.File{Path: c.Path, Text: d.Text(c.Path)}) // a new file has no document
	if old == nil || f.rewritten {
		return nil
	}
	e := expectation{meanings: f.meanings}
	want := e.edited(old)
	if e.err != nil {
		return e.err
	}
	return compare(want, got, "")
}

// expectation builds the document that the meanings describe.
type expectation struct {
	meanings map[nodeID]*meaning
	err      error
}

func (e *expectation) of(n *document.Node) meaning {
	if m := e.meanings[idOf(n)]; m != nil {
		return *m
	}
	return meaning{}
}

// edited returns a copy of n with every meaning applied.
func (e *expectation) edited(n *document.Node) *document.Node {
	own := e.of(n)
	copied := *n
	copied.Text = applySplices(n.Text, own.edits)
	copied.Items = nil
	for _, item := range n.Items {
		around := e.of(item)
		items := slices.Concat(e.parsed(around.before), []*document.Node{e.edited(item)}, e.parsed(around.after))
		switch {
		case around.removed:
		case n.Is(document.List):
			copied.Items = append(copied.Items, items...)
		case around.becomesList:
			copied.Items = append(copied.Items, &document.Node{Kind: document.List, Items: items})
		default:
			copied.Items = append(copied.Items, items[len(around.before)])
		}
	}
	result := &copied
	for _, addition := range e.parsed(own.additions) {
		result = document.Merge(result, addition)
	}
	result.Repeated = n.Repeated
	return result
}

// parsed reads each piece of YAML by itself. An alias can't be read so, and gives nil.
func (e *expectation) parsed(pieces []string) []*document.Node {
	nodes := make([]*document.Node, len(pieces))
	for i, piece := range pieces {
		if strings.HasPrefix(piece, "*") {
			continue
		}
		var err error
		nodes[i], err = document.YAML(&document.File{Text: piece})
		e.err = errors.Join(e.err, err)
	}
	return nodes
}

// compare names the first place where got isn't want. A nil want stands for any alias.
func compare(want, got *document.Node, where string) error {
	unplanned := func() error { return fmt.Errorf("%s wouldn't be as planned", strings.TrimPrefix(where, ".")) }
	switch {
	case where == "" && got == nil:
		return errors.New("it would be empty")
	case got == nil, want == nil && !got.Anchored:
		return unplanned()
	case want == nil:
		return nil
	case len(got.Repeated) > len(want.Repeated):
		return fmt.Errorf("%s would be there twice", strings.TrimPrefix(where+"."+got.Repeated[len(got.Repeated)-1].Text, "."))
	case want.Kind != got.Kind, !sameText(want, got):
		return unplanned()
	case want.Is(document.Map):
		return compareMaps(want, got, where)
	case len(want.Items) != len(got.Items):
		return unplanned()
	}
	for i, item := range want.Items {
		if err := compare(item, got.Items[i], where+"."+strconv.Itoa(i)); err != nil {
			return err
		}
	}
	return nil
}

func compareMaps(want, got *document.Node, where string) error {
	left := maps.Collect(got.Entries)
	for key, value := range want.Entries {
		if err := compare(value, left[key], where+"."+key); err != nil {
			return err
		}
		delete(left, key)
	}
	for _, key := range got.Keys {
		if left[key.Text] != nil {
			return fmt.Errorf("%s wasn't planned", strings.TrimPrefix(where+"."+key.Text, "."))
		}
	}
	return nil
}

// sameText compares scalars. A block of text gains or loses its last line end with the end of the file.
func sameText(want, got *document.Node) bool {
	if want.Style == document.Literal || want.Style == document.Folded {
		return strings.TrimRight(want.Text, "\n") == strings.TrimRight(got.Text, "\n")
	}
	return want.Text == got.Text
}
