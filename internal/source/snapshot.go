package source

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"unsafe"

	"github.com/hushrun/hushrun/internal/sys/cache"
)

// A snapshot is a Worktree written out: snapshotFormat, the counts of its
// directories and entries, its fields, and a CRC-32 of all that. One that is
// damaged or of another format is as good as none.
const snapshotFormat = "hushrun snapshot 2\n"

// The bounds of the snapshots of working trees, and of those kept for `why`.
// One takes about 85 bytes a file.
const (
	maxSnapshots, maxSnapshotBytes = 256, 256 << 20
	maxKept, maxKeptBytes          = 32, 64 << 20
)

func (w *Worktree) snapshots() cache.Dir { return w.options.Cache.Sub("snapshots") }

func (w *Worktree) snapshotName() string { return cache.Name(w.repo.Root) }

// Save writes what the scans have learned, so that the next run needn't learn
// it again. A snapshot only saves time, so errors are dropped.
func (w *Worktree) Save() {
	for _, nested := range w.nested {
		nested.Save()
	}
	if !w.unsaved || w.root == nil || w.newRules {
		return
	}
	// Trimming reads every snapshot's size, so a small tree leaves it to one new tree in eight.
	name := w.snapshotName()
	_, entries := w.root.count()
	err := w.snapshots().Replace(name, w.write)
	if err == nil && !w.loaded && (entries > 5000 || name < "2") {
		w.snapshots().Trim(maxSnapshots, maxSnapshotBytes)
	}
	w.unsaved = false
	w.loaded = true
}

// Keep saves the tree under its id, which it returns, so that Kept can tell
// later what it held. The copy is a hard link to the snapshot.
func (w *Worktree) Keep() (id string) {
	if w.root == nil {
		return ""
	}
	w.Save()
	id = w.hashes.fingerprint(w.root.sum).ID
	kept := w.options.Cache.Sub("trees")
	if err := kept.Link(w.snapshots().Path(w.snapshotName()), id); err == nil {
		kept.Trim(maxKept, maxKeptBytes)
	}
	return id
}

// Kept returns the tree that Keep saved under id, unless it has been trimmed away.
func (w *Worktree) Kept(id string) (*Tree, bool) {
	kept := newWorktree(w.repo, w.options)
	if !kept.load(w.options.Cache.Sub("trees").Path(id)) {
		return nil, false
	}
	kept.root = kept.top.dir
	return &kept.Tree, kept.hashes.fingerprint(kept.root.sum).ID == id // another run may have replaced the snapshot first
}

func (w *Worktree) write(file *os.File) error {
	checksum := crc32.NewIEEE()
	c := &codec{out: bufio.NewWriterSize(io.MultiWriter(file, checksum), 256<<10)}
	_, _ = c.out.WriteString(snapshotFormat)
	dirs, entries := w.top.dir.count()
	c.count(&dirs)
	c.count(&entries)
	c.worktree(w)
	if err := c.out.Flush(); err != nil {
		return err
	}
	_, err := file.Write(checksum.Sum(nil))
	return err
}

func (d *dir) count() (dirs, entries int) {
	for i := range d.entries {
		if below := d.entries[i].dir; below != nil {
			moreDirs, moreEntries := below.count()
			dirs += moreDirs
			entries += moreEntries
		}
	}
	return dirs + 1, entries + len(d.entries)
}

// load fills w from a snapshot, or leaves it as it is.
func (w *Worktree) load(path string) bool {
	found, err := cwd.lstat(path)
	if err != nil || found.kind() != typeFile || found.size < crc32.Size || found.size > maxSnapshotBytes {
		return false
	}
	file, err := cwd.openFile(path)
	if err != nil {
		return false
	}
	defer file.Close()
	data := make([]byte, found.size)
	end := found.size - crc32.Size
	if _, err := io.ReadFull(file, data); err != nil || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return false
	}
	return w.decode(data[:end])
}

// decode reads a snapshot without its checksum. The names and ids point into data.
func (w *Worktree) decode(data []byte) bool {
	c := &codec{in: data}
	if string(c.take(len(snapshotFormat))) != snapshotFormat {
		return false
	}
	var dirs, entries int
	c.count(&dirs)
	c.count(&entries)
	c.dirs = make([]dir, dirs)
	c.entries = make([]entry, entries)
	read := newWorktree(w.repo, w.options)
	c.worktree(read)
	if c.damaged || read.top.dir == nil {
		return false
	}
	w.remembered = read.remembered
	w.hashes = hashKind{read.settings.SHA256}
	w.loaded = true
	return true
}

