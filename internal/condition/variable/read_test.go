package variable

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestNamesInCode(t *testing.T) {
	for _, test := range []struct{ file, text, want string }{
		{"a.js", `process.env.DRIVER + process.env?.npm_config_x + process.env['my_flag']`, "DRIVER my_flag npm_config_x"},
		{"a.ts", "import.meta.env.VITE_API; Deno.env.get(\"PORT\"); env.MODE; env.name", "MODE PORT VITE_API"},
		{"a.js", "const {\r\n  HOST,\r\n  port = 1,\r\n} = process.env\r\n", "HOST port"},
		{"a.js", "const need = (name) => process.env[name]\nneed('REGION')", "REGION"},
		{"a.js", "process.env[`FEATURE_${name}`]; process.env['FLAG_' + name]", "FEATURE_* FLAG_*"},
		{"a.ts", "const schema = object({\n DATABASE_URL: string() })\nschema.parse(process.env)", "DATABASE_URL"},
		{"a.js", `import { isCI } from 'std-env'`, "CI"},
		{"a.js", "// process.env.OLD\nconst method = 'GET'", ""},
		{"a.py", "os.environ.get('A1')\nos.getenv(\n  \"B1\")\nif 'C1' in os.environ: pass", "A1 B1 C1"},
		{"a.py", "class Settings(BaseSettings):\n    model_config = dict(env_prefix='SHOP_')\n    api_url: str\n", "API_URL SHOP_*"},
		{"a.go", "os.Getenv(\"A1\")\nos.LookupEnv(\"lower\")\nPort int `env:\"PORT,required\"`", "A1 PORT lower"},
		{"a.go", "const name = \"SLOW\"\nvar _ = os.Getenv(name)", "SLOW"},
		{"a.go", "cmd.Env = nil\nconst verb = \"GET\"", ""},
		{"a.rs", `std::env::var("A1"); option_env!("B1")`, "A1 B1"},
		{"a.rb", `ENV["A1"] || ENV.fetch('B1')`, "A1 B1"},
		{"A.java", `System.getenv("A1")`, "A1"},
		{"Makefile", "ifdef CI\nLEVEL ?= 1\n# $(OLD)\ntest:\n\tgo test $(ARGS) $${TAGS} $1 PLAIN", "ARGS CI LEVEL TAGS"},
		{"tox.ini", "commands = pytest {env:MARKS:}", "MARKS"},
		{"t.sh", "\uFEFF[ \"$FULL\" ] && echo ${NAME:-x}", "FULL NAME"},
		{"t.sh", "for file in *; do out=$(basename $file); run $out --grep $npm_config_grep; done", "npm_config_grep"},
		{"t.sh", "[[ -v A1 ]] && (( B1 > 0 ))", "A1 B1"},
		{"Makefile", "own := 1\ntest:\n\trun $(args) $(own) $(shell date)", "args"},
		{"a.pl", `$ENV{A1} . $ENV{"B1"}`, "A1 B1"},
		{"a.js", "// process.env.OLD\nprocess.env.NEW", "NEW"},
		{"vitest.config.js", "reporters: process.env.GITHUB_ACTIONS ? ['dot', 'github-actions'] : ['dot'],", ""},
		{"vitest.config.js", "reporters: ['dot'], bail: process.env.CI ? 1 : 0,", "CI"},
		{"database.yml", `url: <%= ENV["A1"] || ENV.fetch('B1') %>`, "A1 B1"},
		{"a.js", "import { env } from 'node:process'\nconst { SLOW } = env", "SLOW"},
		{"a.ts", "import { API_URL } from '$env/static/private'", "API_URL"},
		{"a.ts", "import { ConfigService } from '@nestjs/config'\nconfig.get('REGION')", "REGION"},
		{"a.py", "from decouple import config\nconfig('DEBUG')", "DEBUG"},
	} {
		if got := strings.Join(read([]byte(test.text), syntaxOf(test.file)).names, " "); got != test.want {
			t.Errorf("%s with %q names %q, want %q", test.file, test.text, got, test.want)
		}
	}
}

func TestProgramsThatCodeLooksFor(t *testing.T) {
	for _, test := range []struct{ file, text, want string }{
		{"a.go", "exec.LookPath(\"docker\")\nexec.LookPath(name) // which is slow", "docker"},
		{"a.py", "shutil.which('pg_ctl')", "pg_ctl"},
		{"a.js", "which.sync('git'); execSync('command -v redis-server')", "git redis-server"},
		{"t.sh", "if command -v shellcheck >/dev/null; then which $tool; fi", "shellcheck"},
	} {
		if got := strings.Join(read([]byte(test.text), syntaxOf(test.file)).programs, " "); got != test.want {
			t.Errorf("%s with %q looks for %q, want %q", test.file, test.text, got, test.want)
		}
	}
}

func TestFocusedTests(t *testing.T) {
	for text, want := range map[string]bool{
		"it.only('a')": true, "test.concurrent.only.each([1])": true, "const run = slow ? it.only : it": true, "t('a', { only: true })": true,
		"Children.only(children)": false, "input({ readonly: true })": false, "// it.only('a')": false, "options.onlyFiles": false,
	} {
		if got := read([]byte(text), javaScript).marks&focused != 0; got != want {
			t.Errorf("%q is focused: %v, want %v", text, got, want)
		}
	}
}

func FuzzFactsSurviveTheLibrary(f *testing.F) {
	f.Add("const { A_B } = process.env; require('./a'); test.only(`X_${y}`)")
	f.Add("from . import a\nos.environ[")
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []syntax{javaScript, python, golang, otherCode, manifest, plainText} {
			found := read([]byte(text), kind)
			line := encode("key", found)
			back, whole := decode(line)
			lists := func(f facts) []string {
				return slices.Concat(f.names, []string{""}, f.constants, []string{""}, f.mentions, []string{""}, f.packages, []string{""}, f.programs)
			}
			if !whole || back.marks != found.marks || !reflect.DeepEqual(lists(back), lists(found)) {
				t.Errorf("%+v comes back as %+v", found, back)
			}
			if _, whole := decode(line[:len(line)-2] + "\n"); whole {
				t.Errorf("%q is taken though it was cut short", line)
			}
		}
	})
}
