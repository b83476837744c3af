// Package place says who and where this process is: a person, a coding agent
// or a CI job. It goes by the environment, and reads no CI file.
package place

import (
	"cmp"
	"encoding/json"
	"runtime"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
)

// The values of Here.Provider inside CI.
const (
	GitHub = "github"
	GitLab = "gitlab"
	Other  = "ci" // a CI whose files hushrun doesn't read
)

// Here describes this process. Outside CI only Runner and Platform are set.
// What the environment doesn't say is empty.
type Here struct {
	// Runner's Name is an agent's or a CI's product name, and empty for a person.
	Runner   check.Runner
	Platform string // such as linux/arm64
	Provider string
	// Act says that act runs the GitHub job. It gives the workflow's name, and whoever opens the repository finds its file.
	Act bool
	// Workflow is the file that started the run, relative to the repository's
	// root. On other CIs it is the pipeline's name.
	Workflow string
	// Job is GitHub's job key, or the job's name elsewhere. GitLab's includes the leg.
	Job string
	// Variant is HUSHRUN_VARIANT, normalised, with the shard on other CIs.
	Variant string
	// Event is in the provider's own words, such as pull_request or merge_request_event.
	Event string
	// Ref is a full ref, such as refs/heads/main or refs/pull/7/merge.
	Ref string
	// HeadRef and BaseRef are the names of a pull request's two branches.
	HeadRef, BaseRef string
	DefaultBranch    string
	// RunID is unique to this attempt of this job, as far as the environment says.
	RunID  string
	RunURL string
	Commit string
	// Manual is true in a run that a schedule, a person or another pipeline started.
	Manual bool
	// Repository is the one whose files define the job, and Origin the one that this process
	// is in. Both read HOST/PATH. Detect leaves Origin to whoever opens the repository.
	Repository, Origin string
}

// Untrusted reports whether the job has the repository's rights while it may be running a fork's code.
// The events that are listed run the repository's own code, or give a fork's no rights.
// A comment or another workflow can lead to anyone's.
func (h Here) Untrusted() bool {
	if h.Provider != GitHub {
		return h.Event == "pull_request_target" || h.Event == "workflow_run"
	}
	switch h.Event {
	case "", "push", "pull_request", "merge_group", "schedule", "workflow_dispatch", "repository_dispatch", "release":
		return false
	}
	return true
}

// Visiting reports whether the job is in a checkout of another repository on its server.
func (h Here) Visiting() bool {
	host, _, found := strings.Cut(h.Repository, "/")
	return found && strings.HasPrefix(h.Origin, host+"/") && !strings.EqualFold(h.Origin, h.Repository)
}

// InCI reports whether this process belongs to a CI job.
func (h Here) InCI() bool { return h.Provider != "" }

// Place is the job as the environment names it, or the zero Place outside CI.
func (h Here) Place() check.Place {
	if !h.InCI() {
		return check.Place{}
	}
	place := check.Place{Provider: h.Provider, Workflow: h.Workflow, Job: h.Job, Variant: h.Variant, Platform: h.Platform}
	if h.Act { // it runs on any machine, so its passes aren't those of the job on GitHub
		place.Provider = Other
	}
	return place
}

// Detect reads the environment. terminal says whether a standard stream is a
// terminal, which tells a person from an agent that shares a marker with editors.
func Detect(getenv func(string) string, terminal bool) Here {
	return detect(getenv, terminal, onDevin)
}

func detect(getenv environment, terminal bool, onDevin func() bool) Here {
	provider := strings.ToLower(getenv("HUSHRUN_PROVIDER"))
	saysCI := provider == GitHub || provider == GitLab || provider == Other
	here := Here{Runner: check.Runner{Kind: check.Person}}
	agent := ""
	switch invokedBy := strings.ToLower(getenv("HUSHRUN_INVOKED_BY")); {
	case invokedBy == "agent":
		agent = cmp.Or(agentName(getenv, terminal, onDevin), "agent")
	case invokedBy != "human" && !saysCI:
		agent = agentName(getenv, terminal, onDevin)
	}
	switch {
	case agent != "":
		here.Runner = check.Runner{Kind: check.Agent, Name: agent}
	case provider == "local":
	case provider == GitHub, !saysCI && onGitHub(getenv):
		here = gitHubJob(getenv)
	case provider == GitLab, !saysCI && getenv.on("GITLAB_CI"):
		here = gitLabJob(getenv)
	default:
		if job, ok := otherJob(getenv); ok || saysCI {
			here = job
		}
	}
	here.Platform = runtime.GOOS + "/" + runtime.GOARCH
	return here
}

// NormalizeVariant gives every spelling of one leg the same text: JSON becomes
// compact, with sorted keys, also after a name. toJSON(matrix) in a job without a matrix is empty.
func NormalizeVariant(text string) string {
	text = strings.TrimSpace(text)
	if start := strings.IndexAny(text, "{["); start > 0 && json.Valid([]byte(text[start:])) {
		return strings.TrimSpace(text[:start] + NormalizeVariant(text[start:]))
	} else if !json.Valid([]byte(text)) {
		return text
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber() // 1.10 and 1.1 may be different legs
	var leg any
	var compact strings.Builder
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	if decoder.Decode(&leg) != nil || encoder.Encode(leg) != nil {
		return text
	}
	text = strings.TrimSpace(compact.String())
	if text == "null" || text == "{}" {
		return ""
	}
	return text
}

type environment func(string) string

// on reports whether a variable is set to something other than a denial.
func (e environment) on(name string) bool {
	value := e(name)
	return value != "" && value != "0" && !strings.EqualFold(value, "false")
}

// join gives the values of the named variables that are set, between slashes.
func (e environment) join(names ...string) string {
	var values []string
	for _, name := range names {
		if value := e(name); value != "" {
			values = append(values, value)
		}
	}
	return strings.Join(values, "/")
}
