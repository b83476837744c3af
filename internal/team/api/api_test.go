package api

import (
	"crypto/ed25519"
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
)

func TestATokenIsForOneServer(t *testing.T) {
	for _, test := range []struct {
		issuer, address string
		same            bool
	}{
		{"https://a.example", "HTTPS://A.example:443/o/acme/", true},
		{"http://127.0.0.1:7410", "http://localhost:7410/", true},
		{"http://127.0.0.1:7410", "http://localhost:7411", false},
		{"https://a.example", "https://a.example:8443", false},
		{"https://a.example", "https://a.example.evil.example", false},
	} {
		server, err := ParseServer(test.address)
		if err != nil || IssuedBy(NewToken(check.Agent, test.issuer), server.Origin) != test.same {
			t.Errorf("a token of %s at %s: %v", test.issuer, test.address, err)
		}
	}
	for _, address := range []string{"", "git", "none", "a.example", "http://a.example", "https://a.example/path", "https://me:secret@a.example"} {
		if server, err := ParseServer(address); err == nil {
			t.Errorf("%q was read as %+v", address, server)
		}
	}
}

func TestASignatureCoversTheWholeRequest(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	request, now := Signed{"POST", "/results", "token", []byte("body")}, time.Now()
	header := request.Sign(private, now)
	if _, err := request.Verify(header, public, now); err != nil {
		t.Fatal(err)
	}
	for _, other := range []Signed{{"PUT", "/results", "token", request.Body}, {"POST", "/tokens", "token", request.Body}, {"POST", "/results", "other", request.Body}, {"POST", "/results", "token", nil}} {
		if _, err := other.Verify(header, public, now); !Is(err, BadSignature) {
			t.Errorf("%+v: %v", other, err)
		}
	}
	if _, err := request.Verify(strings.Replace(header, ".", ".X", 1), public, now); !Is(err, BadSignature) {
		t.Errorf("another nonce: %v", err)
	}
	if _, err := request.Verify(header, public, now.Add(-SignatureWindow-time.Minute)); !Is(err, Stale) {
		t.Errorf("from the future: %v", err)
	}
}

func FuzzVerify(f *testing.F) {
	public, _, _ := ed25519.GenerateKey(nil)
	f.Add("1.nonce.c2lnbmF0dXJl")
	f.Fuzz(func(t *testing.T, header string) {
		if _, err := (Signed{}).Verify(header, public, time.Now()); !Is(err, BadSignature) {
			t.Errorf("%q gave %v", header, err)
		}
	})
}
