//go:build unix

package install

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/hushrun/hushrun/internal/release"
)

// gitHubStep runs a step as the runner does, and takes on the PATH that it left.
func (m *machine) gitHubStep(script string) {
	m.Helper()
	m.write("../step.sh", script)
	m.Log(m.ok(`RUNNER_TEMP="$HOME/runner temp" GITHUB_PATH="$HOME/path" GITHUB_WORKSPACE="$PWD" sh "$HOME/step.sh"`))
	m.prependPath(strings.TrimSpace(m.ok(`cat "$HOME/path"`)))
}

// gitLabStep runs a before_script item as the runner does: in the job's own shell, under set -e.
func (m *machine) gitLabStep(script string) {
	m.Helper()
	m.write("../step.sh", script+`[ "$PWD" = "$CI_PROJECT_DIR" ]`+"\n"+`printf %s "$PATH" >"$HOME/path"`)
	m.Log(m.ok(`CI_PROJECT_DIR="$PWD" sh -eu "$HOME/step.sh"`))
	m.set("PATH=" + m.ok(`cat "$HOME/path"`))
}

func providers() map[string]func(*machine, release.Source) {
	return map[string]func(*machine, release.Source){
		"GitHub": func(m *machine, s release.Source) { m.gitHubStep(s.GitHubScript()) },
		"GitLab": func(m *machine, s release.Source) { m.gitLabStep(s.GitLabScript()) },
	}
}

// alone returns a folder that holds a release's npm package and nothing else.
func alone(t *testing.T, dir string) string {
	lone := t.TempDir()
	must(t, os.Link(filepath.Join(dir, release.PackageName(version)), filepath.Join(lone, "lone.tgz")))
	return lone
}

func serveFiles(t *testing.T, dir string) string {
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	return server.URL
}

