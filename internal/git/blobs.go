package git

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Blobs reads blobs through one git process. It is safe for concurrent use.
type Blobs struct{ session }

// NewBlobs starts nothing until the first blob is read.
func (r Repo) NewBlobs() *Blobs {
	call := r.Command("cat-file", "--batch=%(objectsize)")
	return &Blobs{session{call: call}}
}

// Read returns the contents of the blob with the given raw id, unless it has more than limit bytes.
func (b *Blobs) Read(ctx context.Context, id string, limit int64) (blob []byte, err error) {
	var size int64
	sizeErr := error(nil)
	err = b.exchange(ctx, append(hex.AppendEncode(nil, []byte(id)), '\n'), func() error {
		head, err := b.answers.ReadString('\n')
		if size, sizeErr = strconv.ParseInt(strings.TrimSpace(head), 10, 64); err != nil || sizeErr != nil {
			return err
		}
		if size > limit {
			_, err = io.CopyN(io.Discard, b.answers, size+1)
			return err
		}
		blob = make([]byte, size+1) // with the newline that follows
		_, err = io.ReadFull(b.answers, blob)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case sizeErr != nil:
		return nil, fmt.Errorf("git doesn't have the object %x", id)
	case size > limit:
		return nil, fmt.Errorf("it is larger than %d bytes", limit)
	}
	return blob[:size], nil
}
