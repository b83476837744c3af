package source

import (
	"errors"
	"hash/fnv"
	"io"
	"io/fs"
	"slices"

	"github.com/hushrun/hushrun/internal/git/index"
)

const (
	ignoreFile     = ".gitignore"
	attributesFile = ".gitattributes"
	// maxRulesFile is the size past which git itself refuses a file of patterns.
	maxRulesFile = 100 << 20
)

func isRulesFile(name string) bool { return name == ignoreFile || name == attributesFile }

// readRules notices a change to a directory's own .gitignore or .gitattributes.
func (s *scan) readRules(v *visit) error {
	d := v.self.dir
	_, changed, err := v.rereadRules(ignoreFile, &d.ignoreRules)
	if err != nil {
		return err
	}
	v.reclassify = v.reclassify || changed
	text, changed, err := v.rereadRules(attributesFile, &d.attributeRules)
	if changed {
		v.reconvert = true
		d.conversions = conversionsIn(text)
	}
	return err
}

// rereadRules reports whether git's answers under a rules file are in doubt.
// A file with a new stamp always is, since git may have read it in between.
// One that is merely young is compared by its digest.
func (v *visit) rereadRules(name string, digest *uint64) (text []byte, changed bool, err error) {
	e := v.self.dir.find(name)
	if e == nil || e.stamp.kind() != typeFile { // git follows no link to these files
		changed = *digest != 0
		*digest = 0
		return nil, changed, nil
	}
	if !e.is(stale) {
		return nil, false, nil
	}
	text, err = readSmall(v.folder, name)
	if err != nil {
		return nil, false, cantRead(v.path+name, err)
	}
	h := fnv.New64a()
	h.Write(text)
	changed = e.is(touched) || *digest != h.Sum64()
	*digest = h.Sum64()
	return text, changed, nil
}

// readSmall returns up to maxRulesFile bytes of a file. A missing file is empty.
func readSmall(f folder, name string) ([]byte, error) {
	file, err := f.openFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxRulesFile))
}

// classify settles which entries are tracked, and asks git about the ignore
// rules for the others, unless it has answered already.
func (s *scan) classify(v *visit) error {
	entries := v.self.dir.entries
	isNew := func(e *entry) bool { return e.stamp.kind() != 0 && !e.is(tracked|gitlink|asked) }
	anyNew := false
	for i := range entries {
		anyNew = anyNew || isNew(&entries[i])
		if v.reclassify {
			entries[i].set(asked|matched, false)
		}
	}
	if anyNew || s.indexChanged || v.reconvert || !s.w.settings.FileMode || !s.w.settings.Symlinks {
		if err := s.markTracked(v); err != nil {
			return err
		}
	}
	var unknown []*entry
	var paths []string
	for i := range entries {
		if e := &entries[i]; isNew(e) {
			unknown = append(unknown, e)
			paths = append(paths, v.path+e.name)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	ignored, err := s.ignorer.Ignored(s.ctx, paths)
	if err != nil {
		return err
	}
	for i, e := range unknown {
		e.set(asked, true)
		e.set(matched, ignored[i])
	}
	s.learned.Store(true)
	return nil
}

// markTracked looks every entry up in the index.
func (s *scan) markTracked(v *visit) error {
	all, err := s.index()
	if err != nil {
		return err
	}
	v.tracked = all.Under(v.path)
	d := v.self.dir
	for i := range d.entries {
		d.entries[i].set(gitlink, false)
		d.entries[i].set(tracked|allTracked, v.self.is(allTracked))
	}
	for name, staged := range namesIn(v.tracked, v.path) {
		below := len(staged.Path) > len(v.path)+len(name)
		e := d.find(name)
		respelled := e == nil && name != ""
		if respelled {
			e = v.otherSpelling(name)
		}
		switch {
		case e == nil:
		case staged.Mode == index.ModeGitlink && !below && e.stamp.kind() == typeDirectory:
			e.set(gitlink, true)
		case below == (e.stamp.kind() == typeDirectory):
			e.set(tracked, true)
			if below && (respelled || staged.Path[len(v.path)+len(name):] == "/") {
				e.set(allTracked, true)
			}
		}
	}
	return nil
}

// otherSpelling returns the entry that the disk finds under name, so that it
// stays tracked. That is for an index that spells one folder in two ways.
func (v *visit) otherSpelling(name string) *entry {
	found, err := v.folder.lstat(name)
	if err != nil {
		return nil
	}
	entries := v.self.dir.entries
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.stamp == found }); i >= 0 {
		return &entries[i]
	}
	return nil
}
