package tool

// What a sign can mean. The last two are printed.
const (
	watches      = "it watches"
	readsHistory = "it reads git history"
	readsState   = "it reads what earlier runs left"
)

// signs is the words that give a command away. Lists are separated by spaces.
// A mistaken match only costs a skip, so long options count for any program,
// which also covers those passed on, as in npm test -- --changed. Short ones
// need their program: -w is tsc's watch, but jest's workers and npm's workspace.
var signs = [...]struct {
	means    string
	programs string // none means any
	words    string // one of these is among its arguments; none means always
}{
	{watches, "", "--watch --watchAll --watch-all --watch-path --looponfail --listen-on-stdin"},
	{watches, "nodemon ptw pytest-watch pytest_watch pytest-watcher watchexec watch entr cargo-watch bacon tsc-watch chokidar onchange gow guard", ""},
	{watches, "tsc tsgo vue-tsc vitest mocha ava tap rollup webpack babel swc sass", "-w"},
	{watches, "vitest", "watch dev --standalone"},
	{watches, "tap", "repl"},
	{watches, "cargo dotnet turbo nx lerna tsx ginkgo webpack", "watch"},
	{watches, "npm pnpm yarn bun make", "watch test:watch"},
	{watches, "gradle gradlew", "-t --continuous"},
	{watches, "playwright", "--ui --ui-host --ui-port"},
	{watches, "cypress", "open"},
	{watches, "pytest py.test", "-f"},

	{readsHistory, "", "--changed --affected --since --staged --uncommitted --onlyChanged --only-changed " +
		"--changedSince --changed-since --lastCommit --last-commit --changedFilesWithAncestor --changed-files-with-ancestor " +
		"--new-from-rev --new-from-merge-base --new-from-patch --from-ref --to-ref --baseline-commit --compare-branch --picked " +
		"--baseline-rev --compare-with --since-commit"},
	{readsHistory, "lint-staged nano-staged pretty-quick commitlint gitlint diff-cover diff-quality darker git-clang-format danger", ""},
	{readsHistory, "git", "diff diff-index diff-files diff-tree log shortlog show status blame describe rev-list merge-base " +
		"cherry range-diff branch tag for-each-ref verify-commit clang-format reflog ls-tree name-rev show-ref symbolic-ref HEAD --cached"},
	{readsHistory, "nx", "affected affected:test affected:lint affected:build affected:e2e format:check --base --head --untracked"},
	{readsHistory, "lerna", "changed diff"},
	{readsHistory, "rush", "change"},
	{readsHistory, "pest pint sail php", "--dirty"},
	{readsHistory, "jest", "-o"},
	{readsHistory, "golangci-lint", "-n --new"},
	{readsHistory, "moon", "ci"},
	{readsHistory, "changeset", "status"},
	{readsHistory, "cz cog beachball towncrier", "check"},
	{readsHistory, "ct", "lint lint-and-install list-changed"},
	{readsHistory, "trufflehog", "git"},
	{readsHistory, "gitleaks", "git detect protect"},
	{readsHistory, "buf", "breaking"},

	{readsState, "", "--last-failed --lf --onlyFailures --only-failures --next-failure --stepwise --sw --stepwise-skip --sw-skip " +
		"--testmon --testmon-forceselect --testmon-nocollect --rerun-failed"},
	{readsState, "jest", "-f"},
	{readsState, "tap", "-n -s --save replay"},
	{readsState, "rspec", "-n"},
	{readsState, "mix", "--failed --stale"},
}

// coverageVariables is what coverage tools hand to the processes under them: c8
// and node --test, nyc, deno test, coverage.py, pytest-cov before 7, go test -cover, and
// LLVM's instrumentation, which cargo-llvm-cov uses. A skip would leave the
// tool with no data.
const coverageVariables = "NODE_V8_COVERAGE NYC_CONFIG DENO_COVERAGE_DIR " +
	"COVERAGE_RUN COVERAGE_PROCESS_START COVERAGE_PROCESS_CONFIG COV_CORE_DATAFILE " +
	"GOCOVERDIR LLVM_PROFILE_FILE"
