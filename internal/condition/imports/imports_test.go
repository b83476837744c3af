package imports

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hushrun/hushrun/internal/script/walk"
)

type files map[string]string

// shop is four projects side by side, which don't use each other.
func shop() files {
	return files{
		"api/go.mod": "module example.com/api\n", "api/a.go": "package api\n", "api/testdata/a.json": "{}",
		"web/package.json": `{"name": "@shop/web"}`, "web/tsconfig.json": "{}", "web/src/a.ts": "", "web/locales/en.json": "{}",
		"ml/pyproject.toml": "[project]\nname = \"shop-ml\"\n", "ml/model/__init__.py": "",
		"core/Cargo.toml": "[package]\nname = \"shop-core\"\n", "core/src/lib.rs": "",
	}
}

// unused returns the globs that the last of some commands can do without, or "everything". A text that starts with -> is a link.
func unused(given files, commands string) string {
	fsys := fstest.MapFS{}
	for name, text := range given {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
		if target, isLink := strings.CutPrefix(text, "->"); isLink {
			fsys[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	scripts := walk.NewReader(fsys)
	traced := scripts.Typed(commands)
	set := New(fsys, slices.Sorted(maps.Keys(given))).NewSet(scripts)
	set.AddCall(traced[:len(traced)-1], traced[len(traced)-1:])
	globs, why := set.Unused()
	if why != "" {
		return everything
	}
	return strings.Join(globs, " ")
}

const (
	everything = "everything"

	goTest, vitest, pytest, cargo = "cd api && go test ./...", "cd web && vitest run", "cd ml && pytest", "cd core && cargo test"
)

type example struct {
	commands string
	more     files
	want     string
}

func try(t *testing.T, base func() files, examples map[string]example) {
	for name, e := range examples {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			given := base()
			for file, text := range e.more {
				given[file] = strings.ReplaceAll(text, "\n", lineEnd)
			}
			if got := unused(given, e.commands); got != e.want {
				t.Errorf("%s, with %q: got %q, want %q", name, lineEnd, got, e.want)
			}
		}
	}
}

func TestNoiseLeadsNowhere(t *testing.T) {
	try(t, shop, map[string]example{
		"nothing":            {goTest, nil, "core ml web"},
		"Java":               {goTest, files{"jvm/pom.xml": ""}, "core jvm ml web"},
		"from a variable":    {vitest, files{"web/src/a.ts": `resolve(scriptDir, "..")`}, "api core ml"},
		"a file at the root": {pytest, files{"ml/t.py": `load(Path.cwd().parent / ".env")`}, "api core web"},
		"below, then up":     {vitest, files{"web/src/a.ts": "out = resolve(process.cwd(), name)\ndir = dirname(out)"}, "api core ml"},
		"a guard":            {goTest, files{"api/a.go": `if strings.Contains(path, "..") {`}, "core ml web"},
		"an attack":          {goTest, files{"api/a.go": `open("../../../etc/passwd")`}, "core ml web"},
		"a comment":          {goTest, files{"api/a.go": "// as in ../web/src/a.ts\n"}, "core ml web"},
		"a word":             {goTest, files{"api/a.go": `log("web", "@shop/web")`}, "core ml web"},
		"an address":         {goTest, files{"api/a.go": `get("https://x.example/web/src/a.ts")`}, "core ml web"},
		"its own top":        {goTest, files{"api/x/a.go": `filepath.Join("..", name)`}, "core ml web"},
		"unread files":       {goTest, files{"api/Dockerfile": "COPY ../web .", "api/README.md": "../web", "api/.gitignore": "../web", "api/x.sh": "cd .."}, "core ml web"},
		"a word list":        {goTest, files{"api/a.go": `open("./words.txt")`, "api/words.txt": "..\nweb\n"}, "core ml web"},
		"a range":            {cargo, files{"core/src/lib.rs": `let Point { path, .. } = f("x");`}, "api ml web"},
		"an import":          {vitest, files{"web/src/x/b.ts": `import a from ".."` + "\n" + `import b from "../gone"`}, "api core ml"},
		"another script":     {vitest, files{"web/package.json": `{"scripts": {"gen": "go run ../api"}}`}, "api core ml"},
		"an output":          {vitest, files{"web/vite.config.ts": "build: {\n outDir: '../api/dist',\n}"}, "api core ml"},
		"set-up":             {"sudo apt-get install x; npm i -g pnpm; mkdir -p web/dist; " + goTest, nil, "core ml web"},
		"a lint before":      {"(cd web && eslint .); " + goTest, nil, "core ml web"},
		"a hook manager":     {"npm ci; " + vitest, files{"package.json": `{"scripts": {"prepare": "husky"}}`, "package-lock.json": ""}, "api core ml"},
	})
}

func TestPathsAreFollowed(t *testing.T) {
	try(t, shop, map[string]example{
		"data":             {goTest, files{"api/a.go": `open("../web/locales/en.json")`}, "core ml web/src"},
		"in parts":         {goTest, files{"api/a.go": `filepath.Join("..", "web", "locales", name)`}, "core ml web/src"},
		"on Windows":       {goTest, files{"api/a.go": "open(`..\\web/locales`)"}, "core ml web/src"},
		"a format":         {goTest, files{"api/a.go": `Sprintf("../web/locales/%s.json", l)`}, "core ml web/src"},
		"from the root":    {goTest, files{"api/a.go": `open(top + "/web/locales/en.json")`}, "core ml web/src"},
		"a generator":      {goTest, files{"api/a.go": "//go:generate node ../web/src/a.ts\n"}, "core ml"},
		"a script":         {goTest, files{"api/a.go": `exec.Command("./x.sh")`, "api/x.sh": "cd ../web && npm test"}, "core ml"},
		"make":             {goTest, files{"api/a.go": `exec.Command("make", "x")`, "api/Makefile": "x:\n\tcd ../ml && pytest"}, "core web"},
		"a link":           {goTest, files{"api/testdata/en": "->../../web/locales"}, "core ml web/src"},
		"a fixture":        {vitest, files{"web/src/a.ts": `import x from "../../api/testdata/a.json"`}, "core ml"},
		"where it runs":    {vitest, files{"web/src/x/b.ts": `readFileSync("../api/testdata/a.json")`}, "core ml"},
		"a build":          {vitest, files{"web/src/a.ts": `import x from "../../core/pkg/core.js"`}, "api ml"},
		"a glob":           {vitest, files{"web/src/a.ts": `import.meta.glob("../../api/**/*.json")`}, "core ml"},
		"through a file":   {vitest, files{"web/tsconfig.json": `{"extends": "../tsconfig.base"}`, "tsconfig.base.json": `{"files": ["ml/model/a.json"]}`, "ml/model/a.json": ""}, "api core"},
		"root settings":    {vitest, files{"vitest.config.ts": `setupFiles: ["./api/testdata/a.json"]`}, "core ml"},
		"a spawned script": {vitest, files{"web/src/a.ts": `execSync("npm run gen")`, "web/package.json": `{"scripts": {"gen": "go run ../api"}}`}, "core ml"},
		"on install":       {vitest, files{"web/package.json": `{"scripts": {"postinstall": "go run ../api"}}`}, "core ml"},
		"parents":          {pytest, files{"ml/t.py": `d = Path(__file__).parents[1] / "web" / "locales"`}, "api core web/src"},
		"a path of Cargo":  {cargo, files{"core/src/lib.rs": `include_str!("../../web/locales/en.json")`}, "api ml web/src"},
		"a doctest":        {cargo, files{"core/src/lib.rs": `/// File::open("../web/locales/en.json")`}, "api ml web/src"},
		"an argument":      {pytest + " ../api/testdata", nil, "core web"},
		"a variable":       {"cd ml && DATA=../web/locales pytest", nil, "api core web/src"},
		"a build before":   {"(cd web && vite build); " + goTest, nil, "core ml"},
		"a copy before":    {"cp -r web/locales api/x; " + goTest, nil, "core ml web/src"},
		"a baseUrl":        {vitest, files{"web/tsconfig.json": "{\n\"baseUrl\": \"../ui\"\n}", "ui/package.json": "{}"}, "api core ml"},
		"from a baseUrl":   {vitest, files{"web/src/a.ts": `import x from "ui"`, "ui/package.json": "{}", "ui/index.ts": ""}, "api core ml"},
		"settings add up":  {"cd web && eslint .", files{"web/.eslintrc.js": "", ".eslintrc.js": `require("./api/testdata/a.json")`}, "core ml"},
		"a manifest":       {"cargo test --manifest-path core/Cargo.toml", nil, "api ml web"},
	})
}

func TestDoubtTakesEverything(t *testing.T) {
	examples := map[string]example{
		"a built path":           {goTest, files{"api/a.go": `filepath.Join("..", name)`}, ""},
		"a template":             {vitest, files{"web/src/a.ts": "import(`../../${name}/x`)"}, ""},
		"a constant":             {goTest, files{"api/x/a.go": `const up = "../.."`}, ""},
		"a bare constant":        {goTest, files{"api/a.go": `const up = ".."`}, ""},
		"over lines":             {goTest, files{"api/x/a.go": "filepath.Join(\n\t\"..\",\n\t\"..\",\n\tname,\n)"}, ""},
		"in steps":               {vitest, files{"web/src/a.ts": "const top = join(__dirname, '..')\nconst all = join(top, '..')"}, ""},
		"parents":                {pytest, files{"ml/t.py": "HERE = Path(__file__).parent\nTOP = HERE.parent\n"}, ""},
		"dirnames over lines":    {pytest, files{"ml/t.py": "TOP = os.path.dirname(\n    os.path.dirname(__file__)\n)\n"}, ""},
		"a chain":                {cargo, files{"core/src/lib.rs": "Path::new(env!(\"CARGO_MANIFEST_DIR\"))\n.parent()\n"}, ""},
		"a search":               {pytest, files{"ml/t.py": "for p in Path(__file__).parents:\n"}, ""},
		"git":                    {goTest, files{"api/a.go": `exec.Command("git", "rev-parse", "--show-toplevel")`}, ""},
		"a link":                 {goTest, files{"api/top": "->.."}, ""},
		"shared tsconfig":        {vitest, files{"web/tsconfig.json": `{"extends": "../tsconfig.json"}`, "tsconfig.json": `{"include": ["**/*"]}`}, ""},
		"a root script":          {"./frobnicate; " + goTest, nil, ""},
		"an install script":      {"npm ci; " + vitest, files{"package.json": `{"scripts": {"postinstall": "turbo build"}}`, "package-lock.json": ""}, ""},
		"a copy of it all":       {"cp -r . /tmp/x; " + goTest, nil, ""},
		"a search of it all":     {"grep -r TODO", nil, ""},
		"Jest's root":            {"cd web && jest", files{"web/jest.config.js": "rootDir: '..',"}, ""},
		"a build that says true": {"npm ci; " + vitest, files{"package.json": `{"scripts": {"prepare": "turbo build --ui=true"}}`, "package-lock.json": ""}, ""},
		"a container":            {"cd api && docker compose up -d && go test", nil, ""},
		"Java":                   {"cd jvm && mvn test", files{"jvm/pom.xml": ""}, ""},
		"a browser":              {"cd web && playwright test", nil, ""},
		"an unknown argument":    {pytest + " $(cat list)", nil, ""},
		"no project":             {"cd ios && swift test", files{"ios/Package.swift": ""}, ""},
	}
	for name, e := range examples {
		e.want = everything
		examples[name] = e
	}
	try(t, shop, examples)
}

func TestWhatOnlyRunningCodeReads(t *testing.T) {
	const tsc, eslint, reads = "cd web && tsc --noEmit", "cd web && eslint .", `readFileSync("../api/testdata/a.json")`
	try(t, shop, map[string]example{
		"types":          {tsc, files{"web/src/a.ts": reads, "web/vite.config.ts": reads}, "api core ml"},
		"imported":       {tsc, files{"web/src/a.ts": `import x from "../../api/testdata/a.json"`}, "core ml"},
		"a linter":       {eslint, files{"web/src/a.ts": reads}, "api core ml"},
		"its settings":   {eslint, files{"web/eslint.config.js": reads}, "core ml"},
		"its rule":       {eslint, files{"web/eslint.config.js": `import r from "./src/a.js"`, "web/src/a.ts": `import "./b"`, "web/src/b.ts": reads}, "core ml"},
		"its plugin":     {eslint, files{"web/.eslintrc.json": `{"plugins": ["@shop/lint"]}`, "lint/package.json": `{"name": "@shop/lint"}`, "lint/a.js": reads}, "core ml"},
		"built before":   {"cd web && node gen.js && tsc --noEmit", files{"web/gen.js": reads}, "core ml"},
		"built to begin": {"cd web && npm ci && tsc --noEmit", files{"web/package.json": `{"scripts": {"prepare": "node gen"}}`, "web/gen.js": reads}, "core ml"},
		"vet":            {"cd api && go vet ./...", files{"api/a.go": `open("../web/src")`}, "core ml web"},
	})
}

func TestNamesAreFollowed(t *testing.T) {
	lib := func(more files) files {
		f := files{
			"package.json": `{"workspaces": ["web", "ui", "docs"]}`, "ui/package.json": `{"name": "@shop/ui", "bin": {"paint": "x"}}`, "docs/package.json": `{"name": "docs"}`,
		}
		maps.Copy(f, more)
		return f
	}
	try(t, shop, map[string]example{
		"none":           {vitest, lib(files{"web/src/a.ts": `t("docs")`}), "api core docs ml ui"},
		"undeclared":     {vitest, lib(files{"web/src/a.ts": `import "@shop/ui/button"`}), "api core docs ml"},
		"at two removes": {vitest, lib(files{"web/package.json": `{"dependencies": {"@shop/ui": "*"}}`, "ui/a.js": `require("docs")`}), "api core ml"},
		"a command":      {vitest, lib(files{"web/src/a.ts": `spawn("paint")`}), "api core docs ml"},
		"hoisted":        {vitest, lib(files{"package.json": `{"workspaces": ["*"], "devDependencies": {"@shop/ui": "*"}}`}), "api core docs ml"},
		"a version":      {vitest, lib(files{"web/src/a.ts": `import {version} from "../../package.json"`}), "api core docs ml ui"},
		"Go":             {goTest, files{"cli/go.mod": "module example.com/cli\n", "api/a.go": "import (\n\t\"example.com/cli/x\"\n)"}, "core ml web"},
		"go.work":        {goTest, files{"go.work": "use ./api\n", "cli/go.mod": "module example.com/cli\n"}, "cli/**/*.go core ml web"},
		"Python":         {pytest, files{"lib/pyproject.toml": "", "lib/src/tools/__init__.py": "", "ml/t.py": "from tools.x import y"}, "api core web"},
		"renamed": {cargo, files{
			"Cargo.toml": "[workspace.dependencies]\nnick = { path = \"b\", package = \"bee\" }\n", "b/Cargo.toml": "name = \"bee\"\n", "c/Cargo.toml": "name = \"sea\"\n",
			"core/Cargo.toml": "[dependencies]\nnick.workspace = true\n",
		}, "api c/**/*.rs ml web"},
		"a crate by option": {cargo + " -pbee", files{"Cargo.toml": "[workspace]\n", "b/Cargo.toml": "name = \"bee\"\n"}, "api ml web"},
		"every crate":       {cargo + " --workspace", files{"Cargo.toml": "[workspace]\n", "b/Cargo.toml": "name = \"bee\"\n"}, "api ml web"},
	})
}

func TestAProjectAtTheRoot(t *testing.T) {
	app := func() files {
		return files{
			"go.mod": "module example.com/app\n", "main.go": "", "store/a.go": "", "docs/a.md": "", "patches/a.patch": "", "Makefile": "x:\n\tcd web && npm ci\n",
			"web/package.json": "{}", "web/src/a.ts": "", "web/public/a.txt": "",
		}
	}
	try(t, app, map[string]example{
		"its tools":      {"go test ./...", nil, "web"},
		"the other":      {vitest, nil, "store"},
		"embedded":       {"go test ./...", files{"main.go": "//go:embed all:web/public\n"}, "web/src"},
		"a file in it":   {"go test ./...", files{"web/embed.go": "//go:embed public/*\n"}, "web/src"},
		"by name":        {"go test ./...", files{"main.go": `os.ReadDir("web")`}, ""},
		"a walk":         {"go test ./...", files{"store/a.go": `filepath.WalkDir("..", visit)`}, everything},
		"any other tool": {"prettier --check .", nil, everything},
	})
}

func FuzzScan(f *testing.F) {
	f.Add(`x = Path(__file__).parents[1] / "web"`, "open('../a')")
	f.Add("{\"exclude\": [\n\"..\"]}", `filepath.Join("..", "..")`)
	f.Fuzz(func(_ *testing.T, a, b string) {
		given := shop()
		for _, name := range []string{"web/src/a.ts", "web/package.json", "web/tsconfig.json", "ml/t.py", "ml/pyproject.toml", "api/a.go", "Cargo.toml", "core/Cargo.toml"} {
			given[name] = "\n" + a + "\n" + b
		}
		for _, commands := range []string{goTest, vitest, pytest, cargo} {
			unused(given, commands)
		}
	})
}
