// Package docs holds the manual, for the server to serve.
package docs

import "embed"

// Files holds the pages and their images.
//
//go:embed *.md *.png
var Files embed.FS

// Part is a run of pages under one heading.
type Part struct {
	Title string
	// Pages are file names without .md.
	Pages []string
}

// Contents lists every page, in the order of reading.
func Contents() []Part {
	return []Part{
		{"Start", []string{"quickstart", "installing", "init", "day-to-day", "run", "before-you-push", "how-it-works"}},
		{"Checks", []string{"parts", "where-a-check-counts", "in-ci", "several-projects", "reports-and-logs"}},
		{"Teams and agents", []string{"sharing", "self-hosting", "dashboard", "security", "for-agents", "agents-and-sandboxes"}},
		{"Reference", []string{"commands", "configuration", "lines", "troubleshooting", "performance", "formats", "architecture"}},
	}
}
