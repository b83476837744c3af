package lockfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each lockfile below describes one project. The root needs log 1.0.0 (which
// needs @s/ms 1.0.0), @s/ms 2.0.0, pad as an alias of left-pad 1.3.0, and for
// development tool 1.0.0. Its workspace packages/a needs @s/ms 3.0.0.
const rootManifest = `{
  "workspaces": {"packages": ["packages/**"]},
  "dependencies": {"log": "^1", "@s/ms": "^2", "pad": "npm:left-pad@^1"},
  "devDependencies": {"tool": "^1"},
  "optionalDependencies": {"mac": "^1"}
}`

const npm3 = `{"lockfileVersion": 3, "packages": {
  "": ` + rootManifest + `,
  "node_modules/a": {"resolved": "packages/a", "link": true},
  "node_modules/log": {"version": "1.0.0", "dependencies": {"@s/ms": "^1"}},
  "node_modules/log/node_modules/@s/ms": {"version": "1.0.0"},
  "node_modules/@s/ms": {"version": "2.0.0"},
  "node_modules/mac": {"version": "1.0.0", "optional": true},
  "node_modules/pad": {"name": "left-pad", "version": "1.3.0"},
  "node_modules/tool": {"version": "1.0.0", "dev": true},
  "packages/a": {"version": "0.1.0", "dependencies": {"@s/ms": "^3"}},
  "packages/a/node_modules/@s/ms": {"version": "3.0.0"}
}}`

const npm1 = `{"lockfileVersion": 1, "dependencies": {
  "log": {"version": "1.0.0", "requires": {"@s/ms": "^1"}, "dependencies": {"@s/ms": {"version": "1.0.0"}}},
  "@s/ms": {"version": "2.0.0"},
  "mac": {"version": "1.0.0", "optional": true},
  "pad": {"version": "npm:left-pad@1.3.0"},
  "tool": {"version": "1.0.0", "dev": true}
}}`

const pnpmImporters = `
importers:

  .:
    dependencies:
      '@s/ms':
        specifier: ^2
        version: 2.0.0
      a:
        specifier: workspace:*
        version: link:packages/a
      log:
        specifier: ^1
        version: 1.0.0(tool@1.0.0)
      pad:
        specifier: npm:left-pad@^1
        version: left-pad@1.3.0
    devDependencies:
      tool:
        specifier: ^1
        version: 1.0.0

  packages/a:
    dependencies:
      '@s/ms':
        specifier: ^3
        version: 3.0.0
`

const pnpm9 = "lockfileVersion: '9.0'\n" + pnpmImporters + `
packages:

  log@1.0.0:
    resolution: {integrity: sha512-x}

snapshots:

  '@s/ms@1.0.0': {}

  log@1.0.0(tool@1.0.0):
    dependencies:
      '@s/ms': 1.0.0
      tool: 1.0.0
`

const pnpm6Packages = `
packages:

  /log@1.0.0(tool@1.0.0):
    dependencies:
      '@s/ms': 1.0.0
    dev: false
`

const pnpmOwnDocument = `---
lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      log:
        version: 9.9.9
---
`

const yarn1 = `# yarn lockfile v1

"@s/ms@^1", "@s/ms@1.0.0":
  version "1.0.0"

"@s/ms@^2":
  version "2.0.0"

"@s/ms@^3":
  version "3.0.0"

log@^1:
  version "1.0.0"
  dependencies:
    "@s/ms" "^1"

"pad@npm:left-pad@^1":
  version "1.3.0"

tool@^1, tool@latest:
  version "1.0.0"
`

const berry = `__metadata:
  version: 8

"@s/ms@npm:1.0.0, @s/ms@npm:^1":
  version: 1.0.0

"@s/ms@npm:^2":
  version: 2.0.0

? "@s/ms@npm:^3"
:
  version: 3.0.0

"a@workspace:packages/a":
  version: 0.0.0-use.local
  resolution: "a@workspace:packages/a"
  dependencies:
    "@s/ms": ^3

"log@npm:^1":
  version: 1.0.0
  dependencies:
    "@s/ms": "npm:^1"

"pad@npm:left-pad@^1":
  version: 1.3.0

"root@workspace:.":
  version: 0.0.0-use.local
  resolution: "root@workspace:."
  dependencies:
    "@s/ms": "npm:^2"
    a: "workspace:packages/a"
    log: "npm:^1"
    pad: "npm:left-pad@^1"
    tool: "catalog:"

"tool@npm:^1":
  version: 1.0.0
`

const bunLock = `{
  "workspaces": {
    "": ` + rootManifest + `,
    "packages/a": {"name": "a", "dependencies": {"@s/ms": "^3",},},
  },
  "packages": {
    "@s/ms": ["@s/ms@2.0.0", "", {}, "sha512-x"],
    "a": ["a@workspace:packages/a"],
    "log": ["log@1.0.0", "", { "dependencies": { "@s/ms": "^1" } }, "sha512-x"],
    "pad": ["left-pad@1.3.0", "", {}, "sha512-x"],
    "tool": ["tool@1.0.0", "", {}, "sha512-x"],
    "a/@s/ms": ["@s/ms@3.0.0", "", {}, "sha512-x"],
    "log/@s/ms": ["@s/ms@1.0.0", "", {}, "sha512-x"],
  }
}`

type format struct{ name, file, manager, text string }

func formats() []format {
	pnpm6 := "lockfileVersion: '6.0'\n" + strings.Replace(pnpmImporters, "version: left-pad", "version: /left-pad", 1) + pnpm6Packages
	return []format{
		{"npm 3", "package-lock.json", "npm", npm3},
		{"npm 1", "package-lock.json", "npm", npm1},
		{"shrinkwrap", "npm-shrinkwrap.json", "npm", npm3},
		{"pnpm 9", "pnpm-lock.yaml", "pnpm", pnpm9},
		{"pnpm 6", "pnpm-lock.yaml", "pnpm", pnpm6},
		{"pnpm in two documents", "pnpm-lock.yaml", "pnpm", pnpmOwnDocument + pnpm9},
		{"Yarn 1", "yarn.lock", "yarn", yarn1},
		{"Berry", "yarn.lock", "yarn", berry},
		{"Bun", "bun.lock", "bun", bunLock},
	}
}

// tree is a directory of a test.
type tree struct {
	testing.TB
	root string
}

// installedProject is the project above, fully installed, with no lockfile yet.
func installedProject(t testing.TB) tree {
	p := tree{t, t.TempDir()}
	p.write("package.json", rootManifest)
	p.write("packages/a/package.json", `{"name": "a", "version": "0.2.0", "dependencies": {"@s/ms": "^3"}}`)
	for dir, version := range map[string]string{
		"node_modules/log": "1.0.0", "node_modules/log/node_modules/@s/ms": "1.0.0", "node_modules/@s/ms": "2.0.0",
		"node_modules/pad": "1.3.0", "node_modules/tool": "v1.0.0+build", "packages/a/node_modules/@s/ms": "3.0.0",
	} {
		p.install(dir, version)
	}
	return p
}

func (p tree) write(path, text string) {
	p.Helper()
	path = filepath.Join(p.root, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		p.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		p.Fatal(err)
	}
}

func (p tree) install(dir, version string) {
	p.Helper()
	p.write(dir+"/package.json", fmt.Sprintf(`{"scripts": {"version": "9.9.9"}, "version": %q}`, version))
}

func (p tree) remove(paths ...string) {
	p.Helper()
	for _, path := range paths {
		if err := os.RemoveAll(filepath.Join(p.root, path)); err != nil {
			p.Fatal(err)
		}
	}
}

// want checks what Find says from dir: nothing, or a clause with that start.
func (p tree) want(dir, start string) {
	p.Helper()
	if got := Find(p.root, filepath.Join(p.root, dir)); !strings.HasPrefix(got, start) || start == "" && got != "" {
		p.Errorf("Find gave %q, want %q", got, start)
	}
}
