package part

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
)

// manifestFormat opens every stored manifest. docs/formats.md describes the rest.
const manifestFormat = "hushrun parts 1\n"

// The limits of a manifest. A suite past them runs whole.
const (
	maxEntries      = 1 << 20 // inputs, and parts
	maxUnpackedSize = 64 << 20
)

// maxSharedStart is how many bytes a path may take from the one before it. It bounds the memory that a small manifest can ask for.
const maxSharedStart = 127

var errDamaged = errors.New("the manifest of parts is damaged, or of a later format")

// Encode writes the manifest in its stored form. The states can't be packed, so they follow the rest as they are.
func (m *Manifest) Encode(w io.Writer) error {
	data := m.unpacked()
	if len(data) > maxUnpackedSize || len(m.inputs) > maxEntries {
		return errors.New("its parts rest on too many files")
	}
	stored := bytes.NewBufferString(manifestFormat)
	packer, _ := flate.NewWriter(stored, flate.DefaultCompression) // only a wrong level is an error
	_, err := packer.Write(data)
	if err := errors.Join(err, packer.Close()); err != nil {
		return err
	}
	for _, state := range m.states {
		stored.Write(state[:])
	}
	_, err = stored.WriteTo(w)
	return err
}

func (m *Manifest) unpacked() []byte {
	var e encoder
	e.text(m.Runner)
	e.number(len(m.inputs))
	previous := ""
	for _, input := range m.inputs {
		shared := 0
		for shared < min(len(previous), len(input.Path), maxSharedStart) && previous[shared] == input.Path[shared] {
			shared++
		}
		e.number(int(input.Kind))
		e.number(shared)
		e.text(input.Path[shared:])
		e.text(input.Pattern)
		e.text(input.Except)
		previous = input.Path
	}
	e.text(string(m.shared))
	e.text(string(m.listing))
	e.texts(m.suite)
	e.texts(m.others)
	e.number(len(m.ran))
	for _, part := range m.ran {
		e.text(part.name)
		e.flag(part.failed)
		e.text(part.escape)
		e.text(string(part.inputs))
	}
	return e.data
}

// Decode reads a stored manifest, which may come from anyone on the team.
func Decode(stored []byte) (*Manifest, error) {
	packed, found := bytes.CutPrefix(stored, []byte(manifestFormat))
	if !found {
		return nil, errDamaged
	}
	rest := bytes.NewReader(packed) // flate reads no further than its stream from one of these
	var unpacked bytes.Buffer
	unpacked.Grow(min(len(packed), maxUnpackedSize))
	_, err := unpacked.ReadFrom(io.LimitReader(flate.NewReader(rest), maxUnpackedSize+1))
	if err != nil || unpacked.Len() > maxUnpackedSize {
		return nil, errDamaged
	}
	return decodeUnpacked(unpacked.Bytes(), packed[len(packed)-rest.Len():])
}

func decodeUnpacked(data, states []byte) (*Manifest, error) {
	d := decoder{data: data}
	m := &Manifest{Runner: d.text()}
	count := d.count()
	if len(states) != count*len(State{}) {
		return nil, errDamaged
	}
	m.inputs = make([]Input, count)
	m.states = make([]State, count)
	previous := ""
	for i := range count {
		m.inputs[i] = d.input(previous)
		m.states[i] = State(states[i*len(State{}):])
		previous = m.inputs[i].Path
	}
	m.shared = d.set(len(m.inputs))
	m.listing = d.set(len(m.inputs))
	m.suite = d.texts()
	m.others = d.texts()
	m.ran = make([]record, d.count())
	for i := range m.ran {
		m.ran[i] = record{name: d.text(), failed: d.number() != 0, escape: d.text(), inputs: d.set(len(m.inputs))}
	}
	if d.damaged || len(d.data) > 0 {
		return nil, errDamaged
	}
	return m, nil
}

type encoder struct{ data []byte }

func (e *encoder) number(n int) { e.data = binary.AppendUvarint(e.data, uint64(n)) }

func (e *encoder) flag(on bool) {
	if on {
		e.number(1)
	} else {
		e.number(0)
	}
}

func (e *encoder) text(text string) {
	e.number(len(text))
	e.data = append(e.data, text...)
}

func (e *encoder) texts(texts []string) {
	e.number(len(texts))
	for _, text := range texts {
		e.text(text)
	}
}

// decoder returns zero values once it has met damage.
type decoder struct {
	data    []byte
	damaged bool
}

func (d *decoder) fail() {
	d.damaged = true
	d.data = nil
}

func (d *decoder) number() int {
	n, size := binary.Uvarint(d.data)
	if size <= 0 || n > maxUnpackedSize {
		d.fail()
		return 0
	}
	d.data = d.data[size:]
	return int(n)
}

// count reads the length of a list, each of whose entries takes at least a byte.
func (d *decoder) count() int {
	n := d.number()
	if n > len(d.data) || n > maxEntries {
		d.fail()
		return 0
	}
	return n
}

func (d *decoder) take(size int) []byte {
	if size > len(d.data) {
		d.fail()
		return nil
	}
	taken := d.data[:size]
	d.data = d.data[size:]
	return taken
}

func (d *decoder) text() string { return string(d.take(d.number())) }

func (d *decoder) texts() []string {
	texts := make([]string, d.count())
	for i := range texts {
		texts[i] = d.text()
	}
	return texts
}

// input reads an input, and refuses one that would have a file outside the repository looked at.
func (d *decoder) input(previousPath string) Input {
	kind := d.number()
	shared := d.number()
	if shared > min(len(previousPath), maxSharedStart) {
		d.fail()
		return Input{}
	}
	path := previousPath[:shared] + string(d.take(d.number()))
	input := Input{Kind: Kind(kind), Path: path, Pattern: d.text(), Except: d.text()}
	if kind >= int(kindCount) || input.Kind.isPath() && !fs.ValidPath(input.Path) {
		d.fail()
	}
	return input
}

func (d *decoder) set(inputs int) indexSet {
	set := indexSet(d.take(d.number()))
	for _, end := range set.runs() {
		if end > inputs {
			d.fail()
			return nil
		}
	}
	return set
}
