package variable

import (
	"encoding/hex"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/watch"
)

// libraryFormat must change whenever read would find other facts in the same text.
const libraryFormat = "names 4"

const (
	// maxFile is far above any source that people write. Of a longer file, only the start is read.
	maxFile = 4 << 20
	// The bounds of the folder of libraries.
	maxLibraries = 256
	maxBytes     = 256 << 20
	// spareLines is how many lines of blobs that are no longer used a library may hold, besides one for each file.
	spareLines = 10_000
)

// library gives the facts of a repository's files, and keeps them by blob so that none is read twice.
// Its file has a line for each blob, with a checksum. Checks append to it without a lock.
type library struct {
	root  string
	dir   cache.Dir
	name  string
	blobs map[string]string // by path
	lines map[string]string // by key
	added []string
}

func openLibrary(root, repository string, dir cache.Dir, blobs map[string]string) *library {
	l := &library{root: root, dir: dir.Sub("names"), name: cache.Name(libraryFormat, repository), blobs: blobs}
	l.lines = map[string]string{}
	text, _ := os.ReadFile(l.dir.Path(l.name)) // without it, the files are read again
	for line := range strings.Lines(string(text)) {
		if key, _, found := strings.Cut(line, "\t"); found {
			l.lines[key] = line
		}
	}
	return l
}

func (l *library) key(file string) string {
	return string(syntaxOf(file)) + hex.EncodeToString([]byte(l.blobs[file]))
}

func (l *library) factsOf(file string) (facts, error) {
	key := l.key(file)
	if known, whole := decode(l.lines[key]); whole {
		return known, nil
	}
	found, err := l.read(file)
	if err != nil {
		return facts{}, err
	}
	l.lines[key] = encode(key, found)
	l.added = append(l.added, l.lines[key])
	return found, nil
}

func (l *library) read(file string) (facts, error) {
	opened, err := watch.Open(filepath.Join(l.root, file))
	if err != nil {
		return facts{}, err
	}
	defer opened.Close()
	text, err := io.ReadAll(io.LimitReader(opened, maxFile))
	return read(text, syntaxOf(file)), err
}

// save keeps what was read. It must be called only if no file has changed since its blob's id was taken.
func (l *library) save() {
	if len(l.added) == 0 {
		return
	}
	flag := os.O_APPEND
	if len(l.lines) > len(l.blobs)+spareLines {
		flag = os.O_TRUNC
		l.added = nil
		for file := range l.blobs {
			l.added = append(l.added, l.lines[l.key(file)])
		}
	}
	file, err := l.dir.OpenFile(l.name, os.O_WRONLY|os.O_CREATE|flag)
	if err != nil {
		return
	}
	// The first newline keeps these lines apart from one that a crash cut short.
	_, _ = file.WriteString("\n" + strings.Join(l.added, ""))
	_ = file.Close()
	l.added = nil
	l.dir.Trim(maxLibraries, maxBytes)
}

func encode(key string, f facts) string {
	fields := []string{key, strconv.Itoa(int(f.marks))}
	for _, list := range f.lists() {
		fields = append(fields, strings.Join(*list, " "))
	}
	content := strings.Join(fields, "\t")
	return content + ending(content)
}

func ending(content string) string {
	return "\t" + strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(content))), 16) + "\n"
}

func decode(line string) (f facts, whole bool) {
	content := line[:max(0, strings.LastIndexByte(line, '\t'))]
	fields := strings.Split(content, "\t")
	if len(fields) != 2+len(f.lists()) || line[len(content):] != ending(content) {
		return facts{}, false
	}
	set, err := strconv.ParseUint(fields[1], 10, 8)
	f.marks = marks(set)
	for i, list := range f.lists() {
		*list = strings.Fields(fields[2+i])
	}
	return f, err == nil
}
