package setup

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// verdict says whether a call can be wrapped in one sequence.
type verdict struct {
	// why is a clause that says why not, or is empty.
	why string
	// outputs are the files that something later may read, and writes all that it is known to write.
	outputs, writes []string
	// mayWriteNone says that the outputs are only what later steps name, and the check may write none of them.
	mayWriteNone bool
}

// unfit says why a call must always run, wherever it is made, or is empty.
func (c *call) unfit() string {
	var env []string
	if c.sequence.leg != nil {
		env = []string{"CI=true"}
	}
	for _, cmd := range c.commands() {
		if why := cmd.unfit(env); why != "" {
			return why
		}
		if cmd.Line != nil && (cmd.Line != c.Line || c.compound) && strings.Contains(cmd.Line.Output, "GITHUB_") && !isSummary(cmd.Line.Output) {
			return "it sets outputs for later steps"
		}
	}
	if c.Exports {
		return "it sets variables for later steps"
	}
	if !c.compound && len(c.Words) > 0 && hasWord(c.Args()[:1], "exec", "eval", "command", "source", ".") {
		return "it starts with " + c.Words[0].Text
	}
	return ""
}

func (cmd command) unfit(env []string) string {
	found := tool.Read(cmd.Words, env)
	switch {
	case cmd.role == walk.Fixer:
		return cmd.String() + " rewrites files"
	case cmd.runs("fastlane") && hasWord(cmd.words, "scan"):
		return cmd.String() + " writes reports to fastlane/test_output, which a skip wouldn't"
	case cmd.runs("fastlane"):
		return cmd.String() + " runs a lane, which can do anything"
	case cmd.role == walk.Publisher:
		return cmd.String() + " publishes or deploys"
	case found.Watcher:
		return cmd.String() + " watches"
	case cmd.role == walk.Live, cmd.role.Checks() && reachesOut(cmd):
		return cmd.String() + " depends on live data or on timing"
	case found.NeverSkips != "" && (cmd.role != walk.Neutral || cmd.Context.Has(shell.Substitution|shell.Condition|shell.Stdout)):
		return cmd.String() + " never skips: " + found.NeverSkips
	case cmd.role == walk.Unknown && !cmd.isFormatter():
		return "hushrun doesn't know what " + cmd.String() + " does"
	}
	return ""
}

// isFormatter reports whether a command seems only to make something of what is piped to it.
func (cmd command) isFormatter() bool {
	return cmd.Line != nil && cmd.Line.Command.Context.Has(shell.Stdin) && !cmd.tool.General && !cmd.tool.Interpreter
}

func isSummary(file string) bool { return strings.Contains(file, "GITHUB_STEP_SUMMARY") }

// reachesOut reports whether a check is pointed at a site on the internet.
func reachesOut(cmd command) bool {
	values := slices.Clone(cmd.words)
	for _, v := range cmd.Env() {
		if strings.HasSuffix(v.Name, "BASE_URL") || strings.HasSuffix(v.Name, "baseUrl") {
			values = append(values, v.Value)
		}
	}
	return slices.ContainsFunc(values, func(value string) bool {
		_, host, found := strings.Cut(value, "https://")
		return found && !strings.HasPrefix(host, "localhost") && !strings.HasPrefix(host, "127.")
	})
}

// judge says what a skip would take from the rest of the sequence. spares knows later commands that need none of its build.
func (c *call) judge(spares func(later command) bool) verdict {
	if why := cmp.Or(c.streamsUsed(), c.buildUsed(spares)); why != "" {
		return verdict{why: why}
	}
	return c.reports()
}

// sharesStreams reports whether another command gives the call its input, or reads its output.
func (c *call) sharesStreams() bool {
	if c.Context.Has(shell.Stdin | shell.Substitution) {
		return true
	}
	if !c.Context.Has(shell.Stdout) || c.Output == "/dev/null" {
		return false
	}
	later := c.later()
	return c.Output != "" || len(later) == 0 || later[0].tool.Kind != tool.Prettifier || slices.Contains(later[0].words, "--report")
}

