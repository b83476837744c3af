package pipeline

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

func TestMistakes(t *testing.T) {
	const workflow, job = ".github/workflows/ci.yml", "{runs-on: a, steps: [{run: b}]"
	steps := func(list string) string { return "on: push\njobs: {a: {runs-on: a, steps: [" + list + "]}}" }
	for _, c := range []struct{ file, text, want string }{
		{workflow, steps("{run: b}, {uses: a/b@v1}, {uses: ./c}, {uses: 'docker://d'}, {parallel: []}"), ""},
		{workflow, "\ufeff" + strings.ReplaceAll(steps("{run: b}"), "\n", "\r\n"), ""},
		{workflow, "# switched off\n", ""},
		{workflow, steps("{run: b}") + "\nenv: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), ""},
		{workflow, "on: push\njobs:\n\ta: b", "line 3"},
		{workflow, "- a", "isn't a map"},
		{workflow, "on: push\njobs:\n  a:\n    env: {}\n    env: {}", "line 5: the key env is there twice"},
		{workflow, steps("{run: b, env: {proxy: 1, PROXY: 1}}"), "PROXY is there twice"},
		{workflow, steps("{run: 'a ${{ b }'}"), "isn't closed"},
		{workflow, "jobs: {a: " + job + "}}", "no key on"},
		{workflow, "on: push", "no jobs"},
		{workflow, "on: {push: {paths: [a], paths-ignore: [b]}}\njobs: {a: " + job + "}}", "both paths and paths-ignore"},
		{workflow, "on: push\njobs: {a: {steps: [{run: b}]}}", "job a has no runs-on"},
		{workflow, "on: push\njobs: {a: {runs-on: b}}", "no list of steps"},
		{workflow, "on: push\njobs: {a.b: " + job + "}}", "other characters"},
		{workflow, "on: push\njobs: {a: " + job + ", needs: b}}", "needs b, and there is no such job"},
		{workflow, "on: push\njobs: {a: " + job + ", needs: b}, b: " + job + ", needs: [a]}}", "job a needs a job that needs it"},
		{workflow, "on: push\njobs: {a: " + job + "}, b: " + job + ", needs: a}, c: " + job + ", needs: [a, b]}}", ""},
		{workflow, "on: push\njobs: {a: {uses: ./.github/workflows/gone.yml}}", "which isn't there"},
		{workflow, "on: push\njobs: {a: {uses: a/b/c.yml@v1, env: {A: b}}}", "can't have env"},
		{workflow, steps("{name: b}"), "neither run nor uses"},
		{workflow, steps("{run: b, uses: a/b@v1}"), "both run and uses"},
		{workflow, steps("{uses: a/b}"), "no version"},
		{workflow, steps("{id: a, run: b}, {id: a, run: c}"), "two steps have the id a"},

		{GitLabFile, ".t: {script: a}\na: {extends: .t, stage: build}\nb: {trigger: c, needs: [a, {job: d, optional: true}]}", ""},
		{GitLabFile, "a: {script: a}\na: {script: b}", ""},
		{GitLabFile, "include: {template: Security/SAST.gitlab-ci.yml}\nsast: {stage: test}", ""},
		{GitLabFile, "a:\n\tscript: b", "line 2"},
		{GitLabFile, "include: gone.yml", "includes gone.yml, which isn't there"},
		{GitLabFile, "a: {scripts: b}", "job a has no script"},
		{GitLabFile, "a: {script: b, extends: .t}", "names .t"},
		{GitLabFile, "a: {script: b, needs: [c]}", "names c"},
		{GitLabFile, "stages: [check]\na: {script: b}", "stage test, which isn't among"},
		{GitLabFile, "a: {script: b, only: [main], rules: [{when: always}]}", "both rules and only"},
	} {
		got := NewReader(fstest.MapFS{c.file: {Data: []byte(c.text)}}).Mistakes()
		if (c.want == "") != (got == nil) || !strings.Contains(fmt.Sprint(got), c.want) {
			t.Errorf("%.200s\ngot %v, want %q", c.text, got, c.want)
		}
	}
}
