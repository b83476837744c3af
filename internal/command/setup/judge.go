package setup

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// course is all that one leg of a job does, or one script that a person starts.
type course struct {
	// leg is nil for a person's script.
	leg   *catalog.Leg
	acts  []act
	calls []*call
}

// act is a command and what it is for.
type act struct {
	*walk.Command
	role walk.Role
	// words is the command behind any launcher.
	words []string
	tool  tool.Use
}

// call is a written command and all that it starts: course.acts[from:to].
type call struct {
	*walk.Line
	course *course
	inner  []*call
	// site is where it is written, if init may edit there.
	site     *site
	from, to int
}

func (c *call) acts() []act  { return c.course.acts[c.from:c.to] }
func (c *call) later() []act { return c.course.acts[c.to:] }

func (c *call) wrapped() bool { return c.acts()[0].Kind == walk.Wrapped && c.acts()[0].Line == c.Line }

func (c *call) checks() bool { return slices.ContainsFunc(c.acts(), isCheck) }

func isCheck(a act) bool { return a.role.Checks() }

func newCourse(scripts *walk.Reader, leg *catalog.Leg, commands []*walk.Command) *course {
	co, calls := &course{leg: leg}, map[*walk.Line]*call{}
	var reach func(*walk.Line, int) *call
	reach = func(line *walk.Line, i int) *call {
		list := &co.calls
		if line.Outer != nil {
			list = &reach(line.Outer, i).inner
		}
		if calls[line] == nil {
			calls[line] = &call{Line: line, course: co, from: i}
			*list = append(*list, calls[line])
		}
		calls[line].to = i + 1
		return calls[line]
	}
	for i, p := range scripts.Programs(commands) {
		if p.Line != nil {
			reach(p.Line, i)
		}
		co.acts = append(co.acts, act{p.Command, p.Role, p.Own, p.Tool})
	}
	return co
}

// verdict says whether a call can be wrapped in one course.
type verdict struct {
	// why is a clause that says why not, or is empty.
	why string
	// outputs are the files that something later may read, and writes all that it is known to write.
	outputs, writes []string
}

func (a act) String() string {
	words := slices.Clone(a.words[:min(3, len(a.words))])
	for len(words) > 1 && (len(words[len(words)-1]) > 30 || strings.ContainsAny(words[len(words)-1], "=@\n")) {
		words = words[:len(words)-1] // it may be a secret
	}
	return "`" + expr.Show(strings.Join(words, " ")) + "`"
}

// file returns the script or program that the command starts by its path, or "".
func (a act) file() string {
	if strings.Contains(a.words[0], "/") {
		return a.words[0]
	}
	if a.tool.Is("ruby", "python", "node") && len(a.words) > 1 && !strings.HasPrefix(a.words[1], "-") {
		return a.words[1]
	}
	return ""
}

// unfit says why a call must always run, wherever it is made, or is empty.
func (c *call) unfit() string {
	var env []string
	if c.course.leg != nil {
		env = []string{"CI=true"}
	}
	for _, a := range c.acts() {
		found := tool.Read(a.Words, env)
		switch {
		case a.role == walk.Fixer:
			return a.String() + " rewrites files"
		case a.tool.Is("fastlane") && hasWord(a.words, "scan"):
			return a.String() + " writes reports to fastlane/test_output, which a skip wouldn't"
		case a.tool.Is("fastlane"):
			return a.String() + " runs a lane, which can do anything"
		case a.role == walk.Publisher:
			return a.String() + " publishes or deploys"
		case found.Watcher:
			return a.String() + " watches"
		case a.role == walk.Live, a.role.Checks() && reachesOut(a):
			return a.String() + " depends on live data or on timing"
		case found.NeverSkips != "" && (a.role != walk.Neutral || a.Context.Has(shell.Substitution|shell.Condition|shell.Stdout)):
			return a.String() + " never skips: " + found.NeverSkips
		case a.role == walk.Unknown:
			return "hushrun doesn't know what " + a.String() + " does"
		case a.Line.Writes() && a.Line != c.Line:
			return "it writes " + expr.Show(a.Line.Output)
		}
	}
	if c.Exports {
		return "it sets variables for later steps"
	}
	if c.Source != nil && len(c.Words) > 0 && hasWord(c.Args()[:1], "sudo", "exec", "eval", "command", "source", ".") {
		return "it starts with " + c.Words[0].Text
	}
	return ""
}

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

func (c *call) streamsUsed() string {
	switch piped := c.Context.Has(shell.Stdout) && c.Output != "/dev/null"; {
	case c.Context.Has(shell.Stdin):
		return "it is given input"
	case c.Context.Has(shell.Background | shell.Function):
		return "it runs in the background or in a function"
	case !piped:
	case c.Context.Has(shell.Substitution), c.Output != "", len(c.later()) == 0,
		c.later()[0].tool.Kind != tool.Prettifier, slices.Contains(c.later()[0].words, "--report"):
		return "another command reads its output"
	}
	return ""
}

// buildUsed says which later command may need what a call installs or builds.
func (c *call) buildUsed(spares func(later act) bool) string {
	var compiles, builds bool
	for _, a := range c.acts() {
		packages := a.role == walk.Compiles && hasWord(a.words, "install", "package", "verify", "build")
		builds = builds || a.role == walk.Builds || a.role == walk.Prepares || packages || a.role == walk.Compiles && strings.Contains(a.words[0], "tsc")
		compiles = compiles || a.role == walk.Compiles && !hasWord(a.words, "--no-build")
	}
	for _, a := range c.later() {
		switch {
		case a.role == walk.Neutral, a.readsReports(), a.role == walk.Unknown && a.Context.Has(shell.Stdin):
		case a.Line == nil && (a.Kind == walk.Check || strings.Contains(a.words[0], "upload-artifact")): // a linter, or judged by its paths
		case builds, compiles && (a.role == walk.Asserts || a.role >= walk.Unknown && (a.role != walk.Live || a.file() != "") || hasWord(a.words, "--no-build", "--skip-build", "test-without-building")):
			if builds || !spares(a) {
				return a.String() + " may need what it builds"
			}
		case compiles && a.tool.Is("cp", "tar") && mentions(strings.Join(a.words, " "), ".build", "build/", "target/", "deriveddata"):
			return a.String() + " may need what it builds"
		}
	}
	if (builds || compiles) && slices.ContainsFunc(c.uploads(), func(name string) bool { return !isReport(name) && path.Ext(name) != ".lock" }) {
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
	return slices.ContainsFunc(c.course.acts[:c.from], func(a act) bool {
		line := strings.Join(a.words, " ")
		if m, ok := npm.Parse(a.words, func() bool { return false }); ok {
			return m.Action == npm.Change && !m.Global && (m.Words == nil && hasWord(a.words, "update", "up", "upgrade") || mentions(line, "@latest", "@next", "@canary"))
		}
		return line == "cargo update" || strings.HasPrefix(line, "go get -u") || strings.HasPrefix(line, "uv ") && hasWord(a.words, "lock", "sync") && hasWord(a.words, "--upgrade", "-U")
	})
}

// mentions reports whether text holds one of the words, in any case.
func mentions(text string, words ...string) bool {
	return tool.HoldsAny(strings.ToLower(text), strings.Fields(strings.Join(words, " "))...)
}
