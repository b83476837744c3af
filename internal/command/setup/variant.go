package setup

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/command/setup/edit"
)

const variantName = "HUSHRUN_VARIANT"

// runningJob is all that GitHub tells a step of its job.
type runningJob struct{ workflow, job string }

// addVariants tells each of these legs from the others that GitHub runs under its job's key.
func (p *planner) addVariants(legs []*catalog.Leg) {
	alike := map[runningJob][]*catalog.Leg{}
	for _, seq := range p.inCI {
		id := runningJob{seq.leg.Workflow, seq.leg.Job}
		alike[id] = append(alike[id], seq.leg)
	}
	// A job that is both called and started by an event needs one value for both. The longest says the most.
	values := map[jobID]string{}
	for _, leg := range legs {
		if value := variantOf(leg, alike[runningJob{leg.Workflow, leg.Job}]); len(value) > len(values[idOf(leg)]) {
			values[idOf(leg)] = value
		}
	}
	for _, leg := range legs {
		value := values[idOf(leg)]
		entry := edit.Entry{Key: "env", Entries: []edit.Entry{{Key: variantName, Value: value}}}
		if value != "" && p.draft.Put(leg.Node, "steps", entry) {
			p.explain(leg.Node.File.Path, "%s tells the legs of job %s apart", variantName, leg.Key)
		}
		delete(values, idOf(leg))
	}
}

// variantOf returns the variant, as YAML, that a leg needs among those that look alike, or "".
func variantOf(leg *catalog.Leg, alike []*catalog.Leg) string {
	isVariant := func(v pipeline.Variable) bool { return v.Name == variantName }
	if leg.Provider != place.GitHub || slices.ContainsFunc(leg.Env, isVariant) {
		return ""
	}
	file := leg.Node.File
	hasRival := slices.ContainsFunc(alike, func(other *catalog.Leg) bool { return other.Identity != leg.Identity })
	hasNamesake := slices.ContainsFunc(alike, func(other *catalog.Leg) bool { return other.Node.File != file })
	switch {
	case !hasRival && !leg.Many && leg.Foreign == nil:
		return ""
	case hasNamesake: // jobs of one key in several called workflows
		return check.DeriveName(stem(file.Path), "") + " " + strings.Trim(leg.Variant(), "'")
	case strings.Count(file.Text, `: "`) > strings.Count(file.Text, ": '"): // a formatter may insist
		return strings.ReplaceAll(leg.Variant(), "'", `"`)
	}
	return leg.Variant()
}
