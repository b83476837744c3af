package source

import (
	"bytes"
	"errors"
	"io"

	"github.com/hushrun/hushrun/internal/git/index"
)

// identify gives an entry its git mode and id, reading it only where neither
// the snapshot nor the index vouches for it.
func (s *scan) identify(v *visit, e *entry) error {
	kind := e.stamp.kind()
	if e.ignored() || kind != typeFile && kind != typeLink && kind != typeDirectory {
		s.drop(v, e)
		e.set(stale|touched, false)
		return nil
	}
	if kind == typeDirectory {
		if e.dir == nil {
			e.mode = index.ModeTree
			e.dir = &dir{dirty: true}
			e.set(stale, true) // its own visit lists it
		}
		return nil
	}
	before := *e
	known := e.mode != 0 && !e.is(stale) && !v.reconvert
	e.set(stale|touched, false)
	if known && !s.indexChanged {
		return nil
	}
	staged := v.tracked.Find(v.path, e.name)
	e.mode = s.modeOf(e.stamp, staged)
	vouched := staged != nil && s.vouches(staged, e.stamp)
	// The index can change what git makes of a file's line endings, but of nothing else.
	known = known && e.mode == before.mode && (e.is(raw) && !vouched || staged != nil && staged.ID == e.id)
	if !known {
		e.note = ""
		e.set(raw|pointer|strayCR, false)
		var err error
		switch {
		case e.mode == index.ModeLink:
			err = s.readLink(v, e)
		case vouched && !s.mayHaveStrayCR(v.conversions):
			e.id = staged.ID
			if v.conversions.mayHide(e.stamp.size) {
				s.postpone(pendingFile{path: v.path + e.name, in: v.self.dir, entry: e})
			}
		default:
			err = s.readFile(v, e)
		}
		if err != nil {
			return cantRead(v.path+e.name, err)
		}
	}
	s.compare(v, &before, e)
	return nil
}

// modeOf returns the mode that git would commit.
func (s *scan) modeOf(st stamp, staged *index.Entry) uint32 {
	settings := &s.w.settings
	switch {
	case st.kind() == typeLink, !settings.Symlinks && staged != nil && staged.Mode == index.ModeLink:
		return index.ModeLink
	case settings.FileMode && st.mode&ownerExecutes != 0,
		!settings.FileMode && staged != nil && staged.Mode == index.ModeExecutable:
		return index.ModeExecutable
	}
	return index.ModeFile
}

// vouches reports whether an index entry's id is surely that of the file with
// this stamp. It isn't for a file as young as the index, nor where the size is
// 0, which is also how git marks an entry that it doubts.
func (s *scan) vouches(staged *index.Entry, st stamp) bool {
	return !staged.Unverified && st.size > 0 && st.matches(staged.Stat) && st.ctime < s.indexTime
}

func (s *scan) readLink(v *visit, e *entry) (err error) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	if e.stamp.kind() == typeLink {
		e.note, err = v.folder.readLink(e.name, buffer[:])
	} else { // under core.symlinks=false a plain file holds the target
		var target []byte
		target, err = readSmall(v.folder, e.name)
		e.note = string(target)
	}
	e.id = s.w.hashes.id("blob", []byte(e.note))
	e.set(raw, true)
	return err
}

// readFile hashes a file, and leaves it to git where git may convert it.
func (s *scan) readFile(v *visit, e *entry) error {
	content, err := s.hashFile(v.folder, e.name, e.stamp.size)
	if err != nil {
		return err
	}
	e.id = content.id
	e.set(raw, true)
	if v.conversions.mayConvert(content) {
		s.postpone(pendingFile{path: v.path + e.name, in: v.self.dir, entry: e, content: content})
	}
	return nil
}

// content is what reading a file shows.
type content struct {
	id            string
	hasCR, hasNUL bool
	pointer       bool
}

const lfsPointerStart = "version https://git-lfs.github.com/spec/"

// hashFile hashes the first size bytes of a file as a blob, in constant memory.
func (s *scan) hashFile(f folder, name string, size int64) (content, error) {
	file, err := f.openFile(name)
	if err != nil {
		return content{}, err
	}
	defer file.Close()
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	var c content
	h := s.w.hashes.object("blob", size)
	for left := size; left > 0; {
		if err := s.ctx.Err(); err != nil {
			return c, err
		}
		chunk := buffer[:min(left, bufferSize)]
		if _, err := io.ReadFull(file, chunk); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return c, errors.New("it changed while it was being read")
		} else if err != nil {
			return c, err
		}
		h.Write(chunk)
		c.hasCR = c.hasCR || bytes.IndexByte(chunk, '\r') >= 0
		c.hasNUL = c.hasNUL || bytes.IndexByte(chunk, 0) >= 0
		c.pointer = size < maxPointer && bytes.HasPrefix(chunk, []byte(lfsPointerStart))
		left -= int64(len(chunk))
	}
	c.id = string(h.Sum(nil))
	return c, nil
}
