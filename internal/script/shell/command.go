// Package shell reads a command's words: the simple commands in a script, and
// what an argument list starts behind env, sh -c and the like. It runs nothing
// and expands nothing.
package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hushrun/hushrun/internal/check"
)

// Command is one simple command. A bare assignment such as A=1 has Env and no
// Words. For export, declare, local and readonly, Words holds the keyword, its
// options and bare names, and Env holds what it assigns.
type Command struct {
	Words []Word
	// Env is the command's own assignments, after those of its wrappers.
	Env     []Assignment
	Context Context
	// Reads is the files that it, or a construct around it, is given with <.
	Reads []Word
	// Start and End are byte offsets in the script, from the first assignment
	// to the last word. They are zero for a command made from an argument list.
	Start, End int

	// Unset names the variables that a wrapper removed, as env -u does.
	Unset []string
	// ClearsEnv says that a wrapper emptied the environment, as env -i does.
	ClearsEnv bool
	// Chdir is each directory that a wrapper entered, as env -C does.
	Chdir []Word

	// The rest is set by Launch alone.

	// Launched says that a launcher such as npx started the command.
	Launched bool
	// Launcher says that the command does nothing but start the ones after it.
	Launcher bool
	// Launches is how many of its last words are the command that it starts.
	Launches int
	// Packages is what a launcher was told to provide, as with npx -p node@22.
	Packages []string
}

// Word is one word of a command.
type Word struct {
	// Text is the word without its quotes. Expansions stay as they were written.
	Text string
	// Literal says that the command receives exactly Text: the word has no
	// variable, substitution, glob, brace list or tilde.
	Literal bool
	// Start and End are byte offsets in the script, quotes included.
	Start, End int
}

// Assignment is NAME=value.
type Assignment struct {
	Name  string
	Value Word
}

// Context is the set of constructs around a command. Zero means that it runs
// once, in order, with the script's own streams.
type Context uint16

// The constructs.
const (
	Stdin        Context = 1 << iota // reads a pipe, a file or a here-document
	Stdout                           // writes to a pipe or a file
	Substitution                     // inside $(…), `…` or <(…)
	Loop                             // inside for, while or until
	Condition                        // its status is tested: by if, while, ! or a following ||
	Branch                           // may not run: an arm of if or case, or after ||
	AfterAnd                         // follows &&
	Subshell                         // a cd or export here doesn't reach the rest of the script
	Background                       // started with & or coproc
	Function                         // in a function's body
	// Inline marks a command from inside one word, as with sh -c. Its offsets,
	// and its words', are those of that whole word.
	Inline
	// Unread marks a wrapper that Unwrap knows but couldn't see through.
	Unread
	// Guessed marks a script that a reader only suspects to be run. This package never sets it.
	Guessed
)

// Has reports whether c holds any of the constructs.
func (c Context) Has(constructs Context) bool { return c&constructs != 0 }

// Args returns the text of each word.
func (c Command) Args() []string {
	args := make([]string, len(c.Words))
	for i, w := range c.Words {
		args[i] = w.Text
	}
	return args
}

// Literal reports whether every word is literal.
func (c Command) Literal() bool {
	for _, w := range c.Words {
		if !w.Literal {
			return false
		}
	}
	return true
}

// Program returns the ProgramName of the first word, or "" without one.
func (c Command) Program() string {
	if len(c.Words) == 0 {
		return ""
	}
	return check.ProgramName(c.Words[0].Text)
}

// Quote returns argv as one line to paste into a shell. Control characters are
// escaped, so the line is inert in a terminal.
func Quote(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = quoteWord(arg, i == 0)
	}
	return strings.Join(words, " ")
}

func quoteWord(word string, first bool) string {
	// After the program, = and keywords mean nothing to a shell, so --run=x stays bare.
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%"
	if !first && word != "" && word[0] != '=' && strings.Trim(word, plain) == "" {
		return word
	}
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil { // a NUL, which no real argument holds
		return strconv.Quote(word)
	}
	return quoted
}
