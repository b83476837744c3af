package setup

import (
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/ci/pipeline"
	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/manifest/document"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/tool"
)

// readScopes is what GitHub's read-all stands for, less models and vulnerability-alerts.
// GitHub rejects a workflow that names one of those two where its feature is off.
const readScopes = "actions artifact-metadata attestations checks contents deployments discussions issues packages pages " +
	"pull-requests repository-projects security-events statuses"

// These values replace a job's own. Their comments let --undo put those back.
const (
	wasRead  = "write # hushrun: was read"
	wasFalse = "true # hushrun: was false"
)

// addCredential lets a job reach the backend.
func (p *planner) addCredential(leg *catalog.Leg) {
	switch server := p.Backend.Kind == config.ServerBackend; {
	case server && leg.Provider == place.GitLab:
		p.addIDToken(leg)
	case server:
		p.grant(leg, "id-token")
	case p.Backend.Kind != config.GitBackend:
	case p.CIWrite && leg.Provider == place.GitHub:
		p.grant(leg, "contents")
		p.keepCredentials(leg)
	case len(p.wraps) == 0:
	case leg.Provider == place.GitHub:
		p.CouldRecord = true
		p.note("A GitHub job records its own passes only with contents: write, which lets it push to the repository. " +
			"`hushrun init --ci-write` grants that. Without it, a job skips only on the passes of people and agents.")
		if dropsCredentials(leg) != nil {
			p.note("Checkouts with persist-credentials: false leave no token for hushrun. In a private repository, their jobs can't read passes. " +
				"`hushrun init --ci-write` changes that too.")
		}
	default:
		p.note("A GitLab job records its own passes only if the project lets job tokens push to the repository.")
	}
}

// dropsCredentials returns the checkout of a job that leaves git without the job's token, or nil.
func dropsCredentials(leg *catalog.Leg) *pipeline.Step {
	for i, step := range leg.Steps {
		if !isCheckout(step) || slices.ContainsFunc(step.With, func(input pipeline.Variable) bool { return input.Name == "repository" }) {
			continue
		}
		for _, input := range step.With {
			if input.Name == "persist-credentials" && !strings.EqualFold(input.Value, "true") {
				return &leg.Steps[i]
			}
		}
	}
	return nil
}

// keepCredentials has a job's checkout leave its token with git, which pushes the results.
func (p *planner) keepCredentials(leg *catalog.Leg) {
	step := dropsCredentials(leg)
	if step == nil {
		return
	}
	file := step.Node.File.Path
	inputs := step.Node.Get("with")
	// An action's checkout also serves jobs that aren't to push.
	isOwn := file == leg.Node.File.Path && !step.Node.Anchored
	if isOwn && inputs.Get("persist-credentials").String() == "false" && p.draft.SetPlain(inputs, "persist-credentials", wasFalse) {
		p.explain(file, "job %s keeps its token for git, with persist-credentials: true, so that it can record passes", leg.Key)
		return
	}
	p.note("Job %s records nothing until its checkout in %s has persist-credentials: true.", leg.Key, file)
}

func (p *planner) addIDToken(leg *catalog.Leg) {
	file := leg.Node.File.Path
	job := p.document(file).Get(leg.Key)
	tokens := leg.Node.Get("id_tokens")
	defaults := p.document(leg.Workflow).Get("default", "id_tokens")
	inherits := !tokens.Set() && defaults.Set()
	if inherits {
		tokens = defaults
	}
	audience := edit.Entry{Key: "aud", Value: p.Backend.String()}
	token := edit.Entry{Key: "HUSHRUN_ID_TOKEN", Entries: []edit.Entry{audience}}
	switch {
	case tokens.Get(token.Key) != nil:
	// A job's own id_tokens would replace the default ones.
	case inherits, !p.draft.Put(job, "script", edit.Entry{Key: "id_tokens", Entries: []edit.Entry{token}}):
		p.note("Add HUSHRUN_ID_TOKEN, with aud: %s, to the id_tokens of job %s in %s. Until then it runs its checks.", p.Backend, leg.Key, file)
	default:
		p.explain(file, "job %s proves who it is with an ID token", leg.Key)
	}
}

