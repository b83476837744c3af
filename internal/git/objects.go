package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Objects reads objects through one git process. It is safe for concurrent use.
type Objects struct{ session }

// NewObjects starts nothing until the first object is read.
func (r Repo) NewObjects() *Objects {
	return &Objects{session{call: r.Command("cat-file", "--batch=%(objectname) %(objectsize)")}}
}

// Object is an object's id, in hexadecimal, and its content.
type Object struct {
	ID      string
	Content []byte
}

// ErrNoObject means that a name stands for no object in the repository.
var ErrNoObject = errors.New("git has no such object")

// Read returns the named objects, each of at most limit bytes. A name is an id or a revision.
func (o *Objects) Read(ctx context.Context, limit int64, names ...string) ([]Object, error) {
	if len(names) == 0 {
		return nil, nil
	}
	if strings.ContainsAny(strings.Join(names, ""), "\r\n") {
		return nil, ErrNoObject
	}
	objects := make([]Object, len(names))
	var refused error
	err := o.exchange(ctx, []byte(strings.Join(names, "\n")+"\n"), func() error {
		for i := range objects {
			head, err := o.answers.ReadString('\n')
			var size int64
			switch _, unknown := fmt.Sscanf(head, "%s %d\n", &objects[i].ID, &size); {
			case err != nil:
			case unknown != nil: // "NAME missing" or "NAME ambiguous"
				refused = fmt.Errorf("%w: %s", ErrNoObject, names[i])
			case size > limit:
				refused = fmt.Errorf("it is larger than %d bytes", limit)
				_, err = io.CopyN(io.Discard, o.answers, size+1)
			default:
				content := make([]byte, size+1) // with the newline that follows
				_, err = io.ReadFull(o.answers, content)
				objects[i].Content = content[:size]
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return objects, errors.Join(err, refused)
}
