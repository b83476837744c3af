package credential

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/hushrun/hushrun/internal/config"
	"github.com/hushrun/hushrun/internal/team/api"
)

// Timeout bounds each request that a person is waiting for.
const Timeout = 10 * time.Second

// storedLogin is the file that hushrun login leaves, one for each server.
type storedLogin struct {
	Server string `json:"server"`
	Token  string `json:"token"`
	Key    string `json:"key"`
}

// loginDir is outside the cache folder, which CI systems copy around.
func loginDir(getenv func(string) string) string {
	base := getenv("XDG_CONFIG_HOME")
	switch {
	case filepath.IsAbs(base):
	case runtime.GOOS == "windows":
		base = getenv("AppData")
	case getenv("HOME") != "":
		base = filepath.Join(getenv("HOME"), ".config")
	}
	if !filepath.IsAbs(base) {
		return ""
	}
	return filepath.Join(base, "hushrun", "credentials")
}

func noLogin() error {
	return &SignedOutError{"this machine isn't signed in", "A person runs hushrun login; a sandbox needs an agent token from one"}
}

func loadLogin(origin string, getenv func(string) string) (storedLogin, error) {
	dir := loginDir(getenv)
	if dir == "" {
		return storedLogin{}, noLogin()
	}
	return readLogin(filepath.Join(dir, api.Mark(origin)+".json"))
}

func readLogin(path string) (storedLogin, error) {
	var login storedLogin
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return login, noLogin()
	}
	if err != nil || json.Unmarshal(text, &login) != nil || login.Token == "" {
		return login, api.Refuse(api.BadToken, "%s can't be read", path).Advise("Run hushrun login again")
	}
	return login, nil
}

// Servers lists the origins that this machine is signed in to.
func Servers(getenv func(string) string) []string {
	var origins []string
	dir := loginDir(getenv)
	entries, _ := os.ReadDir(dir) // no folder, no logins
	for _, entry := range entries {
		if login, err := readLogin(filepath.Join(dir, entry.Name())); err == nil && filepath.Ext(entry.Name()) == ".json" {
			origins = append(origins, login.Server)
		}
	}
	return origins
}

// Prompt is what a person needs to approve a sign-in.
type Prompt struct{ Link, Code string }

// Login signs this machine in by the device flow. It calls show once, waits
// for the person's answer, and stores the token with a key made here.
func Login(ctx context.Context, server config.Backend, getenv func(string) string, show func(Prompt)) (api.Identity, error) {
	dir := loginDir(getenv)
	if dir == "" {
		return api.Identity{}, errors.New("there is no home folder to keep a token in. Set HOME or XDG_CONFIG_HOME")
	}
	// The file is made first, so that nobody approves a sign-in that can't be kept.
	_ = os.MkdirAll(dir, 0o700) // creating the file says what is wrong
	file, err := os.CreateTemp(dir, "*.tmp")
	if err != nil {
		return api.Identity{}, fmt.Errorf("a token can't be kept here: %w", err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	key := NewKey()
	client := api.Client{Origin: server.Origin}
	client.Token, err = approve(ctx, client, server.Org, key, show)
	if err != nil {
		return api.Identity{}, err
	}
	err = errors.Join(json.NewEncoder(file).Encode(storedLogin{server.Origin, client.Token, key.PEM}), file.Close())
	if err == nil {
		_ = Logout(ctx, server.Origin, getenv) // an earlier token, if any, would otherwise live on unheld
		err = os.Rename(file.Name(), filepath.Join(dir, api.Mark(server.Origin)+".json"))
	}
	if err != nil {
		return api.Identity{}, fmt.Errorf("keeping the token: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	return client.Whoami(ctx)
}

func approve(ctx context.Context, client api.Client, org string, key Key, show func(Prompt)) (string, error) {
	machine, _ := os.Hostname()
	start, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	grant, err := client.StartDevice(start, api.DeviceRequest{PublicKey: key.Public, Machine: cmp.Or(machine, "unnamed"), Org: org})
	if err != nil {
		return "", err
	}
	if api.Mark(grant.Server) != api.Mark(client.Origin) {
		return "", fmt.Errorf("the server at %s calls itself %s. Use that address, or correct its --public-url",
			client.Origin, api.Printable(grant.Server, 200))
	}
	// The link is built here, so that a server can't have another address opened.
	code := api.Printable(grant.UserCode, 20)
	show(Prompt{Link: client.Origin + "/device?code=" + url.QueryEscape(code), Code: code})
	const patience = 5 // polls in a row that may go unanswered, as while the server restarts
	for unanswered := 0; ; {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(time.Duration(max(grant.IntervalSeconds, 1)) * time.Second):
		}
		poll, cancel := context.WithTimeout(ctx, Timeout)
		issued, err := client.PollDevice(poll, grant.DeviceCode)
		cancel()
		var unreachable *api.UnreachableError
		switch {
		case api.Is(err, api.Pending), api.Is(err, api.TooFast):
			unanswered = 0
		case errors.As(err, &unreachable) && unanswered < patience:
			unanswered++
		default:
			return issued.Token, err
		}
	}
}

// Logout forgets the stored token of a server, and asks the server to end it.
// It returns a *SignedOutError if there was none, and an *api.UnreachableError if
// the token is forgotten but the server wasn't told.
func Logout(ctx context.Context, origin string, getenv func(string) string) error {
	login, err := loadLogin(origin, getenv)
	if SignedOut(err) {
		return err
	}
	if err := os.Remove(filepath.Join(loginDir(getenv), api.Mark(origin)+".json")); err != nil {
		return err
	}
	client, err := Session{api.Client{Origin: origin, Token: login.Token}, login.Key}.Signing()
	if err != nil {
		return nil //nolint:nilerr // A damaged file held nothing that could be ended.
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	if err := client.Logout(ctx); !api.Is(err, api.BadToken) {
		return err
	}
	return nil
}
