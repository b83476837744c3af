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

// verdict says whether a call can be wrapped in one course.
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
	if c.course.leg != nil {
		env = []string{"CI=true"}
	}
	for _, a := range c.acts() {
		if why := a.unfit(env); why != "" {
			return why
		}
		if a.Line != nil && (a.Line != c.Line || c.compound) && strings.Contains(a.Line.Output, "GITHUB_") && !isSummary(a.Line.Output) {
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

func (a act) unfit(env []string) string {
	found := tool.Read(a.Words, env)
	switch {
	case a.role == walk.Fixer:
		return a.String() + " rewrites files"
	case a.runs("fastlane") && hasWord(a.words, "scan"):
		return a.String() + " writes reports to fastlane/test_output, which a skip wouldn't"
	case a.runs("fastlane"):
		return a.String() + " runs a lane, which can do anything"
	case a.role == walk.Publisher:
		return a.String() + " publishes or deploys"
	case found.Watcher:
		return a.String() + " watches"
	case a.role == walk.Live, a.role.Checks() && reachesOut(a):
		return a.String() + " depends on live data or on timing"
	case found.NeverSkips != "" && (a.role != walk.Neutral || a.Context.Has(shell.Substitution|shell.Condition|shell.Stdout)):
		return a.String() + " never skips: " + found.NeverSkips
	case a.role == walk.Unknown && !a.isFormatter():
		return "hushrun doesn't know what " + a.String() + " does"
	}
	return ""
}

// isFormatter reports whether a command seems only to make something of what is piped to it.
func (a act) isFormatter() bool {
	return a.Line != nil && a.Line.Command.Context.Has(shell.Stdin) && !a.tool.General && !a.tool.Interpreter
}

func isSummary(file string) bool { return strings.Contains(file, "GITHUB_STEP_SUMMARY") }

// reachesOut reports whether a check is pointed at a site on the internet.
func reachesOut(a act) bool {
	values := slices.Clone(a.words)
	for _, v := range a.Env() {
		if strings.HasSuffix(v.Name, "BASE_URL") || strings.HasSuffix(v.Name, "baseUrl") {
			values = append(values, v.Value)
		}
	}
	return slices.ContainsFunc(values, func(value string) bool {
		_, host, found := strings.Cut(value, "https://")
		return found && !strings.HasPrefix(host, "localhost") && !strings.HasPrefix(host, "127.")
	})
}

// judge says what a skip would take from the rest of the course. spares knows later commands that need none of its build.
func (c *call) judge(spares func(later act) bool) verdict {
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
func (a act) builds() bool {
	if a.role == walk.Compiles {
		return a.leavesFiles || strings.Contains(a.words[0], "tsc") || hasWord(a.words, "install", "package", "verify", "build")
	}
	return a.leavesFiles || a.role == walk.Builds || a.role == walk.Prepares
}

// compiles reports whether a command leaves a build that its own tool would make again.
func (a act) compiles() bool { return a.role == walk.Compiles && !hasWord(a.words, "--no-build") }

// needsNoBuild reports whether a later command can do without anything that was built.
func (a act) needsNoBuild() bool {
	if a.Line == nil && (a.Kind == walk.Check || strings.Contains(a.words[0], "upload-artifact")) { // a linter, or judged by its paths
		return true
	}
	return a.role == walk.Neutral || a.readsReports() || a.role == walk.Unknown && a.Context.Has(shell.Stdin) || a.tearsDown() ||
		a.role == walk.Asserts && (a.tool.Is("git", "exit") || len(a.words) > 1 && hasWord(a.words[1:2], "-z", "-n"))
}

// tearsDown reports whether a command stops containers, or shows their logs.
func (a act) tearsDown() bool {
	return a.tool.Is("docker") && hasWord(a.words, "down", "stop", "logs", "rm", "ps") && !hasWord(a.words, "run", "exec")
}

// mayUseCompiled reports whether a later command may use a compiler's output, and wouldn't compile for itself.
func (a act) mayUseCompiled() bool {
	if hasWord(a.words, "--no-build", "--skip-build", "test-without-building") {
		return true
	}
	return a.role == walk.Asserts || a.leavesFiles || a.role >= walk.Unknown && (a.role != walk.Live || a.file() != "")
}

// buildUsed says which later command may need what a call installs or builds.
func (c *call) buildUsed(spares func(later act) bool) string {
	builds := slices.ContainsFunc(c.acts(), act.builds)
	if !builds && !slices.ContainsFunc(c.acts(), act.compiles) {
		return ""
	}
	for _, a := range c.later() {
		copies := a.runs("cp", "mv", "ln", "tar", "zip") && mentions(strings.Join(a.words, " "), ".build", "build/", "target/", "deriveddata")
		if !a.needsNoBuild() && (builds || copies || a.mayUseCompiled() && !spares(a)) {
			return a.String() + " may need what it builds"
		}
	}
	if slices.ContainsFunc(c.uploads(), func(name string) bool { return !isReport(name) && path.Ext(name) != ".lock" }) {
		return "the job keeps what it builds"
	}
	return ""
}

// hasWord reports whether one of the wanted words is among words.
func hasWord(words []string, wanted ...string) bool {
	wanted = strings.Fields(strings.Join(wanted, " "))
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// wantsNewest reports whether the job upgrades its dependencies ahead of the call, to test what came out since.
func (c *call) wantsNewest() bool {
	return slices.ContainsFunc(c.earlier(), func(a act) bool {
		line := strings.Join(a.words, " ")
		if m, ok := npm.Parse(a.words, func() bool { return false }); ok {
			upgradesAll := m.Words == nil && hasWord(a.words, "update", "up", "upgrade")
			return m.Action == npm.Change && !m.Global && (upgradesAll || mentions(line, "@latest", "@next", "@canary"))
		}
		return line == "cargo update" || strings.HasPrefix(line, "go get -u") ||
			a.tool.Is("uv") && hasWord(a.words, "lock", "sync") && hasWord(a.words, "--upgrade", "-U")
	})
}

// mentions reports whether text holds one of the words, in any case.
func mentions(text string, words ...string) bool {
	return tool.HoldsAny(strings.ToLower(text), strings.Fields(strings.Join(words, " "))...)
}
