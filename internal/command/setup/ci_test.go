package setup

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/release"
)

const (
	gitlab = ".gitlab-ci.yml"
	matrix = "strategy: {matrix: {go: [a, b]}}"
)

func jobWith(settings string, more ...string) files {
	return files{ci: workflow(job("test", settings, append(more, "go vet ./...")...))}
}

func TestLegsAreToldApart(t *testing.T) {
	called := "on: workflow_call\njobs:\n" + job("test", "", "go vet ./...")
	tryEach(t, map[string]example{
		"matrix":   want(jobWith(matrix), "    env: # hushrun\n      HUSHRUN_VARIANT: ${{ toJSON(matrix) }} # hushrun\n    steps:", "wrapped test"),
		"one leg":  want(jobWith("strategy: {matrix: {go: [a]}}"), "!HUSHRUN_VARIANT"),
		"has env":  want(jobWith(matrix+"\nenv:\n  A: b"), "env:\n      HUSHRUN_VARIANT: ${{ toJSON(matrix) }} # hushrun\n      A: b", "wrapped test"),
		"flow env": want(jobWith(matrix+"\nenv: { A: b }"), `{ HUSHRUN_VARIANT: "${{ toJSON(matrix) }}", A: b }`, "wrapped test"),
		"namesakes": want(files{
			ci: workflow("  a:\n    uses: ./.github/workflows/a.yml\n  b:\n    uses: ./.github/workflows/b.yml\n"), ".github/workflows/a.yml": called, ".github/workflows/b.yml": called,
		}, "HUSHRUN_VARIANT: a ${{ toJSON(inputs) }}", "!left"),
		"called and started": want(files{
			ci:                        workflow("  a:\n    uses: ./.github/workflows/a.yml\n"),
			".github/workflows/a.yml": "on: [workflow_call, workflow_dispatch]\njobs:\n" + job("test", matrix, "go vet ./..."),
		}, "HUSHRUN_VARIANT: '[${{ toJSON(inputs) }}, ${{ toJSON(matrix) }}]'", "!HUSHRUN_VARIANT: ${{ toJSON(matrix) }}", "wrapped test"),
		"after a failure": want(steps("./unknown", "run: go vet ./...\nif: always()"), "Install hushrun # hushrun\n        if: ${{ !cancelled() }}"),
	}, nil)
}

func TestNewFilesSuitTheRepositorysChecks(t *testing.T) {
	tryEach(t, map[string]example{
		"licence": want(jobWith("").with(".golangci.yml", "# Copyright Acme\nversion: 2\n"), "# Copyright Acme\n\n# Written by hushrun init"),
		"knip":    want(steps("npm ci", "npm test").with("package.json", manifest(`"test": "jest", "unused": "knip"`)), "hushrun run -- npm test", "!devDependencies"),
	}, func(o *Options) { o.Backend.Kind = config.GitBackend })
}

func TestGitLab(t *testing.T) {
	tryEach(t, map[string]example{
		"template": want(files{gitlab: ".t:\n  script:\n    - cd a\n    - pytest\na: {extends: .t}\nb: {extends: .t}\n"},
			".hushrun-install: &hushrun", "    - cd a\n    - *hushrun # hushrun\n    - hushrun run -- pytest\n", "wrapped a", "wrapped b"),
		"flow":       want(files{gitlab: "test:\n  script: [pytest]\n"}, "[*hushrun, hushrun run -- pytest]", "wrapped test"),
		"artifacts":  want(files{gitlab: "test:\n  script: [pytest]\n  artifacts: {reports: {junit: r.xml}}\n"}, "outputs: [r.xml]"),
		"two checks": want(files{gitlab: "test:\n  script:\n  - go vet\n  - go generate\n  - go test\n"}, "wrapped test: go", "!another check"),
		"what a failure keeps": want(files{gitlab: "a: {stage: build, script: [./x $CI_COMMIT_BRANCH], artifacts: {when: on_failure, paths: [a]}}\n" +
			"test: {script: [pytest]}\n"}, "wrapped test"),
		"Windows":  want(files{gitlab: "test:\n  tags: [saas-windows]\n  script: [pytest]\n"}, "left test: ", "POSIX"),
		"yamllint": want(files{gitlab: "---\nlint:\n  script: [yamllint .]\n"}, "# yamllint disable rule:line-length\n---\n.hushrun-install"),
	}, nil)
	plan := newFixture(t, files{gitlab: "test:\n  script: |\n    cd a\n    pytest\n"}).plan()
	expect(t, string(*plan.Changes[0].After), "  script:\n  - *hushrun # hushrun\n  - |\n    cd a\n    hushrun run -- pytest\n")
}

