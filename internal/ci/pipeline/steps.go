package pipeline

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
)

// block is what the steps of a job or a composite action have in common.
type block struct {
	outer    Step
	defaults *document.Node
	contexts *expr.Contexts
	depth    int
}

// steps appends a job's or a composite action's steps to the leg.
func (w *workflowReader) steps(leg *Leg, list *document.Node, b block) {
	outputs := expr.Object{expr.Rest: expr.Varying}
	named := len(outputs)
	leg.Steps = slices.Grow(leg.Steps, len(list.List()))
	for _, n := range list.List() {
		if !w.left.spend() {
			return
		}
		if len(outputs) > named {
			named = len(outputs)
			b.contexts = b.contexts.With("steps", maps.Clone(outputs))
		}
		own := variables(n.Get("env"), b.contexts)
		contexts := withEnv(b.contexts, own)
		step := Step{Node: n, If: b.outer.If, Env: append(slices.Clip(b.outer.Env), own...), contexts: contexts}
		gates, condition := Ungated(n.Get("if").String())
		step.Written = cmp.Or(b.outer.Written, n)
		step.Gates = slices.Concat(b.outer.Gates, gates)
		truth, varies := w.condition(condition, contexts)
		step.Runs = min(truth, b.outer.Runs)
		if varies {
			step.If += condition + "\n"
		}
		uses := n.Get("uses").String()
		switch dir, isLocal := LocalPath(uses); {
		case n.Get("run").Set():
			step.script(b.defaults)
		case isLocal && w.composite(leg, dir, step, b.depth):
			continue
		case uses != "":
			step.Uses, _, _ = strings.Cut(uses, "@")
			if image, ok := strings.CutPrefix(step.Uses, "docker://"); ok {
				image, _, _ = strings.Cut(image, ":")
				step.Uses = "docker://" + image
			}
			step.With = variables(n.Get("with"), contexts)
		default:
			step.Unread = "has a step of a kind that hushrun doesn't know"
			// Commands that it holds still show where checks run.
			leg.Steps = append(leg.Steps, step)
			for _, nested := range n.Entries {
				if nested.Is(document.List) && b.depth < maxNesting {
					w.steps(leg, nested, block{step, b.defaults, contexts, b.depth + 1})
				}
			}
			continue
		}
		leg.Steps = append(leg.Steps, step)
		switch id := n.Get("id").String(); {
		case id == "":
		case strings.Contains(step.Script, " ready") && strings.Contains(step.Script, "--job"):
			// What matters is the course of the job when it doesn't skip.
			outputs[id] = expr.Object{expr.Rest: expr.Opaque, "outputs": expr.Object{"skip": "false"}}
		case strings.HasPrefix(step.Uses, "actions/cache"), strings.HasPrefix(step.Uses, "actions/setup-"), step.outputsFollowFiles():
			outputs[id] = expr.Opaque
		}
	}
}

// script fills in a run step.
func (s *Step) script(defaults *document.Node) {
	setting := func(key string) string {
		return expr.Text(valueOf(cmp.Or(s.Node.Get(key), defaults.Get(key)), s.contexts))
	}
	s.Source, s.Dir = s.Node.Get("run"), setting("working-directory")
	s.Script = expr.Text(expr.Expand(s.Source.Text, s.contexts))
	// PowerShell and cmd spell a simple command as sh does; the rest of them reads as unknown commands.
	s.Shell, _, _ = strings.Cut(setting("shell"), " ")
	if s.Shell != "" && !shell.IsShell(s.Shell) && !slices.Contains([]string{"pwsh", "powershell", "cmd"}, check.ProgramName(s.Shell)) {
		s.Unread = "has a step in " + expr.Show(s.Shell)
	}
}

// composite appends the steps of the local action in dir, if it is a composite one.
func (w *workflowReader) composite(leg *Leg, dir string, step Step, depth int) bool {
	file := w.File(path.Join(dir, "action.yml"))
	if file == nil {
		file = w.File(path.Join(dir, "action.yaml"))
	}
	if file == nil {
		return false
	}
	leg.Files = append(slices.Clip(leg.Files), file)
	root := w.root(file.Path)
	if root.Get("runs", "using").String() != "composite" || depth == maxNesting {
		return false
	}
	given := inputs(root.Get("inputs"), step.Node.Get("with"), step.contexts)
	for name, value := range given {
		given[name] = expr.Text(value) // an action's inputs are all strings
	}
	github, _ := step.contexts.Get("github").(expr.Object)
	github = maps.Clone(github)
	github["action_path"] = expr.Root + "/" + dir
	contexts := step.contexts.With("inputs", given).With("github", github).With("steps", expr.Varying)
	w.steps(leg, root.Get("runs", "steps"), block{step, nil, contexts, depth + 1})
	return true
}
