package files

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/memo"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/sys/watch"
	"github.com/hushrun/hushrun/internal/tool"
)

// smallFile is the size up to which reading a file is as quick as finding its remembered digest.
const smallFile = 32 << 10

// Reader returns the function that says what a condition's path holds on this disk.
// It is safe for concurrent use, and serves until the tree is scanned again.
func Reader(d Disk) func(path string) check.Reading {
	loose := sync.OnceValue(d.looseFiles)
	var readings safely.Once[string, check.Reading]
	return func(name string) check.Reading {
		return readings.Get(name, func() check.Reading {
			if reading, isTracked := Tracked(&d.Tree.Tree, name); isTracked {
				return reading
			}
			if name == check.WholeTree { // it hasn't been scanned
				return check.Reading{}
			}
			if strings.Contains(name, anyDepth) {
				return d.content(name, matching(loose(), name))
			}
			if folder, ok := strings.CutSuffix(name, namesIn); ok {
				return d.names(folder)
			}
			if folder, ok := strings.CutSuffix(name, "/"); ok {
				return d.folder(folder)
			}
			return d.content(name, d.filesAt(name))
		})
	}
}

// filesAt returns the file of that name or, for a folder, the files below it. It leaves out a folder's caches and logs.
func (d Disk) filesAt(name string) []string { return d.list(name).files }

// listing is what lies at a path and below it.
type listing struct{ files, folders []string }

func (d Disk) list(name string) (found listing) {
	info, err := os.Stat(d.abs(name))
	switch {
	case err != nil:
	case info.IsDir():
		d.addBelow(&found, name)
	default:
		found.files = []string{name}
	}
	return found
}

func (d Disk) addBelow(found *listing, folder string) {
	found.folders = append(found.folders, folder)
	for _, entry := range d.entries(folder) {
		name := folder + "/" + entry.Name()
		if entry.IsDir() {
			d.addBelow(found, name)
		} else {
			found.files = append(found.files, name)
		}
	}
}

// folder reads the files below a folder. While they are untouched, it lists nothing.
func (d Disk) folder(name string) check.Reading {
	return memo.Get(d.Cache, []string{"folder", d.Root, name}, func() memo.Answer[check.Reading] {
		found := d.list(name)
		reading := d.content(name+"/", found.files)
		from := slices.Concat([]string{name}, found.folders, found.files)
		return memo.Answer[check.Reading]{Value: reading, From: d.absAll(from), Fleeting: reading.State == check.Unknown}
	})
}

// entries lists a folder without its caches and logs. One that can't be listed has none, as it has for the check.
func (d Disk) entries(folder string) (kept []os.DirEntry) {
	entries, _ := os.ReadDir(d.abs(folder))
	for _, entry := range entries {
		if !tool.IsBookkeeping(entry.Name()) && !isLog(entry.Name()) {
			kept = append(kept, entry)
		}
	}
	return kept
}

func isLog(file string) bool { return path.Ext(file) == ".log" }

func (d Disk) names(folder string) check.Reading {
	var names []string
	for _, entry := range d.entries(folder) {
		names = append(names, entry.Name())
	}
	return listed(names)
}

func listed(texts []string) check.Reading {
	if texts == nil {
		return check.Reading{State: check.Absent}
	}
	return check.Found(cache.Name(texts...))
}

// content reads the files that a condition's path stands for. While they are untouched, it costs one stat for each.
func (d Disk) content(condition string, files []string) check.Reading {
	if len(files) == 0 {
		return check.Reading{State: check.Absent}
	}
	if len(files) == 1 && path.Base(files[0]) == ".npmrc" {
		text, err := fs.ReadFile(watch.FS(d.Root), files[0])
		if err != nil {
			return check.Reading{}
		}
		return listed(tool.WithoutLogins(string(text)))
	}
	var digest string
	info, err := os.Stat(d.abs(files[0]))
	if len(files) == 1 && err == nil && info.Size() <= smallFile {
		digest = d.digest(files)
	} else {
		digest = memo.Get(d.Cache, []string{"content", d.Root, condition, cache.Name(files...)}, func() memo.Answer[string] {
			digest := d.digest(files)
			return memo.Answer[string]{Value: digest, From: d.absAll(files), Fleeting: digest == ""}
		})
	}
	if digest == "" {
		return check.Reading{}
	}
	return check.Found(digest)
}

// digest stands for the names and bytes of files. It is empty if one can't be read.
func (d Disk) digest(files []string) string {
	h := sha256.New()
	buffer := make([]byte, 32<<10)
	for _, name := range files {
		fmt.Fprintf(h, "%s\x00", name)
		// A socket, a pipe or a link that leads to no file counts by its name alone.
		info, err := os.Stat(d.abs(name))
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		file, err := watch.Open(d.abs(name))
		if err != nil {
			return ""
		}
		fmt.Fprintf(h, "%d\x00", info.Size())
		_, err = io.CopyBuffer(h, io.LimitReader(file, info.Size()), buffer)
		_ = file.Close()
		if err != nil {
			return ""
		}
	}
	return hex.EncodeToString(h.Sum(nil))
}
