package project

import (
	"github.com/hushrun/hushrun/internal/results"
)

// openShared opens the store that the backend names, or returns nil for none.
func (p *Project) openShared() results.Shared {
	return nil
}
