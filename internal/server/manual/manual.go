// Package manual turns the pages under docs/ into HTML, and into the indexes that language models read.
package manual

import (
	"bytes"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/hushrun/hushrun/docs"
)

// Path is where the manual is served. A page is at Path/NAME.
const Path = "/docs"

// Manual is every page, rendered.
type Manual struct {
	Parts []Part
	// Pages is the pages of all the parts, in order.
	Pages []*Page
}

// Part is a run of pages under one heading.
type Part struct {
	Title string
	Pages []*Page
}

// Page is one page of the manual.
type Page struct {
	Name, Title string
	// Summary is its first sentence.
	Summary  string
	Markdown []byte
	HTML     template.HTML
	// Sections are its headings of the second level.
	Sections       []Section
	Previous, Next *Page

	passages []passage
}

// Section is a heading that can be linked to.
type Section struct{ ID, Title string }

// Load renders the manual.
func Load() (*Manual, error) {
	// A cell's alignment would otherwise be a style, which the pages' policy forbids.
	tables := extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	markdown := goldmark.New(goldmark.WithExtensions(tables))
	m := &Manual{}
	for _, listed := range docs.Contents() {
		part := Part{Title: listed.Title}
		for _, name := range listed.Pages {
			page, err := render(markdown, name)
			if err != nil {
				return nil, fmt.Errorf("rendering the manual: %w", err)
			}
			if len(m.Pages) > 0 {
				page.Previous = m.Pages[len(m.Pages)-1]
				page.Previous.Next = page
			}
			part.Pages = append(part.Pages, page)
			m.Pages = append(m.Pages, page)
		}
		m.Parts = append(m.Parts, part)
	}
	return m, nil
}

func render(markdown goldmark.Markdown, name string) (*Page, error) {
	source, err := docs.Files.ReadFile(name + ".md")
	if err != nil {
		return nil, err
	}
	page := &Page{Name: name, Markdown: source}
	document := markdown.Parser().Parse(text.NewReader(source))
	anchors := map[string]int{}
	for _, node := range descendants(document) {
		switch node := node.(type) {
		case *ast.Heading:
			title := plain(node, source)
			id := anchor(title, anchors)
			node.SetAttributeString("id", []byte(id))
			switch node.Level {
			case 1:
				page.Title = title
			case 2:
				page.Sections = append(page.Sections, Section{id, title})
			}
		case *ast.Paragraph:
			if sentence, _, _ := strings.Cut(plain(node, source), ". "); page.Summary == "" && sentence != "" {
				page.Summary = strings.TrimRight(sentence, ".:") + "."
			}
		case *ast.Link:
			relink(node)
		}
	}
	page.passages = passages(document, source)
	var html bytes.Buffer
	err = markdown.Renderer().Render(&html, source, document)
	page.HTML = template.HTML(html.String()) // goldmark escapes text, and leaves raw HTML out
	return page, err
}

func descendants(node ast.Node) (list []ast.Node) {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		list = append(append(list, child), descendants(child)...)
	}
	return list
}

// plain returns a node's words, without the descriptions of its images.
func plain(node ast.Node, source []byte) string {
	var words strings.Builder
	for _, inner := range descendants(node) {
		if run, ok := inner.(*ast.Text); ok && run.Parent().Kind() != ast.KindImage {
			words.Write(run.Value(source))
			if run.SoftLineBreak() {
				words.WriteByte(' ')
			}
		}
	}
	return words.String()
}

// anchor names a heading as GitHub does, so that one link works in both places. used counts the names so far.
func anchor(title string, used map[string]int) string {
	id := strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-', r == '_', unicode.IsLetter(r), unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, title)
	used[id]++
	if used[id] > 1 {
		return fmt.Sprintf("%s-%d", id, used[id]-1)
	}
	return id
}

// relink points a link to a page at its HTML. A link to a file of the source, which isn't served, becomes its text.
func relink(link *ast.Link) {
	target, err := url.Parse(string(link.Destination))
	switch {
	case err != nil || target.IsAbs():
	case strings.HasPrefix(target.Path, "../"):
		for link.HasChildren() {
			link.Parent().InsertBefore(link.Parent(), link, link.FirstChild())
		}
		link.Parent().RemoveChild(link.Parent(), link)
	default:
		target.Path = strings.TrimSuffix(target.Path, ".md")
		link.Destination = []byte(target.String())
	}
}

const introduction = "# hushrun\n\n" +
	"> hushrun skips a check (tests, lint, types) that this exact code already passed on a laptop, in CI or in a coding agent's sandbox.\n"

// Index is llms.txt, for the server at origin.
func (m *Manual) Index(origin string) []byte {
	index := []byte(introduction)
	for _, part := range m.Parts {
		index = fmt.Appendf(index, "\n## %s\n\n", part.Title)
		for _, page := range part.Pages {
			index = fmt.Appendf(index, "- [%s](%s%s/%s.md): %s\n", page.Title, origin, Path, page.Name, page.Summary)
		}
	}
	return index
}

// Full is llms-full.txt: every page, after its address.
func (m *Manual) Full(origin string) []byte {
	full := []byte(introduction)
	for _, page := range m.Pages {
		full = fmt.Appendf(full, "\n---\n\nSource: %s%s/%s.md\n\n%s", origin, Path, page.Name, page.Markdown)
	}
	return full
}
