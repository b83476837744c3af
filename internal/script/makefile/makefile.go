// Package makefile reads the explicit rules and plain variables of a Makefile.
// Functions, and whatever a conditional decides, read as expr.Varying.
package makefile

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
)

const (
	maxFiles = 32
	// maxExpansions and maxText bound one line, since variables can double at each step.
	maxExpansions = 500
	maxText       = 64 << 10
)

// Makefile is a file and those that it includes.
type Makefile struct {
	// Files lists those that were read.
	Files []string
	// Targets lists the explicit targets in order. The first is the default.
	Targets []string
	Rules   map[string]*Rule
	// Exports names the variables that recipes get in their environment.
	Exports []string
	// Partial says that something unread may add rules, variables or exports.
	Partial bool
	// OneShell says that a recipe's lines share a shell.
	OneShell bool

	patterns  []string
	variables map[string]variable
	// written holds every text that a variable's value may rest on: its assignments, and the conditions around them.
	written map[string][]string
	// possible holds the values that a define or a conditional may give a variable.
	possible map[string][]string
}

// Rule is what makes one target. Its text is as written.
type Rule struct {
	Prerequisites string
	Recipe        []string
	// Conditions are those that decide part of it.
	Conditions []string
	// Local names the variables that are set for this target alone.
	Local []string
}

type variable struct {
	text string
	weak bool // set with ?=, so the environment wins
}

// Read reads the named Makefile in dir, or make's default one. It returns nil if there is none.
func Read(fsys fs.FS, dir, name string) *Makefile {
	names := []string{name}
	if name == "" {
		names = []string{"GNUmakefile", "makefile", "Makefile"}
	}
	for _, name := range names {
		if file, err := document.Read(fsys, path.Join(dir, name)); err == nil {
			m := &Makefile{
				Rules: map[string]*Rule{}, variables: map[string]variable{}, written: map[string][]string{}, possible: map[string][]string{},
			}
			(&parser{Makefile: m, fsys: fsys, dir: dir}).file(file)
			return m
		}
	}
	return nil
}

type parser struct {
	*Makefile
	fsys    fs.FS
	dir     string
	current []*Rule
	// conditions are those that are open. defining names the variable of an open define, and body holds its lines so far.
	conditions, body []string
	defining         string
}

func (p *parser) file(file *document.File) {
	p.Files = append(p.Files, file.Path)
	text := strings.ReplaceAll(strings.TrimPrefix(file.Text, "\ufeff"), "\r\n", "\n")
	text = strings.NewReplacer("\\\n\t", " ", "\\\n", " ").Replace(text)
	for line := range strings.SplitSeq(text, "\n") {
		recipe, isRecipe := strings.CutPrefix(line, "\t")
		switch {
		case p.defining != "" && strings.TrimSpace(line) == "endef":
			p.possible[p.defining] = append(p.possible[p.defining], strings.Join(p.body, "\n"))
			p.defining, p.body = "", nil
		case p.defining != "":
			p.note(p.defining, line)
			p.body = append(p.body, TrimPrefixes(line))
		case isRecipe && p.current != nil:
			for _, rule := range p.current {
				rule.Recipe = append(rule.Recipe, recipe)
				rule.Conditions = append(rule.Conditions, p.conditions...)
			}
		default:
			line, _, _ = strings.Cut(line, "#")
			p.line(strings.TrimSpace(line))
		}
	}
}

func (p *parser) line(line string) {
	if line == "" {
		return
	}
	first := line[:strings.IndexAny(line+" ", " \t(")]
	rest := strings.TrimSpace(line[len(first):])
	switch first {
	case "unexport":
	case "ifeq", "ifneq":
		p.conditions = append(p.conditions, rest)
	case "ifdef", "ifndef":
		p.conditions = append(p.conditions, "$("+rest+")")
	case "else":
		if last := len(p.conditions) - 1; last >= 0 {
			p.conditions[last] += " " + rest
		}
	case "endif":
		p.conditions = p.conditions[:max(0, len(p.conditions)-1)]
	case "define":
		p.defining = strings.TrimRight(rest, " :=")
		p.variables[p.defining] = variable{text: expr.Varying}
	case "include", "-include", "sinclude":
		for name := range strings.FieldsSeq(p.Expand(rest, "", nil)) {
			file, err := document.Read(p.fsys, path.Join(p.dir, name))
			if err != nil || len(p.Files) > maxFiles {
				p.Partial = true
			} else {
				p.file(file)
			}
		}
	case "override":
		p.assign(rest)
	case "export":
		if name, ok := p.assign(rest); ok {
			rest = name
		}
		p.Exports = append(p.Exports, strings.Fields(rest)...)
		p.Partial = p.Partial || rest == ""
	default:
		if _, ok := p.assign(line); !ok {
			p.rule(line)
		}
	}
}

