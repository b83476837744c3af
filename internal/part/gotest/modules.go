package gotest

import (
	"io/fs"
	"path"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/hushrun/hushrun/internal/part"
)

// modules reads go.mod and go.sum one module at a time, so that an update of one runs only the packages that use it.
type modules struct {
	files fs.FS
	read  map[string]*moduleFile
}

type moduleFile struct {
	// rest is go.mod without its requirements.
	rest string
	// versions and sums hold each module's lines of go.mod and go.sum.
	versions, sums map[string]string
}

// moduleFact stands for one requirement of a go.mod.
func moduleFact(goMod, module string) part.Input {
	return part.Input{Kind: part.Fact, Path: module + " in " + goMod}
}

// settingsFact stands for all of a go.mod but its requirements.
func settingsFact(goMod string) part.Input { return part.Input{Kind: part.Fact, Path: goMod} }

func (m *modules) fact(name string) string {
	module, goMod, isRequirement := strings.Cut(name, " in ")
	if !isRequirement {
		return m.file(name).rest
	}
	file := m.file(goMod)
	return file.versions[module] + "\n" + file.sums[module]
}

func (m *modules) file(goMod string) *moduleFile {
	if file := m.read[goMod]; file != nil {
		return file
	}
	file := &moduleFile{versions: map[string]string{}, sums: map[string]string{}}
	if m.read == nil {
		m.read = map[string]*moduleFile{}
	}
	m.read[goMod] = file

	text, _ := fs.ReadFile(m.files, goMod) // go itself reports one that can't be read
	parsed, err := modfile.Parse(goMod, text, nil)
	if err != nil {
		file.rest = string(text)
		return file
	}
	for _, required := range parsed.Require {
		file.versions[required.Mod.Path] += required.Mod.Version
	}
	parsed.SetRequire(nil)
	parsed.Cleanup()
	file.rest = string(modfile.Format(parsed.Syntax))

	sums, _ := fs.ReadFile(m.files, path.Join(path.Dir(goMod), "go.sum"))
	for line := range strings.Lines(string(sums)) {
		fields := strings.Fields(line)
		if len(fields) == 3 && fields[1] == file.versions[fields[0]] {
			file.sums[fields[0]] += fields[2]
		}
	}
	return file
}
