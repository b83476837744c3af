package setup

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/manifest/npm"
)

const (
	// ownLines says that init wrote the line after it, in a file where a line can't end in a comment.
	ownLines     = "# hushrun\n"
	configHeader = "# Written by hushrun init. hushrun init --undo removes this file.\n"
	ignoreFile   = ".gitignore"
)

// ignore has git ignore a glob from the root, if it doesn't yet.
func (p *planner) ignore(glob string) {
	if !p.ignored(probe(glob)) {
		p.draft.Append(ignoreFile, ownLines+"/"+glob+"\n")
		p.explain(ignoreFile, "%s isn't part of the code", glob)
	}
}

// list writes a list of YAML, with quotes only where an item could be read as something else.
func list(items []string) string {
	written := slices.Clone(items)
	for i, item := range items {
		root, err := document.YAML(&document.File{Text: "[" + item + "]"})
		if err != nil || len(root.Items) != 1 || !root.Items[0].Is(document.String) || root.Items[0].Text != item {
			written[i] = strconv.Quote(item)
		}
	}
	return "[" + strings.Join(written, ", ") + "]"
}

// newConfig returns a new hushrun.yaml. Where Prettier may check it, it is told to leave the lists as they are.
func (p *planner) newConfig() string {
	text := p.licenceHeader() + configHeader + "version: 1\n"
	for _, e := range p.settings {
		block := edit.Block([]edit.Entry{e}, "  ", "")
		long := slices.ContainsFunc(strings.Split(block, "\n"), func(line string) bool { return len(line) > 80 })
		wouldBeReformatted := long || strings.Contains(block, `"`) || strings.Contains(block, "{os")
		if wouldBeReformatted && strings.Contains(p.draft.Text("package.json"), "prettier") {
			text += "# prettier-ignore\n"
		}
		text += block
	}
	return text
}

// checkEntries returns the settings that the wraps need, by check.
func (p *planner) checkEntries() (entries []edit.Entry) {
	env := map[string][]string{}
	outputs := map[string][]string{}
	mayWriteNone := map[string]bool{}
	inParts := map[string]bool{}
	for _, s := range p.wraps {
		env[s.name] = appendNew(env[s.name], s.env...)
		outputs[s.name] = s.outputs
		mayWriteNone[s.name] = s.mayWriteNone
		inParts[s.name] = inParts[s.name] || p.getsParts(s)
		for _, glob := range slices.Concat(s.outputs, s.writes) {
			if glob != "" {
				p.ignore(glob)
			}
		}
	}
	prose := p.excludeProse()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		own := prose[name]
		if inParts[name] {
			own = append(own, edit.Entry{Key: "parts", Value: "true"})
			p.explain(config.FileName, "%s runs only the tests that a change can reach, with parts: true", name)
		}
		if env[name] != nil {
			own = append(own, edit.Entry{Key: "inputs", Entries: []edit.Entry{{Key: "env", Value: list(env[name])}}})
			p.explain(config.FileName, "%s depends on %s, which joins its key", name, strings.Join(env[name], ", "))
		}
		if outputs[name] != nil {
			own = append(own, edit.Entry{Key: "outputs", Value: list(outputs[name])})
			if mayWriteNone[name] {
				own = append(own, edit.Entry{Key: "outputs_optional", Value: "true"})
			}
			p.explain(config.FileName, "a skip of %s puts back %s, for the steps after it", name, strings.Join(outputs[name], ", "))
		}
		if own != nil {
			entries = append(entries, edit.Entry{Key: name, Entries: own})
		}
	}
	return entries
}

// writeBackend names the backend in package.json if init edits that anyway, and else in hushrun.yaml.
func (p *planner) writeBackend() {
	root := p.scripts.Packages.Nearest(".")
	inFile := p.document(config.FileName).Get("backend")
	inPackage := root != nil && root.Root.Get("hushrun", "backend") != nil
	switch named := inPackage || inFile != nil; {
	case p.Backend == p.Config.Backend && (named || !p.NamedBackend):
	case inPackage, inFile == nil && root != nil && len(p.Reasons["package.json"]) > 0:
		p.draft.SetJSON(root.Root, "hushrun", "backend", p.Backend.String())
		p.explain("package.json", "the backend is %s", p.Backend)
	case inFile != nil:
		if p.draft.Set(inFile, p.Backend.String()) {
			p.explain(config.FileName, "the backend is %s", p.Backend)
		}
	default:
		p.settings = append([]edit.Entry{{Key: "backend", Value: p.Backend.String()}}, p.settings...)
		p.explain(config.FileName, "the backend is %s", p.Backend)
	}
}

// writeOnlyBackend saves the backend that the plan names, for checks that are wrapped by hand.
func (p *planner) writeOnlyBackend() error {
	p.settings = nil
	return p.writeConfig()
}

func (p *planner) writeConfig() error {
	p.writeBackend()
	if checks := p.checkEntries(); checks != nil {
		p.settings = append(p.settings, edit.Entry{Key: "checks", Entries: checks})
	}
	text := p.draft.Text(config.FileName)
	root := p.document(config.FileName)
	switch {
	case p.settings == nil:
	case text == "":
		p.draft.Append(config.FileName, p.newConfig())
	case !utf8.ValidString(text):
		return fmt.Errorf("init edits only UTF-8. Save %s as that", config.FileName)
	case !root.Is(document.Map):
		p.draft.Append(config.FileName, edit.Block(p.settings, "  ", edit.Mark))
	case !p.draft.Put(root, "", p.settings...):
		return fmt.Errorf("init can't add to %s as it is laid out. Add this to it, and run init again: %s",
			config.FileName, edit.Flow(p.settings))
	}
	return nil
}

// NamesBackend reports whether the repository at root has chosen a backend, even none.
func NamesBackend(root string) bool {
	fsys := os.DirFS(root)
	if pkg := npm.NewReader(fsys).Nearest("."); pkg != nil && pkg.Root.Get("hushrun", "backend") != nil {
		return true
	}
	file, err := document.Read(fsys, config.FileName)
	if err != nil {
		return false
	}
	settings, _ := document.YAML(file) // config has refused one that can't be read
	return settings.Get("backend") != nil
}
