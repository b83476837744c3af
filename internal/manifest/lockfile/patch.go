package lockfile

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// patchTarget reads a package's name and version from the name of a patch. byName is true for patch-package, which
// applies every file such as @scope+name+1.0.0.patch. pnpm, Bun and Yarn apply only those that the project declares:
// @scope__name@1.0.0.patch, @scope%2Fname@1.0.0.patch and @scope-name-npm-1.0.0-0123456789.patch.
func patchTarget(file string) (name, version string, byName bool) {
	stem, isPatch := strings.CutSuffix(file, ".patch")
	scoped := strings.HasPrefix(stem, "@")
	parts := strings.Split(stem, "+")
	switch {
	case !isPatch:
		return "", "", false
	case scoped && len(parts) > 2:
		return parts[0] + "/" + parts[1], "", true
	case !scoped && len(parts) > 1:
		return parts[0], "", true
	}
	if name, rest, isYarns := strings.Cut(stem, "-npm-"); isYarns {
		if scoped {
			name = strings.Replace(name, "-", "/", 1)
		}
		return name, rest[:max(0, strings.LastIndex(rest, "-"))], false
	}
	name, version = splitName(strings.NewReplacer("__", "/", "%2F", "/").Replace(stem))
	return name, version, false
}

// hunk is what a stretch of one file holds once a patch is applied.
type hunk struct {
	file  string // from the package's folder
	lines string
}

// hunksOf reads a patch in git's format. Files that it deletes are left out.
func hunksOf(patch string) (hunks []hunk) {
	var file string
	inHunk := false
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case strings.HasPrefix(line, "diff --git "):
			file = ""
			inHunk = false
		case !inHunk && strings.HasPrefix(line, "+++ b/"):
			file = patchedFile(strings.TrimSpace(line[len("+++ b/"):]))
		case strings.HasPrefix(line, "@@ ") && file != "":
			hunks = append(hunks, hunk{file: file})
			inHunk = true
		case inHunk && (line == "" || line[0] == ' ' || line[0] == '+'):
			hunks[len(hunks)-1].lines += withoutSpace(line[min(1, len(line)):])
		}
	}
	return hunks
}

// patchedFile drops the package's own folder, with which patch-package starts a path.
func patchedFile(path string) string {
	below, fromProject := strings.CutPrefix(path, modules+"/")
	if fromProject {
		_, path = cutPackage(below)
	}
	if !filepath.IsLocal(path) {
		return ""
	}
	return path
}

// withoutSpace makes texts comparable across line ends, and across editors that trim a patch's lines.
func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// isPatched reports whether a package holds every hunk of a patch.
func (s *scan) isPatched(dir, patch string) bool {
	texts := map[string]string{}
	patched := true
	for _, h := range hunksOf(patch) {
		if _, read := texts[h.file]; !read {
			s.note(filepath.Join(dir, h.file))
			s.Patched = append(s.Patched, fromRoot(s.root, filepath.Join(dir, h.file)))
			texts[h.file] = withoutSpace(readFile(filepath.Join(dir, h.file)))
		}
		patched = patched && strings.Contains(texts[h.file], h.lines)
	}
	return patched
}

// checkPatches finds the project's patches that are missing from an installed package.
func (s *scan) checkPatches() {
	declarations := s.lockfiles + readManifest(s.project) + readFile(filepath.Join(s.project, "pnpm-workspace.yaml"))
	for _, folder := range []string{"patches", filepath.Join(".yarn", "patches")} {
		folder = filepath.Join(s.project, folder)
		s.note(folder)
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			name, version, byName := patchTarget(entry.Name())
			if name == "" || !byName && !strings.Contains(declarations, entry.Name()) {
				continue
			}
			file := filepath.Join(folder, entry.Name())
			s.note(file)
			for _, dir := range s.copiesOf(name, version, byName) {
				if !s.isPatched(dir, readFile(file)) {
					s.Unpatched = append(s.Unpatched, fromRoot(s.root, file))
				}
			}
		}
	}
}

// copiesOf returns the folders that a patch is for. patch-package takes the top one, whatever its version.
func (s *scan) copiesOf(name, version string, topOnly bool) (dirs []string) {
	if topOnly {
		return slices.DeleteFunc([]string{s.resolve(s.project, name)}, func(dir string) bool { return dir == "" })
	}
	for id, copies := range s.copies {
		if id == name+"@"+version || version == "" && strings.HasPrefix(id, name+"@") {
			dirs = append(dirs, copies...)
		}
	}
	return dirs
}

func fromRoot(root, file string) string {
	name, _ := filepath.Rel(root, file) // it fails only across drives
	return filepath.ToSlash(cmp.Or(name, file))
}
