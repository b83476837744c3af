package setup

import (
	"maps"
	"testing"

	"github.com/hushrun/hushrun/internal/command/setup/edit"
)

func steps(list ...string) files { return files{ci: workflow(job("test", "", list...))} }

func (f files) with(name, text string) files {
	f[name] = text
	return f
}

func TestWrapsKnownCommands(t *testing.T) {
	examples := map[string]example{}
	for _, command := range []string{
		"go test -race $(go list ./...)", "cargo +nightly clippy -- -D warnings", "uv run --group dev pytest", "./mvnw -B clean verify",
		"./gradlew :app:testDebugUnitTest", "bundle exec rake", "vendor/bin/phpunit", "dotnet format --verify-no-changes",
		"tox -e py313,lint", "npx turbo run test lint",
	} {
		examples[command] = want(steps(command), "run: hushrun run -- "+command+"\n", "name: Install hushrun", "wrapped test")
	}
	tryEach(t, examples, nil)
}

func TestLeavesAndSaysWhy(t *testing.T) {
	examples := map[string]example{}
	for command, why := range map[string]string{
		"npx eslint --fix .": "rewrites files", "npx jest --watch": "watches", "./gradlew test publish": "publishes", "npm audit": "live data",
		"npx vitest run --changed": "git history", "npx playwright test --base-url=https://shop.example": "live data", "./frobnicate": "doesn't know",
		"PATH=/opt/bin pytest": "PATH", "tox -e release": "publishes",
		"${{ env.TOOL }} test": "doesn't know",
	} {
		examples[command] = want(steps(command), "left test: ", why, nothing)
	}
	tryEach(t, examples, nil)
}

func TestFollowsTasks(t *testing.T) {
	tryEach(t, map[string]example{
		"make":            want(steps("make ci").with("Makefile", "ci: vet\n\tgo test ./...\nvet:\n\tgo vet ./...\n"), "hushrun run -- make ci"),
		"make that ships": want(steps("make test").with("Makefile", "test:\n\tgo test ./...\n\tdocker push shop\n"), "left test: `docker push shop` publishes"),
		"make that builds for a later step": want(steps("make test", "./smoke").with("Makefile", "test:\n\tgo build -o shop\n\tgo test ./...\n"),
			"left test: ", "may need what it builds"),
		"script that sets a variable": want(steps("./t.sh").with("t.sh", "pytest\necho A=1 >>$GITHUB_ENV\n"), "left test: it sets variables"),
		"script":                      want(steps("sh ci/all.sh").with("ci/all.sh", "set -e\nruff check .\nmypy .\n"), "hushrun run -- sh ci/all.sh"),
		"just":                        want(steps("just ci").with("justfile", "ci: lint\n  cargo test\nlint:\n  @cargo clippy\n"), "hushrun run -- just ci"),
		"just that fixes":             want(steps("just lint").with("justfile", "lint:\n  cargo fmt\n"), "left test: `just lint` rewrites"),
		"task":                        want(steps("task ci").with("Taskfile.yml", "tasks:\n  ci: {cmds: [{task: vet}, go test ./...]}\n  vet: go vet ./...\n"), "-- task ci"),
		"tox that fixes":              want(steps("tox -e lint").with("tox.ini", "[testenv:lint]\ncommands =\n  black .\n"), "left test: `tox -e lint` rewrites"),
		"a script on Windows": want(files{ci: workflow(job("test", "runs-on: windows-latest", "run: ./t.sh\nshell: bash")), "t.sh": "pytest\n"},
			"left test: on Windows"),
		"no checkout":    want(files{ci: "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: pytest\n"}, "left test: the job has no checkout"),
		"newest":         want(steps("cargo update", "cargo test"), "left test: ", "newest versions"),
		"release on tag": want(files{ci: "on: {push: {tags: [v*]}}\njobs:\n" + job("test", "", "go test ./...")}, "!go test", "!left"),
	}, nil)
}

