package server

import (
	"net/http"
	"strings"

	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/internal/team/api"
)

// downloads serves the release. Scripts get plain text for a file that isn't there, and browsers a page.
func (s *Server) downloads() http.Handler {
	files := release.Handler(s.config.Release, s.config.Origin)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Accept"), "text/html") {
			files.ServeHTTP(w, r)
			return
		}
		answer := &unlessMissing{ResponseWriter: w}
		files.ServeHTTP(answer, r)
		if answer.missing {
			s.pages.Refuse(w, r, api.Refuse(api.NotFound, "this server offers no such download"))
		}
	})
}

// unlessMissing passes on every answer but a 404.
type unlessMissing struct {
	http.ResponseWriter
	missing bool
}

func (w *unlessMissing) WriteHeader(status int) {
	w.missing = status == http.StatusNotFound
	if !w.missing {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *unlessMissing) Write(data []byte) (int, error) {
	if w.missing {
		return len(data), nil
	}
	return w.ResponseWriter.Write(data)
}

func (w *unlessMissing) Unwrap() http.ResponseWriter { return w.ResponseWriter }
