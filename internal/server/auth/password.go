// Package auth checks who someone is: by password, by an OpenID Connect
// provider, or by a CI job's ID token. It also limits how fast anyone may try.
package auth

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"runtime/debug"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"

	"github.com/hushrun/hushrun/internal/team/api"
)

// MinPassword is the fewest characters of a password.
const MinPassword = 10

// The cost of a new hash. Each hash names its own, so these can be raised.
const (
	memoryKiB  = 19 * 1024
	iterations = 2
	hashFormat = "$argon2id$v=19$m=%d,t=%d,p=1$%s"
)

// Passwords hashes passwords, two at a time, so that a flood of sign-ins
// takes time and not memory.
type Passwords struct{ slots chan struct{} }

// NewPasswords returns a Passwords.
func NewPasswords() Passwords { return Passwords{make(chan struct{}, 2)} }

func (p Passwords) derive(password string, salt []byte, memory, time uint32) string {
	p.slots <- struct{}{}
	defer func() { <-p.slots }()
	encode := base64.RawStdEncoding.EncodeToString
	defer debug.FreeOSMemory() // or the heap would be let grow to a multiple of what this one hash took
	return fmt.Sprintf(hashFormat, memory, time, encode(salt)+"$"+encode(argon2.IDKey([]byte(password), salt, time, memory, 1, 32)))
}

// Hash returns what to store for a new password.
func (p Passwords) Hash(password string) (string, error) {
	if utf8.RuneCountInString(password) < MinPassword {
		return "", api.Refuse(api.Invalid, "a password has at least %d characters", MinPassword)
	}
	return p.derive(password, []byte(rand.Text()), memoryKiB, iterations), nil
}

// Match reports whether a password has this hash. An empty hash takes as long
// to refuse, so the time doesn't show who has an account.
func (p Passwords) Match(password, hash string) bool {
	memory := uint32(memoryKiB)
	time := uint32(iterations)
	rest := ""
	_, _ = fmt.Sscanf(hash, hashFormat, &memory, &time, &rest) // what can't be read won't match
	encoded, _, _ := strings.Cut(rest, "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encoded)
	return subtle.ConstantTimeCompare([]byte(p.derive(password, salt, memory, time)), []byte(hash)) == 1
}
