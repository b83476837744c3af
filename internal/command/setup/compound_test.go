package setup

import (
	"strings"
	"testing"
)

const (
	lintAction = "uses: golangci/golangci-lint-action@v8"
	nothing    = "No check was found"
	upload     = "uses: actions/upload-artifact@v4\nwith: {path: report.xml}"
)

func TestGenerators(t *testing.T) {
	const diff = "git diff --exit-code"
	scripts := manifest(`"build": "tsup", "format": "prettier --write ."`)
	tryEach(t, map[string]example{
		"one line":  want(steps("go mod tidy && "+diff), "hushrun run -- go mod tidy && git diff", "wrapped test"),
		"two steps": want(steps("go generate ./...", diff), "hushrun run -- go generate", "run: git diff", "wrapped test"),
		"status":    want(steps("./gen.py", `test -z "$(git status --porcelain)"`), "hushrun run -- ./gen.py", "wrapped test"),
		"a fixer":   want(steps("npx prettier --write .", diff), "hushrun run -- npx prettier --write", "wrapped test"),
		"a script": want(steps("npm ci", "npm run build", diff).with("package.json", scripts),
			"hushrun run -- npm run build", "!hushrun run -- tsup"),
		"in make": want(steps("make tidy").with("Makefile", "tidy:\n\tgo mod tidy\n\t"+diff+"\n"), "hushrun run -- make tidy"),
		"into a file": want(steps("./gen.py > api.go", diff).with("api.go", ""),
			"bash -c './gen.py > api.go'", "!/api.go", "!outputs"),
		"its build is used": want(steps("./gen.py", diff, "go test ./..."), "!-- ./gen.py", "may need what it builds"),
		"only shown":        want(steps("go generate ./...", "git diff"), nothing),
		"committed":         want(steps("go generate ./...", diff+" || git commit -am x"), nothing),
		"against a commit":  want(steps("go generate ./...", diff+" origin/main"), nothing, "left test: "),
		"some files aren't watched": want(steps("go mod tidy", diff).with("hushrun.yaml", "exclude: [docs]\n"),
			nothing, "left test: it may write files that hushrun.yaml excludes"),
	}, nil)
}

func TestStatements(t *testing.T) {
	inGitLab := func(image, line string) files {
		return files{gitlab: "test:\n  image: " + image + "\n  script:\n    - " + line + "\n"}
	}
	tryEach(t, map[string]example{
		"tee":      want(steps("go test ./... | tee log"), "hushrun run go-test -- bash -c 'go test ./... | tee log'", "/log\n", "!outputs"),
		"pipefail": want(steps("run: set -e && go test | tparse\nshell: bash"), "set -e && hushrun run go-test -- bash -o pipefail -c 'go test | tparse'"),
		"a report": want(steps("go test -v 2>&1 | go-junit-report > report.xml", upload), "> report.xml'", "outputs: [report.xml]"),
		"xargs": want(steps("git ls-files '*.sh' | xargs -n 1 shellcheck"),
			`hushrun run shellcheck -- bash -c "git ls-files '*.sh' | xargs -n 1 shellcheck"`, "wrapped test"),
		"a matrix value": want(files{ci: workflow(job("test", matrix, "go test ./${{ matrix.go }} > out.log"))},
			"bash -c 'go test ./${{ matrix.go }} > out.log'", "wrapped test"),
		"a substitution":   want(steps("run: |\n  bad=$(gofmt -l .)\n  test -z \"$bad\""), "hushrun gate gofmt", "!hushrun run", "wrapped test"),
		"Windows":          want(files{ci: workflow(job("test", "runs-on: windows-latest", "go vet > log"))}, "hushrun gate go-vet", "shell: sh {0}"),
		"an output":        want(steps(`go test >> "$GITHUB_OUTPUT"`), "left test: it sets outputs"),
		"a review":         want(steps("go vet | reviewdog"), "left test: ", "publishes"),
		"a live source":    want(steps("curl https://shop.example | shellcheck -"), "left test: ", "live data"),
		"GitLab":           want(inGitLab("golang:1.26", `test -z "$(gofmt -l .)"`), `-- bash -c 'test -z "$(gofmt -l .)"'`, "wrapped test"),
		"Alpine":           want(inGitLab("golang:alpine", "go test | tee log"), "-- sh -o pipefail -c 'go test | tee log'"),
		"an unknown image": want(inGitLab("acme/ci", "go test | tee log"), "left test: another command reads its output"),
		"a local variable": want(inGitLab("golang", "X=a; go test $X | tee log"), "left test: another command reads its output"),
	}, nil)
}

