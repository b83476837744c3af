package python

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/tool"
)

// Pins is the versions that a project's files allow.
type Pins struct {
	// Complete says that a lockfile names every package that belongs in an install.
	Complete bool
	// Read are the files that they came from, present or not.
	Read []string
	// versions holds each package's allowed versions. An empty one allows any.
	versions map[string][]string
	// forSomePlatforms holds the packages that a requirements file asks for only on some systems.
	forSomePlatforms map[string]bool
}

// ReadPins reads the lockfiles and requirements files of the first of dirs that has any.
func ReadPins(dirs []string) Pins {
	pins := Pins{versions: map[string][]string{}, forSomePlatforms: map[string]bool{}}
	for _, dir := range dirs {
		for _, name := range []string{"uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock"} {
			pins.readLockfile(filepath.Join(dir, name))
		}
		pins.Read = append(pins.Read, filepath.Join(dir, "requirements.txt"))
		for _, pattern := range []string{"*requirements*.txt", "requirements/*.txt"} {
			files, _ := filepath.Glob(filepath.Join(dir, pattern))
			for _, file := range files {
				pins.readRequirements(file)
			}
		}
		if len(pins.versions) > 0 {
			break
		}
	}
	return pins
}

func (p *Pins) read(file string) (text string, found bool) {
	p.Read = append(p.Read, file)
	text, found = tool.ReadSmall(file)
	return strings.TrimPrefix(text, "\uFEFF"), found
}

// readLockfile reads TOML by its lines, since tools write these files in one form, and they can be megabytes long.
func (p *Pins) readLockfile(file string) {
	text, found := p.read(file)
	p.Complete = p.Complete || found
	if filepath.Base(file) == "Pipfile.lock" {
		for _, group := range gjson.Parse(text).ForEach {
			for name, entry := range group.ForEach {
				p.allow(Normalize(name.Str), strings.TrimPrefix(entry.Get("version").Str, "=="))
			}
		}
		return
	}
	var name string
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " = ")
		value = strings.Trim(value, `"'`)
		switch {
		case key == "name":
			name = Normalize(value)
		case key == "version" && name != "":
			p.allow(name, value)
			name = ""
		}
	}
}

func (p *Pins) readRequirements(file string) {
	text, _ := p.read(file)
	for line := range strings.Lines(text) {
		name, rest := cutName(strings.TrimSpace(line))
		if name == "" || strings.HasPrefix(strings.TrimSpace(line), "-") {
			continue
		}
		rest, _, _ = strings.Cut(rest, "#")
		wanted, marker, _ := strings.Cut(rest, ";")
		p.forSomePlatforms[name] = p.forSomePlatforms[name] || namesPlatform(marker)
		version, exact := strings.CutPrefix(wanted, "==")
		version, _, _ = strings.Cut(strings.TrimSpace(version), " ")
		if !exact || strings.ContainsAny(version, "*,") {
			version = ""
		}
		p.allow(name, version)
	}
}

func (p *Pins) allow(name, version string) { p.versions[name] = append(p.versions[name], version) }

// Allows reports whether an installed package is as the project's files name it.
func (p Pins) Allows(installed Package) bool {
	allowed, named := p.versions[installed.Name]
	if !named {
		return !p.Complete
	}
	return slices.ContainsFunc(allowed, func(version string) bool { return version == "" || release(version) == release(installed.Version) })
}

// ForSomePlatforms reports whether a package is needed only on some systems, so that others rightly lack it.
func (p Pins) ForSomePlatforms(installed Package) bool {
	if byMarker, asked := p.forSomePlatforms[installed.Name]; asked && !byMarker {
		return false
	}
	return installed.ForSomePlatforms || p.forSomePlatforms[installed.Name]
}

// release drops from a version what doesn't tell releases apart: 2.0.0+cpu is 2.
func release(version string) string {
	version, _, _ = strings.Cut(strings.ReplaceAll(version, " ", "+"), "+")
	for strings.HasSuffix(version, ".0") {
		version = strings.TrimSuffix(version, ".0")
	}
	return strings.ToLower(version)
}
