package config

import (
	"fmt"
	"slices"
)

// Reuse is a value of ci_reuses: whose passes CI jobs take. Stricter values are greater, and zero means that the file says nothing.
type Reuse int

// The values.
const (
	ReuseAll               Reuse = iota + 1
	ReuseCIOnDefaultBranch       // on the default branch, jobs take only CI's passes
	ReuseCI
)

var reuseNames = [...]string{ReuseAll: "all", ReuseCIOnDefaultBranch: "ci-on-default-branch", ReuseCI: "ci"}

func (r Reuse) String() string { return reuseNames[r] }

func parseReuse(text string) (Reuse, error) {
	if i := slices.Index(reuseNames[:], text); i > 0 {
		return Reuse(i), nil
	}
	return 0, fmt.Errorf("ci_reuses can't be %.80q. Write all, ci or ci-on-default-branch", text)
}
