package tool

import "github.com/hushrun/hushrun/internal/script/shell"

var rustTools = []Tool{
	{
		Names: list{"cargo"}, Runtime: Rust, Language: RustSource, Reads: ReadsLanguage, OneToolchain: true, General: true, NamedByVerb: true,
		Subcommands: []Subcommand{
			{Names: list{"test", "nextest"}, Kind: CompilingRunner, Tidy: true},
			{Names: list{"miri test", "llvm-cov", "tarpaulin", "hack", "insta test"}, Kind: CompilingRunner},
			{Names: list{"check", "clippy", "machete"}, Kind: Linter, Tidy: true},
			{Names: list{"fmt"}, Kind: Formatter, Tidy: true},
			{Names: list{"build", "doc"}, Kind: Builder, Tidy: true},
			{Names: list{"fetch"}, Kind: Setup},
			{Names: list{"install"}, Kind: Installer},
			{Names: list{"publish"}, Kind: Publisher},
			{Names: list{"audit", "deny", "outdated", "semver-checks"}, Kind: Live},
		},
		Watch: Flags{"watch"}, Settings: list{"Cargo.toml", "clippy.toml", ".clippy.toml", "rustfmt.toml", ".rustfmt.toml"},
		UserSettings: list{"~/.cargo/config.toml", "~/.cargo/config"},
		Narrowing:    list{"target", "runner", "-A", "--allow", "--cap-lints", "--cfg"},
		Caches:       list{"target"},
		Incremental:  true,
	},
	{Names: list{"rustc", "cargo-clippy", "cargo-nextest"}, Runtime: Rust, Language: RustSource, OneToolchain: true},
	{Names: list{"rustfmt"}, Runtime: Rust, Language: RustSource, Kind: Rewriter, Reads: ReadsLanguage, OneToolchain: true},
	{Names: list{"maturin"}, Runtime: Rust, Language: RustSource, Reads: ReadsLanguage},
	{
		Names: list{"cross", "wasm-pack"}, Runtime: Rust, NamedByVerb: true,
		Subcommands: []Subcommand{{Names: list{"test"}, Kind: CompilingRunner}},
	},
	{
		Names: list{"rustup"}, Reads: ReadsArguments, Picks: Flags{"run"}, PicksFor: []*Runtime{Rust},
		Subcommands: []Subcommand{
			{Names: list{"show"}, Kind: Printer},
			{Names: list{"toolchain", "component", "default", "update", "target", "install", "override"}, Kind: Setup},
		},
	},
}

