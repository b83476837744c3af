package pipeline

import (
	"slices"
	"strings"
)

// A gate is a pair of steps, `hushrun gate NAME` and `hushrun record NAME`. The first has the id
// that GateID gives, and each step between them runs unless that one's output says to skip.

const (
	gateOpening = "steps.hushrun-"
	gateClosing = ".outputs.skip != 'true'"
)

// GateID returns the id of the step that asks a gate.
func GateID(name string) string { return "hushrun-" + name }

// Gated returns a step's condition with a gate's in front of it.
func Gated(name, condition string) string {
	own := gateOpening + name + gateClosing
	if condition == "" {
		return own
	}
	return own + " && (" + condition + ")"
}

// Ungated splits a step's condition into the names of its gates and what it asks besides, without ${{ }}.
func Ungated(condition string) (gates []string, rest string) {
	rest = strings.TrimSpace(condition)
	if inner, ok := strings.CutPrefix(rest, "${{"); ok && strings.Index(inner, "}}") == len(inner)-len("}}") {
		rest = strings.TrimSpace(strings.TrimSuffix(inner, "}}"))
	}
	for strings.HasPrefix(rest, gateOpening) {
		name, after, found := strings.Cut(rest[len(gateOpening):], gateClosing)
		inner, joined := strings.CutPrefix(after, " && (")
		if !found || strings.ContainsAny(name, " .") || after != "" && (!joined || !endsWithItsBracket(inner)) {
			break
		}
		gates = append(gates, name)
		rest = strings.TrimSpace(strings.TrimSuffix(inner, ")"))
	}
	return gates, rest
}

// endsWithItsBracket reports whether the bracket that was opened before text is closed by its last character.
func endsWithItsBracket(text string) bool {
	depth := 1
	quoted := false
	for i, c := range text {
		switch {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
		if depth == 0 {
			return i == len(text)-1
		}
	}
	return false
}

// Asks returns the name of the gate that a step asks, or "".
func (s *Step) Asks() string { return s.hushrunOperand("gate") }

// Records returns the name of the gate whose result a step records, or "".
func (s *Step) Records() string { return s.hushrunOperand("record") }

func (s *Step) hushrunOperand(verb string) string {
	if !strings.Contains(s.Script, "hushrun "+verb+" ") || strings.Contains(strings.TrimSpace(s.Script), "\n") {
		return ""
	}
	words := strings.Fields(s.Script)
	if i := slices.Index(words, verb); i > 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}

// Input returns what an action is given for one of its inputs.
func (s *Step) Input(name string) (value string, given bool) {
	i := slices.IndexFunc(s.With, func(v Variable) bool { return strings.EqualFold(v.Name, name) })
	if i < 0 {
		return "", false
	}
	return s.With[i].Value, true
}
