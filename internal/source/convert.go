package source

import (
	"bytes"
	"fmt"

	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/index"
)

// conversions says what the attribute files that reach a directory mention at
// all. It only spares questions to git; which file gets what is git's to say.
type conversions uint8

const (
	lineEndings conversions = 1 << iota
	rewriting               // ident or working-tree-encoding
	lfsFilter
	otherFilter
	alwaysLF // eol=lf
)

func conversionsIn(attributes []byte) (c conversions) {
	for word := range bytes.FieldsSeq(attributes) {
		name, value, _ := bytes.Cut(word, []byte("="))
		switch string(name) {
		case "text", "eol", "crlf":
			c |= lineEndings
			if string(value) == "lf" {
				c |= alwaysLF
			}
		case "ident", "working-tree-encoding":
			c |= rewriting
		case "filter":
			if string(value) == "lfs" {
				c |= lfsFilter
			} else {
				c |= otherFilter
			}
		}
	}
	return c
}

// An LFS pointer's three lines take more than minPointer bytes, and its specification keeps it below maxPointer.
const minPointer, maxPointer = 100, 1024

// mayHide reports whether a file's blob may not tell what is on disk.
func (c conversions) mayHide(size int64) bool {
	return c&otherFilter != 0 || c&lfsFilter != 0 && minPointer < size && size < maxPointer
}

func (c conversions) mayConvert(file content) bool {
	return c&^(lineEndings|alwaysLF) != 0 || c != 0 && file.hasCR
}

// mayHaveStrayCR reports whether a file must be read though the index vouches for it.
// After `git add` has turned CRLF into LF, nothing in the index shows that the disk still has CRLF.
func (s *scan) mayHaveStrayCR(c conversions) bool {
	return c&lineEndings != 0 && !s.w.options.NewCheckout && (!s.w.settings.WritesCRLF || c&alwaysLF != 0)
}

// writesCRLF reports whether a checkout here would give a text file CRLF line ends.
func (s *scan) writesCRLF(a git.Attributes) bool {
	return a.EOL == "crlf" || s.w.settings.WritesCRLF && a.EOL != "lf" && a.CRLF != "input"
}

// pendingFile is a file that waits for git's word on its attributes.
type pendingFile struct {
	path    string
	in      *dir
	entry   *entry
	content content // zero where the index has vouched for the id
}

func (s *scan) postpone(file pendingFile) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = append(s.pending, file)
}

// convert finishes the pending files: it marks what filters hide, and has git
// hash the files that it would convert.
func (s *scan) convert() error {
	if len(s.pending) == 0 {
		return nil
	}
	attributes, err := s.w.repo.Attributes(s.ctx, pathsOf(s.pending))
	if err != nil {
		return err
	}
	var converted []pendingFile
	for i, file := range s.pending {
		e := file.entry
		filter := attributes[i].Filter
		vouched := file.content.id == ""
		hasFilter := isValue(filter)
		if vouched && hasFilter && (filter != "lfs" || e.stamp.size < maxPointer) {
			file.content, err = s.hashFile(s.root, file.path, e.stamp.size)
			if err != nil {
				return cantRead(file.path, err)
			}
		}
		e.set(pointer, filter == "lfs" && file.content.pointer)
		if hasFilter && filter != "lfs" {
			e.note = file.content.id
		}
		switch {
		case vouched:
		case hasFilter && s.w.options.NoFilters:
			e.set(young, true) // so that a scan that may run filters looks again
		case hasFilter || converts(attributes[i], file.content):
			converted = append(converted, file)
		}
	}
	if err := s.stage(converted); err != nil {
		return err
	}
	for i, file := range s.pending {
		e := file.entry
		a := attributes[i]
		file.in.dirty = true
		onlyLineEnds := !isValue(a.Filter) && !isValue(a.Ident) && !isValue(a.Encoding)
		if onlyLineEnds && file.content.hasCR && file.content.id != e.id && !s.writesCRLF(a) {
			e.note = file.content.id
			e.set(strayCR, true)
		}
		if e.note == e.id {
			e.note = "" // the filter hides nothing
		}
	}
	return nil
}

func isValue(attribute string) bool { return attribute != "" && attribute != "unset" }

// converts reports whether git may change a file that has no filter. Only
// where it guesses at text does it leave a file with a NUL alone.
func converts(a git.Attributes, file content) bool {
	guesses := a.Text == "auto" || a.Text+a.EOL+a.CRLF == ""
	return isValue(a.Ident) || isValue(a.Encoding) || file.hasCR && a.Text != "unset" && (!guesses || !file.hasNUL)
}

func (s *scan) stage(files []pendingFile) error {
	if len(files) == 0 {
		return nil
	}
	all, err := s.index()
	if err != nil {
		return err
	}
	var staged index.Entries
	for _, file := range files {
		if e := all.Find("", file.path); e != nil {
			staged = append(staged, *e)
		}
	}
	staged, err = s.w.repo.Stage(s.ctx, pathsOf(files), staged, s.w.hashes.size())
	if err != nil {
		return err
	}
	for _, file := range files {
		e := staged.Find("", file.path)
		if e == nil {
			return fmt.Errorf("git won't add %s", file.path)
		}
		file.entry.id = e.ID
		file.entry.set(raw, false)
	}
	return nil
}

func pathsOf(files []pendingFile) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.path
	}
	return paths
}
