package expr

import (
	"regexp"
	"strings"
)

// Rule evaluates the if of a GitLab rule. variable returns a variable's
// value, nil if it is unset, or a mark.
func Rule(text string, variable func(name string) Value) Truth {
	p := ruleParser{scanner{rest: text}, variable}
	truth := p.or()
	if !p.finished() {
		return Maybe
	}
	return truth
}

// Matches says whether text matches a /pattern/ with optional flags.
func Matches(text, pattern string) Truth {
	end := strings.LastIndexByte(pattern, '/')
	if !Known(text+pattern) || end < 1 || pattern[0] != '/' {
		return Maybe
	}
	source := pattern[1:end]
	if flags := pattern[end+1:]; flags != "" {
		source = "(?" + flags + ")" + source
	}
	re, err := regexp.Compile(source) // GitLab uses RE2 too
	if err != nil {
		return Maybe
	}
	return If(re.MatchString(text))
}

type ruleParser struct {
	scanner
	variable func(string) Value
}

func (p *ruleParser) or() Truth {
	truth := p.and()
	for p.take("||") {
		truth = max(truth, p.and())
	}
	return truth
}

func (p *ruleParser) and() Truth {
	truth := p.test()
	for p.take("&&") {
		truth = min(truth, p.test())
	}
	return truth
}

func (p *ruleParser) test() Truth {
	defer p.leave()
	switch {
	case !p.enter():
		return Maybe
	case p.take("!"):
		return p.test().Not()
	case p.take("("):
		defer p.expect(")")
		return p.or()
	}
	left := p.operand()
	op := p.takeAny("==", "!=", "=~", "!~")
	if op == "" {
		return Truthy(left)
	}
	truth := Maybe
	if right := p.operand(); op[1] == '~' {
		truth = Matches(Text(left), Text(right))
	} else if MarksOf(left, right) == "" {
		truth = If(left == right)
	}
	if op[0] == '!' {
		return truth.Not()
	}
	return truth
}

func (p *ruleParser) operand() Value {
	switch token := p.takeAny("$", `"`, "'", "/", "null"); token {
	case "$":
		return p.variable(p.name(""))
	case `"`, "'":
		return p.until(token)
	case "/":
		var pattern strings.Builder
		for escaped := true; escaped && !p.failed; {
			part := p.until("/")
			pattern.WriteString(part + "/")
			escaped = strings.HasSuffix(part, `\`)
		}
		rest := strings.TrimLeft(p.rest, "ismU")
		pattern.WriteString(p.rest[:len(p.rest)-len(rest)])
		p.rest = rest
		return "/" + pattern.String()
	case "":
		p.fail()
	}
	return nil
}
