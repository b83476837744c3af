package gotest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hushrun/hushrun/internal/part"
	"github.com/hushrun/hushrun/internal/part/adapter"
)

// sourceNames matches the files that go looks at in a package's directory.
const sourceNames = "*.{go,s,S,sx,c,h,cc,cpp,cxx,hh,hpp,hxx,m,f,F,for,f90,syso,swig,swigcxx}"

const testNames = "*_test.go"

// accountant puts together the account of one run.
type accountant struct {
	*goTest
	list *listing
	code *sources
	// goMod is the main module's go.mod, where that alone decides the versions. It is empty in a workspace.
	goMod string
	// builds remembers what each package is built from, and embedded the files that any embeds.
	builds    map[*pkg][]part.Input
	embedded  map[string]bool
	variables []string
}

func (g *goTest) account(list *listing, code *sources, scratch string, outcome adapter.Outcome) (part.Account, error) {
	binaries, err := readBinaries(scratch, list.paths)
	if err != nil {
		return part.Account{}, err
	}
	a := accountant{goTest: g, list: list, code: code, builds: map[*pkg][]part.Input{}, embedded: map[string]bool{}}
	if list.tools.GOWORK == "" || list.tools.GOWORK == "off" {
		a.goMod = list.paths.Inside(list.tools.GOMOD)
	}
	account := part.Account{
		Suite:  list.suite(),
		Shared: a.shared(),
		// A changed build constraint can add a package, and a changed go.mod can break them all.
		Listing:     []part.Input{{Kind: part.Files, Path: ".", Pattern: "**/{*.go,go.mod,go.sum}"}},
		Sources:     "**/{*.go,go.mod,go.sum}",
		OpensItself: a.opensItself,
	}
	for _, tested := range list.running {
		binary, ran := binaries[tested.folder]
		switch {
		case ran, !tested.hasTests() && !outcome.Failed:
			account.Ran = append(account.Ran, a.run(tested, binary, outcome))
		case !outcome.Failed: // the script started go in a way that passed hushrun by
			return part.Account{}, adapter.ErrNoAccount
		default: // it didn't build, or go vet objected, or go stopped before it
			account.CutShort = true
		}
	}
	account.Variables = a.variables
	return account, nil
}

func (a *accountant) shared() []part.Input {
	inputs := []part.Input{{Kind: part.Names, Path: ".", Pattern: "**/{go.mod,go.work}"}}
	if a.goMod == "" {
		return append(inputs, part.Input{Kind: part.Files, Path: ".", Pattern: "**/{go.mod,go.sum,go.work,go.work.sum,modules.txt}"})
	}
	return append(inputs, settingsFact(a.goMod), content(path.Dir(a.goMod), "vendor/modules.txt"))
}

func (a *accountant) opensItself(file string) bool {
	name := path.Base(file)
	isModuleFile := name == "go.mod" || name == "go.sum"
	isSource := doublestar.MatchUnvalidated(sourceNames, name) && !slices.Contains(strings.Split(file, "/"), "testdata")
	return isModuleFile || isSource || a.embedded[file]
}

func content(dir, name string) part.Input {
	return part.Input{Kind: part.Content, Path: path.Join(dir, name)}
}

// run accounts for a package. Where it has no tests, binary is nil, and go only built and vetted it.
func (a *accountant) run(tested *pkg, binary *binary, outcome adapter.Outcome) part.Run {
	run := part.Run{Name: tested.folder, Inputs: a.testFiles(tested)}
	closure := a.list.closure(tested)
	for _, p := range closure {
		if _, known := a.builds[p]; !known {
			a.builds[p] = a.builtFrom(p)
		}
		run.Inputs = append(run.Inputs, a.builds[p]...)
		switch {
		case p.folder == "" && !p.fetched():
			run.Escape = "it imports " + p.ImportPath + " from outside the repository"
		case p.own() && p.hasNativeCode():
			run.Escape = "it is built with the native code in " + p.folder
		}
	}
	if binary == nil {
		return run
	}

	logged := binary.readLog(a.list.paths, a.Env)
	unlogged := a.code.unlogged(tested, closure)
	a.variables = append(a.variables, logged.variables...)
	run.Failed = binary.Failed
	run.Escape = cmp.Or(run.Escape, logged.escape, unlogged.escape)
	for _, input := range logged.inputs {
		// The log doesn't tell reading from writing, and only tests write files during go test.
		if input.Kind != part.Content || !outcome.Made(input.Path) {
			run.Inputs = append(run.Inputs, input)
		}
	}
	run.OpensUnseen = unlogged.callsDependencyEarly || slices.ContainsFunc(closure, a.code.opensPastPackageOS)
	if run.OpensUnseen {
		run.Inputs = append(run.Inputs, settingsAbove(tested.folder)...)
	}
	return run
}

