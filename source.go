// Package hushrun holds the source of this module. With it, a hushrun that was
// built for a laptop can build the very same version for CI's Linux jobs.
package hushrun

import "embed"

// Source is every file that building cmd/hushrun needs.
//
//go:embed go.mod go.sum source.go cmd/hushrun all:internal packaging docs/embed.go docs/*.md
var Source embed.FS
