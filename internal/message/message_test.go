package message

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestInert(t *testing.T) {
	for text, want := range map[string]string{
		"plain 日本語 é":            "plain 日本語 é",
		"a\x1b[2J\r\n::error::b": `a\x1b[2J\r\n::error::b`,
		"\xff\u202e\u009b":       `\xff\u202e\u009b`,
		"##[error]":              "## [error]",
	} {
		if got := Inert(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		3 * time.Millisecond: "3ms", 999999 * time.Microsecond: "1s", 41 * time.Second: "41s", 125 * time.Second: "2m5s", 70 * time.Minute: "1h10m",
	} {
		if got := Duration(d); got != want {
			t.Errorf("%v gives %s", d, got)
		}
	}
}

// Every phrase of three words or more in a line must stand in the manual's list of lines.
func TestTheManualHasEveryLine(t *testing.T) {
	manual, err := os.ReadFile("../../docs/lines.md")
	if err != nil {
		t.Fatal(err)
	}
	verb, phrases := regexp.MustCompile(`%\w`), 0
	for _, name := range []string{"run.go", "verdict.go", "outputs.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.BasicLit)
			if !ok || literal.Kind != token.STRING {
				continue
			}
			text, _ := strconv.Unquote(literal.Value)
			for _, phrase := range verb.Split(text, -1) {
				if len(strings.Fields(phrase)) < 3 {
					continue
				}
				if phrases++; !strings.Contains(string(manual), strings.TrimSpace(phrase)) {
					t.Errorf("docs/lines.md lacks %q", phrase)
				}
			}
		}
	}
	if phrases == 0 {
		t.Error("no phrase was found")
	}
}
