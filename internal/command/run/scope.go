package run

import (
	"fmt"
	"slices"
	"sync"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/condition/imports"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/safely"
)

// verifyScope starts to read the files of a scope that has verify, beside the check.
// The function that it returns waits, and says why a pass can't stand for the scope, or is empty.
//
// A skip needs no such reading: a file that starts to use another project changes the scope's own fingerprint.
func (r *run) verifyScope() func() string {
	p, settings, call := r.project, r.check.Settings, r.call
	if !settings.Verify {
		return func() string { return "" }
	}
	unused := slices.Concat(p.Config.Exclude, p.Config.Checks[call.Name].Exclude) // by the user's own word
	all := p.Files.Tree.Select(source.Scope{Exclude: unused}).Files()
	held := r.check.Files.Files()
	var why string
	wait := safely.Start(func() error {
		slices.Sort(all)
		slices.Sort(held)
		why = imports.New(p.FS, all).MayLeave(catalog.Load(p.FS), p.Repo.Root, call, held)
		return nil
	})
	return sync.OnceValue(func() string {
		if err := wait(); err != nil {
			return err.Error()
		}
		if opened := r.recording.Files.BeyondScope(); len(opened) > 0 {
			return message.OpenedBeyondScope(opened, settings.Scope)
		}
		if why == "" {
			return ""
		}
		return fmt.Sprintf("it may read more than scope %s holds: %s. To widen the scope, run %s init", settings.Scope, why, p.Program())
	})
}