func answering(t *testing.T, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestCILinesInstall(t *testing.T) {
	t.Parallel()
	sources := map[string]func(*machine) string{
		"a backend":       func(m *machine) string { return serve(m.T, shared("release")) + "/o/acme" },
		"a static host":   func(m *machine) string { return serveFiles(m.T, shared("release")) },
		"a tarball's URL": func(m *machine) string { return serveFiles(m.T, alone(m.T, shared("release"))) + "/lone.tgz" },
		"a tarball":       func(m *machine) string { return alone(m.T, shared("release")) + "/lone.tgz" },
		"a git URL":       func(m *machine) string { m.withGo(); return "git+file://" + shared("source") + "#main" },
		"a folder in the repository": func(m *machine) string {
			m.ok(`cp -R "$1" "$2"`, shared("release"), "it's $here")
			return m.repo + "/it's $here"
		},
		"an unpacked package in git": func(m *machine) string {
			m.ok(`cd; tar -xzf "$1"; cd package; git init -q; git add -A; git commit -qm package`, shared("release", release.PackageName(version)))
			return m.home + "/package"
		},
	}
	for provider, step := range providers() {
		for name, from := range sources {
			t.Run(provider+"/"+name, func(t *testing.T) {
				t.Parallel()
				m := newMachine(t)
				source, before := m.open(from(m)), m.ok("git status --porcelain --ignored -uall")
				step(m, source)
				if after := m.ok("git status --porcelain --ignored -uall"); after != before {
					t.Errorf("the step changed the checkout:\n%s", after)
				}
				m.passesThenSkips(wrapped)
			})
		}
	}
}

func TestCILinesFallBack(t *testing.T) {
	t.Parallel()
	down := httptest.NewServer(nil)
	damaged, script := damagedRelease(t), newMachine(t).ok(`cat "$1"`, shared("release", "install.sh"))
	sources := map[string]string{
		"no source":          "",
		"no release":         serve(t, ""),
		"a damaged release":  serve(t, damaged),
		"a damaged tarball":  alone(t, damaged) + "/lone.tgz",
		"a sign-in page":     answering(t, "<html>Sign in</html>"),
		"an empty answer":    answering(t, ""),
		"half a script":      answering(t, script[:len(script)/2]),
		"a missing git URL":  "git+file://" + shared("absent"),
		"a server that quit": down.URL,
	}
	down.Close()
	for provider, step := range providers() {
		for name, from := range sources {
			t.Run(provider+"/"+name, func(t *testing.T) {
				t.Parallel()
				m := newMachine(t)
				source, err := release.Open(t.Context(), from, m.repo)
				if !errors.Is(err, release.ErrUnreachable) {
					must(t, err)
				}
				step(m, source)
				m.runsBare("hushrun")
			})
		}
	}
}

func TestCILinesInSmallContainers(t *testing.T) {
	t.Parallel()
	from := serve(t, shared("release"))
	for provider, step := range providers() {
		t.Run(provider+"/BusyBox alone", func(t *testing.T) {
			busybox, m := tool(t, "busybox"), newMachine(t)
			m.ok(`"$1" --install -s "$2"`, busybox, m.only("git"))
			step(m, m.open(from))
			m.passesThenSkips(wrapped)
		})
		t.Run(provider+"/nothing to download with", func(t *testing.T) {
			m := newMachine(t)
			m.only("sh cat chmod mkdir mktemp rm")
			step(m, m.open(from))
			m.runsBare("hushrun")
		})
		t.Run(provider+"/hushrun in the image", func(t *testing.T) {
			m := newMachine(t)
			m.ok(`sh "$1" --to "$HOME/bin"`, shared("release", "install.sh"))
			m.prependPath(m.home + "/bin")
			step(m, release.Source{})
			m.passesThenSkips(wrapped)
		})
	}
}

func TestActionAndSnippet(t *testing.T) {
	t.Parallel()
	var files struct {
		Runs    struct{ Steps []struct{ Run string } }
		Snippet struct {
			Before []string `yaml:"before_script"`
		} `yaml:".hushrun"`
	}
	for _, name := range []string{"action/action.yml", "gitlab/hushrun.yml"} {
		data, err := os.ReadFile(shared("source", "packaging", name))
		must(t, err)
		must(t, yaml.Unmarshal(data, &files))
	}
	good := serve(t, shared("release")) + "/download"
	for _, from := range []string{good, "", serve(t, damagedRelease(t)) + "/download"} {
		action, snippet := newMachine(t), newMachine(t)
		action.set("HUSHRUN_FROM="+from, "GITHUB_ACTION_PATH="+shared("source", "packaging", "action"))
		action.gitHubStep(files.Runs.Steps[0].Run)
		snippet.set("HUSHRUN_FROM=" + from)
		snippet.gitLabStep(files.Snippet.Before[0])
		for _, m := range []*machine{action, snippet} {
			if from == good {
				m.passesThenSkips(wrapped)
			} else {
				m.runsBare("hushrun")
			}
		}
	}
}

func TestActionlint(t *testing.T) {
	t.Parallel()
	actionlint, shellcheck := tool(t, "actionlint"), tool(t, "shellcheck")
	m := newMachine(t)
	m.ok(`mkdir tools; cp -R "$1" tools/hushrun; cp "$2"/* "$HOME"; cp "$2"/*.tgz .`, shared("source", "packaging"), shared("release"))
	workflow := "on: push\njobs:\n"
	for _, runner := range []string{"ubuntu", "macos", "windows"} {
		workflow += fmt.Sprintf("  %s:\n    runs-on: %[1]s-latest\n    steps:\n      - uses: ./tools/hushrun/action\n        with: {from: dist}\n", runner)
		for _, from := range []string{"", "origin", serve(t, shared("release")), m.home, shared("source"), m.repo + "/" + release.PackageName(version), answering(t, "") + "/lone.tgz"} {
			workflow += "      - shell: " + release.GitHubShell + "\n        run: |\n"
			for line := range strings.Lines(m.open(from).GitHubScript()) {
				workflow += "          " + line
			}
		}
	}
	m.write(".github/workflows/ci.yml", workflow)
	m.ok(`"$1" -shellcheck "$2"; "$2" tools/hushrun/*.sh tools/hushrun/install-pinned tools/hushrun/npm/bin/bare tools/hushrun/npm/bin/launch-sh`, actionlint, shellcheck)
}
