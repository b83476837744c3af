// Package harness builds the real binaries, and gives tests a machine of their
// own: a new HOME, and none of the variables of the CI or agent that runs them.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

// binVariable holds the folder of the binaries that Main built.
const binVariable = "E2E_BIN"

// Marker is what the program "check" prints. It exits with $CHECK_EXIT, or 0.
const Marker = "the check ran"

// Main builds the named commands of this module, runs the tests and exits.
func Main(m interface{ Run() int }, commands ...string) {
	bin, err := os.MkdirTemp("", "hushrun-e2e-")
	if err == nil {
		err = build(bin, commands)
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(bin)
	os.Exit(code)
}

func build(bin string, commands []string) error {
	args := []string{"build", "-o", bin + string(filepath.Separator)}
	cgo := "CGO_ENABLED=0"
	if Raced() {
		args, cgo = append(args, "-race"), "CGO_ENABLED=1"
	}
	for _, command := range commands {
		args = append(args, "github.com/hushrun/hushrun/cmd/"+command)
	}
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	script := "#!/bin/sh\necho " + Marker + "\nexit ${CHECK_EXIT:-0}\n"
	if err := os.WriteFile(filepath.Join(bin, "check"), []byte(script), 0o755); err != nil {
		return err
	}
	if err := os.Chmod(bin, 0o755); err != nil { // some tests run as another user
		return err
	}
	return os.Setenv(binVariable, bin)
}

// Raced reports whether the tests, and so the binaries, have the race detector.
func Raced() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Binary returns the path of a command that Main built.
func Binary(name string) string {
	dependOnSource()
	return filepath.Join(os.Getenv(binVariable), name)
}

// Env returns the whole environment of a user with the given home, and makes that folder.
func Env(home string) []string {
	dependOnSource()
	_ = os.MkdirAll(filepath.Join(home, "tmp"), 0o755)
	path := []string{os.Getenv(binVariable), os.Getenv("PATH")}
	if tools := os.Getenv("HUSHRUN_TEST_TOOLS"); tools != "" {
		path = append(path, tools)
	}
	return []string{
		"HOME=" + home, "TMPDIR=" + filepath.Join(home, "tmp"), "PATH=" + strings.Join(path, string(filepath.ListSeparator)),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		"npm_config_update_notifier=false", "GOTOOLCHAIN=local", "GORACE=halt_on_error=1 atexit_sleep_ms=0",
		"HUSHRUN_AUTO_SYNC=0", // a process in the background would outlive its test
		binVariable + "=" + os.Getenv(binVariable),
	}
}
