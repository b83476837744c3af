package run

import (
	"slices"
	"sync"

	"github.com/hushrun/hushrun/internal/ci/catalog"
	"github.com/hushrun/hushrun/internal/condition/imports"
	"github.com/hushrun/hushrun/internal/message"
	"github.com/hushrun/hushrun/internal/script/walk"
	"github.com/hushrun/hushrun/internal/source"
	"github.com/hushrun/hushrun/internal/sys/safely"
	"github.com/hushrun/hushrun/internal/sys/watch"
)

// verifyScope starts to read, beside the check, the files of one whose scope or exclude has verify.
// The function that it returns waits, and says why a pass can't stand for what is left out, or is empty.
//
// A skip needs no such reading: a file that starts to use what is left out changes the check's own fingerprint.
func (r *run) verifyScope() func() string {
	p, settings := r.project, r.check.Settings
	if !settings.Verify {
		return func() string { return "" }
	}
	mayRead := p.Config.MayRead(r.call.Name, r.call.Scope)
	all := p.Files.Tree.Select(source.Scope{Include: mayRead.Include, Exclude: mayRead.Exclude}).Files()
	held := r.check.Files.Files()
	var why string
	wait := safely.Start(func() error {
		slices.Sort(all)
		slices.Sort(held)
		why = r.readsLeftOut(all, held)
		return nil
	})
	return sync.OnceValue(func() string {
		if err := wait(); err != nil {
			return err.Error()
		}
		opened := r.recording.Files.OutsideScope()
		scope := settings.Scope
		if !p.Config.Scopes[scope].Verify { // only the check's own exclude is verified
			scope = ""
			opened = slices.DeleteFunc(opened, func(name string) bool { return !isAmong(all, name) })
		}
		if why == "" && len(opened) > 0 {
			return message.OpenedOutsideScope(opened, scope)
		}
		return why
	})
}

// readsLeftOut says how the check may read one of all that isn't held, or is empty. Both are sorted.
func (r *run) readsLeftOut(all, held []string) string {
	p, call := r.project, r.call
	files := watch.FS(p.Repo.Root)
	isHeld := func(name string) bool { return isAmong(held, name) }
	isExcludedProse := func(name string) bool {
		return imports.IsProse(name) && source.InGlobs(p.Config.Checks[call.Name].Exclude, name)
	}
	if slices.ContainsFunc(all, isExcludedProse) {
		own := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !isHeld(name) && !isExcludedProse(name) })
		prose := imports.New(files, own).Prose(walk.NewReader(files).Start(call.Dir, call.Args).Programs)
		if why := prose.ReaderOfAny(isExcludedProse); why != "" {
			return message.ReadsLeftOut(why, p.Program())
		}
	}
	all = slices.DeleteFunc(slices.Clone(all), isExcludedProse)
	if len(all) == len(held) {
		return ""
	}
	why := imports.New(files, all).MayLeave(catalog.Load(files), p.Repo.Root, call, isHeld)
	switch {
	case why == "":
		return ""
	case !p.Config.Scopes[call.Scope].Verify:
		return message.ReadsLeftOut(why, p.Program())
	}
	return message.LeavesScope(call.Scope, why, p.Program())
}

func isAmong(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}
