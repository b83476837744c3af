package web

import (
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/munnerz/goautoneg"

	"github.com/hushrun/hushrun/docs"
	"github.com/hushrun/hushrun/internal/server/manual"
	"github.com/hushrun/hushrun/internal/team/api"
)

const markdownType = "text/markdown"

// wantsMarkdown reads the Accept header, and tells caches that the answer depends on it.
func (p *page) wantsMarkdown() bool {
	p.w.Header().Set("Vary", "Accept")
	return goautoneg.Negotiate(p.Header.Get("Accept"), []string{"text/html", markdownType}) == markdownType
}

func (s *Site) contentsPage(p *page) error {
	if p.wantsMarkdown() {
		return s.contentsMarkdown(p)
	}
	return s.render(p, "contents", struct {
		Parts   []manual.Part
		Matches []manual.Match
	}{s.manual.Parts, s.manual.Search(p.FormValue("find"))})
}

func (s *Site) contentsMarkdown(p *page) error {
	return p.send(markdownType, s.manual.Index(s.Origin))
}

func (s *Site) manualPage(p *page) error {
	file := p.PathValue("page")
	if _, err := fs.Stat(docs.Files, file); err == nil && strings.HasSuffix(file, ".png") {
		http.ServeFileFS(p.w, p.Request, docs.Files, file)
		return nil
	}
	name, asMarkdown := strings.CutSuffix(file, ".md")
	i := slices.IndexFunc(s.manual.Pages, func(page *manual.Page) bool { return page.Name == name })
	switch {
	case file == "index.md":
		return s.contentsMarkdown(p)
	case i < 0:
		return api.Refuse(api.NotFound, "the manual has no such page")
	case asMarkdown || p.wantsMarkdown():
		return p.send(markdownType, s.manual.Pages[i].Markdown)
	}
	return s.render(p, "manual", struct {
		*manual.Page
		Parts []manual.Part
	}{s.manual.Pages[i], s.manual.Parts})
}

func (s *Site) llmsIndex(p *page) error { return p.send("text/plain", s.manual.Index(s.Origin)) }
func (s *Site) llmsFull(p *page) error  { return p.send("text/plain", s.manual.Full(s.Origin)) }
