// Package edit changes files by splicing text into them, so that every other
// byte stays, and writes a set of changes together or not at all.
package edit

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"
)

// Change is what becomes of one file. A nil text means that the file isn't there.
type Change struct {
	// Path is relative to the repository's root, with slashes.
	Path   string  `json:"path"`
	Before *[]byte `json:"before"`
	After  *[]byte `json:"after"`
}

// Draft is a set of planned changes. As an fs.FS it shows the files as they would be.
type Draft struct {
	base  fs.FS
	files map[string]*draftFile
}

type draftFile struct {
	before  *[]byte
	text    string // of before
	splices []splice
	// meanings says what the splices are meant to do to a YAML or JSON file.
	meanings map[nodeID]*meaning
	// puts holds the entries that each map is to gain.
	puts map[nodeID]*put
	// rewritten says that the file is replaced whole, and removed that it goes.
	rewritten, removed bool
}

// splice replaces a text from start to end.
type splice struct {
	start, end int
	text       string
	// order sorts the splices at one offset. Equal ones stay as they were made.
	order int
}

// The orders of splices. At the end of a list's item, its own keys come before a new item after it.
const (
	first = iota - 3
	lastKeys
	nextItem
)

// NewDraft returns a draft that changes nothing in base.
func NewDraft(base fs.FS) *Draft { return &Draft{base, map[string]*draftFile{}} }

func (d *Draft) file(path string) *draftFile {
	if d.files[path] == nil {
		d.files[path] = &draftFile{meanings: map[nodeID]*meaning{}, puts: map[nodeID]*put{}}
		if data, err := fs.ReadFile(d.base, path); err == nil {
			d.files[path].before = &data
			d.files[path].text = string(data)
		}
	}
	return d.files[path]
}

// Text returns a file as it was before the draft, or "" if it isn't there.
func (d *Draft) Text(path string) string { return d.file(path).text }

// Splice replaces the bytes from start to end of Text. Lines get the file's own
// line ends. Splices at one offset keep their order, and a repeated one is dropped.
// In YAML or JSON it may only add comments: Prove refuses any other change that is made so.
func (d *Draft) Splice(path string, start, end int, text string) {
	s := splice{start: start, end: end, text: d.withLineEnds(path, text)}
	if f := d.file(path); !slices.Contains(f.splices, s) {
		f.splices = append(f.splices, s)
	}
}

func (d *Draft) withLineEnds(path, text string) string {
	return strings.ReplaceAll(text, "\n", LineEnd(d.Text(path)))
}

// add is Splice for one that may be repeated, and returns its index.
func (d *Draft) add(path string, s splice) int {
	f := d.file(path)
	s.text = d.withLineEnds(path, s.text)
	f.splices = append(f.splices, s)
	return len(f.splices) - 1
}

// LineEnd returns how a text's first line ends, or LF if it has one line.
func LineEnd(text string) string {
	switch i := strings.IndexAny(text, "\r\n"); {
	case i < 0:
		return "\n"
	case strings.HasPrefix(text[i:], "\r\n"):
		return "\r\n"
	default:
		return text[i : i+1]
	}
}

// withLF turns the line ends of a text that has only CR into LF. Offsets hold.
func withLF(text string) string {
	if LineEnd(text) == "\r" {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	return text
}

// SpliceFirst inserts text ahead of whatever else is inserted at that offset.
func (d *Draft) SpliceFirst(path string, offset int, text string) {
	d.add(path, splice{start: offset, end: offset, text: text, order: first})
}

// Append adds lines at the end of a file. One that had no last line end gets none.
func (d *Draft) Append(path, lines string) {
	text := d.Text(path)
	d.Splice(path, len(text), len(text), linesAt(text, len(text), lines))
}

// Write replaces a whole file with exactly these bytes, or removes it if they are nil.
func (d *Draft) Write(path string, data *[]byte) {
	f := d.file(path)
	f.removed = data == nil
	f.rewritten = true
	if data != nil {
		f.splices = []splice{{start: 0, end: len(d.Text(path)), text: string(*data)}}
	}
}

func (d *Draft) after(path string) *[]byte {
	f := d.files[path]
	switch {
	case f.removed:
		return nil
	case f.splices == nil:
		return f.before
	}
	return new([]byte(applySplices(d.Text(path), f.splices)))
}

func applySplices(text string, splices []splice) string {
	sorted := slices.SortedStableFunc(slices.Values(splices), func(a, b splice) int {
		return cmp.Or(a.start-b.start, a.order-b.order)
	})
	var out strings.Builder
	at := 0
	for _, s := range sorted {
		out.WriteString(text[at:max(at, s.start)])
		out.WriteString(s.text)
		at = max(at, s.end)
	}
	return out.String() + text[at:]
}

// Changes lists the files that differ, by path.
func (d *Draft) Changes() (changes []Change) {
	for _, path := range slices.Sorted(maps.Keys(d.files)) {
		if c := (Change{path, d.files[path].before, d.after(path)}); !Same(c.Before, c.After) {
			changes = append(changes, c)
		}
	}
	return changes
}

// Same reports whether two files hold the same bytes, or are both absent.
func Same(a, b *[]byte) bool { return a == b || a != nil && b != nil && slices.Equal(*a, *b) }

// Open opens a file as the draft leaves it. Folders list what they held before.
func (d *Draft) Open(path string) (fs.File, error) {
	if f := d.files[path]; f == nil || f.splices == nil && !f.removed {
		return d.base.Open(path)
	}
	after := d.after(path)
	if after == nil {
		return nil, fs.ErrNotExist
	}
	return memoryFile{strings.NewReader(string(*after)), path}, nil
}

// Stat doesn't open a file of the disk, which may be a FIFO.
func (d *Draft) Stat(path string) (fs.FileInfo, error) {
	if f := d.files[path]; f == nil || f.splices == nil && !f.removed {
		return fs.Stat(d.base, path)
	}
	file, err := d.Open(path)
	if err != nil {
		return nil, err
	}
	return file.Stat()
}

type memoryFile struct {
	*strings.Reader
	name string
}

func (f memoryFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f memoryFile) Name() string               { return f.name }
func (memoryFile) Close() error                 { return nil }
func (memoryFile) Mode() fs.FileMode            { return 0o644 }
func (memoryFile) ModTime() time.Time           { return time.Time{} }
func (memoryFile) IsDir() bool                  { return false }
func (memoryFile) Sys() any                     { return nil }
