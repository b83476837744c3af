//go:build unix

package install

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// manager is one package manager. exec runs a project's bin, as npx does.
type manager struct {
	name, program, exec string
	// frozen installs as CI does, and fails if the lockfile would change.
	frozen string
	// modern tells Yarn 2 and later from Yarn 1, which share a name.
	modern bool
	env    []string
	// dir holds the program of one version.
	dir, version string
}

// pin returns what a project's package.json says of the manager's version, if anything.
func (p manager) pin() string {
	if !p.modern {
		return ""
	}
	return ` "packageManager": "yarn@` + p.version + `",`
}

func managers() []manager {
	return []manager{
		{name: "npm", program: "npm", exec: "npx", frozen: "ci", env: []string{"npm_config_audit=false"}},
		{name: "pnpm", program: "pnpm", exec: "pnpm exec", frozen: "install --frozen-lockfile", env: []string{"pnpm_config_update_notifier=false"}},
		{name: "Yarn 1", program: "yarn", exec: "npx", frozen: "install --frozen-lockfile", env: []string{"YARN_DISABLE_SELF_UPDATE_CHECK=true"}},
		{
			name: "Yarn Berry", program: "yarn", exec: "yarn", frozen: "install --immutable", modern: true,
			env: []string{"YARN_ENABLE_TELEMETRY=0", "YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1"},
		},
		{name: "Bun", program: "bun", exec: "bun x", frozen: "install --frozen-lockfile", env: []string{"DO_NOT_TRACK=1"}},
	}
}

// eachManager runs a test for each version of each manager that is on PATH, or in the folders that the variables list.
func eachManager(t *testing.T, variables string, test func(*testing.T, manager)) {
	folders := os.Getenv("PATH")
	for name := range strings.FieldsSeq(variables) {
		folders += ":" + os.Getenv(name)
	}
	for _, p := range managers() {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			for number, dir := range p.versions(t, folders) {
				t.Run(number, func(t *testing.T) {
					t.Parallel()
					one := p
					one.dir = dir
					one.version = number
					test(t, one)
				})
			}
		})
	}
}

// versions returns the folder of each version of the manager.
func (p manager) versions(t *testing.T, folders string) map[string]string {
	dirs := map[string]string{}
	for _, program := range toolsIn(folders, p.program) {
		m := newMachine(t)
		m.prependPath(filepath.Dir(program))
		out, err := m.command("COREPACK_ENABLE_NETWORK=0 " + p.program + " --version").Output()
		number := strings.TrimSpace(string(out))
		if err == nil && (p.program != "yarn" || p.modern != strings.HasPrefix(number, "1.")) {
			dirs[number] = filepath.Dir(program)
		}
	}
	if len(dirs) == 0 {
		t.Skipf("%s isn't in HUSHRUN_TEST_TOOLS or PATH", p.name)
	}
	return dirs
}

// configure gives a machine the manager, and a registry that fails the test if it is asked for hushrun.
func (p manager) configure(m *machine) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "hushrun") {
			m.Errorf("the registry was asked for %s", r.URL.Path)
		}
		http.NotFound(w, r)
	}))
	m.Cleanup(registry.Close)
	m.prependPath(p.dir)
	m.set(p.env...)
	m.set("npm_config_registry=" + registry.URL)
	m.write("../.npmrc", "registry="+registry.URL+"\n")
	if p.modern {
		m.ok("touch yarn.lock")
		m.set("YARN_NPM_REGISTRY_SERVER=" + registry.URL)
	}
}
