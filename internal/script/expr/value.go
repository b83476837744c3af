// Package expr evaluates GitHub's ${{ }} expressions and GitLab's rules, as
// far as files alone can. What they can't tell is carried as a mark.
package expr

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// A mark stands in a string for text that the files don't give. Marks are
// Unicode noncharacters, so they pass through concatenation and shell parsing
// like any letter, and whatever a marked value reaches is marked too.
const (
	Opaque  = "\ufdd0" // the same in every run of a place
	Varying = "\ufdd1" // may change between runs with no file changing
	Secret  = "\ufdd2"
	Root    = "\ufdd3" // the path of the checkout
	Leg     = "\ufdd4" // toJSON of a matrix that is made at run time

	marks = Opaque + Varying + Secret + Root + Leg
)

// Known reports whether text holds no mark.
func Known(text string) bool { return Marks(text) == "" }

// Marks returns the marks in text, each once.
func Marks(text string) string {
	const size = len(Opaque) // every mark is as long, and starts with the same byte
	found := ""
	for {
		i := strings.IndexByte(text, Opaque[0])
		if i < 0 || i+size > len(text) {
			return found
		}
		if mark := text[i : i+size]; strings.Contains(marks, mark) && !strings.Contains(found, mark) {
			found += mark
		}
		text = text[i+1:]
	}
}

// Show replaces each mark with an ellipsis.
func Show(text string) string {
	if Known(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(marks, r) {
			return '…'
		}
		return r
	}, text)
}

// Truth is a three-valued answer. min is "and", and max is "or".
type Truth int

// The answers.
const (
	No Truth = iota
	Maybe
	Yes
)

// Not returns the opposite answer.
func (t Truth) Not() Truth { return Yes - t }

// If returns Yes or No.
func If(b bool) Truth {
	if b {
		return Yes
	}
	return No
}

// Value is nil, a bool, a float64, a string, a []Value or an Object.
type Value = any

// Object is a map whose names match in any case. The name Rest gives the
// value of every name that it lacks.
type Object = map[string]Value

// Rest is the name under which an Object keeps its default.
const Rest = "\x00"

// hazy is an unknown value that may still be known to be true or false.
type hazy struct {
	marks string
	truth Truth
}

// MarshalText keeps the marks of a value that is written as JSON.
func (h hazy) MarshalText() ([]byte, error) { return []byte(h.marks), nil }

// MarksOf returns the marks anywhere in the values.
func MarksOf(values ...Value) string {
	found := ""
	for _, value := range values {
		switch v := value.(type) {
		case string:
			found += Marks(v)
		case hazy:
			found += v.marks
		case []Value:
			found += MarksOf(v...)
		case Object:
			for _, item := range v {
				found += MarksOf(item)
			}
		}
	}
	return Marks(found)
}

// Truthy says whether a value counts as true.
func Truthy(value Value) Truth {
	switch v := value.(type) {
	case nil:
		return No
	case bool:
		return If(v)
	case float64:
		return If(v != 0 && !math.IsNaN(v))
	case hazy:
		return v.truth
	case string:
		if !Known(v) {
			return Maybe
		}
		return If(v != "")
	}
	return Yes
}

// Text returns a value as it appears inside a string.
func Text(value Value) string {
	switch v := value.(type) {
	case nil:
		return ""
	case bool:
		return strconv.FormatBool(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case string:
		return v
	case hazy:
		return v.marks
	}
	return Marks(Opaque + MarksOf(value))
}

// JSON returns a value as compact JSON with sorted keys. Marks stay in it.
func JSON(value Value) string {
	if object, ok := value.(Object); ok && object[Rest] == Leg {
		return Leg
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return Opaque
	}
	return strings.TrimSpace(text.String())
}

func number(value Value) float64 {
	switch v := value.(type) {
	case nil:
		return 0
	case bool:
		return float64(If(v) / Yes)
	case float64:
		return v
	case string:
		v = strings.TrimSpace(v)
		if v == "" {
			return 0
		}
		if n, err := strconv.ParseFloat(v, 64); err == nil {
			return n
		}
	}
	return math.NaN()
}

// compare applies a comparison. Strings ignore case, and other types are
// compared as numbers.
func compare(op string, a, b Value) Value {
	if found := MarksOf(a, b); found != "" {
		return found
	}
	var x, y float64
	s, leftIsText := a.(string)
	if t, rightIsText := b.(string); !leftIsText || !rightIsText {
		x, y = number(a), number(b)
	} else if s != t {
		x = float64(strings.Compare(strings.ToUpper(s), strings.ToUpper(t)))
	}
	switch op {
	case "==":
		return x == y
	case "!=":
		return x != y
	case "<":
		return x < y
	case "<=":
		return x <= y
	case ">":
		return x > y
	}
	return x >= y
}

func property(value, name Value) Value {
	if found := MarksOf(name); found != "" {
		return Marks(found + MarksOf(value))
	}
	switch v := value.(type) {
	case Object:
		if item, ok := v[Text(name)]; ok {
			return item
		}
		for key, item := range v {
			if strings.EqualFold(key, Text(name)) {
				return item
			}
		}
		if v[Rest] == Leg {
			return Opaque // one value is not the whole leg
		}
		return v[Rest]
	case []Value:
		if i := number(name); i >= 0 && i < float64(len(v)) {
			return v[int(i)]
		}
	default:
		if found := MarksOf(v); found != "" {
			return found
		}
	}
	return nil
}
