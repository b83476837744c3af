// Package release knows what a release of hushrun holds, and how a repository,
// a CI job or a server gets hushrun from one.
package release

import (
	"errors"
	"net/netip"
	"net/url"
	"runtime/debug"
	"strings"
)

// The release command sets these through the linker. Nothing else writes them.
var version, address string

// Checksums is the file that lists a release's other files, as sha256sum writes it.
const Checksums = "checksums.txt"

// Version returns the version that the release command or the go command
// stamped into this binary, or "devel".
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// Address returns where this binary's release is offered, or "" if it wasn't told.
func Address() string { return address }

// PackageName returns the file name of a version's npm package. Lockfiles pin
// its address and its hash, so one name must always mean the same bytes.
func PackageName(version string) string {
	return "hushrun-" + strings.TrimPrefix(version, "v") + ".tgz"
}

// ArchiveName returns the file name of a program's archive for a platform, such as linux-amd64.
func ArchiveName(program, version, platform string) string {
	return program + "_" + strings.TrimPrefix(version, "v") + "_" + strings.ReplaceAll(platform, "-", "_") + ".tar.gz"
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// ParseAddress checks an address to install from, and drops its last slash. What
// it returns is safe in any quotes. Its errors never repeat the text, which may
// hold a password.
func ParseAddress(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" {
		return "", errors.New("the address doesn't start with https://HOST")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	ip, _ := netip.ParseAddr(host)
	switch {
	case u.User != nil:
		return "", errors.New("the address holds a user name or password, which would be committed. Remove it")
	case strings.Trim(text, alphanumeric+"-._~:/[]%+@") != "":
		return "", errors.New("the address has a query, or characters that need %-escapes")
	case u.Scheme == "http" && host != "localhost" && !ip.IsLoopback():
		return "", errors.New("a program downloaded over http could be replaced on the way. Use https; http is for localhost alone")
	case strings.HasSuffix("."+host, ".hushrun.com"), isRegistry(host) && strings.HasPrefix(u.Path+"/", "/hushrun/"):
		return "", errors.New("the address offers another project that is also called hushrun")
	}
	return u.Scheme + strings.TrimRight(text[len(u.Scheme):], "/"), nil
}

func isRegistry(host string) bool {
	return host == "registry.npmjs.org" || host == "registry.yarnpkg.com"
}