func TestScriptsThatWriteAReport(t *testing.T) {
	const loop = "test:\n\techo 'mode: set' > c.out\n\tfor d in a b; do go test -coverprofile=p.out ./$$d; tail -n +2 p.out >> c.out; done\n"
	tryEach(t, map[string]example{
		"make": want(steps("make test", "uses: codecov/codecov-action@v5").with("Makefile", loop),
			"hushrun run test -- make test", "outputs: [c.out, p.out]", "!outputs_optional"),
		"over a tracked file":                want(steps("make test").with("Makefile", loop).with("c.out", ""), "left test: it may write c.out"),
		"a path that the tool may not write": want(steps("pytest", upload), "outputs: [report.xml]\n    outputs_optional: true"),
	}, nil)
}

func TestChecksBehindOtherPrograms(t *testing.T) {
	examples := map[string]example{}
	for _, command := range []string{
		"uv tool run ruff check", `npx concurrently -g "tsc --noEmit" "eslint ."`, "find . -name '*.sh' -exec shellcheck {} +",
		"shellcheck *.sh", "nix develop -c cargo test",
	} {
		examples[command] = want(steps(command), "hushrun run -- "+command, "wrapped test")
	}
	both := manifest(`"ci": "concurrently 'npm:lint:*'", "lint:js": "eslint .", "lint:css": "stylelint ."`)
	examples["scripts"] = want(steps("npm ci", "npm run ci").with("package.json", both), "hushrun run -- concurrently", "wrapped test")
	examples["a server beside it"] = want(steps(`npx concurrently -k -s first "vite" "cypress run"`), nothing)
	examples["sudo"] = want(steps("sudo -E env A=b go test"), "hushrun run go-test -- sudo")
	examples["sudo that moves a linter"] = want(steps("sudo cp hadolint /bin"), nothing)
	tryEach(t, examples, nil)
}

func TestCommandsFromExpressions(t *testing.T) {
	legs := func(values, step string) files {
		return files{ci: workflow(job("test", "strategy: {matrix: {c: "+values+"}}", step))}
	}
	tryEach(t, map[string]example{
		"a program":     want(legs("[cargo, cross]", "${{ matrix.c }} test"), "hushrun run check -- ${{ matrix.c }} test", "wrapped test"),
		"an assignment": want(legs("[go, A=b go]", "${{ matrix.c }} test"), nothing),
		"a builtin":     want(legs("[go, cd a && go]", "${{ matrix.c }} test"), nothing),
		"a prefix":      want(legs("['', sudo]", "${{ matrix.c }} go test"), nothing),
	}, nil)
}

func TestUnknownCommandsThatAreNamedAsTests(t *testing.T) {
	const named = "run: frobnicate --all\nname: Run tests"
	deep := files{ci: strings.Replace(steps(named)[ci], "checkout@v5\n", "checkout@v5\n        with: {fetch-depth: 0}\n", 1)}
	tryEach(t, map[string]example{
		"by its step":     want(steps(named), "hushrun run -- frobnicate", "wrapped test"),
		"by its words":    want(steps("node test/run.js"), "hushrun run -- node test/run.js"),
		"not the last":    want(steps("rails db:test:prepare", "rspec"), "!-- rails"),
		"with history":    want(deep, "left test: "),
		"beside a runner": want(steps("./all.sh").with("all.sh", "frobnicate\npytest\n"), "hushrun run -- ./all.sh"),
	}, nil)
}

func TestActionsAreGated(t *testing.T) {
	const skips = "steps.hushrun-golangci-lint.outputs.skip != 'true'"
	tryEach(t, map[string]example{
		"alone": want(steps(lintAction), "Install hushrun", "id: hushrun-golangci-lint\n        run: hushrun gate golangci-lint || true\n      - uses",
			"if: "+skips+" # hushrun\n      - name: Record", "hushrun record golangci-lint ${{ job.status }}", "wrapped test: golangci-lint"),
		"with a condition": want(steps(lintAction+"\nif: ${{ vars.A || vars.B }} # (why)"),
			"if: ${{ "+skips+" && (vars.A || vars.B) }} # (why)", "if: ${{ vars.A || vars.B }}\n", "wrapped test"),
		"a quoted condition": want(steps(lintAction+"\nif: '!cancelled()'"), "skip != ''true'' && (!cancelled())'", "success() && (!cancelled())"),
		"twice":              want(steps(lintAction, lintAction+"\nname: Lint tools"), "gate golangci-lint ", "gate lint-tools "),
		"new issues only":    want(steps(lintAction+"\nwith: {only-new-issues: true}"), "!hushrun gate", "left test: ", "only-new-issues"),
		"since a commit":     want(steps(lintAction+"\nwith: {args: --new-from-rev=main}"), "!hushrun gate", "git history"),
		"a fixer":            want(steps(lintAction+"\nwith: {args: --fix}"), "!hushrun gate", "left test: "),
		"forgiven":           want(steps(lintAction+"\ncontinue-on-error: true"), "!hushrun gate", "continue-on-error"),
		"its tool is used":   want(steps(lintAction, "golangci-lint fmt --diff"), "!hushrun gate"),
		"it is read":         want(steps(lintAction+"\nid: a", "echo ${{ steps.a.outcome }}"), "!hushrun gate", "outputs of step a"),
		"an unknown one":     want(steps("uses: acme/lint-action@v1"), "!hushrun gate", "left test: it checks through the action"),
	}, nil)
}

