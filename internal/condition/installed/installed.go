// Package installed sums up the JavaScript or Python packages that a check can load.
// While they are untouched, that costs one stat for each.
package installed

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/memo"
	"github.com/hushrun/hushrun/internal/condition/program"
	"github.com/hushrun/hushrun/internal/manifest/lockfile"
	"github.com/hushrun/hushrun/internal/manifest/python"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
	"github.com/hushrun/hushrun/internal/tool/probe"
)

// maxStays keeps a result small. One reason is enough to keep a pass at home.
const maxStays = 3

// Summary stands for one install.
type Summary struct {
	// Reading is absent where nothing is installed.
	Reading check.Reading
	Count   int
	Locked  bool
	// Stays are the ways in which it differs from what the repository names.
	Stays []check.Stay
	// Patched are the files in it that the repository's patches account for, from the root.
	Patched []string
}

// Find sums up the install on this machine that which describes. Only its language, folder, route and one package are used.
func Find(f *program.Finder, which check.Packages) Summary {
	dir := filepath.Join(f.Root, which.Dir)
	switch which.Language {
	case check.JavaScript:
		question := []string{"JavaScript packages", f.Root, dir}
		return memo.Get(f.Cache, question, func() memo.Answer[Summary] { return javaScript(f.Root, dir) })
	case check.Python:
		interpreter := f.Python(which.Route)
		if interpreter == "" {
			return summarize(nil)
		}
		folders, known := f.PackageFolders(interpreter, which.Route.Dir)
		if !known {
			return Summary{}
		}
		question := append([]string{"Python packages", f.Root, dir, which.Only, f.Getenv("PYTHONPATH")}, folders...)
		return memo.Get(f.Cache, question, func() memo.Answer[Summary] { return inPython(f, dir, folders, which.Only) })
	}
	return Summary{}
}

// summarize starts the summary of packages, each given as a text that tells its versions apart.
func summarize(packages []string) Summary {
	if len(packages) == 0 {
		return Summary{Reading: check.Reading{State: check.Absent}}
	}
	return Summary{Reading: check.Found(check.Digest(strings.Join(packages, "\n"))), Count: len(packages)}
}

func (s *Summary) stay(reason check.StayReason, names ...string) {
	for _, name := range names {
		if len(s.Stays) < maxStays {
			s.Stays = append(s.Stays, check.Stay{Reason: reason, Name: name})
		}
	}
}

func javaScript(root, dir string) memo.Answer[Summary] {
	inventory := lockfile.TakeInventory(root, dir)
	summary := summarize(slices.Concat(inventory.Packages, inventory.Unlocked, inventory.Unpatched, inventory.Generated))
	summary.Count = len(inventory.Packages)
	summary.Patched = inventory.Patched
	summary.Locked = inventory.Locked
	summary.stay(check.UnlockedPackage, inventory.Unlocked...)
	summary.stay(check.MissingPatch, inventory.Unpatched...)
	return memo.Answer[Summary]{Value: summary, From: inventory.Read}
}

func inPython(f *program.Finder, dir string, folders []string, only string) memo.Answer[Summary] {
	packages, read := python.Installed(folders)
	// A folder outside the repository on PYTHONPATH is as good as an editable package.
	for _, entry := range filepath.SplitList(f.Getenv("PYTHONPATH")) {
		folder, err := filepath.EvalSymlinks(shell.Resolve(dir, entry))
		if err == nil && !f.Inside(folder) && !strings.HasSuffix(folder, "-packages") {
			packages = append(packages, python.Package{Name: filepath.Base(folder) + " on PYTHONPATH", Source: folder, Editable: true})
		}
	}
	pins := python.ReadPins(probe.Upwards(f.Root, dir))
	var texts, unlocked []string
	holdsCopy := false // of the repository's own code, which may be older than that
	for _, p := range packages {
		if only != "" && p.Name != only || pins.ForSomePlatforms(p) || slices.Contains(tool.PythonInstallers, p.Name) {
			continue
		}
		source, err := filepath.EvalSymlinks(p.Source)
		switch own := err == nil && p.Source != "" && f.Inside(source); {
		case own && p.Editable: // its files are in the fingerprint
			texts = append(texts, p.Name)
		case own:
			holdsCopy = true
			texts = append(texts, p.Name+" "+strings.Join(p.CopiedSources(), " "))
		case p.Editable:
			sources := p.Sources()
			read = append(read, sources...)
			texts = append(texts, p.Name+" "+stampsOf(sources))
			unlocked = append(unlocked, p.Name)
		default:
			texts = append(texts, p.Name+" "+p.Version)
			if !pins.Allows(p) {
				unlocked = append(unlocked, p.Name+" "+p.Version)
			}
		}
	}
	summary := summarize(texts)
	summary.Locked = pins.Complete && len(unlocked) == 0 && !holdsCopy
	summary.stay(check.UnlockedPackage, unlocked...)
	return memo.Answer[Summary]{Value: summary, From: append(read, pins.Read...)}
}

// stampsOf stands for the files of a package that is loaded from a folder outside the repository.
func stampsOf(paths []string) string {
	var stamps strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			fmt.Fprintln(&stamps, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamps.String()
}
