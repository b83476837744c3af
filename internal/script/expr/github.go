package expr

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxExpression is GitHub's own limit on an expression's length.
	maxExpression = 21000
	maxNesting    = 50
	// maxText bounds a computed string, since values can double at each step.
	maxText = 256 << 10
)

// Contexts holds what an expression can name, such as github and matrix. It never changes.
type Contexts struct {
	name  string
	value Value
	outer *Contexts
}

// With returns the contexts with one added or replaced.
func (c *Contexts) With(name string, value Value) *Contexts { return &Contexts{name, value, c} }

// Get returns a context. One that wasn't given, such as vars or needs, is Varying.
func (c *Contexts) Get(name string) Value {
	for ; c != nil; c = c.outer {
		if c.name == name {
			return c.value
		}
	}
	return Varying
}

// cut splits text around its first ${{ }}, whose strings may hold braces.
func cut(text string) (before, expression, after string, found bool) {
	before, rest, found := strings.Cut(text, "${{")
	quoted := false
	for i := 0; i < len(rest); i++ {
		quoted = quoted != (rest[i] == '\'')
		if !quoted && strings.HasPrefix(rest[i:], "}}") {
			return before, rest[:i], rest[i+2:], true
		}
	}
	return before, "", "", found
}

// Expand returns the value of a workflow's string: its expression's, if it is
// all one expression, and otherwise the text with each expression filled in.
func Expand(text string, contexts *Contexts) Value {
	if before, expression, after, found := cut(text); !found {
		return text
	} else if before == "" && strings.TrimSpace(after) == "" {
		return evaluate(expression, contexts)
	}
	var out strings.Builder
	for out.Len() <= maxText {
		before, expression, after, found := cut(text)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		out.WriteString(Text(evaluate(expression, contexts)))
		text = after
	}
	return Varying
}

// Origin maps a byte offset in Expand's text back to the string as written.
// ok is false inside what an expression gave.
func Origin(text string, contexts *Contexts, offset int) (written int, ok bool) {
	for rest := text; ; {
		before, expression, after, found := cut(rest)
		if offset <= len(before) || !found {
			return len(text) - len(rest) + offset, offset <= len(before)
		}
		offset -= len(before) + len(Text(evaluate(expression, contexts)))
		if offset < 0 {
			return 0, false
		}
		rest = after
	}
}

// Condition returns the value of an if, on the course where no step fails.
func Condition(text string, contexts *Contexts) Value {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return true
	case strings.Contains(text, "${{"):
		return Expand(text, contexts)
	}
	return evaluate(text, contexts)
}

// evaluate gives Varying for an expression that it can't read.
func evaluate(expression string, contexts *Contexts) Value {
	if len(expression) > maxExpression {
		return Varying
	}
	p := parser{scanner: scanner{rest: expression}, contexts: contexts}
	value := p.or()
	if !p.finished() {
		return Varying
	}
	return value
}

type parser struct {
	scanner
	contexts *Contexts
}

func (p *parser) or() Value {
	value := p.and()
	for p.take("||") {
		value = either(value, p.and(), Yes)
	}
	return value
}

func (p *parser) and() Value {
	value := p.comparison()
	for p.take("&&") {
		value = either(value, p.comparison(), No)
	}
	return value
}

// either returns a if its truth is the one that ends the evaluation, and else b.
func either(a, b Value, ends Truth) Value {
	switch Truthy(a) {
	case ends:
		return a
	case ends.Not():
		return b
	}
	result := hazy{MarksOf(a, b), Maybe}
	if Truthy(b) == ends {
		result.truth = ends
	}
	return result
}

func (p *parser) comparison() Value {
	value := p.unary()
	for {
		op := p.takeAny("==", "!=", "<=", ">=", "<", ">")
		if op == "" {
			return value
		}
		value = compare(op, value, p.unary())
	}
}

func (p *parser) unary() Value {
	defer p.leave()
	if !p.enter() {
		return nil
	}
	if p.take("!") {
		value := p.unary()
		if truth := Truthy(value); truth != Maybe {
			return truth == No
		}
		return MarksOf(value)
	}
	for value := p.primary(); ; {
		switch {
		case p.takeAny(".*", "[*]") != "":
			value = Marks(Opaque + MarksOf(value))
		case p.take("."):
			value = property(value, p.name("-"))
		case p.take("["):
			value = property(value, p.or())
			p.expect("]")
		default:
			return value
		}
	}
}

func (p *parser) primary() Value {
	if p.take("(") {
		defer p.expect(")")
		return p.or()
	}
	if p.take("'") {
		text := p.until("'")
		for strings.HasPrefix(p.rest, "'") && p.take("'") {
			text += "'" + p.until("'")
		}
		return text
	}
	if p.rest != "" && strings.IndexByte("-0123456789", p.rest[0]) >= 0 {
		n, err := strconv.ParseFloat(p.name("-+."), 64)
		p.failed = p.failed || err != nil
		return n
	}
	switch name := strings.ToLower(p.name("-")); {
	case name == "null":
		return nil
	case name == "true", name == "false":
		return name == "true"
	case p.take("("):
		var args []Value
		for !p.failed && !p.take(")") {
			if len(args) > 0 {
				p.expect(",")
			}
			args = append(args, p.or())
		}
		return call(name, args)
	default:
		return p.contexts.Get(name)
	}
}

func call(name string, args []Value) Value {
	switch {
	case name == "success", name == "always":
		return true
	case name == "failure", name == "cancelled":
		return false
	case name == "hashfiles":
		return Opaque
	case len(args) == 0:
		return Varying
	case name == "tojson":
		return JSON(args[0])
	case name == "format":
		return format(Text(args[0]), args[1:])
	case MarksOf(args...) != "":
		return MarksOf(args...)
	case name == "fromjson":
		var value Value
		if json.Unmarshal([]byte(Text(args[0])), &value) == nil {
			return value
		}
	case name == "join":
		return join(args)
	case len(args) == 2:
		return search(name, args[0], args[1])
	}
	return Varying
}

func search(name string, in, sought Value) Value {
	if list, ok := in.([]Value); ok && name == "contains" {
		return slices.ContainsFunc(list, func(item Value) bool { return compare("==", item, sought) == true })
	}
	text, part := strings.ToUpper(Text(in)), strings.ToUpper(Text(sought))
	switch name {
	case "contains":
		return strings.Contains(text, part)
	case "startswith":
		return strings.HasPrefix(text, part)
	case "endswith":
		return strings.HasSuffix(text, part)
	}
	return Varying
}

func join(args []Value) Value {
	list, ok := args[0].([]Value)
	if !ok {
		return Text(args[0])
	}
	separator := ","
	if len(args) > 1 {
		separator = Text(args[1])
	}
	if len(separator)*len(list) > maxText {
		return Varying
	}
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = Text(item)
	}
	return strings.Join(texts, separator)
}

func format(pattern string, args []Value) Value {
	pairs := []string{"{{", "{", "}}", "}"}
	size := 0
	for i, arg := range args {
		slot := "{" + strconv.Itoa(i) + "}"
		text := Text(arg)
		pairs = append(pairs, slot, text)
		size += len(text) * strings.Count(pattern, slot)
	}
	if size > maxText {
		return Varying
	}
	return strings.NewReplacer(pairs...).Replace(pattern)
}
