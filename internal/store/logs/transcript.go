package logs

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"
)

// A long output is kept by its start and its end.
const (
	headBytes = 1 << 20
	tailBytes = 3 << 20
	// cutSlack is how much more is dropped on each side of the cut, at most. Half a secret wouldn't be recognised.
	cutSlack = 4 << 10
)

// Transcript collects a command's output in bounded memory. Its zero value is
// empty, and it is safe for concurrent use.
type Transcript struct {
	mu      sync.Mutex
	head    []byte
	tail    []byte // a ring, once it is full
	next    int    // where the ring is written next
	wrapped bool
	size    int64
}

// Write never fails.
func (t *Transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.size += int64(len(p))
	first := min(len(p), headBytes-len(t.head))
	t.head = append(t.head, p[:first]...)
	for rest := p[first:]; len(rest) > 0; {
		if t.tail == nil {
			t.tail = make([]byte, tailBytes)
		}
		n := copy(t.tail[t.next:], rest)
		rest, t.next = rest[n:], (t.next+n)%tailBytes
		t.wrapped = t.wrapped || t.next == 0
	}
	return len(p), nil
}

// skip counts output that passed unseen. The end that is kept starts again after it.
func (t *Transcript) skip(bytes int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.size += bytes
	t.next = 0
	t.wrapped = false
}

// WriteSection is Write for a stretch of a file. It reads only what it keeps.
func (t *Transcript) WriteSection(section *io.SectionReader) {
	_, _ = io.CopyN(t, section, headBytes) // a log is as much as could be read
	if middle := section.Size() - headBytes - tailBytes; middle > 0 {
		_, _ = section.Seek(middle, io.SeekCurrent)
		t.skip(middle)
	}
	_, _ = io.Copy(t, section)
}

// Whole reports whether Text holds all that was written.
func (t *Transcript) Whole() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.size < headBytes+tailBytes
}

// Text returns what was kept, with a line in place of what wasn't.
func (t *Transcript) Text() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	tail := t.tail[:t.next]
	if t.wrapped {
		tail = slices.Concat(t.tail[t.next:], tail)
	}
	if t.size == int64(len(t.head)+len(tail)) {
		return slices.Concat(t.head, tail)
	}
	head, slack := t.head[:max(0, len(t.head)-cutSlack)], min(len(tail), cutSlack)
	head = t.head[:len(head)+bytes.LastIndexByte(t.head[len(head):], '\n')+1]
	if end := bytes.IndexByte(tail[:slack], '\n'); end >= 0 {
		tail = tail[end+1:]
	} else {
		tail = tail[slack:]
	}
	gap := fmt.Appendf(nil, "\nhushrun: %d bytes of output weren't kept here\n\n", t.size-int64(len(head)+len(tail)))
	return slices.Concat(head, gap, tail)
}
