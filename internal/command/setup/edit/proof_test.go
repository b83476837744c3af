package edit

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hushrun/hushrun/internal/manifest/document"
)

const (
	name     = "ci.yml"
	workflow = "job:\n  os: linux\n  steps:\n    - run: |\n        a\n\n        b\n    # about c\n    - run: 'c'\n      id: x\n    - uses: d"
)

func draftOf(t *testing.T, text string) (*Draft, *document.Node) {
	t.Helper()
	root, err := document.YAML(&document.File{Path: name, Text: text})
	if err != nil {
		t.Fatal(err)
	}
	return NewDraft(fstest.MapFS{name: {Data: []byte(text)}}), root
}

func TestProveRefusesWhatWasNotPlanned(t *testing.T) {
	for inserted, want := range map[string]string{
		"  os: linux\n": "job.os would be there twice",
		"  env: a\n":    "job.env wasn't planned",
		"    more\n":    "job.os wouldn't be as planned",
		"other:\n":      "job.steps wouldn't be as planned",
		"\tenv: a\n":    "ci.yml: ",
	} {
		d, _ := draftOf(t, workflow)
		at := strings.Index(workflow, "  steps:")
		d.Splice(name, at, at, inserted)
		if err := d.Prove(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("after inserting %q, got %v, want %q", inserted, err, want)
		}
	}
}

func TestProveRefusesTextThatYAMLWouldReadOtherwise(t *testing.T) {
	d, root := draftOf(t, workflow)
	d.InsertAfter(root.Get("job", "os"), len("linux"), " #1")
	if err := d.Prove(); err == nil {
		t.Error("text that became a comment was accepted")
	}
}

func TestEveryKindOfEditIsProved(t *testing.T) {
	const want = "job:\n  os: linux\n  env: # hushrun\n    A: 1 # hushrun\n    B: 2 # hushrun\n  steps:\n" +
		"    - run: |\n        a\n\n        x b\n      if: y # hushrun\n    - run: after # hushrun\n" +
		"    - run: before # hushrun\n    # about c\n    - run: 'sh ''c'''\n      if: y # hushrun\n      id: x\n" +
		"    - uses: d\n      if: y # hushrun\n    - run: last # hushrun"
	for _, lineEnd := range []string{"\n", "\r\n"} {
		d, root := draftOf(t, strings.ReplaceAll(workflow, "\n", lineEnd))
		steps := root.Get("job", "steps")
		for _, e := range []Entry{{Key: "A", Value: "1"}, {Key: "B", Value: "2"}, {Key: "A", Value: "3"}} {
			d.Put(root.Get("job"), "steps", Entry{Key: "env", Entries: []Entry{e}})
		}
		d.PutBefore(steps, steps.Items[1], "run: before\n")
		d.PutAfter(steps.Items[0], "run: after\n")
		d.PutAfter(steps.Items[2], "run: last\n")
		for _, step := range steps.Items {
			d.Put(step, "", Entry{Key: "if", Value: "y"})
		}
		d.Replace(steps.Items[0].Get("run"), 3, 3, "x ")
		d.Replace(steps.Items[1].Get("run"), 0, 0, "sh '")
		d.InsertAfter(steps.Items[1].Get("run"), 1, "'")
		if got := string(*d.Changes()[0].After); got != strings.ReplaceAll(want, "\n", lineEnd) {
			t.Errorf("got:\n%s", got)
		}
		if err := d.Prove(); err != nil {
			t.Error(err)
		}
	}
}
