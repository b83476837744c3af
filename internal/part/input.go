// Package part decides which parts of a check have to run: Go packages, or the
// files of a test suite. A run leaves a manifest of what each of its parts
// rested on, and a later run reuses a part while all of that is unchanged.
//
// This package works on plain values. The adapters that ask the test runners
// are below it.
package part

import (
	"cmp"
	"path"
	"strings"
)

// Input is one thing that a part rests on.
type Input struct {
	Kind Kind
	// Path is relative to the repository's root, with slashes. For Namesakes and Fact it is a name.
	Path string
	// Pattern and Except are globs below Path, for Names and Files.
	Pattern, Except string
}

// Kind says what it is about an input that matters. The numbers are stored.
type Kind uint8

// The kinds of input. A file that is missing is as much an input as one that is there.
const (
	// Content is a file's bytes and whether it is executable.
	Content Kind = iota
	// Exists is whether a path is a file, a directory or neither.
	Exists
	// Listing is the names in a directory.
	Listing
	// Names is the paths that match a pattern.
	Names
	// Files is the paths that match a pattern, and their content.
	Files
	// Namesakes is the paths that an import of a name could lead to, anywhere in
	// the repository. A new one may shadow the file that the import found.
	Namesakes
	// Links is all links and submodules. A runner reports paths with their links resolved.
	Links
	// Fact is something that only the runner's adapter can look up, such as a module's version.
	Fact
	// Tree is all of the check's files.
	Tree

	kindCount
)

func compareInputs(a, b Input) int {
	return cmp.Or(
		cmp.Compare(a.Kind, b.Kind),
		strings.Compare(a.Path, b.Path),
		strings.Compare(a.Pattern, b.Pattern),
		strings.Compare(a.Except, b.Except),
	)
}

// State is a digest of an input at one moment.
type State [16]byte

// NamesakesOf returns the input that guards an import against shadowing. It
// takes the path that was imported, as it was written or as it was found.
func NamesakesOf(imported string) Input {
	return Input{Kind: Namesakes, Path: importName(imported)}
}

// importName returns the name that all the files share which could answer the
// same import: price for price.js, price.ios.ts, price/index.js and price/__init__.py.
func importName(file string) string {
	dir, name := path.Split(strings.TrimSuffix(file, "/"))
	stem := stemOf(name)
	if strings.HasPrefix(name, stem+".test.") || strings.HasPrefix(name, stem+".spec.") {
		return strings.ToLower(name[:len(stem+".test")]) // a new price.test.js is no rival to price.js
	}
	if dir != "" && (stem == "index" || stem == "__init__" || name == "package.json") {
		stem = stemOf(path.Base(dir))
	}
	return strings.ToLower(stem) // some disks ignore case
}

// stemOf returns a name up to its first dot, not counting one that it starts with.
func stemOf(name string) string {
	for i := 1; i < len(name); i++ {
		if name[i] == '.' {
			return name[:i]
		}
	}
	return name
}

// isPath reports whether an input of this kind names a file or a directory.
func (k Kind) isPath() bool { return k <= Files }
