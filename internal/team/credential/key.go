package credential

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"strings"

	"github.com/hushrun/hushrun/internal/team/api"
)

// Key is a machine key. Only Public leaves the machine that holds it.
type Key struct {
	Public  ed25519.PublicKey
	Private ed25519.PrivateKey
	// PEM is the private key as it is kept.
	PEM string
}

// NewKey makes a machine key.
func NewKey() Key {
	// Neither call fails: the system's random source doesn't, and x509 knows the type.
	public, private, _ := ed25519.GenerateKey(nil)
	der, _ := x509.MarshalPKCS8PrivateKey(private)
	return Key{public, private, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))}
}

// parseKey reads a PEM block as secret stores hand it back: its line ends may
// have become spaces, CRLF or the two characters \n.
func parseKey(text string) (ed25519.PrivateKey, bool) {
	frame := strings.NewReplacer("-----BEGIN PRIVATE KEY-----", "", "-----END PRIVATE KEY-----", "", `\n`, "", `\r`, "")
	body := strings.Join(strings.Fields(frame.Replace(unquote(text))), "")
	der, _ := base64.StdEncoding.DecodeString(body) // a key that is cut short doesn't parse
	parsed, _ := x509.ParsePKCS8PrivateKey(der)
	key, ok := parsed.(ed25519.PrivateKey)
	return key, ok
}

// Agent is all that a sandbox needs, for those with room for one secret.
type Agent struct {
	Backend string `json:"backend"`
	Token   string `json:"token"`
	Key     string `json:"key"`
}

const agentPrefix = "hrs_"

// Encode returns the value of HUSHRUN_AGENT: one word that needs no quotes.
func (a Agent) Encode() string {
	text, _ := json.Marshal(a) // strings always marshal
	return agentPrefix + base64.RawURLEncoding.EncodeToString(text)
}

// ParseAgent reads the value of HUSHRUN_AGENT.
func ParseAgent(value string) (Agent, error) {
	var agent Agent
	encoded, ok := strings.CutPrefix(unquote(value), agentPrefix)
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ok || err != nil || json.Unmarshal(text, &agent) != nil || agent.Token == "" {
		return Agent{}, api.Refuse(api.BadToken, "HUSHRUN_AGENT can't be read").
			Advise("Set it to the whole value that hushrun token create printed")
	}
	return agent, nil
}
