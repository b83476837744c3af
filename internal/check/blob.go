package check

import "crypto/sha256"

// Blob names content that is kept beside a result: its outputs, its log, or the manifest of its parts.
// The zero Blob is none.
type Blob struct {
	ID   BlobID `json:"id"`
	Size int64  `json:"size"` // as stored, so compressed
	// Unshared marks content that only this machine has, of a result that the
	// shared store has. A lookup finds that out; it isn't stored.
	Unshared bool `json:"-"`
}

// Exists reports whether b names any content.
func (b Blob) Exists() bool { return b.Size > 0 }

// BlobID is the SHA-256 of the stored bytes.
type BlobID [sha256.Size]byte

func (id BlobID) String() string { return Key(id).String() }

// MarshalText writes the ID as hexadecimal.
func (id BlobID) MarshalText() ([]byte, error) { return Key(id).MarshalText() }

// UnmarshalText reads an ID in hexadecimal.
func (id *BlobID) UnmarshalText(text []byte) error { return (*Key)(id).UnmarshalText(text) }

// BlobKind says what a Blob holds.
type BlobKind string

// The kinds of blob.
const (
	OutputsBlob BlobKind = "outputs"
	LogBlob     BlobKind = "logs"
	PartsBlob   BlobKind = "parts"
)

// MaxSize is the most stored bytes that one blob of a kind may have. It is 0 for an unknown kind.
func (k BlobKind) MaxSize() int64 {
	switch k {
	case OutputsBlob:
		return 256 << 20
	case LogBlob, PartsBlob:
		return 5 << 20
	}
	return 0
}

// NoLog says why a run left no log. It is empty where that isn't known.
type NoLog string

// The reasons for having no log.
const (
	AtTerminal NoLog = "terminal"
	Silent     NoLog = "silent"
)

// hasOutputs reports whether the asker could put back the outputs of a pass.
func (a Asker) hasOutputs(pass Result) bool {
	return pass.Outputs.Exists() && (!pass.Outputs.Unshared || !a.Place.InCI())
}
