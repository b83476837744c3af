package release

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// DownloadPath is where a server offers a release.
const DownloadPath = "/download/"

// downloadTime lets a slow line finish the npm package, whatever the server's own limit.
const downloadTime = 10 * time.Minute

// Handler offers the release in dir, to be mounted at "GET "+DownloadPath with no
// sign-in. origin is the server's public address. It reads dir on each request,
// and serves nothing but a release's files. Those of earlier releases are among
// them, since repositories pin them. With dir "" it offers nothing.
func Handler(dir, origin string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		switch name := strings.TrimPrefix(r.URL.Path, DownloadPath); {
		case dir == "" || !exists(dir, Checksums):
			http.Error(w, "This server offers no release of hushrun.", http.StatusNotFound)
		case name == "":
			fmt.Fprint(w, index(origin+DownloadPath, localListing(dir)))
		case isPlain(name) && isReleaseFile(name):
			serveFile(w, r, filepath.Join(dir, name))
		default:
			http.NotFound(w, r)
		}
	})
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	file, err := os.Open(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		http.NotFound(w, r)
		return
	}
	if strings.HasSuffix(path.Ext(name), "gz") {
		w.Header().Set("Content-Type", "application/gzip")
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(downloadTime)) // without it, the server's own limit holds
	http.ServeContent(w, r, "", info.ModTime(), file)
}

func index(folder string, listed []string) string {
	text := fmt.Sprintf("Install hushrun:\n\n  curl -fsSL %sinstall.sh | sh -s -- --from %s\n\n", folder, strings.TrimSuffix(folder, "/"))
	if npm := packageIn(listed); npm != "" {
		text += "Or add it to a JavaScript project:\n\n  npm install --save-dev " + folder + npm + "\n\n"
	}
	return text + "Files:\n\n  " + folder + strings.Join(append(listed, Checksums), "\n  "+folder) + "\n"
}
