package makefile

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/script/expr"
)

// maxGuesses is how many of a conditional's arms are tried.
const maxGuesses = 3

// guess is one way for a line to turn out.
type guess struct {
	// arm is which value is taken wherever there are several.
	arm int
	// bound holds the parameters of the calls and loops that are open.
	bound map[string]string
}

// Guesses returns what a recipe's line may become, where Expand can only say that it varies.
// It fills in call, if, foreach, shell, and the variables that a define or a conditional sets.
func (m *Makefile) Guesses(text, target string, outside Outside) (lines []string) {
	if !strings.Contains(m.Expand(text, target, outside), expr.Varying) {
		return nil
	}
	for arm := range maxGuesses {
		e := expander{Makefile: m, target: target, outside: outside, left: maxExpansions, guess: &guess{arm, map[string]string{}}}
		lines = append(lines, TrimPrefixes(e.expand(text)))
	}
	return slices.Compact(lines)
}

// guessed returns one of the values that a reference may have, if it is of a kind that is guessed.
func (e *expander) guessed(reference string) (value string, ok bool) {
	if e.guess == nil {
		return "", false
	}
	if value, isBound := e.guess.bound[reference]; isBound {
		return value, true
	}
	function, rest, _ := strings.Cut(reference, " ")
	args := arguments(rest)
	oneOf := func(texts []string) string { return e.expand(texts[min(e.guess.arm, len(texts)-1)]) }
	switch {
	case e.possible[reference] != nil:
		return oneOf(e.possible[reference]), true
	case function == "if" && len(args) > 1:
		return oneOf(args[1:]), true
	case function == "or":
		return oneOf(args), true
	case function == "foreach" && len(args) == 3:
		return e.expandWith(map[string]string{strings.TrimSpace(args[0]): expr.Opaque}, args[2]), true
	case function == "call":
		parameters := map[string]string{}
		for i, arg := range args {
			parameters[strconv.Itoa(i)] = e.expand(arg)
		}
		return e.expandWith(parameters, "$("+strings.TrimSpace(parameters["0"])+")"), true
	case function == "shell":
		command := strings.TrimSpace(e.expand(rest))
		if words := strings.Fields(strings.Replace(command, "command -v ", "which ", 1)); len(words) > 1 && words[0] == "which" {
			return words[1], true
		}
		return "$(" + command + ")", true
	}
	return "", false
}

func (e *expander) expandWith(parameters map[string]string, text string) string {
	outer := e.guess.bound
	e.guess.bound = maps.Clone(outer)
	maps.Copy(e.guess.bound, parameters)
	text = e.expand(text)
	e.guess.bound = outer
	return text
}

// arguments splits a function's text at the commas that are outside any brackets.
func arguments(text string) (args []string) {
	depth, start := 0, 0
	for i, r := range text {
		switch {
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth--
		case r == ',' && depth == 0:
			args = append(args, text[start:i])
			start = i + 1
		}
	}
	return append(args, text[start:])
}

// PatternsFor returns the pattern rules' targets, such as lint-%, that match a target.
func (m *Makefile) PatternsFor(target string) (matching []string) {
	for _, pattern := range m.patterns {
		prefix, suffix, _ := strings.Cut(pattern, "%")
		if rest, found := strings.CutPrefix(target, prefix); found && strings.HasSuffix(rest, suffix) {
			matching = append(matching, pattern)
		}
	}
	return matching
}
