package api

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/config"
)

// ParseServer reads a server's address, with or without /o/ORG at its end.
func ParseServer(text string) (config.Backend, error) {
	text = strings.TrimSuffix(strings.TrimSpace(text), "/")
	if u, err := url.Parse(text); err == nil && u.Path != "" && u.Host != "" {
		return config.ParseBackend(text)
	}
	server, err := config.ParseBackend(text + "/o/any")
	server.Org = ""
	return server, err
}

// Mark names the server at an origin. Every token carries its issuer's mark,
// so a client can tell, without asking anyone, where it may be sent. At 96
// bits, nobody can find another host name with the same mark.
func Mark(origin string) string {
	if rest, ok := strings.CutPrefix(origin, "http://localhost"); ok && (rest == "" || rest[0] == ':') {
		origin = "http://127.0.0.1" + rest
	}
	sum := sha256.Sum256([]byte(origin))
	return hex.EncodeToString(sum[:12])
}

// NewToken returns a token of the server at origin, as PREFIX_MARK_SECRET.
func NewToken(kind check.RunnerKind, origin string) string {
	prefix := "hru_"
	switch kind {
	case check.Agent:
		prefix = "hra_"
	case check.CI:
		prefix = "hrc_"
	}
	return prefix + Mark(origin) + "_" + rand.Text()
}

// KindOf returns the kind of caller that a token's prefix names.
func KindOf(token string) check.RunnerKind {
	switch prefix, _, _ := strings.Cut(token, "_"); prefix {
	case "hru":
		return check.Person
	case "hrc":
		return check.CI
	}
	return check.Agent
}

// IssuedBy reports whether token bears the mark of the server at origin.
func IssuedBy(token, origin string) bool {
	parts := strings.Split(token, "_")
	return len(parts) == 3 && parts[1] == Mark(origin)
}
