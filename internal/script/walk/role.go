package walk

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

// Role is what would be lost if a command were skipped. Unlike a Kind it may
// rest on a name, so it says what is worth wrapping, and never what may skip.
type Role int

// The roles. Lints, Tests and Compiles are the checks.
const (
	Neutral  Role = iota // prints, or only starts the commands after it
	Asserts              // compares or searches, as part of a check
	Lints                // gives a verdict, and writes only what its options name
	Tests                // may also write the reports that its configuration names
	Compiles             // a test that may leave a build behind
	Prepares             // installs
	Builds
	Unknown
	Fixer
	Publisher
	Live // its result depends on the world outside the files
)

// Checks reports whether the role is that of a check.
func (r Role) Checks() bool { return Lints <= r && r <= Compiles }

const (
	// These tables go with those of kinds.go, for commands that earlier steps may not hold in a plain job.
	otherLinters = "madge depcheck syncpack:lint sherif nuxt:typecheck nuxi:typecheck pre-commit:run pre_commit:run prek:run brakeman twine:check"
	otherTesters = "karma:start cypress:run react-scripts:test ng:test wtr web-test-runner hatch:test rails:test php:artisan:test behat cucumber " +
		"django-admin:test mix:test flutter:test dart:test"
	otherCompilers = "cross:test cargo:miri:test cargo:llvm-cov cargo:tarpaulin cargo:hack cargo:insta:test dotnet:test ctest zig:build:test wasm-pack:test"
	// checkingWith lists the formatters and generators that an option turns into checks.
	checkingWith = formatters + " php-cs-fixer pint rector dotnet:format swiftformat clang-format shfmt cog yapf taplo terraform:fmt mix:format go:mod:tidy rustfmt"
	checkOptions = "--check --check-only --diff -diff -check check --dry-run --test --lint --verify-no-changes --noEmit -d"
	builders     = "tsc vue-tsc tsgo tsup tsdown rollup webpack esbuild babel swc unbuild rimraf vite:build next:build bun:build go:build go:generate " +
		"cargo:build cargo:doc swift:build dotnet:build sphinx-build mkdocs:build rm cp mv ln touch tar zip unzip mktemp"
	installers = "npm:install npm:i pnpm:install yarn:install bun:install pip pip3 uv:sync uv:pip poetry:install bundle:install gem:install composer:install composer:update go:install go:get cargo:install"
	publishers = "npm:publish pnpm:publish yarn:publish yarn:npm bun:publish cargo:publish twine:upload gem:push dotnet:nuget docker:push git:push git:commit git:tag " +
		"gh goreleaser semantic-release changeset codecov coveralls goveralls sonar-scanner chromatic kubectl helm aws gcloud az scp rsync ssh vercel netlify fastlane"
	live = audits + " yarn:audit cargo:audit cargo:deny cargo:outdated cargo:semver-checks pip-audit pip_audit safety snyk trivy osv-scanner bundle-audit bundler-audit " +
		"composer:audit audit-ci lychee linkinator markdown-link-check curl wget"
	// effects are never taken for a check, whatever their script is called.
	effects = "sed perl git docker docker-compose podman sudo su xargs find kill psql mysql npm pnpm yarn " +
		"go cargo dotnet swift make terraform prettier"
	// plumbing works on its input and the shell's own state. Where its output goes is a matter of its Line.
	plumbing = "sed awk uniq comm paste rev fold column expr seq read realpath readlink tput break continue getopts wait hash"
	// starters run the command that their arguments end with.
	starters = "nyc c8 coverage:run xvfb-run dotenv node php"

	looseCheckWords = checkWords + " testing unittest unittests pytest doctest doctests specs linting linter validate typing mypy pyright clippy rubocop " +
		"eslint phpstan phpunit psalm ruff flake e2e integration cov cover coverage richtest checkstyle detekt"
	publishWords = "publish release deploy upload push nightly sonar sonarqube jib coveralls codecov"
	fixWords     = "fix update upgrade apply write sync bump format fmt"
	liveWords    = "smoke live staging audit links linkcheck outdated fuzz perf bench benchmark benchmarks watch serve dev start connected commit commits"
	buildWords   = "build compile generate gen codegen bundle assemble package install clean prepare setup docs"
)

// Role says what a command is for. It also returns the command's words behind
// launchers such as uv run.
func (r *Reader) Role(c *Command) (Role, []string) {
	switch c.Kind {
	case Inert, Followed:
		return Neutral, c.Words
	case Setup:
		return Prepares, c.Words
	case Wrapped:
		return Tests, c.Words
	}
	if c.Line == nil {
		return Unknown, c.Words
	}
	words := c.Words
	if started := tool.Started(words); len(started) > 1 && started[len(started)-2].Launcher {
		words = started[len(started)-1].Args()
	}
	if len(words) > 2 && strings.HasPrefix(words[1], "+") { // cargo +nightly
		words = slices.Delete(slices.Clone(words), 1, 2)
	}
	// In ${PREFIX}ruff, the variable is a folder.
	if !expr.Known(words[0]) {
		program := strings.TrimLeftFunc(path.Base(words[0]), func(r rune) bool { return !expr.Known(string(r)) })
		words = append([]string{program}, words[1:]...)
	}
	if listed(starters, words) && !listed(testers, words) {
		for i, word := range words[1:] {
			inner := append([]string{strings.TrimSuffix(word, ".js")}, words[i+2:]...)
			if role := r.known(inner, c); role.Checks() || role == Fixer && !strings.HasPrefix(word, "-") {
				return role, inner
			}
		}
	}
	role := r.known(words, c)
	if role == Unknown {
		role = presumed(words, c)
	}
	// A check inside a build, as in "build": "tsc && vite build", is part of that build.
	if role.Checks() && c.Via != nil && c.Via.Package != nil && (IsLifecycle(c.Via.Name) || isBuild(c.Via.Name) && !hasAny(nameParts(c.Via.Name), checkWords)) {
		role = Builds
	}
	return role, words
}

