// Package logs keeps what a check printed, with its secrets masked.
package logs

import (
	"bytes"
	"errors"
	"io"

	"github.com/pierrec/lz4/v4"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/store/blob"
)

// maxText leaves room, beside a Transcript's text, for masks that are longer than their secrets.
const maxText = 8 << 20

// Keep stores a text that has been masked.
func Keep(store blob.Store, text []byte) (check.Blob, error) {
	return store.Put(func(w io.Writer) error {
		encoder := lz4.NewWriter(w)
		err := encoder.Apply(lz4.BlockSizeOption(lz4.Block64Kb)) // most logs are short, and a block is what an encoder costs
		if err == nil {
			_, err = encoder.Write(text)
		}
		return errors.Join(err, encoder.Close())
	})
}

// Read returns the text of a log on this machine.
func Read(store blob.Store, b check.Blob) ([]byte, error) {
	stored, err := store.Read(b)
	if err != nil {
		return nil, err
	}
	return Unpack(bytes.NewReader(stored))
}

// Unpack returns the text of a stored log, which may have come from anyone. One that is too long is cut.
func Unpack(stored io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(lz4.NewReader(stored), maxText))
}
