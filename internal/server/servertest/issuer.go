package servertest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"
)

// Claims are an ID token's claims.
type Claims map[string]any

// With returns a copy of c with other's claims in place of its own.
func (c Claims) With(other Claims) Claims {
	merged := maps.Clone(c)
	maps.Copy(merged, other)
	return merged
}

// GitHubClaims are those of a pull request's job in the repository acme/shop.
func GitHubClaims() Claims {
	return Claims{
		"repository": "acme/shop", "repository_id": RepositoryID, "event_name": "pull_request", "ref": "refs/pull/7/merge", "run_id": "41",
		"workflow_ref": "acme/shop/.github/workflows/ci.yml@refs/pull/7/merge", "sha": "0123456789abcdef0123456789abcdef01234567",
	}
}

// GitLabClaims are those of a push to main in the project acme/shop.
func GitLabClaims() Claims {
	return Claims{"project_path": "acme/shop", "project_id": RepositoryID, "pipeline_source": "push", "ref": "main", "ref_type": "branch",
		"job_id": "52"}
}

// Issuer is three OpenID Connect issuers with one key: GitHub's, GitLab's, and
// one that people sign in with.
type Issuer struct {
	GitHub, GitLab, People string
	key                    *ecdsa.PrivateKey
}

// NewIssuer starts an Issuer on loopback.
func NewIssuer(t testing.TB) *Issuer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(t, err)
	mux := http.NewServeMux()
	listener := httptest.NewServer(mux)
	t.Cleanup(listener.Close)
	i := &Issuer{listener.URL + "/github", listener.URL + "/gitlab", listener.URL + "/people", key}
	answer := func(pattern string, body func(*http.Request) any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(body(r))
		})
	}
	answer("/{issuer}/.well-known/openid-configuration", func(r *http.Request) any {
		return Claims{
			"issuer": listener.URL + "/" + r.PathValue("issuer"), "jwks_uri": listener.URL + "/keys",
			"id_token_signing_alg_values_supported": []string{"ES256"},
			"authorization_endpoint":                listener.URL + "/authorize", "token_endpoint": listener.URL + "/token",
		}
	})
	answer("/keys", func(*http.Request) any { return jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: &key.PublicKey}}} })
	// A job's request token, and a person's code, are simply the claims to sign.
	answer("/actions", func(r *http.Request) any {
		return Claims{"value": i.Sign(i.GitHub, r.FormValue("audience"), parseClaims(r.Header.Get("Authorization")[len("Bearer "):]))}
	})
	answer("/token", func(r *http.Request) any {
		claims := parseClaims(r.FormValue("code"))
		if claims["challenge"] != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
			return Claims{"error": "invalid_grant"}
		}
		return Claims{"access_token": "unused", "id_token": i.Sign(i.People, "hushrun", claims)}
	})
	return i
}

func parseClaims(text string) (claims Claims) {
	_ = json.Unmarshal([]byte(text), &claims)
	return claims
}

func (c Claims) String() string {
	text, _ := json.Marshal(c)
	return string(text)
}

// Trust returns the CI issuers as a server's configuration takes them.
func (i *Issuer) Trust() []string { return []string{"github=" + i.GitHub, "gitlab=" + i.GitLab} }

// Sign returns an ID token that lasts five minutes.
func (i *Issuer) Sign(issuer, audience string, claims Claims) string {
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: i.key}, nil)
	standard := Claims{"iss": issuer, "aud": audience, "sub": "unused", "exp": time.Now().Add(5 * time.Minute).Unix()}
	token, _ := jwt.Signed(signer).Claims(map[string]any(standard.With(claims))).Serialize()
	return token
}

// ActionsEnv returns the variables of a GitHub Actions job called test, with id-token: write.
func (i *Issuer) ActionsEnv(claims Claims) map[string]string {
	u, _ := url.Parse(i.GitHub)
	return map[string]string{
		"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_JOB": "test", "GITHUB_RUN_ID": rand.Text(), "GITHUB_RUN_ATTEMPT": "1",
		"GITHUB_REPOSITORY": claims["repository"].(string), "GITHUB_WORKFLOW_REF": claims["workflow_ref"].(string),
		"GITHUB_EVENT_NAME": claims["event_name"].(string), "GITHUB_REF": claims["ref"].(string),
		"ACTIONS_ID_TOKEN_REQUEST_URL": "http://" + u.Host + "/actions?api-version=2.0", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": claims.String(),
	}
}
