// Package check holds the plain values that hushrun reasons about: a check's
// name and key, the results recorded for a key, and the verdict on them.
// Nothing here touches a file, a process or a clock.
package check

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// keyFormat opens every key's encoding. Changing it makes every check run once.
const keyFormat = "hushrun key 1"

// Key identifies one check on one version of the code.
type Key [sha256.Size]byte

// Spec is everything that a key is made of.
type Spec struct {
	Name string   `json:"name"`
	Args []string `json:"-"`
	// ArgDigests stands in for Args in a spec that is stored, since arguments may hold secrets.
	ArgDigests []string `json:"args"`
	// Dir is relative to the repository's root, with slashes; "." is the root.
	Dir string `json:"dir"`
	// Include and Exclude are the globs of the scope. No Include means the whole tree.
	Include     []string `json:"include,omitempty"`
	Exclude     []string `json:"exclude,omitempty"`
	Fingerprint string   `json:"fingerprint"`
	// Rule is the normalised counts_from rule, or empty.
	Rule   string  `json:"rule,omitempty"`
	Inputs []Input `json:"inputs,omitempty"`
}

// Input is something outside the fingerprint that joins the key. It keeps a
// digest in place of the value, which may be a secret.
type Input struct {
	Kind InputKind `json:"kind"`
	Name string    `json:"name"`
	// Digest is empty for a variable that is unset or a file that is absent.
	Digest string `json:"digest,omitempty"`
}

// InputKind says what an Input's name refers to.
type InputKind string

// The kinds of input.
const (
	Variable InputKind = "variable"
	File     InputKind = "file"
	Output   InputKind = "output" // a glob of the files that a skip puts back
)

// Digest returns the digest that stands for a value in an Input.
func Digest(value string) string {
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:])
}

// Key hashes the spec. Each field is labelled and each value is preceded by
// its length, so no two specs share an encoding. The order of globs and of
// inputs doesn't matter.
func (s Spec) Key() Key {
	var b []byte
	put := func(label string, values ...string) {
		b = append(append(b, label...), 0)
		b = binary.BigEndian.AppendUint32(b, uint32(len(values)))
		for _, v := range values {
			b = append(binary.BigEndian.AppendUint32(b, uint32(len(v))), v...)
		}
	}
	put(keyFormat)
	put("name", s.Name)
	put("args", s.Masked().ArgDigests...)
	put("dir", s.Dir)
	put("include", sortedSet(s.Include)...)
	put("exclude", sortedSet(s.Exclude)...)
	put("fingerprint", s.Fingerprint)
	put("rule", s.Rule)
	inputs := make([]string, len(s.Inputs))
	for i, in := range s.Inputs {
		inputs[i] = strings.Join([]string{string(in.Kind), in.Name, in.Digest}, "\x00")
	}
	put("inputs", sortedSet(inputs)...)
	return sha256.Sum256(b)
}

func sortedSet(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func (k Key) String() string { return hex.EncodeToString(k[:]) }

// MarshalText writes the key as hexadecimal.
func (k Key) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, k[:]), nil }

// UnmarshalText reads a key in hexadecimal.
func (k *Key) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(k)) {
		return fmt.Errorf("a key has %d digits, not %d", hex.EncodedLen(len(k)), len(text))
	}
	_, err := hex.Decode(k[:], text)
	return err
}

// Masked returns the spec with ArgDigests in place of Args. It has the same key.
func (s Spec) Masked() Spec {
	if s.ArgDigests == nil {
		for _, arg := range s.Args {
			s.ArgDigests = append(s.ArgDigests, Digest(arg))
		}
	}
	s.Args = nil
	return s
}

// DifferingInputs names the inputs that aren't the same in both lists.
func DifferingInputs(a, b []Input) (names []string) {
	lists := map[Input]int{}
	for bit, list := range [][]Input{a, b} {
		for _, in := range list {
			lists[in] |= 1 << bit
		}
	}
	for in, found := range lists {
		if found != 0b11 {
			names = append(names, in.Name)
		}
	}
	return sortedSet(names)
}
