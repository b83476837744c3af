package git

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// SidecarPush is one change to the remote.
type SidecarPush struct {
	// Name is a new ref, which is to hold File.
	Name string
	File []byte
	// Move lists refs that are to hold File too, and Delete those that are to go.
	// If there are any, the push changes nothing unless all are as they were fetched.
	Move, Delete []SidecarRef
	// Attach holds files for refs outside the prefix, and Detach such refs to
	// delete if they are there. Both go by full names.
	Attach map[string][]byte
	Detach []string
}

// Push makes a change on the remote, and returns the new ref.
func (s *Sidecar) Push(ctx context.Context, p SidecarPush) (SidecarRef, error) {
	ref := s.prefix + p.Name
	script := commitScript(ref, p.File)
	args := []string{"push", "--porcelain", "--no-verify", "--no-thin"}
	refspecs := []string{"origin"}
	for _, name := range slices.Sorted(maps.Keys(p.Attach)) {
		script = append(script, commitScript(name, p.Attach[name])...)
		refspecs = append(refspecs, "+"+name+":"+name)
	}
	refspecs = append(refspecs, ref+":"+ref)
	if _, err := s.output(ctx, script, "fast-import", "--quiet", "--force", "--date-format=now"); err != nil {
		s.discard()
		return SidecarRef{}, err
	}
	if len(p.Move)+len(p.Delete) > 0 {
		args = append(args, "--atomic")
	}
	for i, old := range slices.Concat(p.Move, p.Delete) {
		source := ""
		if i < len(p.Move) {
			source = ref
		}
		args = append(args, "--force-with-lease="+s.prefix+old.Name+":"+old.ID)
		refspecs = append(refspecs, source+":"+s.prefix+old.Name)
	}
	for _, name := range p.Detach {
		refspecs = append(refspecs, ":"+name)
	}
	report, err := s.output(ctx, nil, append(args, refspecs...)...)
	if err != nil {
		for line := range strings.Lines(report) {
			if strings.HasPrefix(line, "!\t") {
				return SidecarRef{}, &RefusedError{strings.TrimSpace(line[strings.LastIndexByte(line, '\t'):])}
			}
		}
		return SidecarRef{}, err
	}
	return s.ref(p.Name)
}

// commitScript has fast-import make a commit without parents that holds one file.
func commitScript(ref string, file []byte) []byte {
	message := "hushrun " + ref[strings.LastIndexByte(ref, '/')+1:] + " [skip ci]\n"
	return fmt.Appendf(nil, "commit %s\ncommitter hushrun <hushrun@hushrun.invalid> now\ndata %d\n%sM 100644 inline %s\ndata %d\n%s\n",
		ref, len(message), message, sidecarFile, len(file), file)
}

// RefusedError is a push that reached the remote, which kept its refs as they were.
type RefusedError struct {
	Summary string // git's, such as "[remote rejected] (pre-receive hook declined)"
}

func (e *RefusedError) Error() string { return "git says: " + e.Summary }
