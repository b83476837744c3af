package traits

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/hushrun/hushrun/internal/shell"
)

// OutsideModule says, as a clause, that the command could build with a Go
// module in a directory outside the repository, which no fingerprint covers.
// It is empty otherwise. The arguments are as for Hidden.
func OutsideModule(root, dir string, argv, env []string) string {
	commands := shell.Started(argv)
	if readersOf(commands)&golang == 0 {
		return ""
	}
	dirs := directories(absolute(root, dir), commands)
	files := slices.DeleteFunc(nearest("go.mod", dirs), func(file string) bool { return !filepath.IsLocal(relative(root, file)) })
	_, works := workspaces(readGoSettings(env).get("GOWORK"), root, dirs)
	if len(files) == 0 { // then only the repository's own workspace concerns it
		works = slices.DeleteFunc(works, func(file string) bool { return !filepath.IsLocal(relative(root, file)) })
	}
	for _, file := range append(files, works...) {
		for _, module := range localModules(file) {
			if path := relative(root, absolute(filepath.Dir(file), module)); !filepath.IsLocal(path) {
				return "its " + filepath.Base(file) + " uses " + path + ", which is outside the repository"
			}
		}
	}
	return ""
}

// localModules returns the directories that a go.mod or go.work names. One that go can't read names none.
func localModules(file string) (dirs []string) {
	text, _ := readSmall(file)
	var replaces []*modfile.Replace
	if filepath.Base(file) != "go.mod" {
		if work, err := modfile.ParseWork(file, []byte(text), nil); err == nil {
			replaces = work.Replace
			for _, use := range work.Use {
				dirs = append(dirs, use.Path)
			}
		}
	} else if strings.Contains(text, "=>") {
		if module, err := modfile.Parse(file, []byte(text), nil); err == nil {
			replaces = module.Replace
		}
	}
	for _, r := range replaces {
		if r.New.Version == "" {
			dirs = append(dirs, r.New.Path)
		}
	}
	return dirs
}
