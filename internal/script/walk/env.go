package walk

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

// maxValue bounds a word, since variables can double at each step.
const maxValue = 16 << 10

// scope is the state of one shell. A copy is a subshell.
type scope struct {
	dir       string
	env       *binding
	exportAll bool
	// lifecycle is npm_lifecycle_event. params is $0 and on, in a script file.
	lifecycle string
	params    []string
	via       *Via
	depth     int
	context   shell.Context

	// nested says that it is inside a wrapped command, launched that a package manager started it, and inTask that a task runner did.
	nested, launched, inTask bool
	// inSomeRuns says that a value which can change between runs decides whether this shell gets here.
	inSomeRuns bool
	source     *document.Node
	line       *Line
}

// binding is a variable, over those set before it. It never changes, so
// every command keeps its own environment at no cost.
type binding struct {
	pipeline.Variable
	local, override bool // not exported; set on make's command line
	outer           *binding
}

func bind(env *binding, variables []pipeline.Variable) *binding {
	for _, v := range variables {
		env = &binding{Variable: v, outer: env}
	}
	return env
}

func (b *binding) with(name, value string) *binding {
	return &binding{Variable: pipeline.Variable{Name: name, Value: value}, outer: b}
}

func (b *binding) find(name string) *binding {
	for b != nil && b.Name != name {
		b = b.outer
	}
	return b
}

func (b *binding) value(name string) string {
	if found := b.find(name); found != nil {
		return found.Value
	}
	return ""
}

// Env returns the variables that the files give the command, by name.
func (c *Command) Env() []pipeline.Variable {
	var env []pipeline.Variable
	for b := c.env; b != nil; b = b.outer {
		if !b.local {
			env = append(env, b.Variable)
		}
	}
	slices.SortStableFunc(env, func(a, b pipeline.Variable) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(env, func(a, b pipeline.Variable) bool { return a.Name == b.Name })
}

// Lookup returns one variable of Env.
func (c *Command) Lookup(name string) (value string, set bool) {
	if b := c.env.find(name); b != nil && !b.local {
		return b.Value, true
	}
	return "", false
}

// Overrides reports whether a step or a script has set a variable again since the job's own, which are given.
func (c *Command) Overrides(name string, job []pipeline.Variable) bool {
	times := 0
	for b := c.env.find(name); b != nil; b = b.outer.find(name) {
		times++
	}
	for _, v := range job {
		if v.Name == name {
			times--
		}
	}
	return times > 0
}

// Harmless is tool.Harmless for a variable whose value the files may not give.
func Harmless(v pipeline.Variable) bool { return tool.Harmless(v.Name, v.Value) }

// join returns the directory or file that name means in dir, or Opaque where
// that isn't known or is outside the repository.
func join(dir, name string) string {
	if rest, ok := strings.CutPrefix(name, expr.Root); ok {
		dir, name = ".", "."+rest
	}
	joined := path.Join(dir, name)
	if !expr.Known(dir+name) || path.IsAbs(name) || strings.Contains(name, `\`) || strings.IndexByte(name, ':') == 1 || !fs.ValidPath(joined) {
		return expr.Opaque
	}
	return joined
}

// expand fills in a word's variables. What no file sets keeps its mark if
// strict, as a variable's value must, or if it tells of the event. Otherwise it is merely Opaque.
func (s *scope) expand(w shell.Word, strict bool) string {
	if w.Literal {
		return w.Text
	}
	unknown := func(mark string) string {
		if mark == expr.Varying && !strict {
			return expr.Opaque
		}
		return mark
	}
	text, size := s.withPlaces(w.Text), 0
	substitutes := strings.Contains(text, "$(") || strings.Contains(text, "`")
	fromFiles := substitutes && onlyReadsFiles(text)
	text = os.Expand(text, func(reference string) string {
		name := reference[:strings.IndexAny(reference+":", ":-#%/[+=?")]
		value := unknown(pipeline.Inherited(name))
		if b := s.env.find(name); b != nil {
			value = b.Value
		} else if pipeline.TellsEvent(name) {
			value = expr.Varying
		} else if i, err := strconv.Atoi(name); err == nil && i > 0 && s.params != nil {
			value = strings.Join(s.params[min(i, len(s.params)):min(i+1, len(s.params))], "")
		}
		size += len(value)
		if name != reference || size > maxValue {
			return expr.Marks(value + unknown(expr.Varying))
		}
		return value
	})
	if fromFiles {
		return expr.Marks(text + expr.Opaque)
	}
	if substitutes {
		return expr.Marks(text + unknown(expr.Varying))
	}
	return text
}

// onlyReadsFiles reports whether a word's substitutions just pick text out of the repository's
// files, as $(cat .nvmrc) does. Such a value can't change while no file does.
func onlyReadsFiles(word string) bool {
	script, err := shell.Parse(`: "` + word + `"`)
	if err != nil || len(script.Commands) < 2 {
		return false
	}
	return !slices.ContainsFunc(script.Commands[:len(script.Commands)-1], func(c shell.Command) bool { return !tool.OnlyReadsFiles(c) })
}

// withPlaces fills in the usual ways to name a directory of the repository.
func (s *scope) withPlaces(text string) string {
	if !strings.Contains(text, "$(") && !strings.Contains(text, "PWD") {
		return text
	}
	here := expr.Root + "/" + s.dir
	pairs := []string{"$(git rev-parse --show-toplevel)", expr.Root, "$(pwd)", here, "${PWD}", here}
	if len(s.params) > 0 {
		for _, self := range [...]string{`$0`, `"$0"`, `"${0}"`, `"${BASH_SOURCE[0]}"`, `"$BASH_SOURCE"`} {
			pairs = append(pairs, "$(dirname "+self+")", expr.Root+"/"+path.Dir(s.params[0]))
		}
	}
	for i := 0; i < len(pairs); i += 2 { // a Replacer costs more to build than all of these
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	return text
}

// isWindowsPath reports whether a word has a backslash that sh would drop to no
// purpose. PowerShell and cmd keep it, and which shell runs a script isn't always known.
func isWindowsPath(written string) bool {
	_, after, found := strings.Cut(written, `\`)
	return found && after != "" && !strings.ContainsAny(after[:1], " \t\r\n;&|<>()$`*?[]{}!#~") && !strings.ContainsAny(written, `"'`)
}

// words returns what a command's words become. script is the text that holds them.
func (s *scope) words(c shell.Command, script string) []string {
	words := make([]string, 0, len(c.Words))
	for _, w := range c.Words {
		written := script[w.Start:w.End]
		if w.Literal && len(words) > 0 && isWindowsPath(written) { // a program at such a path is unknown as it is
			words = append(words, w.Text+expr.Opaque)
			continue
		} else if w.Literal {
			words = append(words, w.Text)
			continue
		}
		text := s.expand(w, false)
		quoted := strings.Count(written, `"`) == 2 && written[0] == '"' && strings.HasSuffix(written, `"`)
		switch {
		case isOneOf(w.Text, "$@", "${@}", "$*") && s.params != nil:
			words = append(words, s.params[1:]...)
		case strings.HasPrefix(text, expr.Root):
			words = append(words, text)
		case c.Context.Has(shell.Inline), strings.ContainsAny(written, `'\`), !quoted && strings.ContainsAny(text, `*?[{~`):
			words = append(words, text+expr.Opaque)
		case strings.Contains(written, `"`):
			words = append(words, text)
		default:
			words = append(words, strings.Fields(text)...)
		}
	}
	return words
}
