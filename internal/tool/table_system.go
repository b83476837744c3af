package tool

// systemTools belong to no language.
var systemTools = []Tool{
	// The shell and its utilities.
	{Names: list{"sh", "bash"}, SameOffTerminal: true, Interpreter: true},
	{Names: list{"export", "set", "unset"}, OneToolchain: true},
	{Names: list{"cd"}, OneToolchain: true, Operands: LastIsFolder},
	{Names: list{"echo", "printf"}, Kind: Printer, OneToolchain: true, Operands: IgnoresOperands},
	{Names: list{"true", ":"}, Kind: Printer, OneToolchain: true},
	{
		Names: list{
			"pwd", "ls", "which", "type", "command", "date", "env", "printenv", "uname", "nproc", "df", "du", "free",
			"whoami", "id", "shopt", "trap", "ulimit", "umask", "return",
		},
		Kind: Printer,
	},
	{Names: list{"head", "tail", "wc", "sort", "cut", "tr", "dirname", "basename"}, Kind: Printer, Pure: true},
	{Names: list{"cat", "jq"}, Kind: Printer, Reads: ReadsArguments, Pure: true},
	{Names: list{"sleep"}, Kind: Printer, Reads: ReadsArguments},
	{Names: list{"mkdir"}, Kind: Printer, Reads: ReadsArguments, Operands: WritesOperands},
	{Names: list{"chmod"}, Kind: Printer, Reads: ReadsArguments, Operands: IgnoresOperands},
	{Names: list{"hushrun"}, Operands: IgnoresOperands},
	{Names: list{"test", "["}, Kind: Comparer, Reads: ReadsArguments, OneToolchain: true},
	{Names: list{"false", "exit"}, Kind: Comparer, OneToolchain: true},
	{Names: list{"diff", "cmp"}, Kind: Comparer, Reads: ReadsArguments},
	{Names: list{"grep", "sha256sum", "shasum"}, Kind: Comparer, Pure: true},
	{Names: list{"sed", "awk"}, Kind: Filter, Reads: ReadsArguments, General: true, Pure: true},
	{
		Names: list{
			"uniq", "comm", "paste", "rev", "fold", "column", "expr", "seq", "read", "realpath", "readlink", "tput", "break", "continue",
			"getopts", "wait", "hash",
		},
		Kind: Filter,
	},
	{Names: list{"rm", "rimraf", "touch"}, Kind: Builder, Reads: ReadsArguments, Operands: WritesOperands},
	{Names: list{"mktemp"}, Kind: Builder, Operands: WritesOperands},
	{Names: list{"rmdir"}, Operands: WritesOperands},
	{Names: list{"tee"}, Reads: ReadsArguments, Operands: WritesOperands},
	{Names: list{"cp", "mv", "ln"}, Kind: Builder, Reads: ReadsArguments, Operands: WritesLast},
	{Names: list{"install"}, Operands: WritesLast},
	{Names: list{"rsync"}, Kind: Publisher, Operands: WritesLast},
	{Names: list{"tar", "zip", "unzip"}, Kind: Builder, Reads: ReadsArguments},
	{Names: list{"curl", "wget"}, Kind: Live, Reads: ReadsArguments},
	{Names: list{"apt", "apt-get", "apk"}, Reads: ReadsArguments, Subcommands: []Subcommand{{Names: list{"update"}, Kind: Printer}}},
	{Names: list{"chown", "yq", "brew", "choco", "mariadb", "redis-cli", "pg_isready"}, Reads: ReadsArguments},
	{Names: list{"psql", "mysql"}, Reads: ReadsArguments, General: true},
	{Names: list{"perl"}, General: true, Interpreter: true},
	{Names: list{"su", "kill"}, General: true},
	{Names: list{"sudo", "xargs", "find"}, Kind: Wrapper, Starts: true, General: true},
	{Names: list{"xvfb-run", "dbus-run-session"}, Kind: Wrapper, Starts: true},
	{Names: list{"dotenv"}, Starts: true},
	{Names: list{"xcbeautify", "xcpretty", "tap-spec", "tap-dot", "faucet"}, Kind: Prettifier},
	{Names: list{"watch", "watchexec", "entr", "cargo-watch", "bacon", "gow", "guard"}, Watch: always},

	// git, and the tools that read its history.
	{
		Names: list{"git"}, General: true,
		Subcommands: []Subcommand{
			{Names: list{"status", "log", "show", "rev-parse", "describe", "branch", "ls-files", "config", "fetch"}, Kind: Printer},
			{Names: list{"diff"}, Kind: Comparer},
			{Names: list{"submodule", "lfs"}, Kind: Setup},
			{Names: list{"push", "commit", "tag"}, Kind: Publisher},
		},
		// readGit judges the subcommands that may read only the index.
		History: Flags{
			"diff", "diff-tree", "difftool", "log", "whatchanged", "shortlog", "show", "show-branch", "status", "blame", "annotate", "describe",
			"rev-list", "merge-base", "cherry", "range-diff", "format-patch", "branch", "tag", "for-each-ref", "verify-commit", "verify-tag",
			"clang-format", "reflog", "ls-tree", "ls-remote", "cat-file", "archive", "stash", "notes", "name-rev", "show-ref", "symbolic-ref",
			"HEAD", "--cached",
		},
	},
	{Names: list{"gitlint", "diff-cover", "diff-quality", "darker", "graylint", "pronto", "git-clang-format"}, History: always},
	{
		Names: list{"lefthook"}, Reads: ReadsRepository,
		ChangedOnly: Flags{"run"}, Whole: Flags{"--all-files", "-a", "--files"}, ListsTracked: Flags{"run"},
	},
	{
		// Trunk's npm package is @trunkio/launcher.
		Names: list{"trunk", "launcher", "qlty", "hk"}, Reads: ReadsRepository,
		ChangedOnly: Flags{"check", "fmt", "smells", "run"}, Whole: Flags{"--all", "-a"}, ListsTracked: Flags{"--all", "-a"},
	},
	{Names: list{"overcommit"}, Reads: ReadsRepository, History: Flags{"--diff"}, ListsTracked: always},
	{Names: list{"check-manifest", "check-sdist", "treefmt", "detect-secrets"}, ListsTracked: always},
	{Names: list{"semgrep"}, History: Flags{"ci"}, ListsTracked: always},
	{Names: list{"reviewdog"}, Kind: Publisher, History: Flags{"-diff", "--diff"}},
	{Names: list{"melos"}, History: Flags{"--diff"}},
	{Names: list{"cz", "beachball", "towncrier"}, History: Flags{"check"}},
	{Names: list{"cog"}, Kind: Rewriter, History: Flags{"check"}},
	{Names: list{"ct"}, History: Flags{"lint", "lint-and-install", "list-changed"}},
	{Names: list{"trufflehog", "gitleaks"}, History: Flags{"git", "detect", "protect"}},

	// Task runners, build systems and version managers.
	{
		Names: list{"make", "gmake"}, SameOffTerminal: true, General: true, Updates: true, Watch: watchScripts,
		Arguments: list{"MAKEFLAGS", "GNUMAKEFLAGS"}, Settings: list{"Makefile", "makefile", "GNUmakefile"},
	},
	{Names: list{"just"}, Kind: TaskRunner, NamedByVerb: true, Tasks: &Tasks{}, Settings: list{"justfile", "Justfile", ".justfile"}},
	{
		Names: list{"task"}, Kind: TaskRunner, NamedByVerb: true, Tasks: &Tasks{},
		Settings: list{"Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"}, Caches: list{".task"},
	},
	{Names: list{"cc", "c++", "gcc", "g++", "clang", "clang++"}, Kind: Builder},
	{Names: list{"cmake", "ninja", "meson"}, Updates: true},
	{Names: list{"bazel", "bazelisk", "pants"}, Reads: ReadsRepository, Updates: true},
	{
		Names: list{"mise", "rtx"}, Picks: Flags{"exec", "x", "run", "r"}, Settings: list{"mise.toml"},
		Tasks:       &Tasks{Verbs: list{"run", "task"}, Compiles: true, Files: list{"mise.toml", ".mise.toml"}},
		Subcommands: []Subcommand{{Names: list{"install"}, Kind: Setup}, {Names: list{"run"}, Kind: TaskRunner}},
	},
	{Names: list{"asdf"}, Picks: Flags{"exec", "shell", "env"}, Subcommands: []Subcommand{{Names: list{"install"}, Kind: Setup}}},
	{
		Names: list{"nix"}, Starts: true, Subcommands: []Subcommand{{Names: list{"flake check"}, Kind: CompilingRunner}},
		Picks: Flags{"develop", "shell", "run"},
	},
	{Names: list{"nix-shell", "pkgx"}, Picks: always},
	{Names: list{"devbox", "pixi", "proto", "conda", "mamba", "micromamba"}, Starts: true, Picks: Flags{"run", "activate"}},
	{Names: list{"direnv"}, Picks: Flags{"exec"}},

	// Those that reach outside the machine.
	{
		Names: list{"docker", "docker-compose", "podman"}, Reads: ReadsRepository, General: true,
		Subcommands: []Subcommand{{Names: list{"push"}, Kind: Publisher}},
	},
	{
		Names: list{
			"gh", "goreleaser", "semantic-release", "codecov", "coveralls", "goveralls", "sonar-scanner", "chromatic", "kubectl", "helm",
			"aws", "gcloud", "az", "scp", "ssh", "vercel", "netlify", "fastlane",
		},
		Kind: Publisher,
	},
	{
		Names: list{
			"pip-audit", "pip_audit", "safety", "snyk", "trivy", "osv-scanner", "bundle-audit", "bundler-audit", "audit-ci", "lychee",
			"linkinator", "markdown-link-check",
		},
		Kind: Live,
	},
}
