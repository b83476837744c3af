package tool

import "github.com/hushrun/hushrun/internal/script/shell"

var (
	npmValued = list{
		"-p", "--package", "-c", "--call", "-w", "--workspace", "--prefix", "--registry", "--cache", "--shell", "--node-options",
	}
	watchScripts  = Flags{"watch", "test:watch"}
	filterOptions = Flags{"--filter", "--filter-prod", "-F"}
	coverage      = list{"coverage"}
	withCoverage  = Flags{"--coverage", "--coverage.enabled", "--collectCoverage", "--code-coverage"}
	cacheLocation = Flags{"--cache-location", "--cache-file"}
	npmNarrowing  = list{IgnoreScripts, "if-present", "node-options", "workspace", "workspaces"}
	npmVariables  = list{"npm_config_ignore_scripts", "NPM_CONFIG_IGNORE_SCRIPTS", "npm_config_if_present", "npm_config_node_options"}
	scriptTasks   = &Tasks{
		Verbs: list{"run"}, Valued: list{"--filter", "-F", "--scope", "--concurrency", "--cache-dir"}, Compiles: true, Scripts: true,
	}
)

var javaScriptTools = []Tool{
	// Runtimes and package managers.
	{
		Names: list{"node"}, Runtime: Node, Language: JavaScript, Interpreter: true, Starts: true, Operands: LastIsFolder,
		Subcommands: []Subcommand{{Names: list{"--test"}, Kind: TestRunner, Tidy: true}}, Reports: coverage, ReportsWith: withCoverage,
	},
	{Names: list{"tsx"}, Runtime: Node, Language: JavaScript, Interpreter: true, Watch: Flags{"watch"}},
	{Names: list{"ts-node"}, Runtime: Node, Language: JavaScript, Interpreter: true},
	{
		Names: list{"bun"}, Runtime: Bun, Language: JavaScript, Interpreter: true, NamedByVerb: true,
		Watch: watchScripts, Filters: filterOptions, RunsScripts: true,
		Launcher: &shell.Launcher{Verbs: list{"x"}, Scripts: true, Valued: list{"-p", "--package", "--cwd", "-F", "--filter"}},
		Subcommands: []Subcommand{
			{Names: list{"test"}, Kind: TestRunner, Tidy: true}, {Names: list{"build"}, Kind: Builder},
			{Names: list{"install"}, Kind: Installer}, {Names: list{"publish"}, Kind: Publisher},
		},
		Settings: list{"bunfig.toml"}, UserSettings: list{"~/.bunfig.toml", "~/.config/.bunfig.toml"},
		Reports: coverage, ReportsWith: withCoverage,
	},
	{
		Names: list{"deno"}, Runtime: Deno, Language: JavaScript, Interpreter: true, NamedByVerb: true,
		Subcommands: []Subcommand{
			{Names: list{"coverage"}, Kind: Filter},
			{Names: list{"test"}, Kind: TestRunner, Tidy: true}, {Names: list{"lint", "check"}, Kind: Linter, Tidy: true},
			{Names: list{"fmt"}, Kind: Formatter, Tidy: true}, {Names: list{"install"}, Lockfile: "deno.lock"},
		},
		Tasks:    &Tasks{Verbs: list{"run", "task"}, Compiles: true, Files: list{"deno.json"}},
		Settings: list{"deno.json", "deno.jsonc"}, Reports: coverage, ReportsWith: withCoverage,
	},
	{
		Names: list{"npm"}, Runtime: Node, General: true, Watch: watchScripts, Filters: filterOptions, RunsScripts: true,
		Launcher: &shell.Launcher{Verbs: list{"exec", "x"}, Valued: npmValued},
		Subcommands: []Subcommand{
			{Names: list{"ls", "list", "view", "explain"}, Kind: Printer}, {Names: list{"rebuild"}, Kind: Setup},
			{Names: list{"install", "i"}, Kind: Installer}, {Names: list{"publish"}, Kind: Publisher},
			{Names: list{"audit"}, Kind: Live, Tidy: true},
		},
		Settings: list{".npmrc"}, UserSettings: list{"~/.npmrc"}, Narrowing: npmNarrowing, Variables: npmVariables,
	},
	{
		Names: list{"pnpm"}, Runtime: Node, General: true, Watch: watchScripts, Filters: filterOptions, RunsScripts: true,
		Launcher: &shell.Launcher{
			Verbs: list{"exec", "dlx"}, Scripts: true,
			Valued: list{"--package", "-C", "--dir", "-F", "--filter", "--filter-prod", "--reporter", "--workspace-concurrency"},
		},
		Subcommands: []Subcommand{
			{Names: list{"install"}, Kind: Installer}, {Names: list{"publish"}, Kind: Publisher}, {Names: list{"audit"}, Kind: Live, Tidy: true},
		},
		Picks: Flags{"--use-node-version"}, PicksFor: []*Runtime{Node},
		Settings: list{".npmrc", "pnpm-workspace.yaml"}, UserSettings: list{"~/.npmrc", "~/.config/pnpm/rc", "~/.config/pnpm/config.yaml"},
		Narrowing: npmNarrowing, Variables: npmVariables,
	},
	{
		Names: list{"yarn"}, Runtime: Node, General: true, Watch: watchScripts, Filters: filterOptions, RunsScripts: true,
		Launcher: &shell.Launcher{Verbs: list{"exec", "dlx"}, Scripts: true, Valued: list{"-p", "--package", "--cwd"}},
		Subcommands: []Subcommand{
			{Names: list{"install"}, Kind: Installer}, {Names: list{"publish", "npm"}, Kind: Publisher}, {Names: list{"audit"}, Kind: Live},
		},
		Settings: list{".yarnrc", ".yarnrc.yml"}, UserSettings: list{"~/.yarnrc", "~/.yarnrc.yml"}, Narrowing: npmNarrowing,
	},
	{Names: list{"npx", "pnpx"}, Runtime: Node, Launcher: &shell.Launcher{Valued: npmValued}, UserSettings: list{"~/.npmrc"}},
	{Names: list{"bunx"}, Runtime: Bun, Launcher: &shell.Launcher{Valued: npmValued}},
	{Names: list{"corepack"}, Runtime: Node, Kind: Setup, Reads: ReadsArguments, Launcher: &shell.Launcher{}},
	{Names: list{"nvm"}, Kind: Setup, Reads: ReadsArguments, Picks: Flags{"exec", "run", "use", "shell"}, PicksFor: []*Runtime{Node}},
	{Names: list{"fnm"}, Kind: Setup, Picks: Flags{"exec", "run", "use", "shell"}, PicksFor: []*Runtime{Node}},
	{Names: list{"n", "nodenv", "volta"}, Picks: Flags{"exec", "run", "use", "shell"}, PicksFor: []*Runtime{Node}},

	// Test runners.
	{
		Names: list{"vitest"}, Runtime: Node, Language: JavaScript, Kind: TestRunner, Reads: ReadsLanguage, Tidy: true, OneToolchain: true,
		Watch: Flags{"-w", "watch", "dev", "--standalone"}, WatchAtTerminal: always, Whole: Flags{"run", "list", "--run"},
		Fix: Flags{"-u", "--update"}, Timed: Flags{"bench"},
		InnerCache: &InnerCache{Name: "Vitest's cache", FolderVariable: "VITEST_FS_MODULE_CACHE_PATH"},
		Variables:  list{"UPDATE_SNAPSHOT"}, ObsoleteSnapshots: &Sign{Text: "obsolete", Summary: "Test Files"},
		Settings: list{"vitest.config.*", "vitest.workspace.*", "vite.config.*", "tsconfig*.json"},
		Caches:   list{".vite", ".vite-temp", ".vitest"}, Reports: coverage, ReportsWith: withCoverage,
	},
	{
		Names: list{"jest"}, Runtime: Node, Language: JavaScript, Kind: TestRunner, Reads: ReadsLanguage, Tidy: true, OneToolchain: true,
		Fix: Flags{"-u", "--update"}, History: Flags{"-o"}, Rerun: Flags{"-f"}, Variables: list{"JEST_JASMINE"},
		OpensAllSources: true,
		Settings:        list{"jest.config.*", "babel.config.*", ".babelrc*", ".swcrc", "tsconfig*.json"},
		Reports:         coverage, ReportsWith: withCoverage,
		Sweeps: true,
	},
	{
		Names: list{"mocha"}, Runtime: Node, Language: JavaScript, Kind: TestRunner, Reads: ReadsLanguage, Tidy: true, OneToolchain: true,
		Operands: LastIsFolder, Watch: Flags{"-w"}, Arguments: list{"MOCHA_OPTIONS"}, Settings: list{".mocharc*"},
		Reports: coverage, ReportsWith: withCoverage,
	},
	{
		Names: list{"ava"}, Runtime: Node, Language: JavaScript, Kind: TestRunner, Tidy: true, OneToolchain: true, Operands: LastIsFolder,
		Watch: Flags{"-w"}, Settings: list{"ava.config.*"}, Reports: coverage, ReportsWith: withCoverage,
	},
	{
		Names: list{"tap"}, Runtime: Node, Language: JavaScript, Kind: TestRunner, Tidy: true,
		Watch: Flags{"-w", "repl"}, Rerun: Flags{"-n", "-s", "--save", "replay"},
		Settings: list{".taprc"}, Caches: list{".tap"}, Reports: coverage, ReportsWith: withCoverage,
	},
	{
		Names: list{"rstest"}, Runtime: Node, Language: JavaScript, Kind: TestRunner, Reads: ReadsLanguage, Tidy: true, OneToolchain: true,
		Watch: Flags{"-w", "watch"}, Fix: Flags{"-u", "--update"}, Lists: Flags{"list"},
		Settings: list{"rstest.config.*", "tsconfig*.json"}, Reports: coverage, ReportsWith: withCoverage,
	},
	{Names: list{"borp"}, Runtime: Node, Language: JavaScript, Kind: TestRunner, Tidy: true, Reports: coverage, ReportsWith: withCoverage},
	{Names: list{"jasmine", "tape"}, Runtime: Node, Language: JavaScript, Kind: TestRunner, Tidy: true, Operands: LastIsFolder},
	{Names: list{"uvu"}, Runtime: Node, Language: JavaScript, Kind: TestRunner, Tidy: true},
	{Names: list{"wtr", "web-test-runner"}, Runtime: Node, Language: JavaScript, Kind: TestRunner},
	{
		Names: list{"playwright"}, Runtime: Node, Language: JavaScript, Reads: ReadsRepository, Watch: Flags{"--ui", "--ui-host", "--ui-port"},
		Subcommands: []Subcommand{{Names: list{"test"}, Kind: TestRunner, Tidy: true}, {Names: list{"install", "install-deps"}, Kind: Setup}},
		Settings:    list{"playwright.config.*"}, Lists: Flags{"--list"},
	},
	{
		Names: list{"cypress"}, Runtime: Node, Language: JavaScript, Reads: ReadsRepository, Watch: Flags{"open"},
		Subcommands: []Subcommand{{Names: list{"run"}, Kind: TestRunner}, {Names: list{"install"}, Kind: Setup}},
		Settings:    list{"cypress.config.*", "cypress.env.json"},
	},
	{Names: list{"wdio", "nightwatch", "testcafe", "manypkg"}, Runtime: Node, Language: JavaScript, Reads: ReadsRepository},
	{
		Names: list{"karma"}, Runtime: Node, Language: JavaScript, Subcommands: []Subcommand{{Names: list{"start"}, Kind: TestRunner}},
		Reports: coverage, ReportsWith: withCoverage,
	},
	{
		Names: list{"react-scripts"}, Runtime: Node, Language: JavaScript, Subcommands: []Subcommand{{Names: list{"test"}, Kind: TestRunner}},
		WatchOutsideCI: Flags{"test"}, Reports: coverage, ReportsWith: withCoverage, Variables: list{"CI"},
	},
	{Names: list{"craco", "react-app-rewired"}, Runtime: Node, Language: JavaScript, WatchOutsideCI: Flags{"test"}},
	{
		Names: list{"ng"}, Runtime: Node, Language: JavaScript, WatchAtTerminal: Flags{"test"},
		Subcommands: []Subcommand{{Names: list{"test"}, Kind: TestRunner}, {Names: list{"lint"}, Kind: Linter, Tidy: true}},
		Settings:    list{"angular.json"}, Caches: list{".angular"}, Reports: coverage, ReportsWith: withCoverage,
	},
	{
		Names: list{"nyc"}, Runtime: Node, Kind: Wrapper, Starts: true,
		Settings: list{".nycrc*", "nyc.config.*"}, Reports: list{".nyc_output", "coverage"}, ReportsWith: always,
	},
	{
		Names: list{"c8"}, Runtime: Node, Kind: Wrapper, Starts: true, Settings: list{".c8rc*", ".nycrc*"}, Reports: coverage,
		ReportsWith: always,
	},

	// Type checkers and linters.
	{
		Names: list{"tsc", "tsgo", "vue-tsc"}, Runtime: Node, Language: JavaScript, Kind: TypeScript, Runs: RunsNothing, Reads: ReadsLanguage,
		Tidy: true, OneToolchain: true, Watch: Flags{"-w"}, Settings: list{"tsconfig*.json", "jsconfig.json"}, Caches: list{"*.tsbuildinfo"},
		Incremental:   true,
		ChecksIgnored: list{"*.ts", "*.tsx"},
	},
	{
		Names: list{"svelte-check"}, Runtime: Node, Language: JavaScript, Kind: Linter, Runs: RunsSettings, Reads: ReadsLanguage,
		Tidy: true, OneToolchain: true, Settings: list{"svelte.config.*", "tsconfig*.json"},
	},
	{
		Names: list{"eslint"}, Runtime: Node, Language: JavaScript, Kind: Linter, Runs: RunsSettings, Reads: ReadsWebFiles,
		Tidy: true, OneToolchain: true, Variables: list{"ESLINT_USE_FLAT_CONFIG", "ESLINT_FLAGS"}, ReportOptions: Flags{"-o"},
		Settings: list{"eslint.config.*", ".eslintrc*", ".eslintignore", "eslint-suppressions.json"}, UserSettings: list{"~/.eslintrc*"},
		Caches: list{".eslintcache"}, FallsBack: true,
		InnerCache:    &InnerCache{Name: "eslint --cache", On: Flags{"--cache"}, File: ".eslintcache", FileOptions: cacheLocation},
		Sweeps:        true,
		ChecksIgnored: list{"*.[jt]s", "*.[jt]sx", "*.[cm][jt]s"},
	},
	{
		Names: list{"prettier"}, Runtime: Node, Language: JavaScript, Kind: Linter, Runs: RunsSettings, Reads: ReadsWebFiles,
		Tidy: true, OneToolchain: true, General: true, Fix: Flags{"-w"}, ChecksWith: Flags{"--check", "-c", "--list-different", "-l"},
		Settings: list{"prettier.config.*", ".prettierrc*", ".prettierignore", ".editorconfig"}, FallsBack: true,
		InnerCache: &InnerCache{
			Name: "prettier --cache", On: Flags{"--cache"}, File: "node_modules/.cache/prettier/.prettier-cache", FileOptions: cacheLocation,
		},
		Sweeps: true,
	},
	{
		Names: list{"stylelint"}, Runtime: Node, Language: JavaScript, Kind: Linter, Runs: RunsSettings, Reads: ReadsWebFiles,
		Tidy: true, OneToolchain: true, ReportOptions: Flags{"-o"},
		Settings: list{"stylelint.config.*", ".stylelintrc*", ".stylelintignore"}, Caches: list{".stylelintcache"}, FallsBack: true,
		InnerCache: &InnerCache{Name: "stylelint --cache", On: Flags{"--cache"}, File: ".stylelintcache", FileOptions: cacheLocation},
		Sweeps:     true,
	},
	{
		Names: list{"biome"}, Runtime: Node, Language: JavaScript, Kind: Linter, Runs: RunsNothing, Reads: ReadsWebFiles,
		Tidy: true, OneToolchain: true, Settings: list{"biome.json", "biome.jsonc", ".editorconfig"},
	},
	{
		Names: list{"oxlint"}, Runtime: Node, Language: JavaScript, Kind: Linter, Runs: RunsSettings, Reads: ReadsWebFiles,
		Tidy: true, OneToolchain: true, Settings: list{".oxlintrc.json", "oxlint.config.*"},
	},
	{Names: list{"oxfmt"}, Runtime: Node, Language: JavaScript, Kind: Rewriter, Runs: RunsSettings, Reads: ReadsWebFiles, Tidy: true},
	{Names: list{"knip"}, Runtime: Node, Language: JavaScript, Kind: Linter, Reads: ReadsRepository, Tidy: true, OneToolchain: true},
	{Names: list{"markdownlint", "cspell"}, Runtime: Node, Kind: Linter, Tidy: true, OneToolchain: true},
	{Names: list{"markdownlint-cli2", "lockfile-lint"}, Runtime: Node, Kind: Linter, Tidy: true},
	{Names: list{"editorconfig-checker"}, Kind: Linter, Tidy: true, ListsTracked: always},
	{
		Names: list{"xo"}, Runtime: Node, Language: JavaScript, Kind: Linter, Tidy: true,
		InnerCache: &InnerCache{Name: "XO's cache", On: always, File: "node_modules/.cache/xo-linter"},
	},
	{Names: list{"standard", "jshint"}, Runtime: Node, Language: JavaScript, Kind: Linter, Tidy: true},
	{Names: list{"tsd", "dtslint", "tstyche", "attw"}, Runtime: Node, Language: JavaScript, Kind: Linter, Tidy: true},
	{Names: list{"publint"}, Runtime: Node, Language: JavaScript, Kind: Linter, Tidy: true, Operands: LastIsFolder},
	{Names: list{"madge", "depcheck"}, Runtime: Node, Language: JavaScript, Kind: Linter},
	{Names: list{"sherif"}, Runtime: Node, Kind: Linter, Reads: ReadsRepository},
	{Names: list{"syncpack"}, Runtime: Node, Reads: ReadsRepository, Subcommands: []Subcommand{{Names: list{"lint"}, Kind: Linter}}},
	{
		Names: list{"flow", "astro"}, Runtime: Node, Language: JavaScript,
		Subcommands: []Subcommand{{Names: list{"check"}, Kind: Linter, Tidy: true}},
	},
	{Names: list{"nuxt", "nuxi"}, Runtime: Node, Language: JavaScript, Subcommands: []Subcommand{{Names: list{"typecheck"}, Kind: Linter}}},
	{Names: list{"lint-staged", "nano-staged", "pretty-quick", "commitlint", "danger"}, Runtime: Node, History: always},

	// Builders, task runners and the rest.
	{
		Names: list{"next"}, Runtime: Node, Language: JavaScript,
		Subcommands: []Subcommand{{Names: list{"lint"}, Kind: Linter, Tidy: true}, {Names: list{"build"}, Kind: Builder}},
		InnerCache:  &InnerCache{Name: "next lint's cache", On: Flags{"lint"}, File: ".next/cache/eslint", FileOptions: cacheLocation},
	},
	{Names: list{"vite"}, Runtime: Node, Language: JavaScript, Subcommands: []Subcommand{{Names: list{"build"}, Kind: Builder}}},
	{Names: list{"tsup", "tsdown", "esbuild", "unbuild"}, Runtime: Node, Language: JavaScript, Kind: Builder},
	{Names: list{"rollup", "babel", "swc"}, Runtime: Node, Language: JavaScript, Kind: Builder, Watch: Flags{"-w"}},
	{Names: list{"webpack"}, Runtime: Node, Language: JavaScript, Kind: Builder, Watch: Flags{"-w", "watch"}},
	{Names: list{"sass"}, Watch: Flags{"-w"}},
	{
		Names: list{"turbo"}, Runtime: Node, Kind: TaskRunner, Tasks: scriptTasks, Watch: Flags{"watch"}, Filters: filterOptions,
		Settings: list{"turbo.json"}, Caches: list{".turbo"},
		InnerCache: &InnerCache{
			Name: "Turborepo's cache", Off: Flags{"--force"}, OffVariable: "TURBO_FORCE", OffValue: "true",
			Used: &Sign{Text: "cache hit", Summary: " 0 cached", NeedsSummary: true},
		},
	},
	{
		Names: list{"lerna"}, Runtime: Node, Kind: TaskRunner, Reads: ReadsRepository, Tasks: scriptTasks,
		Watch: Flags{"watch"}, History: Flags{"changed", "diff"},
	},
	{
		Names: list{"nx"}, Runtime: Node, Kind: TaskRunner, Reads: ReadsRepository, Watch: Flags{"watch"}, Caches: list{".nx"},
		InnerCache: &InnerCache{
			Name: "Nx's cache", Off: Flags{"--skip-nx-cache", "--skipNxCache"}, OffVariable: "NX_SKIP_NX_CACHE", OffValue: "true",
			Used: &Sign{Text: "from the cache instead", Summary: "Successfully ran"},
		},
		Tasks: &Tasks{Naming: list{"-t", "--target", "--targets"}, Compiles: true, Scripts: true},
		History: Flags{
			"affected", "affected:test", "affected:lint", "affected:build", "affected:e2e", "format:check", "--base", "--head", "--untracked",
		},
	},
	{Names: list{"moon"}, Kind: TaskRunner, Reads: ReadsRepository, History: Flags{"ci"}},
	{
		Names: list{"rush", "install-run-rush.js"}, Runtime: Node, Reads: ReadsRepository, History: Flags{"change"},
		Filters: Flags{"--to", "-t", "--to-except", "-T", "--from", "-f", "--only", "-o", "--impacted-by", "-i", "--impacted-by-except", "-I"},
	},
	{Names: list{"lage"}, Runtime: Node, Subcommands: []Subcommand{{Names: list{"cache"}, Kind: Printer}}},
	{Names: list{"wireit"}, Runtime: Node, Kind: TaskRunner},
	{
		Names: list{"concurrently", "conc"}, Runtime: Node, Kind: TaskRunner,
		Parallel: &Parallel{
			Valued: list{
				"-n", "--names", "-c", "--prefix-colors", "-p", "--prefix", "-l", "--prefix-length", "-m", "--max-processes", "--hide",
				"-t", "--timestamp-format",
			},
			Harmless: list{"--kill-others-on-fail", "-g", "--group", "-r", "--raw", "--timings", "--no-color", "--color", "--pad-prefix"},
		},
	},
	{Names: list{"changeset"}, Runtime: Node, Kind: Publisher, History: Flags{"status"}},
	{Names: list{"nodemon", "tsc-watch", "chokidar", "onchange"}, Runtime: Node, Watch: always},
}
