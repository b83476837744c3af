package setup

// A repository's own checks read the files that init writes. These keep them passing.

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

const longLines = "# yamllint disable rule:line-length"

// runs returns the first of a list of tools that CI, package.json or pre-commit's hooks name, or "".
func (p *planner) runs(tools ...string) string {
	for _, tool := range tools {
		named := func(cmd command) bool {
			return slices.ContainsFunc(cmd.words, func(word string) bool { return strings.Contains(word, tool) })
		}
		if strings.Contains(p.draft.Text(".pre-commit-config.yaml"), tool) || strings.Contains(p.draft.Text("package.json"), tool) ||
			slices.ContainsFunc(p.onChange, func(seq *sequence) bool { return slices.ContainsFunc(seq.commands, named) }) {
			return tool
		}
	}
	return ""
}

// suitLinters lifts yamllint's limit on lines in the files that init lengthens, and names the checks that it can't suit.
func (p *planner) suitLinters() {
	changes := p.draft.Changes()
	lints := p.runs("yamllint", "yaml-lint", "super-linter") != ""
	for _, c := range changes {
		text := p.draft.Text(c.Path)
		isYAML := path.Ext(c.Path) == ".yml" || path.Ext(c.Path) == ".yaml"
		if lints && isYAML && !strings.Contains(strings.ReplaceAll(text, "\r", ""), longLines+"\n") {
			p.draft.SpliceFirst(c.Path, len(text)-len(strings.TrimPrefix(text, "\ufeff")), ownLines+longLines+"\n")
		}
	}
	tool := p.runs("cspell", "check-manifest", "check-sdist", "apache-rat", "reuse-action", "reuse-tool", "skywalking-eyes", "zizmor")
	if tool != "" && len(changes) > 0 {
		p.note("This repository uses %s, which may object to the new files and steps. Run it before you push.", tool)
	}
}

// licenceHeader returns the licence that the root's other YAML files start with, or "".
func (p *planner) licenceHeader() string {
	names, _ := fs.Glob(p.fsys, "*.y*ml") // the pattern is valid
	for _, name := range names {
		var header strings.Builder
		for line := range strings.Lines(p.draft.Text(name)) {
			if line[0] != '#' {
				break
			}
			header.WriteString(strings.TrimRight(line, "\r\n") + "\n")
		}
		if mentions(header.String(), "copyright", "spdx-license", "licensed") {
			return header.String() + "\n"
		}
	}
	return ""
}
