package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/project"
	"github.com/hushrun/hushrun/internal/store/remote"
	"github.com/hushrun/hushrun/internal/sys/cache"
	"github.com/hushrun/hushrun/internal/team/api"
	"github.com/hushrun/hushrun/internal/team/credential"
)

func (a *app) loginCommand() *cobra.Command {
	var noBrowser bool
	cmd := &cobra.Command{
		Use:   "login [URL]",
		Short: "Sign this machine in to a team server",
		Long: `Sign this machine in to a team server: the one at URL, or the repository's backend.

It prints a link and a code, and waits while you approve them in a browser.`,
		Example: `  hushrun login
  hushrun login https://hushrun.acme.example --no-browser`,
		Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "print the link without opening it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := chooseServer(cmd.Context(), args)
		if err == nil {
			_, err = a.login(cmd.Context(), server, !noBrowser)
		}
		return err
	}
	return cmd
}

// login signs this machine in, and says how it went.
func (a *app) login(ctx context.Context, server config.Backend, browser bool) (api.Identity, error) {
	waiting, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	who, err := credential.Login(waiting, server, os.Getenv, func(prompt credential.Prompt) {
		a.out.Say("to sign in, open %s", prompt.Link)
		a.out.Say("and approve the code %s. Waiting for that", prompt.Code)
		if browser && term.IsTerminal(2) {
			openBrowser(prompt.Link)
		}
	})
	if errors.Is(err, context.Canceled) {
		return who, errors.New("the sign-in was interrupted. Run hushrun login again, for a new code")
	}
	if err != nil {
		return who, err
	}
	forgetOutage(server)
	a.out.Say("signed in to %s as %s", server.Origin, who.Email)
	switch {
	case server.Org != "" && !slices.Contains(who.Orgs, server.Org):
		a.out.Say("you aren't a member of %s, so nothing is shared with it yet. Check its name, or ask for an invitation", server.Org)
		if len(who.Orgs) > 0 {
			a.out.Say("you are a member of %s", message.List(who.Orgs))
		}
	case server.Org == "" && len(who.Orgs) > 0:
		a.out.Say("a repository's backend there is %s/o/%s", server.Origin, who.Orgs[0])
		if len(who.Orgs) > 1 {
			a.out.Say("your organizations are %s", message.List(who.Orgs))
		}
	}
	return who, nil
}

func forgetOutage(server config.Backend) {
	if dir, err := cache.Open(); err == nil {
		remote.ForgetOutage(dir, server.Origin)
	}
}

// openBrowser does what it can. The link is printed anyway.
func openBrowser(link string) {
	opener := exec.Command("xdg-open", link)
	switch runtime.GOOS {
	case "darwin":
		opener = exec.Command("open", link)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", link)
	}
	_ = opener.Start()
}

// backendHere returns the backend and the name of the repository around the
// current directory. Outside one, only a variable can name a backend.
func backendHere(ctx context.Context) (backend config.Backend, repository string, err error) {
	p, err := project.Open(ctx, project.Options{LocalOnly: true})
	if errors.Is(err, git.ErrNoRepository) {
		backend, err = project.ChooseBackend(config.Backend{})
		return backend, "", err
	}
	if err != nil {
		return backend, "", err
	}
	defer p.Close()
	return p.Backend, p.Name, nil
}

// chooseServer returns the server that an argument names, or else the
// repository's, or else the only one that this machine is signed in to.
func chooseServer(ctx context.Context, args []string) (config.Backend, error) {
	if len(args) > 0 {
		server, err := api.ParseServer(args[0])
		if err != nil {
			return server, usageError{err}
		}
		return server, nil
	}
	backend, _, err := backendHere(ctx)
	if err != nil || backend.Kind == config.ServerBackend {
		return backend, err
	}
	if known := credential.Servers(os.Getenv); len(known) == 1 {
		return api.ParseServer(known[0])
	}
	return backend, usagef("no team server is named here. Give its address, as in https://HOST")
}