// codec writes a snapshot if it has out, and otherwise reads one. One list of
// fields serves both ways, so the two can't drift apart.
type codec struct {
	out     *bufio.Writer
	in      []byte
	damaged bool
	// Reading takes every directory and entry from these two blocks.
	dirs    []dir
	entries []entry
}

func (c *codec) worktree(w *Worktree) {
	s := &w.settings
	for _, flag := range []*bool{&s.SHA256, &s.FileMode, &s.Symlinks, &s.AutoCRLF, &s.WritesCRLF, &s.LooseNames, &s.Sparse} {
		c.flag(flag)
	}
	for _, text := range []*string{&s.Origin, &s.UserName, &s.Rules, &w.sources, &w.rules, &w.head.Commit, &w.head.Tree} {
		c.text(text)
	}
	for _, list := range []*[]string{&s.ConfigFiles, &s.IgnoreFiles, &s.AttributeFiles} {
		n := len(*list)
		c.count(&n)
		if c.out == nil {
			*list = make([]string, n)
		}
		for i := range *list {
			c.text(&(*list)[i])
		}
	}
	c.entry(&w.index)
	c.entry(&w.top)
}

func (c *codec) entry(e *entry) {
	if c.out == nil {
		*e = entry{} // new memory costs twice as much if it is read before it is written
	}
	c.text(&e.name)
	c.text(&e.id)
	c.text(&e.note)
	fixed(c, &e.stamp)
	fixed(c, &e.mode)
	fixed(c, &e.flags)
	isDir := e.dir != nil
	c.flag(&isDir)
	if !isDir {
		return
	}
	if c.out == nil {
		if c.damaged || len(c.dirs) == 0 {
			c.damaged = true
			return
		}
		e.dir, c.dirs = &c.dirs[0], c.dirs[1:]
	}
	c.dir(e.dir)
}

func (c *codec) dir(d *dir) {
	c.text(&d.sum.id)
	c.text(&d.sum.marks)
	c.text(&d.sum.filtered)
	c.flag(&d.sum.links)
	c.flag(&d.hasGit)
	fixed(c, &d.ignoreRules)
	fixed(c, &d.attributeRules)
	fixed(c, &d.conversions)
	n := len(d.entries)
	c.count(&n)
	if c.out == nil {
		if c.damaged || n > len(c.entries) {
			c.damaged = true
			return
		}
		d.entries, c.entries = c.entries[:n:n], c.entries[n:]
	}
	for i := range d.entries {
		c.entry(&d.entries[i])
	}
}

// fixed copies a value as it lies in memory, which suits a file that never leaves its machine.
func fixed[T stamp | flags | conversions | uint32 | uint64](c *codec, value *T) {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
	if c.out != nil {
		_, _ = c.out.Write(memory) // Flush returns the first error
	} else {
		copy(memory, c.take(len(memory)))
	}
}

func (c *codec) flag(on *bool) {
	n := 0
	if *on {
		n = 1
	}
	c.number(&n)
	*on = n != 0
}

func (c *codec) number(n *int) {
	if c.out != nil {
		_, _ = c.out.Write(binary.AppendUvarint(c.out.AvailableBuffer(), uint64(*n)))
		return
	}
	if len(c.in) > 0 && c.in[0] < 0x80 { // as nearly all are
		*n, c.in = int(c.in[0]), c.in[1:]
		return
	}
	value, size := binary.Uvarint(c.in)
	if c.damaged || size <= 0 || value > maxSnapshotBytes {
		c.damaged = true
		*n = 0
		return
	}
	*n, c.in = int(value), c.in[size:]
}

// count is a number of things that follow, each of a byte at least.
func (c *codec) count(n *int) {
	c.number(n)
	if c.out == nil && *n > len(c.in) {
		*n = 0
		c.damaged = true
	}
}

func (c *codec) text(s *string) {
	n := len(*s)
	c.count(&n)
	if c.out != nil {
		_, _ = c.out.WriteString(*s)
	} else if n > 0 {
		*s = unsafe.String(&c.take(n)[0], n)
	}
}

func (c *codec) take(n int) (taken []byte) {
	if n > len(c.in) {
		c.damaged = true
		return nil
	}
	taken, c.in = c.in[:n], c.in[n:]
	return taken
}
