package auth

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/hushrun/hushrun/internal/ci/place"
	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// PublicIssuers are those of github.com and gitlab.com, as NewCI takes them.
func PublicIssuers() []string {
	return []string{"github=https://token.actions.githubusercontent.com", "gitlab=https://gitlab.com"}
}

// CI signs CI jobs in by their ID tokens.
type CI struct {
	state   *state.DB
	origin  string
	issuers map[string]ciIssuer
}

type ciIssuer struct {
	*provider
	system string // place.GitHub or place.GitLab
}

// NewCI trusts issuers, each written as github=URL or gitlab=URL, for the server at origin.
func NewCI(database *state.DB, origin string, issuers []string) (*CI, error) {
	ci := &CI{database, origin, map[string]ciIssuer{}}
	for _, text := range issuers {
		system, issuer, _ := strings.Cut(text, "=")
		if system != place.GitHub && system != place.GitLab {
			return nil, fmt.Errorf("write the CI issuer %q as github=URL or gitlab=URL", text)
		}
		p, err := newProvider(strings.TrimSuffix(issuer, "/"))
		if err != nil {
			return nil, err
		}
		ci.issuers[p.issuer] = ciIssuer{p, system}
	}
	return ci, nil
}

// Issuers lists the trusted issuers.
func (c *CI) Issuers() []string { return slices.Sorted(maps.Keys(c.issuers)) }

// Own returns the trusted issuer of the host that a repository is on, or "" if there is none.
func (c *CI) Own(repository string) string {
	host, _, _ := strings.Cut(repository, "/")
	for _, issuer := range c.Issuers() {
		site := issuer
		if c.issuers[issuer].system == place.GitHub {
			site = gitHubSite(issuer)
		}
		if u, _ := url.Parse(site); u.Hostname() == host { // newProvider parsed it
			return issuer
		}
	}
	return ""
}

// Foreign reports whether an issuer is known to belong to another host than a repository. Its jobs could only be a mirror's.
func (c *CI) Foreign(issuer, repository string) bool {
	if own := c.Own(repository); own != "" {
		return issuer != own
	}
	system := c.issuers[issuer].system
	host, _, _ := strings.Cut(repository, "/")
	return host == "github.com" && system == place.GitLab || host == "gitlab.com" && system == place.GitHub
}

// Check refuses an issuer that isn't trusted.
func (c *CI) Check(issuer string) error {
	_, err := c.trusted(issuer)
	return err
}

func (c *CI) trusted(issuer string) (ciIssuer, error) {
	found, ok := c.issuers[issuer]
	if !ok {
		return found, api.Refuse(api.Forbidden, "the server doesn't trust the issuer %s", api.Printable(issuer, 200)).
			Advise("Its operator can add it with --ci-issuer")
	}
	return found, nil
}

// Connect pins a repository to a CI of a trusted issuer.
func (c *CI) Connect(ctx context.Context, m state.Member, connection api.Connection) error {
	if err := c.Check(connection.Issuer); err != nil {
		return err
	}
	return c.state.Connect(ctx, m, connection)
}

// Exchange verifies an ID token and issues a token for that one job.
func (c *CI) Exchange(ctx context.Context, org string, exchange api.CIExchange) (api.Issued, error) {
	unverified, ok := credential.ReadClaims(exchange.IDToken)
	if !ok || !unverified.MeantFor(c.origin, org) {
		return api.Issued{}, api.Refuse(api.BadToken, "the ID token's audience isn't %s/o/%s", c.origin, api.Printable(org, 40))
	}
	issuer, err := c.trusted(unverified.Issuer)
	if err != nil {
		return api.Issued{}, err
	}
	ciID := unverified.RepositoryID
	if issuer.system == place.GitLab {
		ciID = unverified.ProjectID
	}
	// First, so that strangers can't make the server call an issuer that nobody uses.
	repoID, err := c.state.ConnectedRepository(ctx, org, issuer.issuer, ciID)
	if err != nil {
		return api.Issued{}, err
	}
	found, err := issuer.discover(ctx)
	if err != nil {
		return api.Issued{}, err
	}
	var said claims
	token, err := found.Verifier(&oidc.Config{SkipClientIDCheck: true}).Verify(ctx, exchange.IDToken) // MeantFor checked the audience
	if err == nil {
		err = token.Claims(&said)
	}
	if err != nil {
		return api.Issued{}, api.Refuse(api.BadToken, "the job's ID token was refused (%v)", err)
	}
	here, job := said.gitHub(issuer.issuer)
	if issuer.system == place.GitLab {
		here, job = said.gitLab(issuer.issuer)
	}
	job.Issuer = issuer.issuer
	job.Provider = issuer.system
	job.Commit = said.SHA
	return c.state.IssueToJob(ctx, api.NewToken(here.Runner.Kind, c.origin), repoID, here.Runner.Name, job, exchange.PublicKey)
}