func TestReports(t *testing.T) {
	const codecov = "uses: codecov/codecov-action@v5"
	tryEach(t, map[string]example{
		"named":         want(steps("go test -coverprofile=c.out ./...", codecov), "outputs: [c.out]", "# hushrun\n/c.out\n"),
		"unread":        want(steps("go test -coverprofile=c.out ./...").with(".gitignore", "*.out"), "!outputs", "!/c.out", "wrapped test"),
		"enforced":      want(steps("coverage run -m pytest", "./scripts/gate"), "outputs: [.coverage, "),
		"configured":    want(steps("npx vitest run", "uses: actions/upload-artifact@v4\nwith: {path: reports/junit.xml}"), "outputs: [reports/junit.xml]"),
		"on failure":    want(steps("npx vitest run", "uses: actions/upload-artifact@v4\nif: failure()\nwith: {path: report}"), "!outputs", "wrapped test"),
		"unknown":       want(steps("go test ./...", codecov), "left test: a later step reads a report"),
		"outside":       want(steps("go test -coverprofile=/tmp/c ./...", codecov), "left test: ", "outside the repository"),
		"one of two":    want(steps("pytest a", "pytest --junitxml=j.xml b", "./read j.xml"), "run -- pytest a", "pytest-junitxml:\n    outputs: [j.xml]"),
		"a kept build":  want(steps("./mvnw verify", "uses: actions/upload-artifact@v4\nwith: {path: target/shop.jar}"), "left test: the job keeps what it builds"),
		"a tracked one": want(steps("go test -coverprofile=c.out ./...").with("c.out", ""), "left test: it may write c.out"),
		"into a file": want(steps("go test -coverprofile=c.out ./...", codecov).with("hushrun.yaml", "checks:\n    lint: {max_age: 7d}"),
			"checks:\n    go-test: # hushrun\n        outputs: [c.out] # hushrun\n    lint:"),
	}, nil)
}

func TestPackageScripts(t *testing.T) {
	scripts := func(text string, list ...string) files { return steps(list...).with("package.json", manifest(text)) }
	tryEach(t, map[string]example{
		"any name": want(scripts(`"gate": "npm run a && node scripts/build.js && jest", "a": "eslint .", "dev": "jest --watch"`, "npm install", "npm run gate"),
			`"npm run a && node scripts/build.js && hushrun run -- jest", "a": "hushrun run -- eslint .", "dev": "jest --watch"`,
			`"eslint": "9",`+"\n    "+`"hushrun": "file:.hushrun"`, "!Install hushrun"),
		"no install":   want(scripts(`"test": "node --test"`, "npm test"), "hushrun run -- node --test", "Install hushrun", "run: npm test"),
		"production":   want(scripts(`"test": "node --test"`, "npm ci --omit=dev", "npm test"), "Install hushrun"),
		"publishing":   want(scripts(`"test": "node --test", "prepublishOnly": "npm test"`, "npm test"), "hushrun run -- npm test", "!devDependencies"),
		"docker":       want(scripts(`"test": "jest"`, "npm ci", "npm test").with("Dockerfile", "RUN npm ci\n"), "hushrun run -- npm test", "a Docker build"),
		"assignments":  want(scripts(`"test": "DB=a jest && DB=b jest"`, "npm ci", "npm test"), "DB=a hushrun run -- jest && DB=b hushrun run -- jest", "env: [DB]"),
		"by a caller":  want(scripts(`"test": "jest", "slow": "SLOW=1 npm test"`, "npm ci", "npm test"), "env: [SLOW]"),
		"under nyc":    want(scripts(`"test": "mocha", "ci": "nyc npm test"`, "npm ci", "npm run ci", "uses: coverallsapp/github-action@v2"), `"mocha", "ci": "hushrun run -- nyc npm test"`, "!-- mocha", "ci:\n    outputs: [.nyc_output, coverage]"),
		"CI's options": want(scripts(`"test": "jest"`, "npm ci", "npm test -- --coverage", "uses: codecov/codecov-action@v5"), "hushrun run test -- npm test -- --coverage", "!hushrun run -- jest"),
		"an autofix":   want(files{ci: workflow(job("fix", "", "npm ci", "npm run lint -- --fix")), "package.json": manifest(`"lint": "eslint ."`)}, "left fix: ", "hushrun run -- eslint"),
		"a build":      want(scripts(`"build": "tsc --noEmit && vite build", "lint": "eslint ."`, "npm ci", "npm run build"), `"build": "tsc`, "hushrun run -- eslint"),
		"no CI": want(files{"package.json": manifest(`"test": "vitest", "lint": "eslint --fix .", "types": "tsc --noEmit"`)},
			"test in package.json: `vitest` watches", "lint in package.json: `eslint --fix .` rewrites", "hushrun run -- tsc"),
	}, nil)
}