// settingsAbove stands for the files that a library may look for, and not find, around a test. No watch sees such a look.
func settingsAbove(dir string) []part.Input {
	var inputs []part.Input
	for {
		inputs = append(inputs, part.Input{Kind: part.Names, Path: dir, Pattern: "*", Except: "*.{go,md}"})
		if dir == "." {
			return inputs
		}
		dir = path.Dir(dir)
	}
}

// builtFrom returns what a package is compiled from, its tests aside.
func (a *accountant) builtFrom(p *pkg) []part.Input {
	var inputs []part.Input
	if p.Module != nil && a.goMod != "" {
		inputs = a.moduleInputs(p.Module)
	}
	if p.folder == "" {
		return inputs
	}
	inputs = append(inputs, part.Input{Kind: part.Names, Path: p.folder, Pattern: sourceNames, Except: testNames})
	if p.hasNativeCode() {
		inputs = append(inputs, part.Input{Kind: part.Files, Path: p.folder, Pattern: "**/*"})
	}
	// An edit to a file that build constraints leave out may bring it in.
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles, p.IgnoredGoFiles) {
		if !strings.HasSuffix(name, "_test.go") {
			inputs = append(inputs, content(p.folder, name))
		}
	}
	inputs = append(inputs, part.Input{Kind: part.Files, Path: p.folder, Pattern: sourceNames, Except: "*.go"})
	return append(inputs, a.embeds(p, p.EmbedPatterns, p.EmbedFiles)...)
}

func (a *accountant) moduleInputs(m *module) []part.Input {
	whole := []part.Input{content(".", a.goMod), content(path.Dir(a.goMod), "go.sum")}
	switch {
	case m.Main:
		return nil
	case m.Replace != nil:
		if replaced := a.list.paths.Inside(m.Replace.GoMod); replaced != "" {
			return append(whole, content(".", replaced))
		}
		return whole
	case a.modules.file(a.goMod).versions[m.Path] != m.Version: // before Go 1.17, go.mod didn't name every module
		return whole
	}
	return []part.Input{moduleFact(a.goMod, m.Path)}
}

func (a *accountant) testFiles(p *pkg) []part.Input {
	inputs := []part.Input{{Kind: part.Names, Path: p.folder, Pattern: testNames}}
	for _, name := range slices.Concat(p.TestGoFiles, p.XTestGoFiles, p.IgnoredGoFiles) {
		inputs = append(inputs, content(p.folder, name))
	}
	patterns := slices.Concat(p.TestEmbedPatterns, p.XTestEmbedPatterns)
	return append(inputs, a.embeds(p, patterns, slices.Concat(p.TestEmbedFiles, p.XTestEmbedFiles))...)
}

// embeds returns the files that //go:embed lines name, and would name if they were there.
func (a *accountant) embeds(p *pkg, patterns, files []string) []part.Input {
	var inputs []part.Input
	for _, name := range files {
		input := content(p.folder, name)
		a.embedded[input.Path] = true
		inputs = append(inputs, input)
	}
	escapeBraces := strings.NewReplacer("{", `\{`, "}", `\}`)
	for _, pattern := range patterns {
		pattern = escapeBraces.Replace(strings.TrimPrefix(pattern, "all:"))
		inputs = append(inputs,
			part.Input{Kind: part.Names, Path: p.folder, Pattern: pattern},
			part.Input{Kind: part.Names, Path: p.folder, Pattern: pattern + "/**"})
	}
	return inputs
}