var otherTools = []Tool{
	// Ruby.
	{Names: list{"ruby"}, Runtime: Ruby, Interpreter: true},
	{
		Names: list{"bundle"}, Runtime: Ruby, Launcher: &shell.Launcher{Verbs: list{"exec"}, Valued: list{"--gemfile"}},
		Subcommands: []Subcommand{{Names: list{"install", "config"}, Kind: Installer, Lockfile: "Gemfile.lock"}},
	},
	{
		Names: list{"gem"}, Runtime: Ruby,
		Subcommands: []Subcommand{{Names: list{"install"}, Kind: Installer}, {Names: list{"push"}, Kind: Publisher}},
	},
	{
		Names: list{"rspec"}, Runtime: Ruby, Kind: TestRunner, Tidy: true, OneToolchain: true, Rerun: Flags{"-n"}, Arguments: list{"SPEC_OPTS"},
		Settings: list{".rspec", ".rspec-local"}, UserSettings: list{"~/.rspec", "~/.config/rspec/options"}, Reports: coverage,
		Narrowing: list{"--tag", "-t", "--example", "-e", "--pattern", "-P", "--exclude-pattern", "--only-failures", "--dry-run"},
	},
	{
		Names: list{"rake"}, Runtime: Ruby, Kind: TaskRunner, NamedByVerb: true, Tasks: &Tasks{Checks: list{NoTask, "default"}},
		Arguments: list{"TESTOPTS"}, OwnArguments: list{"TEST", "SPEC"}, Reports: coverage,
	},
	{
		Names: list{"rails"}, Runtime: Ruby, Subcommands: []Subcommand{{Names: list{"test"}, Kind: TestRunner}},
		OwnArguments: list{"TEST", "SPEC"}, Reports: coverage,
	},
	{Names: list{"cucumber"}, Runtime: Ruby, Kind: TestRunner},
	{
		Names: list{"rubocop", "standardrb"}, Runtime: Ruby, Kind: Linter, Tidy: true, OneToolchain: true,
		Fix: Flags{"-a", "-A", "--autocorrect-all", "--auto-correct"}, ReportOptions: Flags{"-o"},
		Settings: list{".rubocop.yml", ".standard.yml"}, UserSettings: list{"~/.rubocop.yml", "~/.config/rubocop/config.yml"}, FallsBack: true,
	},
	{Names: list{"erb_lint"}, Runtime: Ruby, Kind: Linter, Tidy: true},
	{Names: list{"brakeman"}, Runtime: Ruby, Kind: Linter},
	{Names: list{"srb", "steep"}, Runtime: Ruby, Subcommands: []Subcommand{{Names: list{"tc", "check"}, Kind: Linter, Tidy: true}}},
	{Names: list{"rbenv", "rvm", "chruby"}, Picks: Flags{"exec", "do", "use", "shell"}, PicksFor: []*Runtime{Ruby}},
	{Names: list{"chruby-exec"}, Picks: always, PicksFor: []*Runtime{Ruby}},

	// Java and .NET.
	{Names: list{"java", "javac"}, Runtime: Java},
	{
		Names: list{"mvn", "mvnw"}, Runtime: Java, NamedByVerb: true, Arguments: list{"MAVEN_ARGS"},
		UserSettings: list{"~/.m2/settings.xml"}, Narrowing: list{"skipTests", "skipITs", "maven.test.skip", "maven.test.failure.ignore"},
		Tasks: &Tasks{
			Verbs: list{"clean"}, Checks: list{"verify", "package", "install"}, Skips: Flags{"-DskipTests", "-Dmaven.test.skip"}, Compiles: true,
			Valued: list{
				"-f", "--file", "-pl", "--projects", "-P", "--activate-profiles", "-s", "--settings", "-T", "--threads", "-t", "--toolchains",
				"-D", "--define", "--color",
			},
		},
		Caches: list{"target"}, Reports: list{"**/target/surefire-reports", "**/target/failsafe-reports", "**/target/site", "**/target/*.exec"},
	},
	{
		Names: list{"gradle", "gradlew"}, Runtime: Java, NamedByVerb: true, Watch: Flags{"-t", "--continuous"},
		Tasks: &Tasks{
			Verbs: list{"clean"}, Checks: list{"build"}, Compiles: true,
			Valued: list{"-x", "--exclude-task", "-p", "--project-dir", "--tests", "--console", "--warning-mode", "--max-workers"},
		},
		Picks: Flags{"-Dorg.gradle.java.home"}, PicksFor: []*Runtime{Java}, UserSettings: list{"~/.gradle/gradle.properties"},
		Caches: list{".gradle", "build"}, Reports: list{"**/build/reports", "**/build/test-results", "**/build/jacoco"},
	},
	{
		Names: list{"sbt"}, Runtime: Java, Tasks: &Tasks{Verbs: list{"clean"}, Compiles: true}, Rerun: Flags{"testQuick"},
		Caches: list{"target"},
	},
	{Names: list{"ktlint"}, Runtime: Java, Kind: Linter, Tidy: true, Fix: Flags{"-F", "--format"}},
	{Names: list{"detekt"}, Runtime: Java, Kind: Linter, Tidy: true},
	{Names: list{"jenv", "sdk"}, Picks: Flags{"exec", "use", "shell"}, PicksFor: []*Runtime{Java}},
	{
		Names: list{"dotnet"}, Runtime: Dotnet, General: true, NamedByVerb: true, Watch: Flags{"watch"},
		Subcommands: []Subcommand{
			{Names: list{"test"}, Kind: CompilingRunner}, {Names: list{"format"}, Kind: Rewriter}, {Names: list{"build"}, Kind: Builder},
			{Names: list{"restore", "tool restore"}, Kind: Setup}, {Names: list{"nuget"}, Kind: Publisher},
		},
		Caches: list{"obj", "bin"}, Reports: list{"**/TestResults"}, ReportsWith: Flags{"--collect"},
	},

	// Apple's.
	{
		Names: list{"swift"}, Runtime: Swift, General: true, NamedByVerb: true, Caches: list{".build"},
		Subcommands: []Subcommand{
			{Names: list{"test"}, Kind: CompilingRunner, Tidy: true}, {Names: list{"format lint"}, Kind: Linter, Tidy: true},
			{Names: list{"build"}, Kind: Builder}, {Names: list{"package resolve"}, Kind: Setup},
		},
	},
	{
		Names: list{"xcodebuild"}, Runtime: Xcode, ChecksWith: Flags{"test", "test-without-building"},
		Picks: Flags{"--toolchain", "-toolchain"}, PicksFor: []*Runtime{Swift, Xcode},
	},
	{Names: list{"xcrun"}, Picks: Flags{"--toolchain", "-toolchain"}, PicksFor: []*Runtime{Swift, Xcode}},
	{Names: list{"swiftly"}, Picks: Flags{"run"}, PicksFor: []*Runtime{Swift}},
	{Names: list{"xcode-select"}, Kind: Setup},
	{Names: list{"swift-format"}, Subcommands: []Subcommand{{Names: list{"lint"}, Kind: Linter, Tidy: true}}},

	// PHP.
	{
		Names: list{"php"}, Interpreter: true, Starts: true, History: Flags{"--dirty"},
		Subcommands: []Subcommand{{Names: list{"artisan test"}, Kind: TestRunner}},
	},
	{
		Names: list{"composer"}, NamedByVerb: true, Tasks: &Tasks{Verbs: list{"run", "run-script"}, Files: list{"composer.json"}},
		Launcher: &shell.Launcher{Verbs: list{"exec"}},
		Subcommands: []Subcommand{
			{Names: list{"install"}, Kind: Installer, Lockfile: "composer.lock"}, {Names: list{"update"}, Kind: Installer},
			{Names: list{"validate"}, Kind: Linter, Tidy: true}, {Names: list{"audit"}, Kind: Live},
		},
	},
	{Names: list{"phpunit", "paratest"}, Kind: TestRunner, Tidy: true, Caches: list{".phpunit.cache", ".phpunit.result.cache"}},
	{Names: list{"pest"}, Kind: TestRunner, Tidy: true, History: Flags{"--dirty"}},
	{Names: list{"behat"}, Kind: TestRunner, Rerun: Flags{"--rerun", "--rerun-only"}},
	{Names: list{"phpstan", "psalm", "phpcs", "parallel-lint"}, Kind: Linter, Tidy: true},
	{Names: list{"pint"}, Kind: Rewriter, History: Flags{"--dirty", "--diff"}},
	{Names: list{"sail"}, History: Flags{"--dirty", "--diff"}},

	// Other languages.
	{
		Names: list{"mix"}, Rerun: Flags{"--failed", "--stale"},
		Subcommands: []Subcommand{{Names: list{"test"}, Kind: TestRunner}, {Names: list{"format"}, Kind: Rewriter}},
	},
	{Names: list{"flutter", "dart"}, Subcommands: []Subcommand{{Names: list{"test"}, Kind: TestRunner}}},
	{Names: list{"zig"}, Subcommands: []Subcommand{{Names: list{"build test"}, Kind: CompilingRunner}}},
	{Names: list{"ctest"}, Kind: CompilingRunner},
	{Names: list{"bats"}, Kind: TestRunner, Tidy: true},
	{Names: list{"terraform"}, General: true, Subcommands: []Subcommand{{Names: list{"fmt"}, Kind: Rewriter}}},
	{Names: list{"buf"}, History: Flags{"breaking"}, Subcommands: []Subcommand{{Names: list{"lint"}, Kind: Linter, Tidy: true}}},
	{Names: list{"swiftlint", "actionlint"}, Kind: Linter, Tidy: true, OneToolchain: true},
	{
		Names: list{"shellcheck"}, Kind: Linter, Tidy: true, OneToolchain: true, Variables: list{"SHELLCHECK_OPTS"},
		Settings: list{".shellcheckrc", "shellcheckrc"}, UserSettings: list{"~/.shellcheckrc", "~/.config/shellcheckrc"}, FallsBack: true,
	},
	{
		Names: list{"yamllint"}, Kind: Linter, Tidy: true, OneToolchain: true, Variables: list{"YAMLLINT_CONFIG_FILE"},
		Settings: list{".yamllint*"}, UserSettings: list{"~/.config/yamllint/config"}, FallsBack: true,
	},
	{Names: list{"hadolint", "typos", "codespell"}, Kind: Linter, Tidy: true},
	{Names: list{"reuse"}, Subcommands: []Subcommand{{Names: list{"lint"}, Kind: Linter, Tidy: true}}},
	{Names: list{"dprint"}, Kind: Rewriter, Tidy: true},
	{Names: list{"php-cs-fixer", "rector", "swiftformat", "clang-format", "shfmt", "yapf", "taplo", "stylua"}, Kind: Rewriter},
}