func (c *call) streamsUsed() string {
	switch {
	case c.Context.Has(shell.Background | shell.Function):
		return "it runs in the background or in a function"
	case !c.sharesStreams():
		return ""
	case c.Context.Has(shell.Stdin):
		return "it is given input"
	}
	return "another command reads its output"
}

// builds reports whether a command leaves something that any later one may need.
func (cmd command) builds() bool {
	if cmd.role == walk.Compiles {
		return cmd.leavesFiles || strings.Contains(cmd.words[0], "tsc") || hasWord(cmd.words, "install", "package", "verify", "build")
	}
	return cmd.leavesFiles || cmd.role == walk.Builds || cmd.role == walk.Prepares
}

// compiles reports whether a command leaves a build that its own tool would make again.
func (cmd command) compiles() bool {
	return cmd.role == walk.Compiles && !hasWord(cmd.words, "--no-build")
}

// needsNoBuild reports whether a later command can do without anything that was built.
func (cmd command) needsNoBuild() bool {
	if cmd.Line == nil && (cmd.Kind == walk.Check || strings.Contains(cmd.words[0], "upload-artifact")) { // a linter, or judged by its paths
		return true
	}
	return cmd.role == walk.Neutral || cmd.readsReports() || cmd.role == walk.Unknown && cmd.Context.Has(shell.Stdin) || cmd.tearsDown() ||
		cmd.role == walk.Asserts && (cmd.tool.Is("git", "exit") || len(cmd.words) > 1 && hasWord(cmd.words[1:2], "-z", "-n"))
}

// tearsDown reports whether a command stops containers, or shows their logs.
func (cmd command) tearsDown() bool {
	return cmd.tool.Is("docker") && hasWord(cmd.words, "down", "stop", "logs", "rm", "ps") && !hasWord(cmd.words, "run", "exec")
}

// mayUseCompiled reports whether a later command may use a compiler's output, and wouldn't compile for itself.
func (cmd command) mayUseCompiled() bool {
	if hasWord(cmd.words, "--no-build", "--skip-build", "test-without-building") {
		return true
	}
	return cmd.role == walk.Asserts || cmd.leavesFiles || cmd.role >= walk.Unknown && (cmd.role != walk.Live || cmd.file() != "")
}

// buildUsed says which later command may need what a call installs or builds.
func (c *call) buildUsed(spares func(later command) bool) string {
	builds := slices.ContainsFunc(c.commands(), command.builds)
	if !builds && !slices.ContainsFunc(c.commands(), command.compiles) {
		return ""
	}
	for _, cmd := range c.later() {
		copies := cmd.runs("cp", "mv", "ln", "tar", "zip") && mentions(strings.Join(cmd.words, " "), ".build", "build/", "target/", "deriveddata")
		if !cmd.needsNoBuild() && (builds || copies || cmd.mayUseCompiled() && !spares(cmd)) {
			return cmd.String() + " may need what it builds"
		}
	}
	if slices.ContainsFunc(c.uploads(), func(name string) bool { return !isReport(name) && path.Ext(name) != ".lock" }) {
		return "the job keeps what it builds"
	}
	return ""
}

// hasWord reports whether one of the wanted words is among words.
func hasWord(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// wantsNewest reports whether the job upgrades its dependencies ahead of the call, to test what came out since.
func (c *call) wantsNewest() bool {
	return slices.ContainsFunc(c.earlier(), func(cmd command) bool {
		line := strings.Join(cmd.words, " ")
		if m, ok := npm.Parse(cmd.words, func() bool { return false }); ok {
			upgradesAll := m.Words == nil && hasWord(cmd.words, "update", "up", "upgrade")
			return m.Action == npm.Change && !m.Global && (upgradesAll || mentions(line, "@latest", "@next", "@canary"))
		}
		return line == "cargo update" || strings.HasPrefix(line, "go get -u") ||
			cmd.tool.Is("uv") && hasWord(cmd.words, "lock", "sync") && hasWord(cmd.words, "--upgrade", "-U")
	})
}

// mentions reports whether text holds one of the words, in any case.
func mentions(text string, words ...string) bool {
	return tool.HoldsAny(strings.ToLower(text), words...)
}