// assign reads NAME = value and its kin.
func (p *parser) assign(line string) (name string, ok bool) {
	left, text, ok := strings.Cut(line, "=")
	name = strings.TrimSpace(strings.TrimRight(left, ":?+!"))
	if !ok || strings.Contains(name, ":") {
		return "", false
	}
	old, defined := p.variables[name]
	v := variable{text: strings.TrimSpace(text)}
	operator := left[len(strings.TrimRight(left, ":?+!")):]
	if operator == "!" {
		text = "$(shell " + text + ")"
	}
	p.note(name, text)
	switch {
	case operator == "!", len(p.conditions) > 0, len(old.text) > maxText:
		v.text = expr.Varying
		p.possible[name] = append(p.possible[name], strings.TrimSpace(text))
		if defined && old.text != expr.Varying {
			p.possible[name] = append(p.possible[name], old.text)
		}
	case operator == "?" && defined:
		v = old
	case operator == "?":
		v.weak = true
	case operator == "+":
		v.text = strings.TrimSpace(old.text + " " + v.text)
	case operator != "":
		v.text = strings.ReplaceAll(v.text, "$("+name+")", old.text)
	}
	p.variables[name] = v
	p.current = nil
	return name, true
}

// note keeps a text that a variable's value may rest on.
func (p *parser) note(name, text string) {
	p.written[name] = append(append(p.written[name], text), p.conditions...)
}

func (p *parser) rule(line string) {
	targets, rest, ok := strings.Cut(line, ":")
	p.current = []*Rule{}
	if !ok {
		p.Partial = p.Partial || strings.Contains(line, "eval")
		return
	}
	rest, recipe, hasRecipe := strings.Cut(strings.TrimPrefix(rest, ":"), ";")
	for target := range strings.FieldsSeq(p.Expand(targets, "", nil)) {
		p.OneShell = p.OneShell || target == ".ONESHELL"
		p.Partial = p.Partial || target == ".EXPORT_ALL_VARIABLES"
		rule := p.Rules[target]
		if rule == nil {
			rule = &Rule{}
			p.Rules[target] = rule
			if strings.Contains(target, "%") {
				p.patterns = append(p.patterns, target)
			} else if target[0] != '.' {
				p.Targets = append(p.Targets, target)
			}
		}
		if left, text, assigns := strings.Cut(rest, "="); assigns && !strings.Contains(left, "$") {
			name := strings.Trim(left, " \t:?+")
			rule.Local = append(rule.Local, name)
			p.note(strings.TrimPrefix(name, "export "), text)
			continue
		}
		rule.Prerequisites += " " + strings.ReplaceAll(rest, "|", " ")
		rule.Conditions = append(rule.Conditions, p.conditions...)
		if hasRecipe {
			rule.Recipe = append(rule.Recipe, recipe)
		}
		p.current = append(p.current, rule)
	}
}

// Outside looks up a variable that the Makefile doesn't set itself. overrides
// is true for one on make's command line.
type Outside func(name string) (value string, set, overrides bool)

// Expand fills in the variables of a line that belongs to target.
func (m *Makefile) Expand(text, target string, outside Outside) string {
	e := expander{Makefile: m, target: target, outside: outside, left: maxExpansions}
	return e.expand(text)
}

// TrimPrefixes returns a recipe's line without the marks that tell make to keep quiet or to ignore a failure.
func TrimPrefixes(line string) string { return strings.TrimLeft(line, "@-+ \t") }

// setByMake are the variables that have a value without an assignment.
var setByMake = []string{"<", "^", "*", "?", "CURDIR", "PWD", "HOME", "PATH", "CC", "CXX", "RM"}

type expander struct {
	*Makefile
	target  string
	outside Outside
	left    int
	// guess is nil unless what varies is to be guessed.
	guess *guess
}

func (e *expander) expand(text string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "$")
		out.WriteString(before)
		if rest == "" {
			return out.String()
		}
		e.left--
		if e.left < 0 || out.Len() > maxText {
			return expr.Varying
		}
		var name string
		name, text = reference(rest)
		out.WriteString(e.value(name))
	}
}

// reference splits the text after a $ into the name or call that it refers to, and what follows.
func reference(text string) (inside, after string) {
	bracket := strings.IndexByte("({", text[0])
	if bracket < 0 {
		return text[:1], text[1:]
	}
	end := 1
	for depth := 1; depth > 0 && end < len(text); end++ {
		switch text[end] {
		case text[0]:
			depth++
		case ")}"[bracket]:
			depth--
		}
	}
	return text[1:max(1, end-1)], text[end:]
}

func (e *expander) value(name string) string {
	if value, guessed := e.guessed(name); guessed {
		return value
	}
	switch rule := e.Rules[e.target]; {
	case name == "$":
		return "$"
	case name == "@":
		return e.target
	case (strings.HasPrefix(name, "info ") || strings.HasPrefix(name, "warning ")) && !strings.Contains(name, "$"):
		return "" // they only print
	case name == "MAKE":
		return "make"
	case strings.ContainsAny(name, " :$"), rule != nil && slices.Contains(rule.Local, name):
		return expr.Varying
	case slices.Contains(setByMake, name) && e.variables[name].text == "":
		return expr.Opaque
	}
	v, defined := e.variables[name]
	if e.outside != nil {
		if value, set, overrides := e.outside(name); overrides || set && (!defined || v.weak) {
			return value
		}
	}
	return e.expand(v.text)
}
