package web

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

// templates holds each file of templates/pages, joined to the layout and the parts.
type templates map[string]*template.Template

func (s *Site) parseTemplates() (templates, error) {
	pages, err := fs.Glob(files, "templates/pages/*.html")
	parsed := templates{}
	for _, file := range pages {
		page, err := template.New("layout.html").Funcs(s.functions()).ParseFS(files, "templates/*.html", file)
		if err != nil {
			return nil, err
		}
		parsed[strings.TrimSuffix(path.Base(file), ".html")] = page
	}
	return parsed, err
}

// render writes a page, whose template finds data as .Data.
func (s *Site) render(p *page, name string, data any) error {
	p.Notice = s.takeNotice(p)
	var html bytes.Buffer
	if err := s.templates[name].Execute(&html, struct {
		*page
		Name string
		Data any
	}{p, name, data}); err != nil {
		return err
	}
	return p.send("text/html", html.Bytes())
}

func (p *page) send(mediaType string, text []byte) error {
	p.w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	p.w.WriteHeader(p.statusCode())
	p.answer = text
	return nil
}

// asset serves a file that browsers may keep, and ask about before each use.
func asset(name string, content []byte) http.Handler {
	tag := fmt.Sprintf(`"%x"`, sha256.Sum256(content))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", tag)
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}
