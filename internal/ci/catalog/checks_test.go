package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/place"
)

func topic() Push { return Push{Branch: "topic", DefaultBranch: "main"} }

// listing gives "DIR NAME: ARGS <- COMMAND" for the checks that CI calls, or for the others.
func listing(fsys fstest.MapFS, uncalled bool) string {
	var lines []string
	for _, c := range Load(fsys).Checks(topic()) {
		if c.Uncalled == uncalled {
			lines = append(lines, fmt.Sprintf("%s %s: %s <- %s", c.Dir, c.Name, strings.Join(c.Args, "|"), c.Command))
		}
	}
	return strings.Join(lines, "\n")
}

func monorepo(manager string, files ...string) fstest.MapFS {
	return repo(append([]string{
		"package.json", `{"packageManager": "` + manager + `", "workspaces": ["pkg/*", "!pkg/old"], "devDependencies": {"hushrun": "1"}, "scripts": {
			"test:unit": "hushrun run -- jest", "all": "run-s 'test:*'", "via": "sh scripts/inner.sh", "outer": "hushrun run -- npm run test:unit",
			"release": "hushrun run gate -- jest && npm publish"}}`,
		"pkg/a/package.json", `{"name": "@x/a", "scripts": {"pretest": "hushrun run -- tsc", "test": "hushrun run -- ava"}}`,
		"pkg/b/package.json", `{"name": "@x/b", "scripts": {"test": "hushrun run -- mocha"}}`,
		"pkg/old/package.json", `{"name": "old", "scripts": {"test": "hushrun run -- old"}}`,
		"scripts/inner.sh", "#!/bin/sh\ncd \"$(dirname \"$0\")/../pkg\"\nhushrun run -- shellcheck \"$@\"\n",
		"api/Makefile", "GO ?= go\nFLAGS = -race\n.PHONY: test\ntest: vet\n\t@hushrun run test -- $(GO) test \\\n\t  $(FLAGS) $(ARGS) ./...\nvet:\n\thushrun run vet -- $(GO) vet\n",
	}, files...)...)
}

func TestCallsAsTheyAreInvoked(t *testing.T) {
	const b = "pkg/b test: mocha <- "
	for _, c := range []struct{ manager, step, want string }{
		{"npm@11", "npm run test:unit -- --x 'a b'", ". test-unit: jest|--x|a b <- npm run test:unit -- --x 'a b'"},
		{"npm@11", "npm run test:unit --silent a", ". test-unit: jest|a <- npm run test:unit -- a"},
		{"pnpm@10", "pnpm test:unit -- --x", ". test-unit: jest|--|--x <- pnpm run test:unit -- --x"},
		{"yarn@1.22", "yarn test:unit -- --x", ". test-unit: jest|--x <- yarn run test:unit --x"},
		{"yarn@4", "yarn run test:unit -- --x", ". test-unit: jest|--|--x <- yarn run test:unit -- --x"},
		{"bun@1", "bun run test:unit -- --x", ". test-unit: jest|--x <- bun run test:unit --x"},
		{"bun@1", "cd pkg/b && bun test", ""},
		{"bun@1", "bun run --filter @x/b test", b + "(cd pkg/b && bun run test)"},
		{"npm@11", "npm test -w @x/b", b + "npm --prefix pkg/b run test"},
		{"npm@11", "npm --prefix pkg/b t", b + "npm --prefix pkg/b run test"},
		{"pnpm@10", "pnpm --filter ./pkg/b test", b + "pnpm --dir pkg/b run test"},
		{"pnpm@10", "pnpm -r --filter '!@x/a' run test", b + "pnpm --dir pkg/b run test"},
		{"yarn@4", "yarn workspaces foreach -A run test", "pkg/a test: ava <- yarn --cwd pkg/a run test\n" + b + "yarn --cwd pkg/b run test"},
		{"npm@11", "npm test --workspaces", "pkg/a pretest: tsc <- npm --prefix pkg/a run test\npkg/a test: ava <- npm --prefix pkg/a run test\n" + b + "npm --prefix pkg/b run test"},
		{"npm@11", "npx turbo run test:unit", ". test-unit: jest <- npm run test:unit"},
		{"npm@11", "npm run all", ". test-unit: jest <- npm run test:unit"},
		{"npm@11", "npm run outer", ". outer: npm|run|test:unit <- npm run outer"},
		{"npm@11", "npm run release", ". gate: jest <- npx hushrun run gate -- jest"},
		{"npm@11", "npm run via -- a", "pkg via: shellcheck|a <- npm run via -- a"},
		{"npm@11", "./scripts/inner.sh a", "pkg shellcheck: shellcheck|a <- ./scripts/inner.sh a"},
		{"npm@11", "npx --yes hushrun run -- ./bin/Lint.exe", ". lint: ./bin/Lint.exe <- npx hushrun run lint -- ./bin/Lint.exe"},
		{"pnpm@10", "pnpm exec hushrun run x -- y", ". x: y <- pnpm exec hushrun run x -- y"},
		{"npm@11", "cd api && $HOME/bin/hushrun run --scope api test -- go test ./...", "api test: go|test|./... <- (cd api && hushrun run --scope api test -- go test ./...)"},
		{"npm@11", "make -C api", "api vet: go|vet <- make -C api vet\napi test: go|test|-race|./... <- make -C api test"},
		{"npm@11", "cd api; make vet GO=tip", "api vet: tip|vet <- make -C api GO=tip vet"},
		{"npm@11", "ARGS=-v make -C api", "api vet: go|vet <- make -C api vet\napi test: go|test|-race|-v|./... <- (cd api && hushrun run test -- go test -race -v ./...)"},
		{"npm@11", "P=./...; hushrun run x -- go vet $P \"$P\"", ". x: go|vet|./...|./... <- hushrun run x -- go vet ./... ./..."},
		{"npm@11", "hushrun run x -- lint *.js $FILES", ". x: lint|*.js…|… <- "},
	} {
		if got := listing(monorepo(c.manager, ci, workflow("", "run: |\n  "+c.step)), false); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.step, got, c.want)
		}
	}
}

