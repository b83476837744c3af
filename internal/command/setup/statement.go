package setup

// A check in a pipeline, or whose output is kept or tested, can't skip by itself: the commands around it would
// see no output. The whole statement goes through hushrun instead, as the script of a new shell.

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
	"github.com/hushrun/hushrun/internal/script/shell"
	"github.com/hushrun/hushrun/internal/script/walk"
)

// statement is how a quoted site is written.
type statement struct {
	// from and to are offsets in the text of its source.
	from, to int
	// shell is the command that runs it, as in "bash -c", and quote is the character that goes around it.
	shell, quote string
}

// stepUse is a step as one leg runs it.
type stepUse struct {
	sequence *sequence
	index    int
}

func (u stepUse) step() *pipeline.Step { return &u.sequence.leg.Steps[u.index] }

// pickCompound wraps the statement that holds a call, or else its whole step. It returns why it did neither.
func (p *planner) pickCompound(c *call) string {
	if whole := p.quotedSite(c); whole != nil {
		return p.pickWhole(whole)
	}
	if c.sequence.leg.Provider == place.GitHub {
		return p.pickStep(stepUse{c.sequence, stepIndex(c.sequence.leg, c.Step)})
	}
	return c.streamsUsed()
}

// isCovered reports whether a call is part of a statement or step that is wrapped whole.
func (p *planner) isCovered(c *call) bool {
	return hasOwnGate(c.sequence.leg, c.Step) || slices.ContainsFunc(c.sequence.compounds, func(whole *call) bool {
		return whole.site.chosen && whole.from <= c.from && c.to <= whole.to
	})
}

// quotedSite returns the statement that holds a call, as one call with a site. It is nil unless a new shell can run that in every leg.
func (p *planner) quotedSite(c *call) *call {
	own, written, ok := p.statementAt(c)
	if !ok {
		return nil
	}
	at := position{file: c.Source.File.Path, node: c.Source.Start(), from: written.from, form: quoted}
	if p.sites[at] == nil {
		s := &site{position: at, statement: written}
		uses := p.stepUses[c.Step.Node]
		for _, use := range uses {
			if whole := p.sameStatement(use, written); whole != nil {
				s.calls = append(s.calls, whole)
			}
		}
		if len(s.calls) < len(uses) {
			return nil
		}
		p.addCompound(s)
	}
	return own.sequence.compoundAt(p.sites[at], own.from)
}

// addCompound makes a site of statements or steps known to the planner and to their sequences.
func (p *planner) addCompound(s *site) {
	p.sites[s.position] = s
	for _, c := range s.calls {
		c.site = s
		c.sequence.compounds = append(c.sequence.compounds, c)
	}
}

func (seq *sequence) compoundAt(s *site, from int) *call {
	return seq.compounds[slices.IndexFunc(seq.compounds, func(c *call) bool { return c.site == s && c.from == from })]
}

// sameStatement returns the call for a written statement in one use of its step, or nil.
func (p *planner) sameStatement(use stepUse, written statement) *call {
	for _, c := range use.sequence.calls {
		if c.Step != use.step() {
			continue
		}
		if whole, here, ok := p.statementAt(c); ok && here == written {
			return whole
		}
	}
	return nil
}

// statementAt finds the statement around a call of a step's own script.
func (p *planner) statementAt(c *call) (whole *call, written statement, ok bool) {
	script := c.Step.Script
	if c.Source == nil || c.Source.Style == document.SingleQuoted || c.Source.Style == document.DoubleQuoted {
		return nil, written, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, written, false
	}
	found := statementHolding(file.Stmts, c.Start)
	if found == nil || !isSimple(found) {
		return nil, written, false
	}
	start, end := spanOf(found)
	from, startsInText := c.Origin(start)
	to, endsInText := c.Origin(end)
	if !startsInText || !endsInText || !expr.Known(script[start:end]) {
		return nil, written, false
	}
	whole = c.sequence.join(func(part *call) bool { return part.Step == c.Step && start <= part.Start && part.Start < end })
	written = statement{from: from, to: to, shell: p.shellFor(c, script[:start], script[start:end])}
	written.quote = quoteFor(script[start:end], c.Source.Text[from:to])
	return whole, written, written.shell != "" && written.quote != "" && whole.seesItsVariables(found)
}

// join returns one call for the top-level calls that belong, which follow each other. It is nil if none does.
func (seq *sequence) join(belongs func(*call) bool) (whole *call) {
	for _, part := range seq.calls {
		if !belongs(part) {
			continue
		}
		if whole == nil {
			line := *part.Line
			line.Context = 0
			line.Output = ""
			whole = &call{Line: &line, sequence: seq, from: part.from, compound: true}
		}
		whole.to = part.to
		whole.Exports = whole.Exports || part.Exports
		whole.Context |= part.Context & (shell.Background | shell.Function)
	}
	return whole
}