func TestParts(t *testing.T) {
	inGo := func(command string) files { return steps(command).with("go.mod", "module shop\n") }
	tryEach(t, map[string]example{
		"Go":              want(inGo("go test ./..."), "go:\n    parts: true"),
		"Vitest":          want(steps("npm ci", "npm test").with("package.json", manifest(`"test": "vitest run"`)), "test:\n    parts: true"),
		"pytest":          want(steps("uv run pytest"), "parts: true"),
		"a linter":        want(inGo("go vet ./..."), "!parts"),
		"with coverage":   want(inGo("go test -coverprofile=c.out ./..."), "!parts"),
		"already decided": want(inGo("go test ./...").with("hushrun.yaml", "parts: false\n"), "!parts: true"),
	}, nil)
}

func TestScopes(t *testing.T) {
	side := func(more files) files {
		f := files{
			ci:           workflow(job("api", "", "run: go test ./...\nworking-directory: api"), job("cli", "", "cd cli && go test ./...")),
			"api/go.mod": "module example.com/api\n", "cli/go.mod": "module example.com/cli\n", "web/package.json": `{"name": "@shop/site"}`, "cli/main.go": "package main\n",
		}
		maps.Copy(f, more)
		return f
	}
	tryEach(t, map[string]example{
		"side by side":   want(side(nil), "api:\n    exclude: [cli, web]", "cli:\n    exclude: [api, web]", "hushrun run --scope api --"),
		"a dependency":   want(side(files{"cli/main.go": `import "example.com/api/client"`}), "cli:\n    exclude: [web]"),
		"at two removes": want(side(files{"cli/main.go": `import "example.com/api"`, "api/a.go": `open("../web/package.json")`}), "!--scope cli", "api:\n    exclude: [cli]", "!all:"),
		"a built path":   want(side(files{"api/a.go": `filepath.Join("..", name)`}), "!--scope api"),
		"the root":       want(side(files{"api/go.mod": "module example.com/api\nreplace example.com => ../\n", ".gitignore": "x\n"}), "!--scope api"),
		"an artifact": want(side(files{ci: workflow(job("api", "", "uses: actions/download-artifact@v5", "cd api && go vet"))}),
			"!--scope", "`go vet` in api keeps the whole tree: the job uses actions/download-artifact first"),
		"in two jobs": want(side(files{ci: workflow(job("a", "", "run: go vet\nworking-directory: api"), job("b", "", "cd cli && go build", "run: go vet\nworking-directory: api"))}),
			"api:\n    exclude: [web]\n    verify: true", "!api-2"),
		"go.work": want(side(files{"go.work": "use ./api\n"}), "exclude: [cli/**/*.go, web]"),
		"workspaces": want(steps("npm ci", "npm test --workspaces").with("package.json", `{"workspaces": ["p/*"], "devDependencies": {"jest": "30"}}`).
			with("p/a/package.json", `{"name": "@s/a", "scripts": {"test": "jest"}, "dependencies": {"@s/b": "*"}}`).
			with("p/b/package.json", `{"name": "@s/b", "scripts": {"test": "jest"}}`).with("p/c/package.json", `{"name": "@s/c"}`),
			"a:\n    exclude: [p/c]", "b:\n    exclude: [p/a, p/c]", "hushrun run --scope b -- jest"),
		"Cargo": want(steps("cd a && cargo test", "cd b && cargo test --workspace").with("Cargo.toml", "[workspace]\n").
			with("a/Cargo.toml", "[package]\nname = \"one\"\n").with("b/Cargo.toml", "[package]\nname = \"two\"\n"), "exclude: [b/**/*.rs]", "!--scope b"),
	}, nil)
}

func TestScopesAreWidened(t *testing.T) {
	for scope, wants := range map[string][]string{
		"{exclude: [cli, web], verify: true}":           {"exclude: [cli], verify"},
		"\n    verify: true\n    exclude:\n      - web": {"Scope api leaves out too much: api/a.go names ../web", "Set its exclude to [cli]"},
		"{exclude: [cli], verify: true}":                {"!exclude"},
		"{exclude: [cli, web]}":                         {"!exclude"},
	} {
		f := newFixture(t, steps("cd api && hushrun run --scope api t -- go test").with("hushrun.yaml", "scopes:\n  all: {}\n  api: "+scope+"\n").
			with("api/go.mod", "module api\n").with("api/a.go", `open("../web")`).with("web/package.json", "{}").with("cli/go.mod", "module cli\n"))
		plan := f.plan()
		must(t, edit.Apply(f.Repo.Root, plan.Changes))
		expect(t, shown(plan, f.files()), wants...)
	}
}

