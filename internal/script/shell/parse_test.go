package shell

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func mustParse(t *testing.T, script string) []Command {
	t.Helper()
	s, err := Parse(script)
	if err != nil {
		t.Fatalf("Parse(%q): %v", script, err)
	}
	return s.Commands
}

func TestWords(t *testing.T) {
	for _, tt := range []struct {
		source, text string
		literal      bool
	}{
		{`./...`, "./...", true},
		{`'a b'"c d"e\ f`, "a bc de f", true},
		{`"a\"b\n\$"`, `a"b\n$`, true},
		{`''`, "", true},
		{"a\\\nb", "ab", true},
		{`$'a\n\x41\u00e9\''`, "a\nAé'", true},
		{`$'\e'`, `\e`, false},
		{`"*.go"`, "*.go", true},
		{`\*.go`, "*.go", true},
		{`*.go`, "*.go", false},
		{`a[12]`, "a[12]", false},
		{`[`, "[", true},
		{`{a,b}`, "{a,b}", false},
		{`{}`, "{}", true},
		{`~/x`, "~/x", false},
		{`HEAD~1`, "HEAD~1", true},
		{`"x$A"`, "x$A", false},
		{`${A:-b}`, "${A:-b}", false},
		{`$((1+2))`, "$((1+2))", false},
	} {
		script := "echo  " + tt.source + " end"
		want := Word{Text: tt.text, Literal: tt.literal, Start: 6, End: 6 + len(tt.source)}
		if got := mustParse(t, script)[0].Words[1]; got != want {
			t.Errorf("%s: got %+v, want %+v", tt.source, got, want)
		}
	}
}

func TestContext(t *testing.T) {
	for script, want := range map[string]Context{
		"a; x; b":                         0,
		"x && a":                          0,
		"time x 2>&1":                     0,
		"a && x":                          AfterAnd,
		"x || true":                       Condition,
		"a || x":                          Branch,
		"! x":                             Condition,
		"a | x":                           Stdin | Subshell,
		"x | tee log":                     Stdout | Subshell,
		"x < in":                          Stdin,
		"x 3< in":                         0,
		"x <<EOF\nhi\nEOF":                Stdin,
		"{ a; x; } > out":                 Stdout,
		"(cd a; x)":                       Subshell,
		"x &":                             Background | Subshell,
		"if x; then a; fi":                Condition,
		"if a; then b; else x; fi":        Branch,
		"if a; then b; elif x; then c;fi": Branch | Condition,
		"case $a in b) x;; esac":          Branch,
		"for a in b; do x; done":          Loop,
		"while a; do x; done < list":      Loop | Stdin,
		"f() { x; }":                      Function,
		"a=$(x)":                          Substitution | Subshell | Stdout,
		"[[ -n `x` ]]":                    Substitution | Subshell | Stdout,
		"cat <<EOF\n$(x)\nEOF":            Substitution | Subshell | Stdout,
		"tee >(x)":                        Substitution | Subshell | Stdin,
	} {
		commands := mustParse(t, script)
		i := slices.IndexFunc(commands, func(c Command) bool { return c.Program() == "x" })
		if i < 0 || commands[i].Context != want {
			t.Errorf("%q: got %+v, want x in context %b", script, commands, want)
		}
	}
}

func TestAssignmentsAndOrder(t *testing.T) {
	got := describe(mustParse(t, "# note\nexport -n A=1 \"B=2\" C\nD= E+=5\ncd web && F=$(pwd) go test"))
	if want := "A=1 B=2 export -n C; D= E=5; cd web; pwd; F=$(pwd) go test"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOffsetsSurviveCRLFAndBOM(t *testing.T) {
	script := "\ufeffecho é\r\nA=1 go \\\r\n  test ./... > log\r\n"
	commands := mustParse(t, script)
	if got := describe(commands); got != "echo é; A=1 go test ./..." {
		t.Fatalf("got %q", got)
	}
	for _, c := range commands {
		for _, w := range c.Words {
			if script[w.Start:w.End] != w.Text {
				t.Errorf("%q is at %q", w.Text, script[w.Start:w.End])
			}
		}
	}
	if c := commands[1]; script[c.Start:c.End] != "A=1 go \\\r\n  test ./..." {
		t.Errorf("the command is at %q", script[c.Start:c.End])
	}
}

func TestLimits(t *testing.T) {
	if _, err := Parse(strings.Repeat("a\n", maxScript)); err == nil {
		t.Error("an oversized script was read")
	}
	for _, open := range []string{"( ", "$(", "{ ", "${a:-", "$((", "if "} {
		if _, err := Parse(strings.Repeat(open, 40000)); !errors.Is(err, errTooDeep) {
			t.Errorf("nested %q: got %v", open, err)
		}
	}
	if got := mustParse(t, strings.Repeat("a && ", 5000)+"a"); len(got) != 5001 {
		t.Errorf("a long chain gave %d commands", len(got))
	}
}

func TestQuote(t *testing.T) {
	got := Quote([]string{"go", "test", "-run=A", "./...", "a b", "", "\x1b[2J"})
	if want := `go test -run=A ./... 'a b' '' $'\x1b[2J'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestQuotedArgumentsReadBack(t *testing.T) {
	bash, _ := exec.LookPath("bash")
	arg := rapid.StringOf(rapid.RuneFrom([]rune("ab=-~*?[]{},.$`'\"\\ \t\n\r#!&|;<>()é\x1b")))
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.SliceOfN(arg, 1, 5).Draw(t, "args")
		argv := append([]string{"printf", `%s\0`}, args...)
		line := Quote(argv)
		s, err := Parse(line)
		if err != nil || len(s.Commands) != 1 || !s.Commands[0].Literal() || !slices.Equal(s.Commands[0].Args(), argv) {
			t.Fatalf("%s read back as %+v, %v", line, s, err)
		}
		if bash != "" {
			out, err := exec.Command(bash, "-c", line).Output()
			if err != nil || string(out) != strings.Join(args, "\x00")+"\x00" {
				t.Fatalf("bash read %s as %q, %v", line, out, err)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"A=1 go test ./... | tee x", "export \"A=b\" c; a=(1 $(b))", "cat <<E\n`a \\`b\\``\nE\n",
		`env -S 'nice -n 1 a' sh -ec '"$@"' x npx -p node@22 -c b`, "for ((i=0;i<$(n);i++)); do ${a[1]:2} $'\\x41'; done",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		Launch(strings.Split(script, " "), func(string) *Launcher { return &Launcher{Scripts: true} })
		s, _ := Parse(script)
		for _, outer := range s.Commands {
			for _, c := range append(outer.Unwrap(), outer) {
				for _, w := range append(slices.Clip(c.Words), Word{Start: c.Start, End: c.End}) {
					if w.Start < 0 || w.Start > w.End || w.End > len(script) {
						t.Fatalf("%+v is outside the script", w)
					}
				}
			}
		}
	})
}
