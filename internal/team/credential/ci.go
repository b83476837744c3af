package credential

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/hushrun/hushrun/internal/team/api"
)

// idToken returns the job's ID token, whose audience is the backend. A backend
// that a pull request named can't use it anywhere else.
func (c Credential) idToken(ctx context.Context) (string, error) {
	if c.Source == GitHubActions {
		token, err := c.askGitHub(ctx)
		if err != nil {
			return "", api.Refuse(api.Unavailable, "GitHub gave this job no ID token: %v", err)
		}
		return token, nil
	}
	// GitLab made the token before the job began, perhaps for another server.
	token := unquote(c.getenv(string(GitLabCI)))
	if claims, ok := ReadClaims(token); !ok || !claims.MeantFor(c.backend.Origin, c.backend.Org) {
		return "", api.Refuse(api.BadToken, "HUSHRUN_ID_TOKEN isn't meant for this backend, so it wasn't sent").
			Advise("Its aud must be %s and nothing else", c.backend)
	}
	return token, nil
}

func (c Credential) askGitHub(ctx context.Context) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.getenv("ACTIONS_ID_TOKEN_REQUEST_URL"), nil)
	if err != nil {
		return "", err
	}
	req.URL.RawQuery = strings.TrimPrefix(req.URL.RawQuery+"&audience="+url.QueryEscape(c.backend.String()), "&")
	req.Header.Set("Authorization", "Bearer "+c.getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	var answer struct{ Value string }
	if json.NewDecoder(io.LimitReader(resp.Body, api.MaxBody)).Decode(&answer) != nil || answer.Value == "" {
		return "", fmt.Errorf("it answered HTTP %d without one", resp.StatusCode)
	}
	return answer.Value, nil
}

// Claims is what an ID token says of itself. Nothing here is verified.
type Claims struct {
	Issuer       string          `json:"iss"`
	Audience     json.RawMessage `json:"aud"`
	RepositoryID string          `json:"repository_id"` // GitHub
	ProjectID    string          `json:"project_id"`    // GitLab
}

// ReadClaims reads the payload of a JSON Web Token.
func ReadClaims(token string) (claims Claims, ok bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return claims, false
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	ok = err == nil && json.Unmarshal(payload, &claims) == nil
	return claims, ok
}

// MeantFor reports whether the token's only audience is this organization on
// this server. With a second audience, either could replay it to the other.
func (c Claims) MeantFor(origin, org string) bool {
	audiences := make([]string, 1)
	if json.Unmarshal(c.Audience, &audiences[0]) != nil && json.Unmarshal(c.Audience, &audiences) != nil || len(audiences) != 1 {
		return false
	}
	meant, err := api.ParseServer(audiences[0])
	return err == nil && meant.Org == org && api.Mark(meant.Origin) == api.Mark(origin)
}
