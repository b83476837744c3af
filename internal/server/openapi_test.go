package server_test

import (
	"bytes"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/team/api"
)

type description struct {
	Paths      map[string]map[string]any
	Components struct {
		Schemas map[string]struct {
			Required   []string
			Properties map[string]any
		}
	}
	compiler *jsonschema.Compiler
}

func loadDescription(t *testing.T) (d description) {
	text, err := os.ReadFile("openapi.yaml")
	st.Check(t, err)
	var whole any
	st.Check(t, yaml.Unmarshal(text, &whole))
	st.Check(t, yaml.Unmarshal(text, &d))
	d.compiler = jsonschema.NewCompiler()
	st.Check(t, d.compiler.AddResource("urn:api", whole))
	return d
}

// checkTraffic validates a real request and its answer against the description of their route.
func (d description) checkTraffic(t *testing.T, pattern string, request any, answer st.Page) {
	method, path, isAPI := strings.Cut(pattern, " /api/v1")
	if !isAPI || strings.HasSuffix(path, ".yaml") || strings.Contains(path, "/blobs/") {
		return
	}
	validate := func(part string, body []byte) {
		schema, err := d.compiler.Compile("urn:api#/paths/" + strings.ReplaceAll(path, "/", "~1") + "/" + strings.ToLower(method) + part +
			"/content/application~1json/schema")
		st.Check(t, err)
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
		st.Check(t, err)
		st.Check(t, schema.Validate(value))
	}
	validate("/responses/200", []byte(answer.Body))
	if request != nil {
		validate("/requestBody", toJSON(t, request))
	}
}

func TestDescriptionHasEveryRouteAndField(t *testing.T) {
	d := loadDescription(t)
	var described []string
	for path, operations := range d.Paths {
		for method := range operations {
			if method != "parameters" {
				described = append(described, strings.ToUpper(method)+" /api/v1"+path)
			}
		}
	}
	served := slices.DeleteFunc(slices.Clone(st.Start(t, st.SQLite).Handler().Patterns()),
		func(p string) bool { return !strings.Contains(p, "/api/") })
	slices.Sort(described)
	if slices.Sort(served); !slices.Equal(described, served) {
		t.Errorf("described: %q\nserved: %q", described, served)
	}
	for _, value := range []any{
		api.Error{}, api.DeviceRequest{}, api.DeviceGrant{}, api.DevicePoll{}, api.CIExchange{}, api.Issued{}, api.Identity{},
		api.Lookup{}, api.Answer{},
		api.Policy{}, api.Submission{}, api.SkipReport{}, api.Skip{}, api.TokenRequest{}, api.TokenList{}, api.TokenInfo{}, api.Revoked{},
		api.Connection{},
		check.Result{}, check.Runner{}, check.Tool{}, check.Place{}, check.Blob{},
	} {
		kind := reflect.TypeOf(value)
		var fields, required []string
		for field := range kind.Fields() {
			if name, omitted, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" {
				if fields = append(fields, name); omitted == "" {
					required = append(required, name)
				}
			}
		}
		schema := d.Components.Schemas[kind.Name()]
		if slices.Sort(fields); !slices.Equal(fields, slices.Sorted(maps.Keys(schema.Properties))) ||
			!slices.Equal(required, schema.Required) {
			t.Errorf("%s has the fields %q and requires %q, but is described as %v", kind, fields, required, schema)
		}
	}
}
