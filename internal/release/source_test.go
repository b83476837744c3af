package release

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// folderWith makes a folder whose checksums, saved on Windows, list the given files.
func folderWith(t *testing.T, dir string, names ...string) string {
	t.Helper()
	files := map[string]string{Checksums: "\ufeff"}
	for _, name := range names {
		files[name] = "the bytes of " + name
		files[Checksums] += strings.Repeat("a", 64) + "  " + name + "\r\n"
	}
	err := os.MkdirAll(dir, 0o755)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestOpen(t *testing.T) {
	const npm, archive = "hushrun-1.2.3.tgz", "hushrun_1.2.3_linux_amd64.tar.gz"
	root := t.TempDir()
	t.Chdir(root)
	folderWith(t, "tools", npm, archive)
	folderWith(t, "vendor", "own.tgz")
	if err := os.Remove(filepath.Join("vendor", Checksums)); err != nil {
		t.Fatal(err)
	}
	outside := filepath.ToSlash(folderWith(t, t.TempDir(), npm, archive))
	server, static := serve(t, Handler(outside, "")), serve(t, http.FileServer(http.Dir(outside)))
	for _, c := range []struct {
		from     string
		kind     Kind
		location string
		portable bool
	}{
		{"", None, "", false},
		{"origin", Origin, "origin", true},
		{server, Folder, server + "/download", true},
		{server + "/o/acme/", Folder, server + "/download", true},
		{server + "/download/" + archive, Folder, server + "/download", true},
		{server + "/download/hushrun-1.0.0.tgz", Tarball, server + "/download/hushrun-1.0.0.tgz", true},
		{static + "/", Folder, static, true},
		{"tools", Folder, "tools", true},
		{"file:tools/" + npm, Folder, "tools", true},
		{"./vendor/own.tgz", Tarball, "vendor/own.tgz", true},
		{outside, Folder, outside, false},
		{"https://git.example/acme/hushrun.git#v1.2.3", Git, "https://git.example/acme/hushrun.git", true},
		{"git@git.example:acme/hushrun.git", Git, "ssh://git@git.example/acme/hushrun.git", true},
		{"github:acme/hushrun#main", Git, "https://github.com/acme/hushrun.git", true},
		{"git+file:///srv/hushrun", Git, "file:///srv/hushrun", false},
	} {
		s, err := Open(t.Context(), c.from, root)
		if err != nil || s.Kind != c.kind || s.Location != c.location || s.Portable() != c.portable || s.Unreachable() {
			t.Errorf("Open(%q) = %+v, %v", c.from, s, err)
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	t.Chdir(t.TempDir())
	for from, why := range map[string]string{
		"hushrun":                               "isn't an address, a git URL or a path",
		"npm:hushrun@latest":                    "isn't an address, a git URL or a path",
		".":                                     "isn't a release",
		"a\nb":                                  "control characters",
		"${{ secrets.KEY }}":                    "CI expression",
		"git+ssh://git:hunter2@git.example/a":   "password",
		"git+https://hunter2@git.example/a.git": "password",
		"git://git.example/a.git":               "must use https",
		"git+https://git.example/a#--help":      "isn't a branch",
	} {
		if _, err := Open(t.Context(), from, "."); err == nil || !strings.Contains(err.Error(), why) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Open(%q): %v", from, err)
		}
	}
}

func TestParseAddressRefuses(t *testing.T) {
	for text, why := range map[string]string{
		"ftp://files.example":                                    "doesn't start with https",
		"http://files.example":                                   "Use https",
		"https://me:hunter2@files.example":                       "password",
		"https://files.example/?key=hunter2":                     "query",
		"https://files.example/$(id)/a":                          "characters",
		"https://HUSHRUN.com./install.sh":                        "another project",
		"https://api.hushrun.com/o/acme":                         "another project",
		"https://registry.npmjs.org/hushrun/-/hushrun-1.0.0.tgz": "another project",
	} {
		if _, err := ParseAddress(text); err == nil || !strings.Contains(err.Error(), why) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("ParseAddress(%q): %v", text, err)
		}
	}
}

func TestAnUnreachableAddressIsStillASource(t *testing.T) {
	page := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }))
	for _, origin := range []string{page, serve(t, Handler("", ""))} {
		s, err := Open(t.Context(), origin+"/o/acme", ".")
		if !errors.Is(err, ErrUnreachable) || !s.Unreachable() || !strings.Contains(s.GitHubScript(), "from="+origin+"/download\n") {
			t.Errorf("got %+v, %v", s, err)
		}
	}
}

func TestHandlerServesOnlyARelease(t *testing.T) {
	parent := folderWith(t, t.TempDir(), "above.tgz")
	dir := folderWith(t, filepath.Join(parent, "release"), "hushrun-1.0.0.tgz", "hushrun.db", ".draft.tgz")
	folderWith(t, dir, "hushrun-1.2.3.tgz")
	folderWith(t, filepath.Join(dir, "folder.tgz"))
	for name, want := range map[string]string{
		"":                  "npm install --save-dev https://team.example/download/hushrun-1.2.3.tgz",
		"hushrun-1.0.0.tgz": "the bytes of hushrun-1.0.0.tgz",
		"hushrun-9.tgz":     "404", "hushrun.db": "404", ".draft.tgz": "404", "folder.tgz": "404", "..%2Fabove.tgz": "404",
	} {
		answer := httptest.NewRecorder()
		Handler(dir, "https://team.example").ServeHTTP(answer, httptest.NewRequest(http.MethodGet, DownloadPath+name, nil))
		if !strings.Contains(answer.Body.String(), want) {
			t.Errorf("%q gave %d: %s", name, answer.Code, answer.Body)
		}
	}
}

func TestQuotedTextReadsBack(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a/:~ '\"$`\\*#;&é"))).Draw(t, "text")
		if out, err := exec.Command("sh", "-c", "from="+quote(text)+`; printf %s "$from"`).Output(); err != nil || string(out) != text {
			t.Fatalf("%q came back as %q, %v", text, out, err)
		}
	})
}

// FuzzParse covers the parsers that ask nothing of the network.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"https://files.example/a/", "git@git.example:a/b.git", "github:a/b", "git+file:///a", "HTTP://[::1]:80"} {
		f.Add(seed, "main")
	}
	f.Fuzz(func(t *testing.T, text, ref string) {
		if address, err := ParseAddress(text); err == nil && strings.ContainsAny(address, "'\"$`\\ \n") {
			t.Errorf("%q isn't safe in quotes", address)
		}
		if s, err := openGit(text, ref); err == nil && (strings.HasPrefix(s.Location, "-") || quote(s.ref) != s.ref) {
			t.Errorf("git would misread %+v", s)
		}
	})
}
