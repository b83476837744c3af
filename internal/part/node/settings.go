package node

import (
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/hushrun/hushrun/internal/part"
)

// The runners, Node.js and native compilers look for settings without the hooks seeing it.
const (
	// moduleSettings apply to the modules in their folder and below.
	moduleSettings = "{tsconfig*.json,jsconfig*.json,.babelrc*,.swcrc,.browserslistrc,.postcssrc*,postcss.config.*}"
	// runnerSettings count in the runner's folder and above.
	runnerSettings = "{vitest.config.*,vitest.workspace.*,vitest.projects.*,vite.config.*,jest.config.*,babel.config.*,.env,.env.*," +
		"package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,pnpm-workspace.yaml,yarn.lock,bun.lock,bun.lockb,.npmrc,.yarnrc*}"
)

// withSettings adds to an account the settings that apply to what it names.
func (r *runner) withSettings(account part.Account) part.Account {
	s := settings{files: r.files, byFolder: map[string][]part.Input{}}
	account.Shared = append(account.Shared, s.around(account.Shared)...)
	for dir := r.Dir; ; dir = path.Dir(dir) {
		account.Shared = append(account.Shared, s.in(dir)...)
		account.Shared = append(account.Shared,
			part.Input{Kind: part.Files, Path: dir, Pattern: runnerSettings},
			part.Input{Kind: part.Files, Path: dir, Pattern: "{patches,.yarn/patches}/**"})
		account.Shared = append(account.Shared, s.copiedPackages(dir)...)
		if dir == "." {
			break
		}
	}
	// A new project, package or mock takes effect without any import of it.
	projects := part.Input{Kind: part.Names, Path: ".", Pattern: "**/{package.json,vitest.config.*,jest.config.*}"}
	account.Shared = append(account.Shared, projects)
	if r.name == "jest" {
		account.Shared = append(account.Shared, part.Input{Kind: part.Names, Path: ".", Pattern: "**/__mocks__/**"})
	}
	for _, name := range account.Variables {
		if strings.HasPrefix(name, "npm_package_") {
			account.Shared = append(account.Shared, part.Input{Kind: part.Files, Path: ".", Pattern: "**/package.json"})
		}
	}
	for i := range account.Ran {
		account.Ran[i].Inputs = append(account.Ran[i].Inputs, s.around(account.Ran[i].Inputs)...)
	}
	account.OpensItself = r.opensItself
	return account
}

func (r *runner) opensItself(file string) bool {
	name := path.Base(file)
	if name == "package.json" || doublestar.MatchUnvalidated(runnerSettings, name) && r.isAbove(file) {
		return true
	}
	// Jest indexes every module, used or not.
	return r.name == "jest" && (doublestar.MatchUnvalidated(scripts, file) || path.Ext(name) == ".snap")
}

func (r *runner) isAbove(file string) bool {
	dir := path.Dir(file)
	return dir == "." || strings.HasPrefix(r.Dir+"/", dir+"/")
}

// Fact stands for a package.json without its version, which no runner heeds. A test that reads the file rests on all of it.
func (r *runner) Fact(name string) string {
	text, err := fs.ReadFile(r.files, name)
	if err != nil {
		return ""
	}
	version := gjson.GetBytes(text, "version")
	if version.Type != gjson.String || version.Index == 0 {
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return strings.ReplaceAll(string(text[:version.Index])+string(text[version.Index+len(version.Raw):]), "\r\n", "\n")
}

// settings finds the settings of folders.
type settings struct {
	files    fs.FS
	byFolder map[string][]part.Input
}

// around returns the settings in the folders of some files, and above.
func (s settings) around(inputs []part.Input) []part.Input {
	var found []part.Input
	done := map[string]bool{}
	for _, input := range inputs {
		if input.Kind != part.Content {
			continue
		}
		for dir := path.Dir(input.Path); !done[dir]; dir = path.Dir(dir) {
			done[dir] = true
			found = append(found, s.in(dir)...)
		}
	}
	return found
}

func (s settings) in(dir string) []part.Input {
	inputs, known := s.byFolder[dir]
	if known {
		return inputs
	}
	inputs = []part.Input{{Kind: part.Files, Path: dir, Pattern: moduleSettings}, {Kind: part.Fact, Path: path.Join(dir, "package.json")}}
	inputs = append(inputs, s.extended(path.Join(dir, "tsconfig.json"), map[string]bool{})...)
	s.byFolder[dir] = inputs
	return inputs
}

// extended returns the files that a tsconfig.json extends or refers to. One in a package is known by its last name alone.
func (s settings) extended(tsconfig string, visited map[string]bool) []part.Input {
	text, err := fs.ReadFile(s.files, tsconfig)
	if err != nil || visited[tsconfig] {
		return nil
	}
	visited[tsconfig] = true
	inputs := []part.Input{{Kind: part.Content, Path: tsconfig}}
	quoted := regexp.MustCompile(`"([^"]+)"`)
	for _, entry := range regexp.MustCompile(`"(?:extends|path)"\s*:\s*("[^"]+"|\[[^\]]*\])`).FindAllSubmatch(text, -1) {
		for _, found := range quoted.FindAllSubmatch(entry[1], -1) {
			target := strings.TrimSuffix(string(found[1]), ".json")
			if !strings.HasPrefix(target, ".") {
				inputs = append(inputs, part.Input{Kind: part.Files, Path: ".", Pattern: "**/{tsconfig*," + path.Base(target) + "}.json"})
				continue
			}
			target = path.Join(path.Dir(tsconfig), target)
			inputs = append(inputs, s.extended(target+".json", visited)...)
			inputs = append(inputs, s.extended(path.Join(target, "tsconfig.json"), visited)...)
		}
	}
	return inputs
}

// copiedPackages returns the project's own packages that an install copies into node_modules, where the hooks don't look.
func (s settings) copiedPackages(dir string) []part.Input {
	var text []byte
	for _, name := range []string{"package.json", "pnpm-workspace.yaml", ".npmrc"} {
		more, _ := fs.ReadFile(s.files, path.Join(dir, name)) // most folders have none
		text = append(text, more...)
	}
	if regexp.MustCompile(`"injected"\s*:\s*true|(?i)inject-?workspace-?packages\s*[:=]\s*true`).Match(text) {
		return []part.Input{{Kind: part.Tree}}
	}
	var inputs []part.Input
	for _, found := range regexp.MustCompile(`"file:([^"]+)"`).FindAllSubmatch(text, -1) {
		if target := path.Join(dir, string(found[1])); fs.ValidPath(target) {
			inputs = append(inputs, part.Input{Kind: part.Content, Path: target}, part.Input{Kind: part.Files, Path: target, Pattern: "**/*"})
		}
	}
	return inputs
}
