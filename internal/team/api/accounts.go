package api

import (
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

// DeviceRequest starts a sign-in that a person approves in a browser.
type DeviceRequest struct {
	// PublicKey is the Ed25519 key that the token will be bound to.
	PublicKey []byte `json:"publicKey"`
	Machine   string `json:"machine"`
	// Org is the organization that the machine means to use, if it knows one.
	Org string `json:"org,omitempty"`
}

// DeviceGrant is a sign-in that waits for approval.
type DeviceGrant struct {
	DeviceCode string `json:"deviceCode"`
	UserCode   string `json:"userCode"`
	// Server is the server's public address.
	Server          string `json:"server"`
	IntervalSeconds int    `json:"intervalSeconds"`
}

// DevicePoll asks whether a sign-in was approved.
type DevicePoll struct {
	DeviceCode string `json:"deviceCode"`
}

// CIExchange trades a CI job's ID token for a token bound to PublicKey.
type CIExchange struct {
	IDToken   string `json:"idToken"`
	PublicKey []byte `json:"publicKey"`
}

// Issued holds a new token. The server keeps only its hash.
type Issued struct {
	Token string `json:"token"`
	// ID names the token in lists, and for revoking.
	ID        int64     `json:"id"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// Identity is whom a token stands for.
type Identity struct {
	Kind check.RunnerKind `json:"kind"`
	// Name is a person's, an agent token's or a CI provider's.
	Name    string `json:"name"`
	Email   string `json:"email,omitempty"`
	Machine string `json:"machine,omitempty"`
	// Orgs are the organizations that the token works in.
	Orgs []string `json:"orgs"`
	// Repository is the only one that the token works in, if there is a limit.
	Repository string    `json:"repository,omitempty"`
	ReadOnly   bool      `json:"readOnly,omitempty"`
	ExpiresAt  time.Time `json:"expiresAt"`
}

// MaxTokenDays is the longest life of an agent token.
const MaxTokenDays = 366

// TokenRequest asks for an agent token.
type TokenRequest struct {
	Name string `json:"name"`
	// Repository limits the token to one repository. Empty means all.
	Repository string `json:"repository,omitempty"`
	ReadOnly   bool   `json:"readOnly,omitempty"`
	Days       int    `json:"days"`
	PublicKey  []byte `json:"publicKey"`
}

// TokenInfo describes an agent token or a person's machine.
type TokenInfo struct {
	ID         int64     `json:"id"`
	Name       string    `json:"name"`
	Owner      string    `json:"owner"`
	Repository string    `json:"repository,omitempty"`
	ReadOnly   bool      `json:"readOnly,omitempty"`
	CreatedAt  time.Time `json:"createdAt"`
	ExpiresAt  time.Time `json:"expiresAt"`
	// RecordedAt is when it last recorded a result.
	RecordedAt time.Time `json:"recordedAt,omitzero"`
	// State is active, expired, signed out or revoked.
	State string `json:"state"`
}

// TokenList is the agent tokens that the caller may revoke.
type TokenList struct {
	Tokens []TokenInfo `json:"tokens"`
}

// Revoked says what revoking a token did.
type Revoked struct {
	Withdrawn int64 `json:"withdrawn"`
}

// Connection pins a repository to the CI that may speak for it.
type Connection struct {
	Repository string `json:"repository"`
	// Issuer is the ID tokens' iss claim.
	Issuer string `json:"issuer"`
	// ID is GitHub's repository_id or GitLab's project_id.
	ID            string `json:"id"`
	DefaultBranch string `json:"defaultBranch"`
}