// IsLifecycle reports whether a package manager runs a script by itself, on installing or publishing.
func IsLifecycle(script string) bool {
	return shell.Listed("prepare prepack prepublish prepublishOnly preversion version preinstall install postinstall", script)
}

// known looks a command up in the tables.
func (r *Reader) known(words []string, c *Command) Role {
	switch program := check.ProgramName(words[0]); {
	case listed(publishers, words):
		return Publisher
	case listed(live, words), listed("go:test", words) && hasAny(words, "-fuzz -bench"), listed("vitest", words) && hasAny(words, "bench"):
		return Live
	case Fixes(words):
		return Fixer
	case listed(asserts, words):
		return Asserts
	case shell.Listed(plumbing, words[0]) && !slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, "-i") || strings.HasPrefix(w, "--in-place") }),
		c.Line.Source != nil && strings.Contains(c.Line.Source.Text, "\n"+words[0]+"() {"): // a function, whose commands are judged where it is defined
		return Neutral
	case isTypeScript(words) && strings.Contains(strings.Join(words, " "), "--noEmit false"):
		return Builds
	case program == "prettier" && !hasAny(words, "--check -c --list-different -l"), listed("playwright", words) && hasAny(words, "--list"):
		return Unknown
	case hasAny(words, "--no-run"):
		return Builds
	case listed(linters+" "+otherLinters, words), listed(checkingWith, words) && hasAny(words, checkOptions) && (!isTypeScript(words) || hasAny(words, "--noEmit")),
		isTypeScript(words) && r.emitsNothing(words, c.Dir):
		return Lints
	case listed(testers+" "+otherTesters, words), len(words) > 2 && path.Base(words[1]) == "manage.py" && words[2] == "test":
		return Tests
	case listed(compilers+" "+otherCompilers, words), program == "xcodebuild" && hasAny(words, "test test-without-building") && !hasAny(words, "archive"):
		return Compiles
	case isTypeScript(words) && c.Via != nil && c.Line.Last && roleOfName(c.Via.Name).Checks():
		return Compiles
	case listed(builders, words):
		return Builds
	case listed(installers, words):
		return Prepares
	}
	return r.ofTasks(words, c)
}

func isTypeScript(words []string) bool { return listed("tsc vue-tsc tsgo", words) }

// emitsNothing reports whether the project that tsc is given sets noEmit itself.
func (r *Reader) emitsNothing(words []string, dir string) bool {
	name := "."
	if i := slices.IndexFunc(words[:len(words)-1], func(w string) bool { return w == "-p" || w == "--project" }); i >= 0 {
		name = words[i+1]
	}
	if path.Ext(name) != ".json" {
		name += "/tsconfig.json"
	}
	file := r.file(dir, name)
	return file != nil && slices.ContainsFunc(strings.Split(file.Text, "\n"), func(line string) bool {
		line, _, _ = strings.Cut(line, "/")
		return strings.Contains(strings.ReplaceAll(line, " ", ""), `"noEmit":true`)
	})
}

// presumed judges a program that no table has by its name, or its script's.
func presumed(words []string, c *Command) Role {
	file := words[0]
	if listed("node tsx ts-node bun deno python python3 ruby php sh bash", words) {
		i := slices.IndexFunc(words[1:], func(w string) bool { return !strings.HasPrefix(w, "-") && path.Ext(w) != "" })
		file = words[i+1]
	}
	if file == "" || c.Context.Has(shell.Background) || listed(effects, words) || !expr.Known(file) {
		return Unknown
	}
	own := roleOfName(strings.TrimSuffix(path.Base(file), path.Ext(file)))
	switch inScript := c.Via != nil && c.Via.Package != nil; {
	case own.Checks() && (strings.Contains(file, "/") || file != words[0]):
		return Tests
	case own != Unknown && !own.Checks():
		return own
	case c.Via != nil && isBuild(c.Via.Name):
		return Builds
	case inScript && c.Line.Last && c.Line.Source == c.Via.Package.Script(c.Via.Name) && roleOfName(c.Via.Name).Checks():
		for _, word := range words[1:] {
			if role := roleOfName(word); role > Unknown || role == Builds && !strings.ContainsAny(word, "/.-") {
				return role
			}
		}
		return Compiles
	}
	return Unknown
}

// SoundsLikeCheck is NamesCheck with a wider vocabulary, for reporting.
func SoundsLikeCheck(name string) bool { return roleOfName(name).Checks() }

// roleOfName judges a task, script or file by the words in its name.
func roleOfName(name string) Role {
	var spaced strings.Builder
	for i, r := range name {
		if unicode.IsUpper(r) && i > 0 && unicode.IsLower(rune(name[i-1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
	}
	parts := strings.FieldsFunc(strings.ToLower(spaced.String()), func(r rune) bool { return !unicode.IsLetter(r) && r != '2' })
	checks := hasAny(parts, looseCheckWords)
	switch {
	case hasAny(parts, publishWords) && (!checks || hasAny(parts, "publish deploy upload push coveralls codecov")):
		return Publisher
	case hasAny(parts, liveWords):
		return Live
	case hasAny(parts, fixWords) && (!hasAny(parts, "check lint test verify") || hasAny(parts, "fix update write apply")):
		return Fixer
	case hasAny(parts, buildWords) && (!checks || hasAny(parts[:1], buildWords) && parts[0] != "docs"):
		return Builds
	case checks:
		return Tests
	}
	return Unknown
}
