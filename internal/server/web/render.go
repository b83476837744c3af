package web

import (
	"bytes"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

// templates holds each file of templates/pages, joined to the layout.
type templates map[string]*template.Template

func parseTemplates() (templates, error) {
	functions := template.FuncMap{
		"date":     func(t time.Time) string { return t.UTC().Format(time.DateOnly) },
		"moment":   func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") },
		"duration": duration,
		"millis":   func(ms int64) string { return duration(time.Duration(ms) * time.Millisecond) },
		"join":     func(words []string) string { return strings.Join(words, ", ") },
		"short":    func(commit string) string { return commit[:min(len(commit), 7)] },
	}
	pages, err := fs.Glob(files, "templates/pages/*.html")
	parsed := templates{}
	for _, file := range pages {
		page, err := template.New("layout.html").Funcs(functions).ParseFS(files, "templates/layout.html", file)
		if err != nil {
			return nil, err
		}
		parsed[strings.TrimSuffix(path.Base(file), ".html")] = page
	}
	return parsed, err
}

func duration(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// render writes a page, whose template finds data as .Data.
func (s *site) render(p *page, name string, data any) error {
	var html bytes.Buffer
	if err := s.templates[name].Execute(&html, struct {
		*page
		Name string
		Data any
	}{p, name, data}); err != nil {
		return err
	}
	status := http.StatusOK
	if p.Problem != nil {
		status = p.Problem.Code.Status()
	}
	p.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	p.w.WriteHeader(status)
	_, _ = p.w.Write(html.Bytes()) // nobody is left to tell
	return nil
}
