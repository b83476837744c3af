package config

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/hushrun/hushrun/internal/config/rule"
)

func schema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	compiled, err := jsonschema.NewCompiler().Compile("../../hushrun.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func validate(t *testing.T, s *jsonschema.Schema, text string) error {
	t.Helper()
	var document any
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s.Validate(document)
}

func TestSchemaAndLoadAgree(t *testing.T) {
	s := schema(t)
	valid := []string{
		full(t), "", "# nothing yet", "scopes:\nchecks:\nstages:\nexclude:\ncounts_from: anywhere",
		"checks: {a: , b: {inputs: , outputs: []}}", "scopes: {a: {exclude: docs}}",
		`exclude: ['app/\[id\]/**', 'app/[[]...slug]', '*.{md,txt}', "my notes", .]`,
		"backend: git", "backend: none", "backend: http://127.0.0.1:8080/o/37a", "repository: gitlab.example/a/b/c",
		"stages: {live: {require: [a, b]}}\nchecks: {a: {max_age: 1h30m}}",
		`counts_from: {os: [linux, macos], arch: arm64, env: {A: [b, 1]}, go: ["1.25", "1.26rc1"]}`,
	}
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, example := range regexp.MustCompile("(?s)```yaml(.*?)```").FindAllSubmatch(manual, -1) {
		valid = append(valid, string(example[1]))
	}
	for _, text := range valid {
		_, err := Load(files(FileName, text))
		if schemaErr := validate(t, s, text); err != nil || schemaErr != nil {
			t.Errorf("%s\nLoad: %v\nschema: %v", text, err, schemaErr)
		}
	}
	for _, bad := range wrongShapes() {
		if validate(t, s, bad.text) == nil {
			t.Errorf("the schema takes %q", bad.text)
		}
	}
}

func TestSchemaHasTheSameKeys(t *testing.T) {
	top := schema(t)
	each := func(key string) *jsonschema.Schema {
		return top.Properties[key].AdditionalProperties.(*jsonschema.Schema)
	}
	same := func(s *jsonschema.Schema, keys []string) {
		slices.Sort(keys)
		if got := slices.Sorted(maps.Keys(s.Properties)); !slices.Equal(got, keys) {
			t.Errorf("%s has %v, but Load takes %v", s.Location, got, keys)
		}
	}
	same(top.Properties["counts_from"].Ref.AnyOf[1], rule.Keys())
	// The error for an unknown key lists the known ones.
	for text, s := range map[string]*jsonschema.Schema{
		"x:":                             top,
		"scopes: {a: {x: }}":             each("scopes"),
		"checks: {a: {x: }}":             each("checks"),
		"checks: {a: {inputs: {x: }}}":   each("checks").Properties["inputs"],
		"stages: {a: {x: , require: a}}": each("stages"),
	} {
		_, err := Load(files(FileName, text))
		if err == nil {
			t.Fatalf("Load took %q", text)
		}
		_, keys, _ := strings.Cut(err.Error(), " takes ")
		same(s, strings.Split(keys, ", "))
	}
}
