// Package gittest gives tests a real git remote: a bare repository, reached by
// its path or through git http-backend on loopback.
package gittest

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// The credential that a Remote asks for over HTTP.
const (
	User     = "tester"
	Password = "correct-horse"
)

// Mode is how a Remote behaves over HTTP.
type Mode int32

// The modes.
const (
	Working     Mode = iota
	RefusesRefs      // takes branches, but rejects refs/hushrun
	ReadOnly         // answers every push with 403
	Hangs            // accepts requests and never answers
)

// Remote is a bare repository whose default branch is main.
type Remote struct {
	Dir string // usable as a file remote
	URL string // smart HTTP, without the credential

	server  *httptest.Server
	closing chan struct{}
	mode    atomic.Int32

	requests, sent atomic.Int64
}

// NewRemote serves an empty repository until the test ends. initArgs go to
// git init, such as "--object-format=sha256".
func NewRemote(t testing.TB, initArgs ...string) *Remote {
	t.Helper()
	root := t.TempDir()
	r := &Remote{Dir: filepath.Join(root, "remote.git"), closing: make(chan struct{})}
	Git(t, root, append([]string{"init", "--quiet", "--bare", "--initial-branch=main", r.Dir}, initArgs...)...)
	Git(t, r.Dir, "config", "receive.autogc", "false") // it would outlive the test
	Git(t, r.Dir, "config", "receive.fsckObjects", "true")
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.serve(program, countingWriter{w, &r.sent}, request)
	}))
	r.URL = r.server.URL + "/remote.git"
	t.Cleanup(func() { close(r.closing); r.Stop() })
	return r
}

// SetMode changes how later requests are answered.
func (r *Remote) SetMode(mode Mode) { r.mode.Store(int32(mode)) }

// Stop takes the HTTP server away, so that connections are refused.
func (r *Remote) Stop() { r.server.Close() }

// Requests counts the HTTP requests so far.
func (r *Remote) Requests() int64 { return r.requests.Load() }

// BytesSent counts the bytes of all response bodies so far.
func (r *Remote) BytesSent() int64 { return r.sent.Load() }

// URLWithPassword holds the credential, as GitLab's checkout does.
func (r *Remote) URLWithPassword() string {
	return strings.Replace(r.URL, "://", "://"+User+":"+Password+"@", 1)
}

// Header is the credential as a value for http.extraheader, which is how
// actions/checkout keeps it.
func Header() string {
	return "AUTHORIZATION: basic " + base64.StdEncoding.EncodeToString([]byte(User+":"+Password))
}

func (r *Remote) serve(program string, w http.ResponseWriter, request *http.Request) {
	r.requests.Add(1)
	// CGI needs a length, and git sends large bodies in chunks.
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	request.ContentLength = int64(len(body))
	request.TransferEncoding = nil

	mode := Mode(r.mode.Load())
	user, password, _ := request.BasicAuth()
	switch {
	case mode == Hangs:
		select {
		case <-request.Context().Done():
		case <-r.closing:
		}
	case user != User || password != Password || len(request.Header.Values("Authorization")) != 1:
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "a password is needed", http.StatusUnauthorized)
	case mode == ReadOnly && strings.HasSuffix(request.URL.RequestURI(), "git-receive-pack"):
		http.Error(w, "write access isn't granted", http.StatusForbidden)
	default:
		args := []string{"http-backend"}
		if mode == RefusesRefs {
			args = []string{"-c", "receive.hideRefs=refs/hushrun", "http-backend"}
		}
		backend := cgi.Handler{Path: program, Args: args, Stderr: io.Discard, Env: []string{
			"GIT_PROJECT_ROOT=" + filepath.Dir(r.Dir), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + user, "GIT_CONFIG_NOSYSTEM=1",
		}}
		backend.ServeHTTP(w, request)
	}
}

type countingWriter struct {
	http.ResponseWriter
	count *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.count.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

// Git runs git in dir, untouched by the user's configuration and variables,
// and returns its trimmed output. The test fails if git does.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out))
}
