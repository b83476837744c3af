package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/internal/check"
)

func TestWhatIsComparedAfterAStep(t *testing.T) {
	for step, want := range map[string]string{
		"run: sudo apt-get update && sudo apt-get -y install libpq-dev ffmpeg":          "plain",
		"run: brew install shellcheck && gem install bundler":                           "plain",
		"run: pipx install poetry==2.1.0":                                               "plain",
		"uses: awalsh128/cache-apt-pkgs-action@v1\nwith: {packages: ffmpeg}":            "plain",
		"uses: acme/setup-protoc@v3\nwith: {version: 25.1}":                             "compares: protoc@25.1?",
		"run: npx playwright install --with-deps chromium":                              "plain",
		"run: echo LC_ALL=C.UTF-8 >> $GITHUB_ENV":                                       "plain",
		"run: echo LC_ALL=tr_TR.UTF-8 >> $GITHUB_ENV":                                   "compares: LC_ALL",
		"run: npm install -g yarn\nif: env.ACT":                                         "plain",
		"run: sed -i s/a/b/ .env":                                                       "compares: watched .env",
		"run: mkdir /tmp/reports && rm -rf /tmp/old":                                    "plain",
		"run: npm run build >/tmp/build.log":                                            "compares: watched",
		"run: curl -o /tmp/a.tgz https://acme.example/a && tar xf /tmp/a.tgz":           "compares: watched",
		"run: curl -o /tmp/a https://acme.example/a && sudo mv /tmp/a /usr/local/bin/a": "compares: watched",
		"run: curl -o /tmp/data.json https://acme.example/a":                            "own: outside the repository",
		"run: wget -P ~/data https://acme.example/a":                                    "own: outside the repository",
		"run: cd /tmp && curl -O https://acme.example/a":                                "own: outside the repository",
		"run: tar xf fixtures.tgz -C /opt/data":                                         "own: outside the repository",
		"run: go build -o /tmp/shop .":                                                  "own: outside the repository",
		"run: echo strict >/tmp/mode":                                                   "own: outside the repository",
		"run: curl -o .cache/data https://acme.example/a":                               "own: in a cache",
		"uses: actions/download-artifact@v5\nwith: {path: node_modules/a}":              "own: in a cache",
		"run: cp settings.json /tmp/":                                                   "own: outside the repository",
		"uses: actions/download-artifact@v5\nwith: {path: ~/built}":                     "own: outside the repository",
		"uses: acme/setup-test-database@v1":                                             "own: uses acme/setup-test-database",
		"uses: acme/setup-env@v1":                                                       "own: uses acme/setup-env",
		"run: curl -sSf https://acme.example/install.sh | sh -s -- v1":                  "plain",
		"run: npm install -g vitest":                                                    "plain",
		"run: npm install -g vitest@3.1.0":                                              "compares: vitest@3.1.0",
		"run: go install example.com/vitest/v2@v2.0.1":                                  "compares: vitest@2.0.1",
		"uses: acme/setup-vitest@v1\nwith: {version: v3.1}":                             "compares: vitest@3.1",
		"run: npm install --no-save react@18":                                           "compares: JavaScript",
		"run: node scripts/generate.js":                                                 "compares: watched",
		"run: go generate ./... && go mod tidy":                                         "compares: watched",
		"run: npx turbo run build":                                                      "compares: watched",
		"run: curl -o data.zip https://acme.example/a && unzip data.zip":                "compares: watched",
		"run: cp .env.example .env":                                                     "compares: watched .env",
		"run: rm -rf dist":                                                              "compares: watched",
		"run: sudo apt-get install -y postgresql":                                       "own: apt-get install",
		"uses: acme/setup-redis@v1":                                                     "own: uses acme/setup-redis",
		"run: go install ./cmd/shop":                                                    "own: go install",
		"run: cargo install --path .":                                                   "own: cargo install",
		"run: node build.js\nbackground: true":                                          "own: node build.js",
		"run: cargo update":                                                             "own: cargo update",
		"run: docker compose up -d":                                                     "own: docker compose",
		"run: node scripts/build-server.js &":                                           "own: runs",
		"run: node scripts/setup-test-db.js":                                            "own: runs",
		"run: curl -X POST http://acme.example/reset":                                   "own: curl",
		"run: cp settings ~/.config/shop":                                               "own: cp",
		"run: echo a > ~/.npmrc":                                                        "own: writes ~/.npmrc",
		"run: cp patch.js node_modules/a/index.js":                                      "own: cp",
		"run: sudo timedatectl set-timezone Asia/Tokyo":                                 "own: timedatectl",
	} {
		t.Run(step, func(t *testing.T) {
			expect(t, askerOf(t, repo(ci, workflow("", step, "run: npm test")), onPush("test")), nil, want)
		})
	}
}

