package rule

import (
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

func argvOf(t *testing.T, line string) []string {
	t.Helper()
	s, err := shell.Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	return s.Commands[0].Args()
}

func TestCommandsThatPickAToolchain(t *testing.T) {
	for _, tt := range []struct {
		rule       string
		picks, not []string
	}{
		{`go: "1"`, []string{
			"go1.24.3 test", "go1.25rc2 test", "gotip test", "/opt/go1.24/bin/go test", `'C:\go\bin\go.exe' test`,
			"env PATH=/secret go test", "env GOTOOLCHAIN=secret go test", "env GOROOT=/secret make", "env -i go test", "env -u GOTOOLCHAIN go test",
			"env ASDF_GOLANG_VERSION=1 go test", "env MISE_GO_VERSION=1 go test", "env GOENV_VERSION=1 go test",
			"mise exec -- go test", "mise x go@1.24 -- go test", "asdf exec go test", "make test GOTOOLCHAIN=secret",
			"nice -n 5 timeout 60 time go1.24.3 test", "sh -c 'go vet && PATH=/secret:$PATH go test'",
			"bash -ec 'export GOROOT=/secret; go test'", "sh -c 'PATH=/secret; go test'", "sh -c '$GO test'", `sh -c '"$@"' sh /opt/go test`,
		}, []string{
			"go test ./...", "env CGO_ENABLED=0 go test", "/usr/bin/env go test", "sh -c 'cd a && go test'", "make test", "./test.sh",
			"docker run golang:1.24 go test", "golangci-lint run", "go2xunit", "go test /opt/go", "sh -c '$HOME/bin/lint'",
			"cargo +nightly test", "rustup run nightly cargo test", "npx node@22 t.js", "env ASDF_NODEJS_VERSION=1 go test", "pnpm go",
		}},
		{`node: "24"`, []string{
			"npx node@22 t.js", "npx node t.js", "npx -y -p node@22 vitest", "npm exec --package=node@22 -- vitest", "pnpm dlx node@22 t.js",
			"yarn node t.js", "fnm exec --using=22 npm test", "volta run --node 22 npm test", "nvm exec 22 npm test",
			"bash -c 'nvm use 22 && npm test'", "/opt/node/bin/node t.js", "npx cross-env NODENV_VERSION=22 npm test", "pnpm --use-node-version=22 test",
		}, []string{"npx vitest run", "npm test", "node t.js", "npx -p typescript tsc", "node_modules/.bin/vitest", "npx node-gyp build", "npx vitest node"}},
		{`rust: "1"`, []string{
			"cargo +nightly test", "rustup run nightly cargo test", "env RUSTUP_TOOLCHAIN=secret cargo test", "env RUSTC=secret cargo test", "/opt/bin/cargo test",
		}, []string{"cargo test", "cargo test +x", "env RUSTFLAGS=-g cargo test"}},
		{`xcode: "16"`, []string{"env DEVELOPER_DIR=/secret xcodebuild test", "xcodebuild -toolchain x test"}, []string{"xcodebuild test -scheme App", "swiftlint --strict"}},
		{`python: "3"`, []string{"python3.11 -m pytest", ".venv/bin/pytest", "uv run pytest", "tox", "env PYENV_VERSION=secret pytest"}, []string{"python3 -m pytest", "python t.py", "pytest", "python3-config"}},
		{`java: "21"`, []string{"env JAVA_HOME=/secret mvn test", "./gradlew -Dorg.gradle.java.home=/secret test"}, []string{"./gradlew test"}},
		{`ruby: "3"`, []string{"rbenv exec rspec", "env RBENV_VERSION=secret rspec", "ruby3.1 t.rb"}, []string{"bundle exec rspec"}},
		{`bun: "1"`, []string{"npx bun@1.1 test"}, []string{"bun test", "bunx vitest"}},
		{`os: linux`, nil, []string{"env PATH=/x go1.24.3 test", "sh -c 'if'"}},
	} {
		r := mustParse(t, tt.rule)
		for _, line := range tt.picks {
			got := r.unmetBy(tool.Started(argvOf(t, line)))
			if !strings.Contains(got, "picks its own toolchain") || strings.Contains(got, "secret") {
				t.Errorf("%s, %s: got %q", tt.rule, line, got)
			}
		}
		for _, line := range tt.not {
			if got := r.unmetBy(tool.Started(argvOf(t, line))); got != "" {
				t.Errorf("%s, %s: got %q", tt.rule, line, got)
			}
		}
	}
}

func TestUnreadableScriptDoesNotCount(t *testing.T) {
	got := mustParse(t, `go: "1"`).Measure(t.Context(), Target{Args: []string{"sh", "-c", "if"}}).Unmet
	if want := "needs go 1, hushrun can't read which one the command starts"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestVariables(t *testing.T) {
	r := mustParse(t, `env: {BOX: [a, b]}`)
	for _, tt := range []struct{ env, line, why string }{
		{"BOX=b", "go test", ""},
		{"BOX=secret BOX=a", "env BOX=b go test", ""},
		{"BOXES=a", "go test", "it isn't set"},
		{"BOX=secret", "go test", "it holds something else"},
		{"BOX=", "go test", "it holds something else"},
		{"BOX=a", "env BOX=secret go test", "the command changes it"},
		{"BOX=a", "env -i go test", "the command changes it"},
		{"BOX=a", "sh -c 'unset BOX; go test'", "the command changes it"},
	} {
		want := ""
		if tt.why != "" {
			want = "needs BOX as in hushrun.yaml, " + tt.why
		}
		if got := r.Measure(t.Context(), Target{Args: argvOf(t, tt.line), Env: strings.Fields(tt.env)}).Unmet; got != want {
			t.Errorf("%s %s: got %q, want %q", tt.env, tt.line, got, want)
		}
	}
}
