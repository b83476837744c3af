package api

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// SignatureHeader holds "SECONDS.NONCE.SIGNATURE" on a request that changes something.
const SignatureHeader = "Hushrun-Signature"

// SignatureWindow is how far a signature's time may be from the server's.
const SignatureWindow = 5 * time.Minute

const maxNonce = 64

// Signed is what a signature covers, besides its time and nonce. The token
// names the server, so a signature is good at no other.
type Signed struct {
	Method, Path, Token string
	Body                []byte
}

func (s Signed) message(seconds, nonce string) []byte {
	return fmt.Appendf(nil, "hushrun signature 1\n%s\n%s\n%s\n%s\n%x\n%x",
		seconds, nonce, s.Method, s.Path, sha256.Sum256([]byte(s.Token)), sha256.Sum256(s.Body))
}

// Sign returns a value for SignatureHeader.
func (s Signed) Sign(key ed25519.PrivateKey, now time.Time) string {
	seconds := strconv.FormatInt(now.Unix(), 10)
	nonce := rand.Text()
	return seconds + "." + nonce + "." + base64.RawURLEncoding.EncodeToString(ed25519.Sign(key, s.message(seconds, nonce)))
}

// Verify checks a value of SignatureHeader and returns its nonce, which the
// caller must refuse if it has seen it within twice SignatureWindow.
func (s Signed) Verify(header string, key ed25519.PublicKey, now time.Time) (string, error) {
	parts := strings.Split(header, ".")
	if len(parts) != 3 || len(parts[1]) > maxNonce {
		return "", Refuse(BadSignature, "the request isn't signed with the token's machine key")
	}
	signature, err := base64.RawURLEncoding.DecodeString(parts[2])
	if err != nil || !ed25519.Verify(key, s.message(parts[0], parts[1]), signature) {
		return "", Refuse(BadSignature, "the machine key isn't the one that came with the token").
			Advise("Use the token and the key of one hushrun token create")
	}
	seconds, err := strconv.ParseInt(parts[0], 10, 64)
	if err != nil || now.Sub(time.Unix(seconds, 0)).Abs() > SignatureWindow {
		return "", Refuse(Stale, "the request was signed over %v from the server's time", SignatureWindow)
	}
	return parts[1], nil
}