// statementHolding returns the statement at an offset, taking && and || apart.
func statementHolding(statements []*syntax.Stmt, offset int) *syntax.Stmt {
	for _, s := range statements {
		if start, end := spanOf(s); offset < start || offset >= end {
			continue
		}
		if list, ok := s.Cmd.(*syntax.BinaryCmd); ok && (list.Op == syntax.AndStmt || list.Op == syntax.OrStmt) && !s.Background {
			return statementHolding([]*syntax.Stmt{list.X, list.Y}, offset)
		}
		return s
	}
	return nil
}

// spanOf returns a statement's offsets, without a semicolon after it.
func spanOf(s *syntax.Stmt) (start, end int) {
	if s.Cmd != nil {
		end = int(s.Cmd.End().Offset())
	}
	for _, redirect := range s.Redirs {
		end = max(end, int(redirect.End().Offset()))
	}
	return int(s.Pos().Offset()), end
}

// isSimple reports whether a statement holds only programs, pipes, substitutions and redirections.
// Such a one means the same in a new shell, and changes nothing in the old one.
func isSimple(statement *syntax.Stmt) bool {
	for node := range syntax.Preorder(statement) {
		switch n := node.(type) {
		case *syntax.Stmt:
			call, isCall := n.Cmd.(*syntax.CallExpr)
			list, isList := n.Cmd.(*syntax.BinaryCmd)
			isPlain := isCall && len(call.Args) > 0 || isList && list.Op == syntax.Pipe
			if n.Negated || n.Background || !isPlain {
				return false
			}
		case *syntax.Redirect:
			if n.Hdoc != nil {
				return false
			}
		}
	}
	return true
}

// seesItsVariables reports whether a new shell would have every variable that a statement uses, with a value that the files give.
func (c *call) seesItsVariables(statement *syntax.Stmt) bool {
	for node := range syntax.Preorder(statement) {
		if use, ok := node.(*syntax.ParamExp); ok {
			if value, set := c.first().Lookup(use.Param.Value); !set || !expr.Known(value) {
				return false
			}
		}
	}
	isFunction := func(cmd command) bool {
		return cmd.Line.Outer == nil && cmd.role == walk.Neutral && cmd.Kind != walk.Inert && cmd.tool.Names == nil && cmd.Kind != walk.Followed
	}
	return !slices.ContainsFunc(c.commands(), isFunction)
}

// quoteFor returns the quote that keeps a statement as it is, or "". written is its text with expressions in it.
func quoteFor(text, written string) string {
	switch {
	case !strings.Contains(text+written, "'"):
		return "'"
	case !strings.ContainsAny(text, "\"$`\\") && !strings.Contains(written, `"`):
		return `"`
	}
	return ""
}

// shellFor returns the command that runs a statement as its step's shell would, or "" if that isn't sure.
// before is the step's script ahead of it.
func (p *planner) shellFor(c *call, before, text string) string {
	leg := c.sequence.leg
	root := p.document(leg.Node.File.Path)
	pipes := strings.Contains(text, "|")
	if strings.Contains(before, "set +") || strings.Contains(before, "shopt") {
		return ""
	}
	if leg.Provider == place.GitLab {
		top := p.document(leg.Workflow)
		image := cmp.Or(leg.Node.Get("image"), top.Get("default", "image"), top.Get("image"))
		return gitLabShell(cmp.Or(image.String(), image.Get("name").String()), text, pipes)
	}
	named := cmp.Or(c.Step.Node.Get("shell"), leg.Node.Get("defaults", "run", "shell"), root.Get("defaults", "run", "shell")).String()
	hasBash := leg.Platform != "" && !strings.HasPrefix(leg.Platform, "windows") && !leg.Node.Get("container").Set()
	switch {
	case !hasBash, named != "" && named != "bash", strings.ContainsAny(text, "$`"): // actionlint objects to $ between single quotes
		return ""
	case pipes && (named == "bash" || strings.Contains(before, "pipefail")):
		return "bash -o pipefail -c"
	}
	return "bash -c"
}

// gitLabShell is shellFor on GitLab, whose runner uses bash if the image has it, and pipefail.
func gitLabShell(image, text string, pipes bool) string {
	name, tag, _ := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":")
	_, notPOSIX := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(text), "")
	isAlpine := mentions(name+" "+tag, "alpine")
	hasBash := !isAlpine && !strings.Contains(tag, "$") &&
		hasWord([]string{name}, "debian", "ubuntu", "fedora", "golang", "node", "python", "ruby", "rust", "php", "maven", "gradle")
	program := "sh"
	switch {
	case image == "" || hasBash:
		program = "bash"
	case notPOSIX != nil, strings.Contains(text, "{"), pipes && !isAlpine:
		return ""
	}
	if pipes {
		return program + " -o pipefail -c"
	}
	return program + " -c"
}
