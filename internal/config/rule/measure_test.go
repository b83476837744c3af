//go:build unix

package rule

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/tool/probe"
)

// machine is a repository whose check runs in api/, with only bin/ on its PATH.
func machine(t *testing.T, args ...string) Target {
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, "api"), 0o755); err != nil {
		t.Fatal(err)
	}
	return Target{Root: root, Dir: "api", Args: args, Env: []string{"PATH=" + filepath.Join(root, "bin")}}
}

func install(t *testing.T, on Target, path, script string) {
	t.Helper()
	file := filepath.Join(on.Root, path)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
}

func fifo(t *testing.T, on Target) string {
	t.Helper()
	file := filepath.Join(on.Root, "api", "fifo")
	if err := syscall.Mkfifo(file, 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func expect(t *testing.T, rule string, on Target, unmet string) Measurement {
	t.Helper()
	m := mustParse(t, rule).Measure(t.Context(), on)
	if m.Unmet != unmet {
		t.Errorf("%s: got %q, want %q", rule, m.Unmet, unmet)
	}
	return m
}

func TestGoBackend(t *testing.T) {
	on := machine(t, "go", "test", "./...")
	rule := fmt.Sprintf(`{os: %s, go: "1.25"}`, thisOS())
	expect(t, rule, on, "needs go 1.25, go isn't on PATH")
	install(t, on, "bin/go", "echo go1.24.3")
	expect(t, rule, on, "needs go 1.25, this is go1.24.3")
	expect(t, `go: ["1.25", "1.26"]`, on, "needs go 1.25 or 1.26, this is go1.24.3")
	expect(t, `go: ["1.24", "1.26"]`, on, "")

	install(t, on, "bin/go", "echo go1.25.14") // it arrived during the run
	m := expect(t, rule, on, "")
	if m.Summary != thisOS()+", go1.25.14" || !slices.Equal(m.Tools, []check.Tool{{Name: "go", Version: "1.25.14"}}) {
		t.Errorf("got %+v", m)
	}
}

func TestPlatform(t *testing.T) {
	otherOS := map[bool]string{true: "linux", false: "macos"}[runtime.GOOS == "darwin"]
	otherArch := map[bool]string{true: "arm64", false: "amd64"}[runtime.GOARCH == "amd64"]
	on := machine(t, "xcodebuild", "test")
	install(t, on, "bin/xcodebuild", "touch asked")
	expect(t, `{xcode: "16", os: `+otherOS+`}`, on, "needs "+otherOS+", this is "+thisOS())
	expect(t, "arch: "+otherArch, on, "needs "+otherArch+", this is "+runtime.GOARCH)
	if m := expect(t, "arch: [amd64, arm64]", on, ""); m.Summary != thisOS()+"/"+runtime.GOARCH {
		t.Errorf("got %+v", m)
	}
	if m := expect(t, "anywhere", on, ""); m.Summary != "" {
		t.Errorf("got %+v", m)
	}
	if got := mustParse(t, `xcode: "16"`).UnmetHere(on.Env); got != "" {
		t.Errorf("UnmetHere judged a tool: %s", got)
	}
	if _, err := os.Stat(filepath.Join(on.Root, "api", "asked")); err == nil {
		t.Error("a tool was started")
	}
}

func TestEachToolsAnswer(t *testing.T) {
	for _, tt := range []struct{ key, question, answer, version string }{
		{"go", "go env GOVERSION", "echo go1.27rc1", "1.27rc1"},
		{"go", "go env GOVERSION", "echo 'go: downloading go1.26.8' >&2; echo go1.26.8-X:jsonv2", "1.26.8"},
		{"go", "go env GOVERSION", "echo go1.24.3 X:boringcrypto", "1.24.3"},
		{"go", "go env GOVERSION", "echo go1.27-devel_ab12 Mon", "1.27-devel_ab12"},
		{"go", "go env GOVERSION", "echo devel go1.24-ab12 Mon", "1.24-ab12"},
		{"node", "node --version", `printf 'v20.20.2\r\n'`, "20.20.2"},
		{"rust", "rustc --version", "echo 'rustc 1.94.0-nightly (5980 2026-04-14)'", "1.94.0-nightly"},
		{"xcode", "xcodebuild -version", "echo Xcode 16.2; echo Build version 16C5032a", "16.2"},
		{"python", "python3 --version", "echo Python 3.14.0rc1", "3.14.0rc1"},
		{"python", "python --version", "echo Python 2.7.18 >&2", "2.7.18"},
		{"java", "java -version", `exec >&2; echo Picked up JAVA_TOOL_OPTIONS: -Xmx1g; echo 'openjdk version "17.0.15" 2025-04-15'`, "17.0.15"},
		{"java", "java -version", `echo 'java version "1.8.0_222"' >&2`, "8.0.222"},
		{"ruby", "ruby --version", "echo 'ruby 3.1.2p20 (2022-04-12)'", "3.1.2"},
		{"ruby", "ruby --version", "echo 'ruby 3.5.0preview1 (2025-04-18)'", "3.5.0preview1"},
		{"dotnet", "dotnet --version", `printf '9.0.100-rc.2.24474.11\r\n'`, "9.0.100-rc.2.24474.11"},
		{"swift", "swift --version", "printf 'swift-driver version: 1.26.9 ' >&2; echo 'Apple Swift version 5.5.1 (x)'", "5.5.1"},
		{"bun", "bun --version", "echo 1.2.3", "1.2.3"},
		{"deno", "deno --version", "echo 'deno 2.1.4 (stable)'; echo v8 13.0", "2.1.4"},
	} {
		on := machine(t, "make")
		program, args, _ := strings.Cut(tt.question, " ")
		install(t, on, "bin/"+program, fmt.Sprintf(`[ "$*" = %q ] || exit 9; %s`, args, tt.answer))
		if m := expect(t, fmt.Sprintf("%s: %q", tt.key, tt.version), on, ""); !slices.Equal(m.Tools, []check.Tool{{Name: tt.key, Version: tt.version}}) {
			t.Errorf("%s: got %+v", tt.answer, m.Tools)
		}
	}
}

func TestRealGo(t *testing.T) {
	on := machine(t, "go", "test")
	on.Env = []string{"PATH=" + os.Getenv("PATH"), "GOTOOLCHAIN=local"} // no home, so no telemetry files
	version := exec.Command("go", "version")
	version.Dir, version.Env = on.Root, on.Env
	out, err := version.Output()
	if err != nil {
		t.Fatal(err)
	}
	expect(t, `go: "1.2"`, on, "needs go 1.2, this is "+strings.Fields(string(out))[2])
}

func TestToolThatCannotBeMeasured(t *testing.T) {
	for script, why := range map[string]string{
		"echo go1.25.1; exit 3":                    "failed (exit status 3)",
		"echo secret":                              "gave no version",
		"read line && echo go1.25.1 || true":       "gave no version", // stdin is closed
		"yes | head -c 5000000; echo; echo go1.25": "gave no version",
	} {
		on := machine(t, "go", "test")
		install(t, on, "bin/go", script)
		expect(t, `go: "1.25"`, on, "needs go 1.25, go env GOVERSION "+why)
	}
}

func TestSlowTool(t *testing.T) {
	on := machine(t, "go", "test")
	install(t, on, "bin/go", "echo go1.25.1; sleep 600")
	got := mustParse(t, `go: "1.25"`).measure(t.Context(), on, 50*time.Millisecond).Unmet
	if want := "needs go 1.25, go env GOVERSION took more than 50ms"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestCancellingEndsTheToolsChildren(t *testing.T) {
	on := machine(t, "go", "test")
	install(t, on, "bin/go", "sleep 600 > fifo & wait")
	held, r := fifo(t, on), mustParse(t, `go: "1.25"`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan Measurement)
	go func() { done <- r.Measure(ctx, on) }()
	reader, err := os.Open(held) // returns once the child has started
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	cancel()
	if _, err := io.ReadAll(reader); err != nil { // returns once it has died
		t.Fatal(err)
	}
	if m := <-done; !strings.HasSuffix(m.Unmet, "was interrupted") {
		t.Errorf("got %+v", m)
	}
}

func TestChildHoldingTheOutputOpen(t *testing.T) {
	on := machine(t, "go", "test")
	held := fifo(t, on)
	install(t, on, "bin/go", "cat fifo & echo go1.25.1")
	expect(t, `go: "1.25"`, on, "")
	if err := os.WriteFile(held, nil, 0); err != nil { // lets the child go
		t.Fatal(err)
	}
}

func TestToolsAreAskedAtOnce(t *testing.T) {
	on := machine(t, "make")
	fifo(t, on) // neither tool can finish until the other has started
	install(t, on, "bin/go", "echo v24.1.0 > fifo; echo go1.25.1")
	install(t, on, "bin/node", "cat fifo")
	if m := expect(t, `{node: "24", go: "1.25"}`, on, ""); m.Summary != thisOS()+", go1.25.1, node 24.1.0" {
		t.Errorf("got %+v", m)
	}
}

func TestChecksDirectoryAndEnvironment(t *testing.T) {
	on := machine(t, "go", "test")
	on.Env = []string{"PATH=/nowhere:../shims", "PATCH=7"}
	install(t, on, "shims/go", `[ "${PWD##*/}" = api ] && echo go1.25.$PATCH`)
	expect(t, `go: "1.25.7"`, on, "")
}

func TestDirectoriesThatTheCommandEnters(t *testing.T) {
	on := machine(t, "sh", "-c", "cd gone; go vet")
	install(t, on, "api/old/.keep", "")
	install(t, on, "bin/go", `[ "${PWD##*/}" = old ] && echo go1.24.3 || echo go1.25.1`)
	expect(t, `go: "1.25"`, on, "")
	for _, line := range []string{"cd old && go test", "(cd ..); (cd old; go test)", "go -C old test"} {
		on.Args[2] = line
		expect(t, `go: "1.25"`, on, "needs go 1.25, this is go1.24.3")
	}
}

func TestNodeIsAskedTwice(t *testing.T) {
	for _, tt := range []struct{ machine, local, unmet string }{
		{"24.1.0", "24.2.0", ""},
		{"22.1.0", "24.2.0", "needs node 24, this is node 22.1.0"},
		{"24.1.0", "22.2.0", "needs node 24, the one in node_modules/.bin is node 22.2.0"},
	} {
		on := machine(t, "npm", "test")
		install(t, on, "bin/node", "echo v"+tt.machine)
		install(t, on, "node_modules/.bin/node", "echo v"+tt.local)
		expect(t, `node: "24"`, on, tt.unmet)
		// The same from inside a package script.
		on.Env = []string{fmt.Sprintf("PATH=%s/node_modules/.bin:%[1]s/bin", on.Root)}
		if m := expect(t, `node: "24"`, on, tt.unmet); len(m.Tools) != 2 {
			t.Errorf("got %+v", m)
		}
	}
}

func TestPythonIsTheOneTheCommandNames(t *testing.T) {
	on := machine(t, "pytest")
	install(t, on, "bin/python3", "echo Python 3.13.1")
	install(t, on, "bin/python", "echo Python 2.7.18")
	expect(t, `python: "3"`, on, "")
	on.Args = []string{"python", "-m", "pytest"}
	expect(t, `python: "3"`, on, "needs python 3, this is python 2.7.18")
}

func TestJavaHomeMustAgree(t *testing.T) {
	on := machine(t, "mvn", "test")
	install(t, on, "bin/java", `echo 'openjdk version "21"'`)
	install(t, on, "jdk/bin/java", `echo 'openjdk version "17.0.1"'`)
	on.Env = append(on.Env, "JAVA_HOME="+filepath.Join(on.Root, "jdk"))
	expect(t, `java: "21"`, on, "needs java 21, the one in JAVA_HOME is java 17.0.1")
}

func TestLookupBySuffix(t *testing.T) {
	on := machine(t)
	for _, file := range []string{"a/node", "a/node.cmd", "b/node.exe", "b/go.cmd", "b/go.exe"} {
		install(t, on, file, "")
	}
	path := probe.Path{Dirs: []string{on.Root + "/a", on.Root + "/b"}, Suffixes: []string{".exe", ".cmd"}}
	for name, want := range map[string]string{"node": "/a/node.cmd", "go": "/b/go.exe", "bun": ""} {
		if got := strings.TrimPrefix(path.Find(name), on.Root); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