// grant gives a GitHub job write access to one scope. A permissions block takes
// away all that it doesn't list, so a new one repeats what the job had.
func (p *planner) grant(leg *catalog.Leg, scope string) {
	file := leg.Node.File.Path
	own := leg.Node.Get("permissions")
	had := own
	if !own.Set() {
		had = p.document(file).Get("permissions")
	}
	var kept []edit.Entry
	for name, level := range had.Entries {
		kept = append(kept, edit.Entry{Key: name, Value: level.Text})
	}
	var why string
	switch level := own.Get(scope); {
	case had.String() == "write-all", had.Get(scope).String() == "write":
		return
	case leg.Called || slices.Contains(keysOf(p.document(file).Get("on")), "workflow_call"):
		why = "its callers must grant that first"
	case level.String() == "read" && p.draft.SetPlain(own, scope, wasRead):
		p.explain(file, "job %s gets %s: write", leg.Key, scope)
		return
	case level != nil, own.Set() && !own.Is(document.Map):
		why = "init doesn't replace its permissions"
	case had.String() == "read-all" && p.tokenUser(leg) != "":
		why = "a list can't repeat all of read-all, which " + p.tokenUser(leg) + " may need"
	case had.String() == "read-all":
		for name := range strings.FieldsSeq(readScopes) {
			kept = append(kept, edit.Entry{Key: name, Value: "read"})
		}
	case !had.Set() && p.tokenUser(leg) != "":
		why = "a permissions block would take away the defaults, which " + p.tokenUser(leg) + " may need"
	case !had.Set():
		kept = []edit.Entry{{Key: "contents", Value: "read"}, {Key: "packages", Value: "read"}}
	}
	kept = append(slices.DeleteFunc(kept, func(e edit.Entry) bool { return e.Key == scope }), edit.Entry{Key: scope, Value: "write"})
	if why == "" && !p.draft.Put(leg.Node, "steps", edit.Entry{Key: "permissions", Entries: kept}) {
		why = "other jobs share its YAML"
	}
	if why != "" {
		p.note("Add %s: write to the permissions of job %s in %s, so that it can share results: %s.", scope, leg.Key, file, why)
	} else {
		p.explain(file, "job %s gets %s: write, and keeps its other permissions", leg.Key, scope)
	}
}

func keysOf(n *document.Node) (keys []string) {
	for key := range n.Entries {
		keys = append(keys, key)
	}
	return append(keys, n.Strings()...)
}

// tokenUser names what in a job may need more of its token than to read the repository and packages, on any event, or is empty.
func (p *planner) tokenUser(leg *catalog.Leg) string {
	if namesToken(leg.Node) || namesToken(p.document(leg.Node.File.Path).Get("env")) {
		return "a step that is given the token"
	}
	for _, seq := range p.inCI {
		if idOf(seq.leg) != idOf(leg) {
			continue
		}
		for _, cmd := range seq.commands {
			switch name := strings.ToLower(cmd.words[0]); {
			case cmd.Step != nil && namesToken(cmd.Step.Node): // of a local action
				return "a step that is given the token"
			case cmd.Line == nil && tool.ActionNamed(name).Tokenless:
			// The checkout leaves the token with git, for any program to push with.
			case cmd.Line == nil, cmd.role == walk.Unknown, cmd.role == walk.Publisher, name == "git" && slices.Contains(cmd.words, "push"):
				return cmd.String()
			}
		}
	}
	return ""
}

func namesToken(n *document.Node) bool {
	if n == nil {
		return false
	}
	return mentions(n.Text, "github.token", "github_token", "secrets[", "github[", "tojson(secrets", "tojson(github)") ||
		slices.ContainsFunc(n.Items, namesToken)
}
