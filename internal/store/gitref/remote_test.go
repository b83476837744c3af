//go:build unix

package gitref

import (
	"bytes"
	"crypto/rand"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/git/gittest"
	"github.com/hushrun/hushrun/internal/store/storetest"
)

func script(t *testing.T, path, body string) string {
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	return path
}

func filesUnder(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

func TestTheCheckoutsOwnCredentialIsUsedAndNotStored(t *testing.T) {
	m := newTeam(t)
	record(t, m.job(), "test", check.Passed)
	header := "http." + m.URL + ".extraheader"
	for name, configure := range map[string]func(t *testing.T, repo git.Repo){
		"URL": func(t *testing.T, repo git.Repo) {
			gittest.Git(t, repo.Root, "remote", "set-url", "origin", m.URLWithPassword())
		},
		"extraheader": func(t *testing.T, repo git.Repo) { gittest.Git(t, repo.Root, "config", header, gittest.Header()) },
		"includeIf": func(t *testing.T, repo git.Repo) {
			file := filepath.Join(t.TempDir(), "credentials")
			gitDir, _ := filepath.EvalSymlinks(repo.GitDir)
			gittest.Git(t, repo.Root, "config", "--file", file, header, gittest.Header())
			gittest.Git(t, repo.Root, "config", "includeIf.gitdir:"+gitDir+".path", file)
		},
		"global header": func(t *testing.T, repo git.Repo) {
			t.Setenv("HOME", t.TempDir())
			gittest.Git(t, repo.Root, "config", "--file", filepath.Join(os.Getenv("HOME"), ".gitconfig"), header, gittest.Header())
		},
		"git -c": func(t *testing.T, _ git.Repo) { t.Setenv("GIT_CONFIG_PARAMETERS", "'"+header+"="+gittest.Header()+"'") },
		"helper": func(t *testing.T, repo git.Repo) {
			gittest.Git(t, repo.Root, "config", "credential.helper", "!f() { echo username="+gittest.User+"; echo password="+gittest.Password+"; }; f")
		},
	} {
		t.Run(name, func(t *testing.T) {
			job := m.job()
			gittest.Git(t, job.repo.Root, "remote", "set-url", "origin", m.URL)
			configure(t, job.repo)
			wantReason(t, job, "test", check.HasPass)
			record(t, job, "lint", check.Passed)
			for path, text := range filesUnder(t, string(job.dir)) {
				if strings.Contains(path+text, gittest.Password) || strings.Contains(text, gittest.Header()) {
					t.Errorf("%s holds the credential", path)
				}
			}
		})
	}
}

func TestTheUsersRepositoryIsLeftAlone(t *testing.T) {
	m := newTeam(t)
	record(t, m.job(), "lint", check.Passed)
	t.Setenv("HOME", t.TempDir())
	laptop := m.laptop()
	hooks := filepath.Join(laptop.repo.GitDir, "hooks")
	for _, hook := range []string{"pre-push", "reference-transaction", "pre-auto-gc"} {
		script(t, filepath.Join(hooks, hook), "touch "+filepath.Join(laptop.repo.Root, "ran"))
	}
	settings := "[core]\nhooksPath = " + hooks + "\n[push]\ngpgSign\nfollowTags\n[remote \"origin\"]\nmirror\n"
	must(t, os.WriteFile(filepath.Join(os.Getenv("HOME"), ".gitconfig"), []byte(settings), 0o600))
	t.Setenv("GIT_DIR", laptop.repo.GitDir) // as inside a hook
	t.Setenv("GIT_INDEX_FILE", filepath.Join(laptop.repo.GitDir, "index"))

	before := filesUnder(t, laptop.repo.Root)
	record(t, laptop, "test", check.Passed)
	wantReason(t, synced(t, laptop), "lint", check.HasPass)
	if !maps.Equal(before, filesUnder(t, laptop.repo.Root)) {
		t.Error("the repository changed")
	}
	fresh := t.TempDir()
	gittest.Git(t, fresh, "clone", m.url, ".")
	if objects := gittest.Git(t, fresh, "cat-file", "--batch-all-objects", "--batch-check"); strings.Count(objects, "\n") != 2 {
		t.Errorf("a clone has more than two commits and their tree:\n%s", objects)
	}
}

func TestNothingPrompts(t *testing.T) {
	m := newTeam(t)
	m.url = strings.Replace(m.URL, "://", "://"+gittest.Password+"@", 1) // a token as the name, and no password
	laptop, asked := m.laptop(), filepath.Join(t.TempDir(), "asked")
	askpass := script(t, filepath.Join(t.TempDir(), "askpass"), "touch "+asked)
	t.Setenv("GIT_ASKPASS", askpass)
	t.Setenv("SSH_ASKPASS", askpass)
	gittest.Git(t, laptop.repo.Root, "config", "core.askPass", askpass)
	wantNotShared(t, laptop.Sync(t.Context()), "could not read Password", false)
	if _, err := os.Stat(asked); err == nil {
		t.Error("the askpass program ran")
	}
}

func TestARelativeRemoteAndTheUsersSSHCommand(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	laptop, job := m.laptop(), m.job()
	relative, err := filepath.Rel(laptop.repo.Root, m.Dir)
	must(t, err)
	gittest.Git(t, laptop.repo.Root, "remote", "set-url", "origin", relative)
	record(t, laptop, "test", check.Passed)
	synced(t, laptop)

	ssh := script(t, filepath.Join(t.TempDir(), "ssh"), `for last; do :; done; exec sh -c "$last"`)
	gittest.Git(t, job.repo.Root, "config", "core.sshCommand", ssh)
	gittest.Git(t, job.repo.Root, "remote", "set-url", "origin", "git@remote.invalid:"+m.Dir)
	wantReason(t, job, "test", check.HasPass)
}

func TestResultsGoLaterWhenTheRemoteFails(t *testing.T) {
	t.Parallel()
	for cause, mode := range map[string]gittest.Mode{
		"hidden ref": gittest.RefusesRefs, "403": gittest.ReadOnly, "didn't answer in time": gittest.Hangs,
	} {
		t.Run(cause, func(t *testing.T) {
			m := newTeam(t)
			laptop := m.laptop()
			record(t, laptop, "test", check.Passed)
			m.SetMode(mode)
			if mode == gittest.Hangs {
				laptop.timeout = 300 * time.Millisecond
			}
			wantNotShared(t, laptop.Sync(t.Context()), cause, false)
			wantReason(t, laptop, "test", check.HasPass)

			m.SetMode(gittest.Working)
			laptop.timeout = time.Minute
			synced(t, laptop)
			wantReason(t, m.job(), "test", check.HasPass)
			if mode == gittest.Hangs {
				m.Stop() // returns once every client has gone, git's HTTP helper too
			}
		})
	}
}

func TestAJobAsksAFailedRemoteOnce(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	job := m.job()
	m.SetMode(gittest.Hangs)
	job.timeout = 300 * time.Millisecond
	_, err := job.Lookup(t.Context(), storetest.Key("test"))
	wantNotShared(t, err, "didn't answer", false)

	m.SetMode(gittest.Working)
	_, err = job.Lookup(t.Context(), storetest.Key("lint"))
	wantNotShared(t, err, "didn't answer", true)
	wantNotShared(t, job.Record(t.Context(), storetest.Result("test", check.Passed)), "didn't answer", true)

	m.Stop()
	_, err = m.job().Lookup(t.Context(), storetest.Key("test"))
	wantNotShared(t, err, "unable to access", false)
}

func TestAReadOnlyJobSkipsAndSaysSoOnce(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	record(t, m.job(), "test", check.Passed)
	m.SetMode(gittest.ReadOnly)
	fork := m.job()
	wantNotShared(t, fork.Record(t.Context(), storetest.Result("lint", check.Passed)), "can't record", false)
	requests := m.Requests()
	wantNotShared(t, fork.Record(t.Context(), storetest.Result("types", check.Passed)), "can't record", true)
	wantReason(t, fork, "test", check.HasPass)
	if m.Requests() != requests {
		t.Error("the job asked the remote again")
	}

	m.SetMode(gittest.Working)
	next := Open(Options{Repo: fork.repo, Cache: fork.blobs, RemoteURL: m.URL, CIRun: "next", Now: time.Now})
	if next.dir != fork.dir {
		t.Error("a credential in the URL changes where state is kept")
	}
	record(t, next, "build", check.Passed)
	wantReason(t, next, "lint", check.NoPass)
}

// The first listing has one ref from before two folds, and none of those that the second deleted.
func TestASlowListingIsNotTrustedByItself(t *testing.T) {
	t.Parallel()
	m, torn := newTeam(t).overFile(), filepath.Join(t.TempDir(), "torn")
	m.plant(newName(0), segment{entries: []entry{entryOf(t, storetest.Result("test", check.Passed))}}.encode())
	gittest.Git(t, m.Dir, "clone", "--mirror", ".", torn)
	writer := m.laptop()
	writer.span = 0
	record(t, writer, "test", check.Failed)
	m.refold(writer)
	m.refold(writer)

	job := m.job()
	job.span = 0
	host := script(t, filepath.Join(t.TempDir(), "upload-pack"), `mkdir "$0.once" 2>/dev/null && set -- '`+torn+`'; exec git upload-pack "$1"`)
	gittest.Git(t, job.repo.Root, "config", "remote.origin.uploadpack", host)
	wantReason(t, job, "test", check.LastFailed)
}

func TestTheRemotesWordsAreInert(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	laptop := m.laptop()
	noisy := script(t, filepath.Join(t.TempDir(), "upload-pack"), `printf 'fatal: no\033]0;title\007\rentry\n' >&2; exit 1`)
	gittest.Git(t, laptop.repo.Root, "config", "remote.origin.uploadpack", noisy)
	wantNotShared(t, laptop.Sync(t.Context()), "entry", false)

	gittest.Git(t, laptop.repo.Root, "remote", "remove", "origin")
	wantNotShared(t, laptop.Sync(t.Context()), "no remote named origin", false)
}

func TestTooMuchDataIsRefused(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	for i := range maxTotal/maxSegment + 1 {
		m.plant(newName(1), bytes.Repeat([]byte{byte(i)}, maxSegment))
	}
	wantNotShared(t, m.laptop().Sync(t.Context()), "too much data", false)
}

func TestAHugeDownloadIsRefusedAndRemoved(t *testing.T) {
	t.Parallel()
	m, noise := newTeam(t).overFile(), make([]byte, 17<<20)
	rand.Read(noise)
	file := filepath.Join(t.TempDir(), "noise")
	must(t, os.WriteFile(file, noise, 0o600))
	gittest.Git(t, m.Dir, "config", "core.compression", "0")
	gittest.Git(t, m.Dir, "update-ref", refPrefix+newName(1), gittest.Git(t, m.Dir, "hash-object", "-w", file))
	laptop := m.laptop()
	wantNotShared(t, laptop.Sync(t.Context()), "too much data", false)
	if _, err := os.Stat(laptop.dir.Path("sidecar")); err == nil {
		t.Error("the download is still in the cache")
	}
}

func TestTheSidecarStaysSmall(t *testing.T) {
	t.Parallel()
	m := newTeam(t).overFile()
	laptop, noise := m.laptop(), make([]byte, maxSegment)
	for i := range 5 {
		rand.Read(noise)
		m.plant(newName(1), noise)
		synced(t, laptop)
		gittest.Git(t, m.Dir, "update-ref", "-d", m.refs()[0])
		size := 0
		for _, text := range filesUnder(t, laptop.dir.Path("sidecar")) {
			size += len(text)
		}
		if size > 3*maxSegment {
			t.Fatalf("after %d syncs the sidecar holds %d bytes", i+1, size)
		}
	}
}
