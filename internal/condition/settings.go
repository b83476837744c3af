package condition

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/condition/program"
	"github.com/hushrun/hushrun/internal/tool"
	"github.com/hushrun/hushrun/internal/tool/probe"
)

// above starts the name of a settings file that may be in any folder above the repository.
const above = "../"

// userSettings is the files outside the repository that a check's tools read.
type userSettings struct {
	// names are patterns, each starting with ~/ or with above.
	names []string
	stays []check.Stay
}

func findUserSettings(finder *program.Finder, p plan) (found userSettings) {
	type use struct {
		tool *tool.Tool
		dir  string
	}
	seen := map[use]bool{}
	for _, s := range p.steps {
		if seen[use{s.Tool.Tool, s.dir}] {
			continue
		}
		seen[use{s.Tool.Tool, s.dir}] = true
		if s.Tool.FallsBack {
			found.addFallback(finder, s)
		} else {
			found.add(finder, p, s, s.Tool.UserSettings, s.Tool.Narrowing)
		}
		if s.runtime != nil {
			found.add(finder, p, s, s.runtime.UserSettings, s.runtime.Narrowing)
		}
	}
	return found
}

// add adds files that a tool reads besides the project's own, in which some keys narrow a check.
func (u *userSettings) add(finder *program.Finder, p plan, s step, names, narrowing []string) {
	u.names = append(u.names, names...)
	for _, name := range names {
		for _, key := range tool.NarrowingIn(settingsText(finder, name), narrowing) {
			// The project's own file of that name decides for everyone.
			own, _ := tool.ReadSmall(filepath.Join(finder.Root, s.dir, path.Base(name)))
			if !strings.Contains(own, key) && (key != tool.IgnoreScripts || p.hasScriptsAround()) {
				u.stays = append(u.stays, check.Stay{Reason: check.NarrowSettings, Name: key + " in " + name})
			}
		}
	}
}

// hasScriptsAround reports whether one of the check's package scripts has another that runs before or after it.
func (p plan) hasScriptsAround() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool {
		for via := s.Via; via != nil; via = via.Outer {
			if via.Package != nil && (via.Package.Script("pre"+via.Name) != nil || via.Package.Script("post"+via.Name) != nil) {
				return true
			}
		}
		return s.guessed
	})
}

// addFallback adds the files that a tool takes its rules from when the project has none.
func (u *userSettings) addFallback(finder *program.Finder, s step) {
	if (tool.Flags{"--config", "-c", "--config-file", "--rcfile", "-config", "--isolated", "--no-config"}).In(s.Own) {
		return
	}
	settingsIn := func(dir string) (patterns []string) {
		return slices.DeleteFunc(slices.Clone(s.Tool.Settings), func(pattern string) bool {
			files, _ := filepath.Glob(filepath.Join(escape(dir), pattern))
			return !slices.ContainsFunc(files, func(file string) bool { return configures(file, s.Tool.Names[0]) })
		})
	}
	for _, dir := range probe.Upwards(finder.Root, filepath.Join(finder.Root, s.dir)) {
		manifest, _ := tool.ReadSmall(filepath.Join(dir, "package.json"))
		inManifest := gjson.Get(manifest, s.Tool.Names[0]).Exists() || gjson.Get(manifest, s.Tool.Names[0]+"Config").Exists()
		if inManifest || len(settingsIn(dir)) > 0 {
			return
		}
	}
	names := slices.Clone(s.Tool.UserSettings)
	for _, dir := range probe.Upwards("", filepath.Dir(finder.Root)) {
		for _, pattern := range settingsIn(dir) {
			names = append(names, above+pattern)
		}
	}
	u.names = append(u.names, names...)
	for _, name := range names {
		if files := settingsFiles(finder, name); len(files) > 0 {
			shown := path.Join(path.Dir(name), filepath.Base(files[0]))
			u.stays = append(u.stays, check.Stay{Reason: check.NarrowSettings, Name: shown})
		}
	}
}

// configures reports whether a file holds a tool's settings. One that many tools share must name it.
func configures(file, program string) bool {
	if !slices.Contains(tool.SharedSettings, filepath.Base(file)) {
		return true
	}
	text, _ := tool.ReadSmall(file)
	return tool.HoldsAny(text, "[tool."+program, "["+program, "[tool:"+program)
}

// settingsFiles returns the files that a pattern names on this machine.
func settingsFiles(finder *program.Finder, name string) (files []string) {
	for _, variable := range tool.MovedSettings(name) {
		if file := finder.Getenv(variable); file != "" {
			files, _ = filepath.Glob(escape(file))
			return files
		}
	}
	var patterns []string
	home := finder.Home()
	if rest, found := strings.CutPrefix(name, "~/.config/"); found {
		patterns = []string{filepath.Join(escape(cmp.Or(finder.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))), rest)}
	} else if rest, found := strings.CutPrefix(name, "~/"); found && home != "" {
		patterns = []string{filepath.Join(escape(home), rest)}
	} else if rest, found := strings.CutPrefix(name, above); found {
		for _, dir := range probe.Upwards("", filepath.Dir(finder.Root)) {
			patterns = append(patterns, filepath.Join(escape(dir), rest))
		}
	}
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern)
		files = append(files, matches...)
	}
	return files
}

// escape makes a folder's name stand for itself in a pattern, on every system.
func escape(dir string) string {
	if !strings.ContainsAny(dir, "[*?") {
		return dir
	}
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(dir)
}

func settingsText(finder *program.Finder, name string) string {
	var all strings.Builder
	for _, file := range settingsFiles(finder, name) {
		text, _ := tool.ReadSmall(file)
		all.WriteString(text + "\n")
	}
	return all.String()
}

// settingsStamp stands for the content of a user's settings, without the lines on signing in, which change from day to day.
func settingsStamp(finder *program.Finder, name string) check.Reading {
	var kept strings.Builder
	for line := range strings.Lines(settingsText(finder, name)) {
		if strings.TrimSpace(line) != "" && !tool.HoldsAny(strings.ToLower(line), "auth", "token", "password", "registry", "lastupdatecheck") {
			kept.WriteString(line)
		}
	}
	if kept.Len() == 0 {
		return check.Reading{State: check.Absent}
	}
	return check.Found(kept.String())
}