func TestCredentialTakesNoPermissionAway(t *testing.T) {
	under := func(permissions string) files { return files{ci: permissions + "\n" + jobWith("")[ci]} }
	server := config.Backend{Kind: config.ServerBackend, Origin: "https://h.example", Org: "acme"}
	tryEach(t, map[string]example{
		"own":             want(jobWith("permissions:\n  checks: write"), "      id-token: write # hushrun\n      checks: write\n", "!contents"),
		"workflow":        want(under("permissions: {issues: write}"), "      issues: write # hushrun\n      id-token: write # hushrun\n"),
		"read-all":        want(under("permissions: read-all"), "statuses: read", "artifact-metadata: read", "!models", "id-token: write #"),
		"read-all in use": want(files{ci: "permissions: read-all\n" + jobWith("", "uses: actions/ai-inference@v2")[ci]}, "!id-token: write #", "Add id-token"),
		"write-all":       want(under("permissions: write-all"), "!id-token"),
		"defaults":        want(jobWith(""), "contents: read", "id-token: write #"),
		"in use":          want(jobWith("", "uses: acme/comment@v1"), "!permissions:", "Add id-token: write"),
		"on another event": want(files{ci: "on: [push, release]\njobs:\n" + job("test", "", "go vet ./...", "uses: acme/ship@v1\nif: github.event_name == 'release'")},
			"!permissions:", "which `acme/ship` may need"),
		"given to a tool":   want(jobWith("", "uses: actions/setup-node@v5\nwith: {token: '${{ github.token }}'}"), "!permissions:"),
		"given to them all": want(under("env: {T: '${{ secrets.GITHUB_TOKEN }}'}"), "!permissions:"),
		"left with git":     want(jobWith("", "./tag-it"), "!permissions:", "which `./tag-it` may need"),
		"GitLab":            want(files{gitlab: "test:\n  script: [pytest]\n"}, "HUSHRUN_ID_TOKEN: # hushrun\n      aud: https://h.example/o/acme"),
		"a default":         want(files{gitlab: "default: {id_tokens: {V: {aud: v}}}\ntest:\n  script: [pytest]\n"}, "!HUSHRUN_ID_TOKEN:", "Add HUSHRUN_ID_TOKEN"),
	}, func(o *Options) { o.Backend = server })
	reads := jobWith("permissions:\n  contents: read")
	tryEach(t, map[string]example{"git": want(reads, "contents: read\n", "--ci-write")}, func(o *Options) { o.Backend.Kind = config.GitBackend })
	tryEach(t, map[string]example{"asked": want(reads, "contents: write # hushrun")}, func(o *Options) { o.Backend.Kind, o.CIWrite = config.GitBackend, true })
}

func TestANamedSourceReplacesTheOldOne(t *testing.T) {
	f := newFixture(t, jobWith(""))
	before := f.files()
	must(t, f.plan().Apply(t.Context()))
	f.Source, f.NamedSource = release.Source{Kind: release.Folder, Location: "https://h.example/download"}, true
	must(t, f.plan().Apply(t.Context()))
	if text := f.files()[ci]; strings.Count(text, "Install hushrun") != 1 || !strings.Contains(text, "\n          from=https://h.example/download\n") || !f.plan().Empty() {
		t.Errorf("got:\n%s", text)
	}
	undo, err := Undo(t.Context(), f.Repo)
	must(t, err)
	if must(t, undo.Apply(t.Context())); !reflect.DeepEqual(f.files(), before) {
		t.Errorf("undo left %q", f.files())
	}
}

