package git

import (
	"context"
	"strings"
)

// Names lists the refs that the remote has under the prefix, and downloads none of them.
func (s *Sidecar) Names(ctx context.Context) (names []string, err error) {
	listing, err := s.output(ctx, nil, "ls-remote", "origin", s.prefix+"*")
	for line := range strings.Lines(listing) {
		if _, name, ok := strings.Cut(strings.TrimSpace(line), "\t"+s.prefix); ok {
			names = append(names, name)
		}
	}
	return names, err
}