func TestWhatTellsLegsApartIsCompared(t *testing.T) {
	const setupNode = "uses: actions/setup-node@v5\nwith: {node-version: '${{ matrix.a }}'}"
	for _, c := range []struct{ values, job, step, want string }{
		{"x, y", "", "run: npm ci", "plain"},
		{"x, y", "", "run: echo Testing ${{ matrix.a }}", "plain"},
		{"C, en_US.UTF-8", "", "run: echo LC_ALL=${{ matrix.a }} >> $GITHUB_ENV", "own: set-up"},
		{"1, 8", "", "run: echo GOMAXPROCS=${{ matrix.a }} >> $GITHUB_ENV", "own: set-up"},
		{"'true', 'false'", "", "run: git config --global core.ignorecase ${{ matrix.a }}", "own: set-up"},
		{"sh, zsh", "", "run: npm config set script-shell ${{ matrix.a }}", "own: set-up"},
		{"bash, pwsh", "defaults: {run: {shell: '${{ matrix.a }}'}}", "run: npm ci", "own: set-up"},
		{"'20', '22'", "", setupNode, "compares: node@20"},
		{"20.x, 22.x", "", setupNode, "compares: node@20"},
		{"20.1.0, 22.2.0", "", setupNode, "compares: node@20"},
		{"20.1.0, 20.2.0", "", setupNode, "compares: node@20.1.0"},
		{"lts/*, latest", "", setupNode, "compares: node@"},
		{"25-nightly, '24'", "", setupNode, "own: 25-nightly"},
		{"x86, x64", "", "uses: actions/setup-node@v5\nwith: {architecture: '${{ matrix.a }}'}", "own: in another way"},
		{"'20', '22'", "container: node:${{ matrix.a }}", "run: npm ci", "compares: node@20"},
		{"alpine, slim", "container: node:22-${{ matrix.a }}", "run: npm ci", "own: in another way"},
		{"ubuntu-latest, windows-latest", "runs-on: ${{ matrix.a }}", "run: npm ci", "compares: linux"},
		{"ubuntu-latest, ubuntu-24.04-arm", "runs-on: ${{ matrix.a }}", "run: npm ci", "compares: linux/amd64"},
		{"ubuntu-22.04, ubuntu-24.04", "runs-on: ${{ matrix.a }}", "run: npm ci", "own: its runner"},
		{"ubuntu-latest, macos-latest", "runs-on: ${{ matrix.a }}", "run: apt install zsh\nif: runner.os == 'Linux'", "compares: linux"},
		{"x, y", "", "run: echo MODE=${{ matrix.a }} >> $GITHUB_ENV", "compares: MODE"},
		{"x, y", "", "run: echo PATH=/opt/${{ matrix.a }} >> $GITHUB_ENV", "own: set-up"},
		{"x, y", "", "run: echo /opt/${{ matrix.a }} >> $GITHUB_PATH", "own: in another way"},
		{"'18', '19'", "", "run: npm install react@${{ matrix.a }}", "compares: JavaScript"},
		{"optional, peer", "", "run: npm ci --omit=${{ matrix.a }}", "compares: JavaScript"},
		{"gcc, clang", "", "run: apt install ${{ matrix.a }}", "own: in another way"},
		{"x, y", "", "run: apt install ffmpeg\nif: matrix.a == 'y'", "own: set-up"},
		{"x, y", "", "run: npm run build -- --mode ${{ matrix.a }}", "own: in another way"},
	} {
		t.Run(c.values+" "+c.job+c.step, func(t *testing.T) {
			job := c.job + "\nstrategy: {matrix: {a: [" + c.values + "]}}\nenv: {HUSHRUN_VARIANT: '${{ toJSON(matrix) }}'}"
			terms, err := Load(repo(ci, workflow(job, c.step, "run: npm test"))).Checks(topic())[0].Sites[0].Terms(Needs{})
			expect(t, terms, err, c.want)
		})
	}
}

