package manual

import (
	"html"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/docs"
)

func load(t *testing.T) *Manual {
	m, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEveryPageIsListedOnce(t *testing.T) {
	var listed []string
	for _, page := range load(t).Pages {
		listed = append(listed, page.Name+".md")
		if page.Title == "" || page.Summary == "" {
			t.Errorf("%s.md needs a heading and a paragraph", page.Name)
		}
		if strings.Contains(string(page.HTML), "raw HTML omitted") {
			t.Errorf("%s.md holds HTML, which isn't served", page.Name)
		}
	}
	slices.Sort(listed)
	if files, _ := fs.Glob(docs.Files, "*.md"); !slices.Equal(listed, files) {
		t.Errorf("docs/embed.go lists\n%s\nbut the pages are\n%s", listed, files)
	}
}

func TestEveryLinkResolves(t *testing.T) {
	pages := pagesByName(t)
	links := 0
	for name, page := range pages {
		for _, match := range regexp.MustCompile(`<(?:a href|img src)="([^"]*)"`).FindAllStringSubmatch(string(page.HTML), -1) {
			link, err := url.Parse(html.UnescapeString(match[1]))
			if err == nil && link.IsAbs() {
				continue
			}
			if links++; err != nil || !resolves(link, page, pages) {
				t.Errorf("%s.md links to %s, which isn't there", name, match[1])
			}
		}
		for _, match := range regexp.MustCompile(`]\((\.\./[^)#]*)`).FindAllSubmatch(page.Markdown, -1) {
			if _, err := os.Stat(filepath.Join("../../../docs", string(match[1]))); err != nil {
				t.Errorf("%s.md: %v", name, err)
			}
		}
	}
	if links == 0 {
		t.Error("no link was found")
	}
}

func TestLinksIntoTheManualResolve(t *testing.T) {
	pages := pagesByName(t)
	rootPages, _ := filepath.Glob("../../../*.md")
	templates, _ := filepath.Glob("../web/templates/pages/*.html")
	if len(rootPages) == 0 || len(templates) == 0 {
		t.Fatal("the README or the server's templates have moved")
	}
	linkToPage := regexp.MustCompile(`(?:]\(|href="/)docs/([\w-]+)(?:\.md)?(?:#([\w-]+))?[)"]`)
	for _, file := range slices.Concat(rootPages, templates) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range linkToPage.FindAllStringSubmatch(string(text), -1) {
			if !resolves(&url.URL{Path: match[1], Fragment: match[2]}, nil, pages) {
				t.Errorf("%s has the link %s, which leads nowhere", file, match[0])
			}
		}
	}
}

func pagesByName(t *testing.T) map[string]*Page {
	pages := map[string]*Page{}
	for _, page := range load(t).Pages {
		pages[page.Name] = page
	}
	return pages
}

func resolves(link *url.URL, from *Page, pages map[string]*Page) bool {
	if strings.HasSuffix(link.Path, ".png") {
		_, err := fs.Stat(docs.Files, link.Path)
		return err == nil
	}
	target := from
	if link.Path != "" {
		target = pages[link.Path]
	}
	return target != nil && (link.Fragment == "" || strings.Contains(string(target.HTML), ` id="`+link.Fragment+`"`))
}

func TestAnchorsAreGitHubs(t *testing.T) {
	used := map[string]int{}
	for _, c := range [][2]string{{"counts_from", "counts_from"}, {"When hushrun can't be had", "when-hushrun-cant-be-had"},
		{"In CI", "in-ci"}, {"In CI", "in-ci-1"}} {
		if got := anchor(c[0], used); got != c[1] {
			t.Errorf("%q gives %q, want %q", c[0], got, c[1])
		}
	}
}
