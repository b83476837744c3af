package tool

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/sys/watch"
)

// maxFile is far above any real manifest or settings file.
const maxFile = 4 << 20

// goSettings is the go command's variables: the environment's, or else those
// that go env -w wrote.
type goSettings struct{ env, written []string }

func readGoSettings(env []string) goSettings {
	text, _ := ReadSmall(GoSettingsFile(env)) // go also takes an unreadable file for an empty one
	return goSettings{env: env, written: strings.Split(text, "\n")}
}

func (s goSettings) get(name string) string {
	return cmp.Or(getenv(s.env, name), getenv(s.written, name))
}

// withoutBookkeeping drops the flags of GOFLAGS that change no result, and that machines often set for good.
func withoutBookkeeping(flags string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(flags), func(flag string) bool {
		return flag == "-buildvcs=false" || flag == "-modcacherw"
	}), " ")
}

// GoSettingsFile is what go env GOENV prints. It follows os.UserConfigDir,
// but in the command's environment.
func GoSettingsFile(env []string) string {
	if file := getenv(env, "GOENV"); file == "off" {
		return ""
	} else if file != "" {
		return file
	}
	base, below := getenv(env, "HOME"), ".config"
	switch xdg := getenv(env, "XDG_CONFIG_HOME"); {
	case runtime.GOOS == "windows":
		base, below = getenv(env, "AppData"), ""
	case runtime.GOOS == "darwin":
		below = "Library/Application Support"
	case xdg != "":
		base, below = xdg, ""
	}
	if base == "" {
		return ""
	}
	return filepath.Join(base, below, "go", "env")
}

// GoWorkspaces returns the go.work files that the go command would use, which
// may be ignored or lie above the repository. The arguments are as for Hidden.
func GoWorkspaces(root, dir string, argv, env []string) []string {
	_, files := workspaces(readGoSettings(env).get("GOWORK"), root, shell.Visited(shell.Resolve(root, dir), Started(argv)))
	return files
}

// workspaces returns the go.work files in use, and GOWORK in a form that is the
// same in every clone.
func workspaces(gowork, root string, dirs []string) (portable string, files []string) {
	if gowork == "off" {
		return gowork, nil
	}
	if gowork != "" && gowork != "auto" {
		file := shell.Resolve(root, gowork)
		return relative(root, file), []string{file}
	}
	return "", nearestWorkspaces(dirs)
}

// nearestWorkspaces returns, for each directory, the first go.work in it or above it.
func nearestWorkspaces(dirs []string) (files []string) {
	for _, dir := range dirs {
		if file := findUp(dir, "go.work"); file != "" {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func workspaceInputs(root string, files []string, fingerprinted func(string) bool) []check.Input {
	var inputs []check.Input
	for _, file := range files {
		input := check.Input{Kind: check.File, Name: relative(root, file)}
		if text, ok := ReadSmall(file); ok {
			if filepath.IsLocal(input.Name) && fingerprinted(input.Name) {
				continue
			}
			input.Digest = check.Digest(strings.ReplaceAll(text, "\r\n", "\n"))
		}
		inputs = append(inputs, input)
	}
	return inputs
}

func relative(root, file string) string {
	if rel, err := filepath.Rel(root, file); err == nil {
		file = rel
	}
	return filepath.ToSlash(file)
}

// ReadSmall reads a regular file of up to 4 MiB. It never opens a FIFO, which would block.
func ReadSmall(file string) (string, bool) {
	text, err := safely.ReadFile(watch.FS(filepath.Dir(file)), filepath.Base(file), maxFile) // it may be read beside a check
	return string(text), err == nil
}
