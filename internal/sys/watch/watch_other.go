//go:build !linux

package watch

import "errors"

// Watch is never made on this system.
type Watch struct{}

// Start fails, since only Linux tells an ordinary user which files are opened.
func Start(Plan) (*Watch, error) { return nil, errors.ErrUnsupported }

// Stop fails as Start does.
func (*Watch) Stop() (Seen, error) { return nil, errors.ErrUnsupported }
