package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

type whoamiReport struct {
	Backend    string       `json:"backend"`
	Repository string       `json:"repository,omitempty"`
	Runner     check.Runner `json:"runner"`
	// Credential is where the token came from, and empty if there is none.
	Credential credential.Source `json:"credential,omitempty"`
	Identity   *api.Identity     `json:"identity,omitempty"`
	// Problem is why results wouldn't be shared with a team server.
	Problem string `json:"problem,omitempty"`
}

func (a *app) whoamiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "whoami",
		Short: "Show where results go, and which credential is used",
		Long: `Show where results go, and which credential is used. It never prints a token.

With a team server it exits 1 if there is no credential, the server refuses it or the server doesn't answer.`,
		Example: "  hushrun whoami --format json",
		Args:    cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		backend, repository, err := backendHere(cmd.Context())
		if err != nil {
			return err
		}
		report := whoamiReport{Backend: backend.String(), Repository: repository, Runner: project.Here().Runner}
		if backend.Kind == config.ServerBackend {
			if err := report.ask(cmd.Context(), backend); err != nil {
				report.Problem, a.exit.Code = err.Error(), exitFailed
			}
		}
		if *format == jsonFormat {
			return printJSON(a, report)
		}
		a.printWhoami(report, backend)
		return nil
	}
	return cmd
}

// signIn returns a session with a server, and where its credential came from.
func signIn(ctx context.Context, server config.Backend) (credential.Session, credential.Source, error) {
	found, err := credential.Find(server, project.Here(), os.Getenv)
	if credential.SignedOut(err) {
		return credential.Session{}, "", err
	}
	if err != nil {
		return credential.Session{}, found.Source, err
	}
	session, err := found.SignIn(ctx, nil)
	return session, found.Source, err
}

func (r *whoamiReport) ask(ctx context.Context, backend config.Backend) error {
	ctx, cancel := context.WithTimeout(ctx, credential.Timeout)
	defer cancel()
	session, source, err := signIn(ctx, backend)
	r.Credential = source
	if err != nil {
		return err
	}
	who, err := session.Whoami(ctx)
	if err != nil {
		return err
	}
	r.Identity = &who
	forgetOutage(backend)
	if r.Repository != "" { // the server alone knows whether the token works here
		_, err = session.Lookup(ctx, backend.Org, api.Lookup{Repository: r.Repository, Keys: []check.Key{}})
	} else if !slices.Contains(who.Orgs, backend.Org) {
		err = fmt.Errorf("the token doesn't work in %s", backend.Org)
	}
	if err == nil && !who.ReadOnly {
		_, err = session.Signing()
	}
	return err
}

func (a *app) printWhoami(r whoamiReport, backend config.Backend) {
	row := func(label, value string) {
		if value != "" {
			a.printf("%-12s%s", label, value)
		}
	}
	switch backend.Kind {
	case config.NoBackend:
		row("results", "stay on this machine")
	case config.GitBackend:
		row("results", "go to refs on origin, with git's own credentials")
	case config.ServerBackend:
		row("results", "go to "+r.Backend)
	}
	row("repository", r.Repository)
	row("run by", message.Who(check.Result{By: r.Runner}))
	if backend.Kind == config.ServerBackend {
		row("credential", cmp.Or(string(r.Credential), "no token"))
	}
	if who := r.Identity; who != nil {
		switch who.Kind {
		case check.Person:
			row("signed in", fmt.Sprintf("%s <%s>, on %s", who.Name, who.Email, who.Machine))
		case check.Agent:
			row("signed in", "the agent token "+who.Name)
		case check.CI:
			row("signed in", who.Name)
		}
		row("may", describeRights(who.Repository, who.ReadOnly))
		row("expires", who.ExpiresAt.Format(time.DateOnly))
	}
	row("problem", r.Problem)
}

func describeRights(repository string, readOnly bool) string {
	rights := "read and record in "
	if readOnly {
		rights = "only read in "
	}
	return rights + cmp.Or(repository, "all repositories")
}