func TestAppleRule(t *testing.T) {
	const mac, rule = "runs-on: macos-15", "counts_from: {os: macos}"
	app := job("ios", mac, "xcodebuild test -scheme App | xcbeautify", "swiftlint", "./unknown")
	beside := func(other string) files { return files{ci: workflow(job("ios", mac, "swift test"), other)} }
	then := func(step string) files { return files{ci: workflow(job("ios", mac, "swift test", step))} }
	examples := map[string]example{
		"alone": want(files{ci: workflow(job("ios", mac, "./unknown", "xcodebuild test -scheme App | xcbeautify", "swiftlint"))}, "version: 1\nrepository: github.com/acme/shop\n"+rule),
		"in a scope": want(files{
			ci:             workflow(job("ios", mac, "run: swift test\nworking-directory: ios"), job("api", "", "run: go test ./...\nworking-directory: api")),
			"hushrun.yaml": "scopes:\n  ios:\n    include: [\"ios/**\"]\n  api:\n    include: [api]\n",
		}, "  ios:\n    "+rule+" # hushrun\n    include", "--scope api -- go test"),
	}
	for name, given := range map[string]files{
		"a script of its own": then("./notify.rb").with("notify.rb", "#!/usr/bin/env ruby\n").with(".gitignore", ".build\n"),
		"a lane":              then("fastlane scan"),
		"an archive":          then("xcodebuild archive -scheme App"),
	} {
		examples["then "+name] = want(given, rule, "hushrun run -- swift test")
	}
	for name, given := range map[string]files{
		"a script that uses the build": then("ruby smoke.rb").with("smoke.rb", "require 'lib'").with("lib.rb", "exec '.build/debug/app'"),
		"a lane that does":             then("fastlane scan").with("fastlane/Scanfile", "test_without_building true"),
		"an option that does":          then("swift run --skip-build app"),
		"a copy":                       then("cp .build/debug/app out"),
		"a program from elsewhere":     then("frobnicate"),
	} {
		examples["then "+name] = want(given, "!"+rule, "!run -- swift test", "may need what it builds")
	}
	examples["scan"] = want(files{ci: workflow(job("test", mac, "fastlane scan"))}, "fastlane/test_output")
	examples["lane"] = want(files{ci: workflow(job("test", mac, "bundle exec fastlane test"))}, "a lane, which can do anything")
	for name, given := range map[string]files{
		"swiftlint alone":  {ci: workflow(job("ios", mac, "swiftlint"))},
		"fastlane":         {ci: workflow(job("ios", mac, "fastlane scan", "swiftlint"))},
		"left":             {ci: workflow(app)},
		"Node":             beside(job("web", mac, "npx jest")),
		"make":             beside(job("more", mac, "make test")),
		"unread make":      {ci: workflow(job("ios", mac, "make ci", "swift test"))},
		"make behind sudo": {ci: workflow(job("ios", mac, "sudo make test", "swift test"))},
		"a script":         beside("").with("package.json", manifest(`"lint": "eslint ."`)),
		"Linux":            beside(job("linux", "", "swift test")),
		"an expression":    beside(job("m", "runs-on: ${{ matrix.os }}\nstrategy: {matrix: {os: [macos-15]}}", "swift test")),
		"labels":           beside(job("own", "runs-on: [macos-15]", "swift test")),
		"a called one":     beside("  other:\n    uses: acme/ci/.github/workflows/x.yml@v1\n"),
		"a local action":   beside(job("other", "", "uses: ./.github/actions/x")),
		"GitLab":           beside("").with(".gitlab-ci.yml", "x:\n  script: [echo]\n"),
		"anywhere":         beside("").with("hushrun.yaml", "counts_from: anywhere\n"),
		"checks":           beside("").with("hushrun.yaml", "checks: {x: {max_age: 1d}}\n"),
		"stages":           beside("").with("hushrun.yaml", "stages: {p: {require: [x]}}\n"),
	} {
		examples[name] = want(given, "!"+rule, "!os: macos}")
	}
	tryEach(t, examples, nil)
	tryEach(t, map[string]example{
		"no origin":              want(beside(""), "!hushrun run -- swift", "left ios: with no origin"),
		"no origin, one package": want(beside("").with("package.json", "{}"), "hushrun run -- swift test", "by hand", "!version: 1"),
	}, func(o *Options) { o.Repository = func() string { return "" } })

	setUp := newFixture(t, beside(job("more", mac, "hushrun run x -- swift test --filter X")))
	expect(t, setUp.plan().Report().Files[0].Diff, "hushrun run -- swift test")
	if setUp.plan().Reasons["hushrun.yaml"] != nil {
		t.Error("a repository that is set up got a rule")
	}
}