func TestNoInstallNeedsTheHost(t *testing.T) {
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "%064d  hushrun-1.0.0.tgz\n%064d  hushrun_1.0.0_linux_amd64.tar.gz\n", 1, 2)
	}))
	defer host.Close()
	f := newFixture(t, steps("npm ci", "npm test").with("package.json", manifest(`"test": "jest"`)))
	var err error
	f.Source, err = release.Open(t.Context(), host.URL+"/download", f.Repo.Root)
	must(t, err)
	must(t, edit.Apply(f.Repo.Root, f.plan().Changes))
	expect(t, f.files()["package.json"], `"hushrun": "file:.hushrun"`, "!"+host.URL)
	if from := InstalledFrom(f.Repo.Root); from != host.URL+"/download" {
		t.Errorf("a later run would install from %q", from)
	}
}

// However the files are saved, the same jobs are wrapped and every byte comes back.
func TestLayoutDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		command := rapid.SampledFrom([]string{"go vet", `"go vet" # é`, "'go\n  vet'", "|\n  cd .\n  go vet", ">-\n  go\n  vet"}).Draw(r, "command")
		given := files{
			ci:             workflow(job("test", matrix, "run: "+command), job("web", "", "npm ci", "npm test")),
			"package.json": manifest(`"test": "A=1 jest \"é\""`), "hushrun.yaml": "# ours\nversion: 1\n", agentsFile: "# Ours\n",
		}
		for _, name := range []string{ci, "package.json", "hushrun.yaml", agentsFile} {
			for _, change := range rapid.SliceOfNDistinct(rapid.IntRange(0, 3), 0, 4, rapid.ID).Draw(r, name) {
				text := given[name]
				given[name] = [...]string{strings.ReplaceAll(text, "\n", "\r\n"), "\ufeff" + text, strings.TrimRight(text, "\r\n"), strings.ReplaceAll(text, "\n  ", "\n    ")}[change]
			}
		}
		if plan, _ := newFixture(t, given).roundTrip(); !reflect.DeepEqual(plan.Jobs, []Job{{ci, "test", true, "go", false}, {ci, "web", true, "test", false}}) || t.Failed() {
			r.Fatalf("got %v", plan.Jobs)
		}
	})
}

func TestCIWriteKeepsTheCheckoutsToken(t *testing.T) {
	with := func(inputs string) files {
		return files{ci: strings.Replace(jobWith("")[ci], "checkout@v5\n", "checkout@v5\n        with:"+inputs+"\n", 1)}
	}
	block := with("\n          persist-credentials: false")
	tryEach(t, map[string]example{
		"block": want(block, "persist-credentials: true # hushrun: was false", "!records nothing"),
		"flow":  want(with(" {persist-credentials: false}"), "Job test records nothing until"),
	}, func(o *Options) {
		o.Backend.Kind = config.GitBackend
		o.CIWrite = true
	})
	tryEach(t, map[string]example{"not asked": want(block, "persist-credentials: false\n", "can't read passes")},
		func(o *Options) { o.Backend.Kind = config.GitBackend })
}

func TestAnInvalidWorkflowIsNamed(t *testing.T) {
	plan := newFixture(t, jobWith("env: {A: a}\nenv: {B: b}")).plan()
	expect(t, strings.Join(plan.Notes, "\n"), "ci.yml is invalid", "env is there twice")
}

func TestTheBackendIsSavedWithNoCheck(t *testing.T) {
	tryEach(t, map[string]example{"git": want(files{"README.md": "shop"}, "backend: git", "No check was found")},
		func(o *Options) { o.Backend.Kind = config.GitBackend })
}