func TestUncalledChecks(t *testing.T) {
	fsys := repo("package.json", `{"scripts": {"test": "hushrun run -- vitest run", "types": "hushrun run -- tsc", "nightly": "hushrun run -- slow",
		"watch": "hushrun run -- jest --watch", "fix": "hushrun run -- eslint --fix ."}}`,
		"Makefile", "vet:\n\thushrun run vet -- go vet\n",
		ci, workflow("", "run: npm test -- --coverage"),
		".github/workflows/nightly.yml", "on: schedule\njobs: {a: {steps: [{run: npm run nightly}]}}")
	if got, want := listing(fsys, true), ". types: tsc <- npm run types\n. vet: go|vet <- make vet"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestMergeRequestsOnGitLab(t *testing.T) {
	const jobs = "a: {script: hushrun run a -- x}\nb: {script: hushrun run b -- x, only: [merge_requests]}\nc: {script: hushrun run c -- x, only: [main]}\n"
	for file, want := range map[string]string{
		jobs: "a push, b merge_request_event",
		jobs + "workflow: {rules: [{if: $CI_MERGE_REQUEST_IID}]}": "a merge_request_event, b merge_request_event",
	} {
		var got []string
		for _, c := range Load(repo(".gitlab-ci.yml", file)).Checks(topic()) {
			for _, site := range c.Sites {
				got = append(got, c.Name+" "+site.here.Event)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNeedsCI(t *testing.T) {
	withSecret := workflow("env: {KEY: '${{ secrets.KEY }}'}", "run: npm test")
	for file, want := range map[string]string{
		withSecret: "job test gives it a secret in KEY",
		withSecret + "  other: {steps: [{run: npm test}]}":         "",
		workflow("services: {redis: {image: r}}", "run: npm test"): "job test has a redis service",
		workflow("container: node", "run: npm test"):               "",
	} {
		c := Load(repo(ci, file))
		if got, ofCall := c.Checks(topic())[0].NeedsCI(), c.NeedsCI(npmTest()); got != want || ofCall != want {
			t.Errorf("got %q and %q, want %q", got, ofCall, want)
		}
	}
}

// Each site must have the asker that a job gets from the variables GitHub really sets.
func TestSitesPredictTheRunningJob(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"20", "22.10", "'24'"}), 1, 3, rapid.ID).Draw(t, "nodes")
		variant := rapid.SampledFrom([]string{"", "HUSHRUN_VARIANT: '${{ toJSON(matrix) }}'"}).Draw(t, "variant")
		steps := rapid.SliceOfN(rapid.SampledFrom([]string{
			"run: npm ci", "run: npm run build", "run: ./x\nif: github.event_name == 'push'", "run: ./y\nif: github.base_ref == 'main'",
			"run: echo A=1 >> $GITHUB_ENV\nif: matrix.node == 20", "run: ./z\nif: startsWith(github.ref, 'refs/pull/')",
		}), 0, 3).Draw(t, "steps")
		fsys := repo(ci, workflow("strategy: {matrix: {node: ["+strings.Join(nodes, ", ")+"]}}\nenv: {"+variant+"}", append(steps, "run: npm test")...))
		type answer struct {
			asker   check.Asker
			compare check.JobNeeds
			failed  bool
		}
		var predicted, actual []answer
		for _, site := range Load(fsys).Checks(topic())[0].Sites {
			asker, err := site.Terms(Needs{})
			predicted = append(predicted, answer{asker.Asker, asker.Compare, err != nil})
		}
		for _, event := range []map[string]string{
			{"GITHUB_EVENT_NAME": "push", "GITHUB_REF": "refs/heads/topic"},
			{"GITHUB_EVENT_NAME": "pull_request", "GITHUB_REF": "refs/pull/9/merge", "GITHUB_HEAD_REF": "topic", "GITHUB_BASE_REF": "main"},
		} {
			for _, node := range nodes {
				event["HUSHRUN_PROVIDER"], event["GITHUB_JOB"], event["GITHUB_WORKFLOW_REF"] = "github", "test", "a/b/"+ci+"@"+event["GITHUB_REF"]
				if variant != "" {
					event["HUSHRUN_VARIANT"] = "{\n  \"node\": " + strings.NewReplacer("'", `"`, ".10", ".1").Replace(node) + "\n}"
				}
				here := place.Detect(func(name string) string { return event[name] }, false)
				here.Platform = "linux/amd64"
				asker, err := Load(fsys).Running(here, nil, npmTest(), Needs{})
				actual = append(actual, answer{asker.Asker, asker.Compare, err != nil})
			}
		}
		if fmt.Sprint(predicted) != fmt.Sprint(actual) {
			t.Fatalf("predicted %+v\nactual    %+v", predicted, actual)
		}
	})
}

