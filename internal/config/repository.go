package config

import (
	"path/filepath"
	"strings"
)

// RepositoryName gives one name to a remote's HTTPS, SSH and scp-like URLs. The URL has no password.
// A path may be relative to root.
func RepositoryName(remote, root string) string {
	scheme, rest, isURL := strings.Cut(remote, "://")
	host, path, isSCP := strings.Cut(remote, ":")
	switch {
	case isURL && scheme != "file":
		host, path, _ = strings.Cut(rest, "/")
		host, _, _ = strings.Cut(host, ":")
	case isURL:
		host, path = "", rest
	case !isSCP || len(host) < 2 || strings.Contains(host, "/"):
		host, path = "", remote
		if strings.HasPrefix(remote, ".") {
			path = filepath.Join(root, remote)
		}
	}
	path = strings.TrimSuffix(strings.TrimRight(path, "/"), ".git")
	if host == "" {
		return strings.TrimRight(strings.TrimSuffix(path, "/."), "/")
	}
	return strings.ToLower(host[strings.LastIndex(host, "@")+1:]) + "/" + strings.TrimLeft(path, "/")
}