func TestTheVersionThatAJobNames(t *testing.T) {
	files := []string{".nvmrc", "\ufeffv22.11.0\r\n", "go.mod", "module a\ngo 1.25.0\n", ".tool-versions", "python 3.13.1\nnodejs 20.1.0 # old\n"}
	for step, want := range map[string]check.Version{
		"uses: actions/setup-node@v5\nwith: {node-version-file: .nvmrc}":         {Name: "node", Version: "22.11.0"},
		"uses: actions/setup-node@v5\nwith: {node-version-file: .tool-versions}": {Name: "node", Version: "20.1.0"},
		"uses: actions/setup-node@v5\nwith: {node-version-file: package.json}":   {Name: "node", Version: "latest"},
		"uses: actions/setup-go@v6\nwith: {go-version-file: go.mod}":             {Name: "go", Version: "1.25.0"},
		"uses: dtolnay/rust-toolchain@stable":                                    {Name: "rust", Version: "stable"},
		"run: rustup default 1.80":                                               {Name: "rust", Version: "1.80"},
	} {
		fsys := repo(append(files, ci, workflow("", step, "run: npm test"))...)
		if got := askerOf(t, fsys, onPush("test")).Compare.Runtimes; !slices.Equal(got, []check.Version{want}) {
			t.Errorf("%s: got %v", step, got)
		}
	}
}

func TestWhatARunMustRecord(t *testing.T) {
	text := workflow("env: {DRIVER: sqlite, FORCE_COLOR: 1}", "run: npm install -g vitest@3 prettier@3", "run: npm test") +
		"  db: {runs-on: ubuntu-latest, services: {db: {image: postgres}}, env: {DSN: a}, steps: [{run: npm test}]}"
	variables, tools := Load(repo(ci, text)).ToRecord(npmTest(), Needs{})
	if got := strings.Join(append(variables, tools...), " "); got != "DRIVER=sqlite vitest" {
		t.Errorf("got %s", got)
	}
}

func TestAVariableInTheKeyShowsWhichLegIsRunning(t *testing.T) {
	fsys := repo(ci, workflow("strategy: {matrix: {m: [a, b]}}\nenv: {MODE: '${{ matrix.m }}'}", "run: ./seed\nif: matrix.m == 'b'", "run: npm test"))
	keyed := Needs{KeyedEnv: []string{"MODE"}}
	expect(t, runningWith(t, fsys, onPush("test"), keyed, "MODE=a"), nil, "plain")
	expect(t, runningWith(t, fsys, onPush("test"), keyed, "MODE=b"), nil, "own: ./seed")
}

func TestAJobOnAnotherSystemThanLinuxWasPutThereForItsTests(t *testing.T) {
	for _, c := range []struct {
		label, command string
		needs          Needs
		want           string
	}{
		{"ubuntu-latest", "vitest run", Needs{}, "plain"},
		{"windows-latest", "vitest run", Needs{}, "compares: windows"},
		{"macos-15", "swift test", Needs{}, "compares: darwin"},
		{"macos-15", "swiftlint", Needs{}, "plain"},
		{"macos-15", "swift test", Needs{AnyRule: true}, "plain"},
	} {
		text := strings.Replace(workflow("", "run: hushrun run -- "+c.command), "ubuntu-latest", c.label, 1)
		terms, err := Load(repo(ci, text)).Checks(topic())[0].Sites[0].Terms(c.needs)
		expect(t, terms, err, c.want)
	}
}

func TestALinterFromTheLockfileIsComparedAsAPackage(t *testing.T) {
	fsys := repo("dev.txt", "ruff==0.5.0", ci, workflow("", "run: pip install -r dev.txt", "run: hushrun run -- ruff check"))
	terms, err := Load(fsys).Checks(topic())[0].Sites[0].Terms(Needs{})
	expect(t, terms, err, "compares: Python")
}

func TestATaskOfTheSameNameInsideACheckIsNoSecondCall(t *testing.T) {
	fsys := repo(ci, workflow("", "run: hushrun run format -- npx turbo format"))
	terms, err := Load(fsys).Checks(topic())[0].Sites[0].Terms(Needs{})
	expect(t, terms, err, "plain")
}

func TestAVariableThatTheEventDecidesIsPredicted(t *testing.T) {
	const env = "env: {A: \"${{ github.event_name == 'push' }}\", B: '${{ github.ref }}', C: '${{ github.event_name }}'}"
	var got []string
	for _, site := range Load(repo(ci, workflow(env, "run: npm test\nenv: {C: '${{ vars.C }}'}"))).Checks(topic())[0].Sites {
		for _, v := range site.Env {
			if v.Known {
				got = append(got, v.Name+"="+v.Value)
			}
		}
	}
	if want := []string{"A=true", "B=refs/heads/topic", "A=false"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
