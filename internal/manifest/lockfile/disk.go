package lockfile

import (
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/sys/watch"
)

const (
	modules   = "node_modules"
	separator = string(filepath.Separator)

	// maxFile is room for a lockfile of some 100,000 packages.
	maxFile = 64 << 20
	// headSize holds the version of nearly every package.json.
	headSize = 512
	// readOnly doesn't wait for the writer of a FIFO.
	readOnly = os.O_RDONLY | syscall.O_NONBLOCK
)

// installed is a package on disk.
type installed struct {
	// dir is where its files are, past a link. It is empty if there is no package.
	dir     string
	version string
}

// disk finds installed packages, and looks at each path once. It is safe for
// concurrent use.
type disk struct {
	project string
	folders sync.Map // directory to *folder
	targets sync.Map // target of links to *slot
}

// folder is the node_modules of one directory, which is empty if there is none.
type folder struct {
	listed sync.Once
	slots  map[string]*slot // by package name
	// above is the next folder that Node.js would try, within the project.
	above *folder
}

// slot is an entry of a folder.
type slot struct {
	path   string
	isLink bool
	read   sync.Once
	installed
}

func (d *disk) folder(dir string) *folder {
	stored, _ := d.folders.LoadOrStore(dir, &folder{})
	f := stored.(*folder)
	f.listed.Do(func() {
		if filepath.Base(dir) != modules {
			f.slots = map[string]*slot{}
			for name, isLink := range PackagesIn(dir+separator+modules, func(string) {}) {
				f.slots[name] = &slot{path: filepath.Join(dir, modules, name), isLink: isLink}
			}
		}
		if parent := filepath.Dir(dir); dir != d.project && parent != dir {
			f.above = d.folder(parent)
		}
	})
	return f
}

// PackagesIn yields the name of each package in a node_modules, and whether its entry is a link or a file.
// listed is told of each folder that is read: that one, and those of scopes such as @types.
func PackagesIn(folder string, listed func(folder string)) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for scopes := []string{""}; len(scopes) > 0; scopes = scopes[1:] {
			dir := filepath.Join(folder, scopes[0])
			listed(dir)
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				switch name := entry.Name(); {
				case name[0] == '.':
				case name[0] == '@' && scopes[0] == "":
					scopes = append(scopes, name+"/")
				case !yield(scopes[0]+name, !entry.IsDir()):
					return
				}
			}
		}
	}
}

// readAhead reads the top packages on another core while a lockfile is parsed.
// It has ended when stop returns.
func (d *disk) readAhead() (stop func()) {
	var stopped atomic.Bool
	var reader safely.Group
	reader.Go(func() {
		for _, s := range d.folder(d.project).slots {
			if stopped.Load() {
				return
			}
			d.load(s)
		}
	})
	return func() { stopped.Store(true); reader.Wait() }
}

// resolve returns what Node.js would load for name, and whether it lies in the
// first folder.
func (d *disk) resolve(first *folder, name string) (found installed, own bool) {
	for f := first; f != nil; f = f.above {
		if s := f.slots[name]; s != nil && d.load(s).dir != "" {
			return s.installed, f == first
		}
	}
	return installed{}, false
}

func (d *disk) load(s *slot) installed {
	s.read.Do(func() {
		if !s.isLink {
			s.installed = readPackage(s.path)
		} else if target, err := os.Readlink(s.path); err == nil {
			if !filepath.IsAbs(target) {
				target = filepath.Join(filepath.Dir(s.path), target)
			}
			shared, _ := d.targets.LoadOrStore(target, &slot{path: filepath.Clean(target)})
			s.installed = d.load(shared.(*slot))
		}
	})
	return s.installed
}

// readPackage is where most of Find's time goes, so it does without an os.File.
func readPackage(dir string) installed {
	file, err := syscall.Open(dir+separator+"package.json", readOnly|syscall.O_CLOEXEC, 0)
	if err != nil {
		return installed{}
	}
	defer syscall.Close(file) //nolint:errcheck // Nothing was written.
	var buffer [headSize]byte
	n, _ := syscall.Read(file, buffer[:])
	version := gjson.Get(string(buffer[:max(n, 0)]), "version")
	if version.Type != gjson.String || version.Index+len(version.Raw) >= n {
		version = gjson.Get(readManifest(dir), "version")
	}
	return installed{dir, cleanVersion(version.Str)}
}

// isBundled reports whether dir came inside another package's archive. The
// lockfile has no say in its version then, whatever it lists.
func isBundled(dir string) bool {
	for {
		end := strings.LastIndex(dir, separator+modules+separator)
		if end < 0 {
			return false
		}
		dir = dir[:end]
		if !strings.Contains(dir, separator+modules+separator) {
			return false
		}
		for _, bundle := range gjson.GetMany(readManifest(dir), "bundleDependencies", "bundledDependencies") {
			if bundle.Type == gjson.True || bundle.Get("#").Int() > 0 {
				return true
			}
		}
	}
}

func readManifest(dir string) string { return readFile(filepath.Join(dir, "package.json")) }

// readFile returns "" for anything but a readable file of a sane size.
func readFile(path string) string {
	text, _ := safely.ReadFile(watch.FS(filepath.Dir(path)), filepath.Base(path), maxFile) // it may be read beside a check
	whole := strings.TrimPrefix(string(text), "\uFEFF")
	if !strings.Contains(whole, "\n") { // YAML also ends a line at a lone CR
		return strings.ReplaceAll(whole, "\r", "\n")
	}
	return whole
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