func TestNoCheckJobIsMissing(t *testing.T) {
	tryEach(t, map[string]example{
		"another repository's":    want(files{ci: workflow("  go:\n    uses: acme/ci/.github/workflows/test.yml@v1\n")}, "left go: it calls acme/ci"),
		"by its name":             want(files{ci: workflow(job("a", "name: Unit tests", "frobnicate"))}, "left a: "),
		"by a step's name":        want(files{ci: workflow(job("a", "", "run: docker build .\nname: Test"))}, "left a: "),
		"it leaves only a status": want(files{ci: workflow(job("schema", "", "frobnicate"))}, "left schema: "),
		"a build":                 want(files{ci: workflow(job("site", "", "frobnicate build"))}, "!left"),
		"an audit on GitLab":      want(files{gitlab: "a:\n  script: [pip-audit]\n"}, "left a: "),
		"no check":                want(files{ci: workflow(job("a", "", "uses: actions/attest-build-provenance@v3"))}, "!left"),
	}, nil)
}

func TestEveryOtherJobIsNamed(t *testing.T) {
	plan := newFixture(t, files{ci: workflow(job("site", "", "hugo build"), "  ship:\n    uses: acme/ci/.github/workflows/go.yml@v1\n")}).plan()
	expect(t, strings.Join(plan.Report().Lines(), "\n"), "sees no check\n  site in ci.yml\n  ship in ci.yml\n")
}

func TestNames(t *testing.T) {
	tryEach(t, map[string]example{
		"as by hand": want(steps("go vet ./...", "go test ./..."), "hushrun run go-vet -- go vet", "hushrun run -- go test"),
		"by the step": want(steps("go test ./...", "run: go test -race ./...\nname: Run race tests (${{ runner.os }})"),
			"hushrun run race-tests -- go test -race"),
		"by an argument": want(steps("go test ./a", "go test ./api", "go test ./web"), "run go-test -- go test ./api", "run go-test-web -- "),
	}, nil)
	plan := newFixture(t, files{ci: workflow(job("a", "", "hushrun run unit -- go test"), job("b", "", "go test"))}).plan()
	expect(t, plan.Report().Files[0].Diff, "+      - run: hushrun run unit -- go test")
}

func TestScriptsThatOnlyAJobMakesChecks(t *testing.T) {
	fixing := manifest(`"lint": "eslint --fix ."`)
	tryEach(t, map[string]example{
		"a linter that fixes": want(steps("npm ci", "npm run lint").with("package.json", fixing),
			"hushrun run -- npm run lint", "!hushrun run -- eslint", "wrapped test"),
		"a comparison":               want(steps("./check-docs.sh").with("check-docs.sh", "grep -q shop README\n"), "hushrun run -- ./check-docs.sh"),
		"a fixer whose work is kept": want(steps("npm ci", "npm run lint", "uses: autofix-ci/action@v1").with("package.json", fixing), nothing),
		"a dependency":               want(steps("bundle exec herb analyze"), "hushrun run -- bundle exec herb"),
		"only under act":             want(steps("run: ./prepare\nif: env.ACT", "go vet"), "wrapped test"),
		"a shard":                    want(steps("run: go test\nenv: {SHARD: '${{ vars.SHARD }}'}"), "env: [SHARD]", "wrapped test"),
		"an option that checks":      want(steps("make lint").with("Makefile", "lint:\n\truff check\n\tls | xargs djhtml --check\n"), "-- make lint"),
		"a named step":               want(steps("run: frobnicate\nname: Validate schemas"), "hushrun run -- frobnicate"),
		"with a secret":              want(steps("run: frobnicate\nname: Validate schemas\nenv: {KEY: '${{ secrets.KEY }}'}"), nothing),
	}, nil)
}
