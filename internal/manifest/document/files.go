package document

import (
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/hushrun/hushrun/internal/sys/safely"
)

// MaxSize is the largest file that is read, in bytes. Real workflows are
// under a tenth of it.
const MaxSize = 1 << 20

// File is a file of the repository.
type File struct {
	Path string
	Text string

	index sync.Once
	lines []int // where each starts
	// spellings spares a long script from being decoded again for each of its commands.
	spellings safely.Once[*Node, spelling]
}

// Read reads a regular file of up to MaxSize bytes.
func Read(fsys fs.FS, path string) (*File, error) {
	text, err := safely.ReadFile(fsys, path, MaxSize)
	if err != nil {
		return nil, err
	}
	return &File{Path: path, Text: string(text)}, nil
}

// Problem is a file that couldn't be read.
type Problem struct {
	File string
	Err  error
}

func (p Problem) Error() string { return p.File + " can't be read: " + p.Err.Error() }

// Problems collects the files that exist and couldn't be read. It is safe for concurrent use.
type Problems struct {
	mu     sync.Mutex
	causes map[string]error
}

// Report notes why a file couldn't be read.
func (p *Problems) Report(path string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.causes == nil {
		p.causes = map[string]error{}
	}
	p.causes[path] = err
}

// Of returns a file's problem, or nil.
func (p *Problems) Of(path string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.causes[path]; err != nil {
		return Problem{path, err}
	}
	return nil
}

// List returns those so far, by path.
func (p *Problems) List() (problems []Problem) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(p.causes)) {
		problems = append(problems, Problem{path, p.causes[path]})
	}
	return problems
}