func TestJob(t *testing.T) {
	const guard = "\nif: steps.ask.outputs.skip != 'true'"
	for step, want := range map[string]string{
		"run: echo done":                                    "",
		"run: npm ci" + guard:                               "",
		"run: npm run lint":                                 "job test runs `eslint .`",
		"run: ./deploy" + guard:                             "job test runs `./deploy`",
		"run: test -f dist/a.js":                            "job test runs `test`",
		"run: ./note\nif: steps.ask.outputs.skip == 'true'": "",
		"uses: codecov/codecov-action@v5":                   "job test uses codecov/codecov-action",
		"run: npm test":                                     "job test runs test more than once",
		"run: hushrun run x -- y $Z":                        "job test runs x with words that only the running step knows",
	} {
		c := Load(repo(ci, workflow("", "uses: actions/checkout@v5", "id: ask\nrun: hushrun ready --job", "uses: actions/setup-node@v5"+guard,
			"run: npm test\nenv: {CI: 1}"+guard, step)))
		calls, other, err := c.Job(onPush("test"))
		if err != nil || other != want || calls[0].id() != npmTest().id() || !slices.Equal(calls[0].Env, []Variable{{Name: "CI", Value: "1", Known: true}}) {
			t.Errorf("%q: got %+v, %q, %v; want %q", step, calls, other, err, want)
		}
	}
	if _, _, err := Load(repo(ci, workflow("strategy: {matrix: {a: [1, 2]}}", "run: npm test"))).Job(onPush("test")); err == nil {
		t.Error("two legs were taken for one")
	}
}

func TestCommandsKnowWhereTheyAreWritten(t *testing.T) {
	text := workflow("strategy: {matrix: {v: [long value]}}", "name: é\nrun: |\n  echo ${{ matrix.v }}\n  A=1 go test \\\n    ./${{ matrix.v }}/x && npm run lint",
		`run: "echo \"é\"; go\x20vet"`, "run: 'echo ''a''; cargo\n  test'")
	for _, text := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		var got []string
		legs, _ := Load(repo(ci, text)).Survey()
		for _, c := range legs[0].Commands {
			if c.Line == nil || c.Words[0] == "echo" {
				continue
			}
			if from, ok := c.Line.Written(); ok {
				offset, _, _ := c.Line.Source.Span(from, from+1)
				got = append(got, c.Line.Source.File.Text[offset:][:5])
			}
		}
		if want := []string{"go te", "npm r", "eslin", `go\x2`, "cargo"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAWindowsPathIsNoWrongDirectory(t *testing.T) {
	for _, step := range []string{
		`run: cd a\cmd\b; hushrun run t -- go test`,
		`run: cd .\a; hushrun run t -- go test`,
		`run: cd "a\b"; hushrun run t -- go test`,
		`run: cd C:/a; hushrun run t -- go test`,
		`run: Set-Location a; hushrun run t -- go test`,
		"run: |\n  cd a\\\n  go vet\n  hushrun run t -- go test",
		"run: hushrun run t -- go test\nworking-directory: a\\b",
		`run: hushrun run t -- go test .\a`,
	} {
		if checks := Load(repo("package.json", "{}", ci, workflow("", step+"\nshell: pwsh"))).Checks(topic()); len(checks) != 1 || !checks[0].Unknown {
			t.Errorf("%s gives %+v", step, checks)
		}
	}
	if got := listing(repo(ci, workflow("", `run: cd a\ b && hushrun run t -- go test`)), false); !strings.HasPrefix(got, "a b t:") {
		t.Errorf("an escaped space gives %s", got)
	}
}
