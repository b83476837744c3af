package program

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
	"github.com/hushrun/hushrun/internal/tool/probe"
)

// Activated is the manager of what a script starts after it has activated the project's virtualenv.
const Activated = "activate"

// Python returns the interpreter that a route leads to, or "".
func (f *Finder) Python(route check.Route) string {
	path := f.path(route.Dir)
	if route.Manager != "" && route.Manager != NPM {
		env := f.managedEnvironment(route)
		if env == "" {
			return ""
		}
		return path.In(filepath.Join(env, "bin"), filepath.Join(env, "Scripts")).Find("python", "python3")
	}
	if route.Program == "" {
		return path.Find(tool.Python.Programs...)
	}
	file := f.find(route.Dir, route.Program)
	if file == "" || isPython(route.Program) {
		return file
	}
	if interpreter := interpreterOf(file); isPython(interpreter) {
		return f.find(route.Dir, interpreter)
	}
	// A shim, a launcher on Windows and a native program all lie beside their Python.
	if target, err := filepath.EvalSymlinks(file); err == nil && !inShims(file) {
		file = target
	}
	return path.In(filepath.Dir(file)).Find(tool.Python.Programs...)
}

func isPython(program string) bool {
	return tool.Named(program).Is("python") || slices.Contains(tool.Python.Variants, check.ProgramName(program))
}

// managedEnvironment returns the virtualenv in which a manager starts programs, or "".
func (f *Finder) managedEnvironment(route check.Route) string {
	var candidates []string
	active := f.Getenv("VIRTUAL_ENV")
	if route.Manager != "uv" && route.Manager != Activated { // uv prefers the project's own
		candidates = append(candidates, active)
	}
	for _, dir := range probe.Upwards(f.Root, filepath.Join(f.Root, route.Dir)) {
		if chosen := f.Getenv("UV_PROJECT_ENVIRONMENT"); chosen != "" && route.Manager == "uv" {
			candidates = append(candidates, shell.Resolve(dir, chosen))
		}
		candidates = append(candidates, filepath.Join(dir, ".venv"))
		candidates = append(candidates, f.environmentsElsewhere(route.Manager, dir)...)
	}
	for _, env := range append(candidates, active) {
		if _, err := os.Stat(filepath.Join(env, "pyvenv.cfg")); env != "" && err == nil {
			return env
		}
	}
	return ""
}

// environmentsElsewhere returns where a manager keeps the environments of a project, if not in its .venv.
// Poetry and Pipenv name them by a digest of the project's path.
func (f *Finder) environmentsElsewhere(manager, project string) (found []string) {
	digest := func(path string) string {
		sum := sha256.Sum256([]byte(path))
		return base64.URLEncoding.EncodeToString(sum[:6])
	}
	var patterns []string
	switch home := f.Home(); manager {
	case Activated:
		return []string{filepath.Join(project, "venv"), filepath.Join(project, "env")}
	case "pipenv":
		data := cmp.Or(f.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share"))
		for _, dir := range []string{f.Getenv("WORKON_HOME"), filepath.Join(data, "virtualenvs"), filepath.Join(home, ".virtualenvs")} {
			patterns = append(patterns, filepath.Join(dir, "*-"+digest(filepath.Join(project, "Pipfile"))))
		}
	case "poetry":
		if filepath.Separator == '\\' {
			project = strings.ToLower(project)
		}
		for _, dir := range []string{
			f.Getenv("POETRY_VIRTUALENVS_PATH"),
			filepath.Join(f.Getenv("POETRY_CACHE_DIR"), "virtualenvs"),
			filepath.Join(cmp.Or(f.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "pypoetry", "virtualenvs"),
			filepath.Join(home, "Library", "Caches", "pypoetry", "virtualenvs"),
			filepath.Join(f.Getenv("LOCALAPPDATA"), "pypoetry", "Cache", "virtualenvs"),
		} {
			patterns = append(patterns, filepath.Join(dir, "*-"+digest(project)+"-py*"))
		}
	}
	for _, pattern := range slices.DeleteFunc(patterns, func(pattern string) bool { return !filepath.IsAbs(pattern) }) {
		matches, _ := filepath.Glob(pattern)
		found = append(found, matches...)
	}
	if len(found) > 1 {
		found = slices.DeleteFunc(found, isPassedOver)
	}
	return found
}

// isPassedOver reports whether `poetry env use` has chosen another of a project's environments than this one.
func isPassedOver(env string) bool {
	at := strings.LastIndex(env, "-py")
	choices, _ := tool.ReadSmall(filepath.Join(filepath.Dir(env), "envs.toml"))
	_, choice, chosen := strings.Cut(choices, "["+filepath.Base(env[:max(at, 0)])+"]")
	choice, _, _ = strings.Cut(choice, "[")
	return chosen && !strings.Contains(choice, `"`+env[at+len("-py"):]+`"`)
}

// listFolders makes Python print where it looks for packages. It imports nothing that a project could replace.
const listFolders = `import sys, site
for p in ([site.USER_SITE] if site.ENABLE_USER_SITE else []) + sys.path: print("folder", p)`

// PackageFolders returns where a Python looks for installed packages, in its order. known is false if it didn't say in time.
func (f *Finder) PackageFolders(python, dir string) (folders []string, known bool) {
	reading := f.ask(question{
		file: python, args: []string{"-c", listFolders}, dir: dir,
		variables: []string{"PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "HOME", "PYENV_VERSION"},
		files:     []string{filepath.Join(python, "..", "..", "pyvenv.cfg")},
		read: func(answer string) string {
			var kept []string
			for line := range strings.Lines(answer) {
				folder, isFolder := strings.CutPrefix(strings.TrimSpace(line), "folder ")
				if isFolder && strings.HasSuffix(folder, "-packages") {
					kept = append(kept, folder)
				}
			}
			return strings.Join(kept, "\n")
		},
	})
	if reading.State != check.Present || reading.Value == NoVersion {
		return nil, reading.State != check.Unknown
	}
	return strings.Split(reading.Value, "\n"), true
}
