package pipeline

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/expr"
)

// valueOf converts a node, filling in its expressions.
func valueOf(n *document.Node, contexts *expr.Contexts) expr.Value {
	switch {
	case !n.Set():
		return nil
	case n.Is(document.Bool):
		return strings.EqualFold(n.Text, "true")
	case n.Is(document.Number):
		if number, err := strconv.ParseFloat(n.Text, 64); err == nil {
			return number
		}
	case n.Is(document.List):
		list := make([]expr.Value, len(n.Items))
		for i, item := range n.Items {
			list[i] = valueOf(item, contexts)
		}
		return list
	case n.Is(document.Map):
		object := expr.Object{}
		for key, item := range n.Entries {
			object[key] = valueOf(item, contexts)
		}
		return object
	}
	return expr.Expand(n.Text, contexts)
}

// matrixLegs expands a job's matrix. No matrix gives one nil leg. ok is false
// when only the running workflow knows the legs.
func matrixLegs(n *document.Node, contexts *expr.Contexts) (legs []expr.Object, ok bool) {
	if !n.Set() {
		return []expr.Object{nil}, true
	}
	matrix, ok := valueOf(n, contexts).(expr.Object)
	if !ok || expr.MarksOf(matrix) != "" {
		return nil, false
	}
	include, _ := matrix["include"].([]expr.Value)
	exclude, _ := matrix["exclude"].([]expr.Value)
	axes := slices.DeleteFunc(slices.Sorted(maps.Keys(matrix)), func(key string) bool { return key == "include" || key == "exclude" })
	if len(axes) > 0 {
		legs = []expr.Object{{}}
	}
	for _, axis := range axes {
		values, ok := matrix[axis].([]expr.Value)
		if !ok || len(legs)*len(values) > 4*maxLegs { // exclude may bring it back under the limit
			return nil, false
		}
		var grown []expr.Object
		for _, leg := range legs {
			for _, value := range values {
				next := maps.Clone(leg)
				next[axis] = value
				grown = append(grown, next)
			}
		}
		legs = grown
	}
	if len(include) > maxLegs || len(exclude) > maxLegs {
		return nil, false
	}
	legs = slices.DeleteFunc(legs, func(leg expr.Object) bool {
		return slices.ContainsFunc(exclude, func(pattern expr.Value) bool { return covers(pattern, leg) })
	})
	legs = withIncluded(legs, axes, include)
	return legs, 0 < len(legs) && len(legs) <= maxLegs
}

// withIncluded adds each entry to the original legs whose axes it agrees
// with, or else makes it a leg of its own.
func withIncluded(legs []expr.Object, axes []string, include []expr.Value) []expr.Object {
	original := len(legs)
	for _, value := range include {
		entry, _ := value.(expr.Object)
		added := false
		for _, leg := range legs[:original] {
			if !slices.ContainsFunc(axes, func(axis string) bool {
				wanted, named := entry[axis]
				return named && !covers(wanted, leg[axis])
			}) {
				added = true
				for key, value := range entry {
					if !slices.Contains(axes, key) {
						leg[key] = value
					}
				}
			}
		}
		if !added {
			legs = append(legs, entry)
		}
	}
	return legs
}

// covers reports whether value has all that pattern names.
func covers(pattern, value expr.Value) bool {
	switch wanted := pattern.(type) {
	case expr.Object:
		object, _ := value.(expr.Object)
		for key, item := range wanted {
			if !covers(item, object[key]) {
				return false
			}
		}
		return true
	case []expr.Value:
		return reflect.DeepEqual(pattern, value)
	}
	return expr.Text(pattern) == expr.Text(value)
}

// legLabel lists a leg's scalar values, by the names of their axes.
func legLabel(leg expr.Object) string {
	var values []string
	for _, key := range slices.Sorted(maps.Keys(leg)) {
		if text := expr.Text(leg[key]); text != "" && expr.Known(text) {
			values = append(values, text)
		}
	}
	if values == nil {
		return ""
	}
	return " (" + strings.Join(values, ", ") + ")"
}

// platformOf predicts the platform of one of GitHub's own runners.
func platformOf(label string) (platform, os string) {
	arch := "amd64"
	if strings.HasSuffix(label, "-arm") {
		arch = "arm64"
	}
	system, rest, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(label), "-arm"), "-")
	version, size, _ := strings.Cut(rest, "-")
	if version != "latest" && version != "slim" && (version == "" || strings.Trim(version, "0123456789.") != "") {
		return "", expr.Opaque
	}
	switch {
	case system == "ubuntu" && size == "":
		return "linux/" + arch, "Linux"
	case system == "windows" && size == "":
		return "windows/" + arch, "Windows"
	case system != "macos":
		return "", expr.Opaque
	case size == "large", size == "intel", size == "" && version <= "13":
		return "darwin/amd64", "macOS"
	case size == "", size == "xlarge":
		return "darwin/arm64", "macOS"
	}
	return "", expr.Opaque
}