// claims holds GitHub's and GitLab's. sub isn't read: its format varies, and names can be reused.
type claims struct {
	SHA string `json:"sha"`
	Ref string `json:"ref"`

	Repository   string `json:"repository"`
	RepositoryID string `json:"repository_id"`
	WorkflowRef  string `json:"workflow_ref"`
	EventName    string `json:"event_name"`
	RunID        string `json:"run_id"`

	ProjectID       string `json:"project_id"`
	ProjectPath     string `json:"project_path"`
	SourceProjectID string `json:"source_project_id"`
	JobProjectID    string `json:"job_project_id"`
	PipelineSource  string `json:"pipeline_source"`
	JobID           string `json:"job_id"`
	RefType         string `json:"ref_type"`
}

// describe reads claims as the job reads its variables, so that both name its place alike.
func describe(variables map[string]string) place.Here {
	return place.Detect(func(name string) string { return variables[name] }, false)
}

func (c claims) gitHub(issuer string) (place.Here, state.Job) {
	here := describe(map[string]string{
		"HUSHRUN_PROVIDER": place.GitHub, "GITHUB_WORKFLOW_REF": c.WorkflowRef, "GITHUB_REPOSITORY": c.Repository,
		"GITHUB_EVENT_NAME": c.EventName, "GITHUB_RUN_ID": c.RunID, "GITHUB_SERVER_URL": gitHubSite(issuer),
	})
	job := state.Job{RepositoryID: c.RepositoryID, Workflow: here.Workflow, Event: c.EventName, RunURL: here.RunURL}
	// Other events carry the default branch's ref, whatever they check out.
	branch, isBranch := strings.CutPrefix(c.Ref, "refs/heads/")
	if isBranch && slices.Contains([]string{"push", "schedule", "workflow_dispatch"}, c.EventName) {
		job.Branch = branch
	}
	switch {
	case c.EventName == "" || here.Untrusted():
		job.Untrusted = "a job that " + c.EventName + " starts may be running a fork's code, so it records nothing"
	case here.Workflow == "":
		job.Untrusted = "the job's ID token names no workflow, so it records nothing"
	}
	return here, job
}

// gitHubSite returns the address of the GitHub whose tokens an issuer signs.
func gitHubSite(issuer string) string {
	u, _ := url.Parse(issuer) // newProvider parsed it
	if u.Host == "token.actions.githubusercontent.com" {
		return "https://github.com"
	}
	return u.Scheme + "://" + strings.TrimPrefix(u.Host, "token.actions.")
}

func (c claims) gitLab(issuer string) (place.Here, state.Job) {
	job := state.Job{RepositoryID: c.ProjectID, Event: c.PipelineSource, RunURL: issuer + "/" + c.ProjectPath + "/-/jobs/" + c.JobID}
	// Whoever starts a pipeline by hand or by API may override its variables.
	if c.RefType == "branch" && (c.PipelineSource == "push" || c.PipelineSource == "schedule") {
		job.Branch = c.Ref
	}
	switch {
	case slices.ContainsFunc([]string{c.SourceProjectID, c.JobProjectID}, func(id string) bool { return id != "" && id != c.ProjectID }):
		job.Untrusted = "a pipeline for a fork records nothing"
	case c.JobProjectID == "" && (c.PipelineSource == "merge_request_event" || c.PipelineSource == "parent_pipeline"):
		// Before 18.2.2 a fork's pipeline that ran in the parent bore the parent's ID. job_project_id came after that.
		job.Untrusted = "this GitLab's ID tokens have no job_project_id, and so can't rule out a fork: " +
			"its merge request and child pipelines record nothing"
	}
	return describe(map[string]string{"HUSHRUN_PROVIDER": place.GitLab}), job
}
