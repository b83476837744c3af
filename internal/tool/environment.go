package tool

import (
	"os"
	"path/filepath"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/shell"
)

// environmentNames is where tox, Nox, Hatch and pixi name the environment that a command is in,
// and where Hatch is told which to enter.
var environmentNames = [...]string{"TOX_ENV_NAME", "NOX_CURRENT_SESSION", "HATCH_ENV_ACTIVE", "HATCH_ENV", "PIXI_ENVIRONMENT_NAME"}

// environment returns which of a project's environments a command is in, unless
// it is the default one. A runner gives the same words to each, with other
// packages and variables, so one's pass says nothing of the next. dir is absolute.
func environment(root, dir string, env []string) (inputs []check.Input) {
	for _, name := range environmentNames {
		if value := getenv(env, name); value != "" && value != "default" {
			inputs = append(inputs, variable(name, value))
		}
	}
	// Appraisal names a Gemfile for each environment, but `bundle exec` always names one.
	if value := getenv(env, "BUNDLE_GEMFILE"); value != "" {
		if file := shell.Resolve(dir, value); !isNearestGemfile(file, dir) {
			inputs = append(inputs, variable("BUNDLE_GEMFILE", relative(root, file)))
		}
	}
	return inputs
}

// isNearestGemfile reports whether Bundler, started in dir, would find file by itself.
func isNearestGemfile(file, dir string) bool {
	named, err := os.Stat(file)
	if err != nil {
		return false
	}
	nearest, err := os.Stat(findUp(dir, "gems.rb", "Gemfile"))
	return err == nil && os.SameFile(named, nearest)
}

// findUp returns the first file of one of the names in dir or above it, or "".
func findUp(dir string, names ...string) string {
	for ; ; dir = filepath.Dir(dir) {
		for _, name := range names {
			file := filepath.Join(dir, name)
			if info, err := os.Stat(file); err == nil && !info.IsDir() {
				return file
			}
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
