package catalog

// Some actions only install a tool and run it. A person can run the same command, and the gate around the action then takes that pass.

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/tool"
)

// call returns the call that stands for the steps behind a gate. If a person could make the same, it is that one.
// Otherwise its Args only describe the steps, and the clause says why.
func (s Span) call(name string) (call Call, clause string) {
	call = Call{Name: name, Dir: ".", Gate: true, Args: s.asScript()}
	starts := s.starts()
	if len(starts) != 1 || starts[0].Step.Uses == "" {
		return call, "runs this check as steps of its own, which only it can pass"
	}
	step := starts[0].Step
	dir, _ := StepScript(step)
	words, clause := exactWords(step)
	if clause != "" || !fs.ValidPath(path.Clean(dir)) || !expr.Known(dir) {
		return call, "uses " + step.Uses + cmp.Or(clause, " in a folder that only the job knows")
	}
	call.Dir = path.Clean(dir)
	call.Args = words
	return call, ""
}

// exactWords returns the command that a step's action runs, or else a clause that follows the action's name.
func exactWords(step *pipeline.Step) (words []string, clause string) {
	const inexact = ", and no command here is known to check the same"
	action := tool.ActionNamed(step.Uses).Check
	if action == nil || action.Exact == nil {
		return nil, inexact
	}
	for _, input := range step.With {
		if !action.Accounts(strings.ToLower(input.Name)) {
			return nil, " with " + input.Name + inexact
		}
	}
	if _, known := versionInRef(step); action.Exact.VersionInRef && !known {
		return nil, " at a commit whose version no comment gives"
	}
	line := action.Line(step.Input)
	script, err := shell.Parse(line)
	if err != nil || !expr.Known(line) || len(script.Commands) != 1 {
		return nil, inexact
	}
	command := script.Commands[0]
	for _, word := range command.Words {
		if !word.Literal || command.Env != nil || command.Context != 0 {
			return nil, inexact
		}
		words = append(words, word.Text)
	}
	for _, option := range action.Exact.Options {
		switch value, _ := step.Input(option.Input); {
		case value == "":
		case !expr.Known(value), len(strings.Fields(value)) != 1:
			return nil, inexact
		case option.Switch:
			words = append(words, option.Option)
		default:
			words = append(words, option.Option, strings.TrimSpace(value))
		}
	}
	if len(words) == 0 {
		return nil, inexact
	}
	return words, ""
}

// versionInRef returns the version of a step's action. For a commit, that is in the comment which update bots keep beside it.
func versionInRef(step *pipeline.Step) (version string, known bool) {
	const commitLength = 40
	uses := step.Node.Get("uses")
	_, ref, _ := strings.Cut(uses.String(), "@")
	if len(ref) != commitLength {
		return ref, true
	}
	_, after, _ := strings.Cut(uses.File.Text, ref)
	line, _, _ := strings.Cut(after, "\n")
	_, comment, _ := strings.Cut(line, "#")
	version = strings.TrimSpace(comment)
	return version, isNumber(strings.TrimPrefix(version, "v"))
}

// installedByAction returns the program of an exact call, with the version that its step asks for.
func (c *Catalog) installedByAction(step *pipeline.Step, call Call) tool.Installed {
	exact := tool.ActionNamed(step.Uses).Check.Exact
	installed := tool.Installed{Name: check.ProgramName(call.Args[0])}
	installed.Version, _ = step.Input("version")
	file, _ := step.Input("version-file")
	file = cmp.Or(file, exact.VersionFile)
	switch {
	case exact.VersionInRef:
		installed.Version, _ = versionInRef(step)
	case installed.Version == "" && file != "":
		text, _ := fs.ReadFile(c.fsys, path.Join(call.Dir, file)) // without the file, nothing is pinned
		installed.Version = versionOfProgram(string(text), installed.Name)
	}
	return installed
}

// versionOfProgram reads a program's pinned version from a manifest, .tool-versions or a file that holds nothing else.
func versionOfProgram(text, program string) string {
	pin := regexp.MustCompile(`(?:\A\s*|\b` + regexp.QuoteMeta(program) + `(?:/v\d+)?(?:\s*==\s*|[ \t]+))v?(\d+(?:\.\d+)+)`)
	if match := pin.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// behindGate returns the steps that a call stands for, if the leg has such a gate.
func (l *Leg) behindGate(call Call) (Span, bool) {
	span, clause := l.gated(call.Name)
	if clause != "" || call.Gate {
		return span, clause == ""
	}
	own, _ := span.call(call.Name)
	return span, own.id() == call.id()
}

// gatedChecks returns the leg's gates that can skip, but for those around other checks.
func (c *Catalog) gatedChecks(leg *Leg) (gates []Gate) {
	for i := range leg.Steps {
		if step := &leg.Steps[i]; step.Asks() != "" && step.Runs != expr.No {
			if gate, err := c.GateOf(leg, step.Asks()); err == nil && gate.Inner == nil {
				gates = append(gates, gate)
			}
		}
	}
	return gates
}
