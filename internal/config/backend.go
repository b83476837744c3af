package config

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
)

// BackendKind says where results are shared.
type BackendKind int

// The kinds of backend.
const (
	NoBackend     BackendKind = iota // results stay on this machine
	GitBackend                       // refs on origin
	ServerBackend                    // an organization on a hushrun-server
)

// Backend is where results are shared. The zero value shares nothing.
type Backend struct {
	Kind BackendKind
	// Origin is a server's scheme, host and port, such as
	// https://hushrun.acme.example: in lower case, without a default port.
	Origin string
	Org    string
}

// String returns the text that ParseBackend reads back.
func (b Backend) String() string {
	switch b.Kind {
	case GitBackend:
		return "git"
	case ServerBackend:
		return b.Origin + "/o/" + b.Org
	}
	return "none"
}

// ParseBackend reads "git", "https://HOST/o/ORG", or "none" or "" for no
// backend. Its errors never repeat the text, which may hold a password.
func ParseBackend(text string) (Backend, error) {
	text = strings.TrimSpace(text)
	switch text {
	case "", "none":
		return Backend{}, nil
	case "git":
		return Backend{Kind: GitBackend}, nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" {
		return Backend{}, errors.New("the backend isn't git, none or a server's address. Write an address as https://HOST/o/ORG")
	}
	host := strings.ToLower(u.Hostname())
	org, inOrg := strings.CutPrefix(strings.TrimSuffix(u.EscapedPath(), "/"), "/o/")
	switch {
	case u.User != nil:
		return Backend{}, errors.New("the backend's address holds a user name or password. Remove it, and sign in with hushrun login")
	case !consistsOf(host, lower+digits+"-._:"):
		return Backend{}, errors.New("the backend's host has characters that no host name has. " +
			"Write an international name in its xn-- form")
	case u.Scheme == "http" && !isLoopback(host):
		return Backend{}, errors.New("the backend's address would send tokens unencrypted. Use https; http is for localhost alone")
	case !inOrg || !consistsOf(org, lower+digits+"-_") || strings.ContainsAny(text, "?#"):
		return Backend{}, errors.New("the backend's address doesn't end in an organization. " +
			"Write it as https://HOST/o/ORG, with ORG in a-z, 0-9, _ and -")
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if port := u.Port(); port != "" && u.Scheme+port != "https443" && u.Scheme+port != "http80" {
		host += ":" + port
	}
	return Backend{Kind: ServerBackend, Origin: u.Scheme + "://" + host, Org: org}, nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}
