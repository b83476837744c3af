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
		{"Start", []string{"getting-started", "installing", "init"}},
		{"Checks", []string{"in-ci", "running-less", "how-it-works"}},
		{"Teams and agents", []string{"sharing", "self-hosting", "security", "for-agents"}},
		{"Reference", []string{"lines", "commands", "configuration", "performance", "formats", "architecture"}},
	}
}
