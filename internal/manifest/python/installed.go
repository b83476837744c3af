// Package python lists the packages in a Python's folders, and the versions that a project pins.
package python

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/tool"
)

// Package is one that is installed.
type Package struct {
	Name, Version string
	// Source is the folder that it was installed from, if any. Editable says that it is still loaded from there.
	Source   string
	Editable bool
	// ForSomePlatforms says that other packages need it only on some systems.
	ForSomePlatforms bool

	record string // its .dist-info or .egg-info
}

// Installed lists the packages in folders, by name. As for Python, the first of a name hides the others.
// It also returns the files that show a change, present or not.
func Installed(folders []string) (packages []Package, read []string) {
	read = slices.Clone(folders)
	seen := map[string]bool{}
	// forAll holds each package that another needs, and whether any needs it on every system.
	forAll := map[string]bool{}
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			p, isPackage := packageAt(folder, entry.Name())
			if !isPackage || seen[p.Name] {
				continue
			}
			seen[p.Name] = true
			metadata := p.metadataFile()
			read = append(read, metadata)
			p.readMetadata(metadata, forAll)
			p.readSource()
			packages = append(packages, p)
		}
	}
	for i, p := range packages {
		everywhere, needed := forAll[p.Name]
		packages[i].ForSomePlatforms = needed && !everywhere
	}
	slices.SortFunc(packages, func(a, b Package) int { return strings.Compare(a.Name, b.Name) })
	return packages, read
}

// packageAt reads a name such as typing_extensions-4.12.2.dist-info.
func packageAt(folder, entry string) (Package, bool) {
	extension := filepath.Ext(entry)
	if extension != ".dist-info" && extension != ".egg-info" && extension != ".egg-link" || strings.HasPrefix(entry, "~") {
		return Package{}, false
	}
	name, rest, _ := strings.Cut(strings.TrimSuffix(entry, extension), "-")
	version, _, _ := strings.Cut(rest, "-")
	return Package{Name: Normalize(name), Version: version, record: filepath.Join(folder, entry)}, true
}

func (p *Package) metadataFile() string {
	if filepath.Ext(p.record) == ".dist-info" {
		return filepath.Join(p.record, "METADATA")
	}
	return p.record
}

func (p *Package) readMetadata(file string, forAll map[string]bool) {
	text, _ := tool.ReadSmall(file)
	for line := range strings.Lines(text) {
		field, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), ": ")
		_, marker, _ := strings.Cut(value, ";")
		switch {
		case field == "": // the description follows
			return
		case field == "Version":
			p.Version = value
		case field == "Requires-Dist" && !strings.Contains(marker, "extra"):
			name, _ := cutName(value)
			forAll[name] = forAll[name] || !namesPlatform(marker)
		}
	}
}

func namesPlatform(marker string) bool {
	return tool.HoldsAny(marker, "sys_platform", "platform_system", "platform_machine", "os_name")
}

// readSource finds the folder that pip, uv or Poetry installed the package from.
func (p *Package) readSource() {
	if filepath.Ext(p.record) == ".egg-link" {
		text, _ := tool.ReadSmall(p.record)
		folder, _, _ := strings.Cut(text, "\n")
		p.Source = strings.TrimSpace(folder)
		p.Editable = true
		return
	}
	text, _ := tool.ReadSmall(filepath.Join(p.record, "direct_url.json"))
	origin := gjson.Parse(text)
	if commit := origin.Get("vcs_info.commit_id").Str; commit != "" {
		p.Version += " " + commit
	}
	address, err := url.Parse(origin.Get("url").Str)
	if err != nil || address.Scheme != "file" || !origin.Get("dir_info").Exists() {
		return
	}
	p.Source = filepath.FromSlash(address.Path)
	if filepath.VolumeName(strings.TrimPrefix(p.Source, `\`)) != "" { // file:///C:/shop
		p.Source = p.Source[1:]
	}
	p.Editable = origin.Get("dir_info.editable").Bool()
}

// CopiedSources returns the digests of the modules that an install copied, which are older than the source after an edit.
// The file that a build writes its version into is left out.
func (p Package) CopiedSources() (lines []string) {
	text, _ := tool.ReadSmall(filepath.Join(p.record, "RECORD"))
	for line := range strings.Lines(text) {
		if file, _, _ := strings.Cut(line, ","); strings.HasSuffix(file, ".py") && !strings.HasSuffix(file, "_version.py") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	slices.Sort(lines)
	return lines
}

// maxSources bounds the walk of an editable package's folder.
const maxSources = 20_000

// Sources returns the modules of an editable package, and the folders that they are in.
func (p Package) Sources() (paths []string) {
	_ = filepath.WalkDir(p.Source, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, len(paths) >= maxSources:
			return fs.SkipDir
		case entry.IsDir() && path != p.Source && (entry.Name()[0] == '.' || entry.Name() == "__pycache__" || isInstall(path)):
			return fs.SkipDir
		case entry.IsDir(), strings.HasSuffix(path, ".py"):
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func isInstall(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "pyvenv.cfg"))
	return err == nil || filepath.Base(dir) == "node_modules"
}

// Normalize gives a package's name the one spelling under which indexes compare it.
func Normalize(name string) string {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	return strings.Join(parts, "-")
}

// cutName takes the package's name off a requirement such as "Flask[async]>=3".
func cutName(requirement string) (name, rest string) {
	end := strings.IndexAny(requirement+" ", " \t[(<>=!~;@\\#")
	rest = requirement[end:]
	if strings.HasPrefix(rest, "[") {
		_, rest, _ = strings.Cut(rest, "]")
	}
	return Normalize(requirement[:end]), strings.TrimSpace(rest)
}
