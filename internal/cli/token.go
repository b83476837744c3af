package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

// tokenTarget is the organization whose tokens a command manages.
type tokenTarget struct {
	flag       string
	backend    config.Backend
	repository string
}

// use finds the organization, and runs work with a client that is signed in to its server.
func (t *tokenTarget) use(ctx context.Context, work func(context.Context, api.Client) error) (err error) {
	t.backend, t.repository, err = backendHere(ctx)
	if err != nil {
		return err
	}
	if t.flag != "" {
		t.backend, err = config.ParseBackend(t.flag)
		if err != nil {
			return usageError{err}
		}
	}
	if t.backend.Kind != config.ServerBackend {
		return usagef("tokens belong to a team server, and none is named here. Give --backend https://HOST/o/ORG")
	}
	ctx, cancel := context.WithTimeout(ctx, credential.Timeout)
	defer cancel()
	session, _, err := signIn(ctx, t.backend)
	if err != nil {
		return err
	}
	client, _ := session.Signing() // without a key the server refuses, and says why
	return work(ctx, client)
}

func (a *app) tokenCommand() *cobra.Command {
	target := &tokenTarget{}
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke tokens for agents and sandboxes",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return usagef("say create, list or revoke") },
	}
	cmd.PersistentFlags().StringVar(&target.flag, "backend", "", "the organization, as https://HOST/o/ORG (default: the repository's backend)")
	cmd.AddCommand(a.tokenCreateCommand(target), a.tokenListCommand(target), a.tokenRevokeCommand(target))
	return cmd
}

type tokenReport struct {
	api.Issued
	Backend    string `json:"backend"`
	MachineKey string `json:"machineKey"`
	// Agent is the value of HUSHRUN_AGENT.
	Agent string `json:"agent"`
}

func (a *app) tokenCreateCommand(target *tokenTarget) *cobra.Command {
	var request api.TokenRequest
	var all bool
	var expires string
	cmd := &cobra.Command{
		Use:   "create [NAME]",
		Short: "Make an agent token and its machine key",
		Long: `Make an agent token and its machine key, and print them once.

The key is made here, and the server never sees it. The token is for this repository unless a flag says otherwise.`,
		Example: `  hushrun token create cloud-sandbox
  hushrun token create reviewer --read-only --all-repositories --expires 7d`,
		Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().StringVar(&request.Repository, "repository", "", "the repository that it works in, such as github.com/acme/shop")
	cmd.Flags().BoolVar(&all, "all-repositories", false, "let it work in every repository of the organization")
	cmd.Flags().BoolVar(&request.ReadOnly, "read-only", false, "let it skip on others' passes, and record nothing")
	cmd.Flags().StringVar(&expires, "expires", "90d", "how many days it lasts")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		request.Days, err = strconv.Atoi(strings.TrimSuffix(expires, "d"))
		if err != nil || request.Days < 1 || request.Days > api.MaxTokenDays {
			return usagef("--expires is from 1d to %dd", api.MaxTokenDays)
		}
		if all && request.Repository != "" {
			return usagef("give --repository or --all-repositories, not both")
		}
		key := credential.NewKey()
		request.Name, request.PublicKey = cmp.Or(strings.Join(args, ""), "agent"), key.Public
		return target.use(cmd.Context(), func(ctx context.Context, client api.Client) error {
			if !all {
				request.Repository = cmp.Or(request.Repository, target.repository)
				if request.Repository == "" {
					return usagef("outside a repository, give --repository or --all-repositories")
				}
			}
			issued, err := client.CreateToken(ctx, target.backend.Org, request)
			if err != nil {
				return err
			}
			backend := target.backend.String()
			report := tokenReport{issued, backend, key.PEM, credential.Agent{Backend: backend, Token: issued.Token, Key: key.PEM}.Encode()}
			if *format == jsonFormat {
				return printJSON(a, report)
			}
			a.printToken(request, report)
			return nil
		})
	}
	return cmd
}

// printToken leaves on stdout what a shell or a .env file can take as it is.
func (a *app) printToken(request api.TokenRequest, report tokenReport) {
	a.out.Say("token %d (%s) may %s until %s. It isn't shown again",
		report.ID, request.Name, describeRights(request.Repository, request.ReadOnly), report.ExpiresAt.Format(time.DateOnly))
	a.printf("# Give the sandbox these two secrets:")
	a.printf("HUSHRUN_TOKEN='%s'", strings.ReplaceAll(report.Token, "'", ""))
	fmt.Fprintf(a.stdout, "HUSHRUN_MACHINE_KEY='%s'\n", strings.TrimSpace(report.MachineKey))
	a.printf("# Or this one, which holds both and the backend:")
	a.printf("HUSHRUN_AGENT=%s", report.Agent)
}

func (a *app) tokenListCommand(target *tokenTarget) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List your agent tokens, or for an admin everyone's",
		Example: "  hushrun token list",
		Args:    cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return target.use(cmd.Context(), func(ctx context.Context, client api.Client) error {
			list, err := client.Tokens(ctx, target.backend.Org)
			switch {
			case err != nil:
				return err
			case *format == jsonFormat:
				return printJSON(a, list)
			case len(list.Tokens) == 0:
				a.out.Say("there are no agent tokens yet. Make one with hushrun token create")
				return nil
			}
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ID\tNAME\tOWNER\tMAY\tEXPIRES\tSTATE")
			for _, t := range list.Tokens {
				fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", t.ID, message.Inert(t.Name), message.Inert(t.Owner),
					message.Inert(describeRights(t.Repository, t.ReadOnly)), t.ExpiresAt.Format(time.DateOnly), message.Inert(t.State))
			}
			return table.Flush()
		})
	}
	return cmd
}

func (a *app) tokenRevokeCommand(target *tokenTarget) *cobra.Command {
	return &cobra.Command{
		Use:     "revoke ID",
		Short:   "End an agent token, and withdraw the passes that it recorded",
		Example: "  hushrun token revoke 12",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil { // the argument isn't repeated: it may be the token itself
				return usagef("give the token's ID, the number that hushrun token list shows")
			}
			return target.use(cmd.Context(), func(ctx context.Context, client api.Client) error {
				revoked, err := client.RevokeToken(ctx, target.backend.Org, id)
				if err == nil {
					a.out.Say("token %d is revoked. Passes withdrawn: %d", id, revoked.Withdrawn)
				}
				return err
			})
		},
	}
}
