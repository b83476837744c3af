package gitref

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/hushrun/hushrun/internal/check"
	"github.com/hushrun/hushrun/internal/git"
	"github.com/hushrun/hushrun/internal/store"
)

const (
	remoteName = "origin"
	maxCause   = 300 // characters
)

// notShared words an error for the user. The remote chose part of its text.
func notShared(err error) error {
	if _, worded := errors.AsType[*store.NotSharedError](err); worded || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	failure := &store.NotSharedError{Team: remoteName, Cause: printable(err.Error())}
	var refused *git.RefusedError
	switch {
	case errors.Is(err, errDamagedCopy):
		failure.Damaged = true
	case errors.Is(err, context.DeadlineExceeded):
		failure.Cause = "it didn't answer in time"
	case errors.As(err, &refused):
		failure.Remedy = "The remote has to accept pushes to refs/hushrun/"
	case errors.Is(err, errCannotFold):
		failure.Remedy = "The remote has to accept atomic pushes that move and delete refs there"
	case errors.Is(err, git.ErrSidecarFull):
		failure.Remedy = "Delete its refs under " + refPrefix
	}
	return failure
}

// printable makes one short, inert line without credentials.
func printable(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || check.IsControl(r) })
	for i, word := range words {
		words[i] = withoutUserinfo(word)
	}
	line := []rune(strings.Join(words, " "))
	return strings.TrimRight(string(line[:min(len(line), maxCause)]), ".")
}

// withoutUserinfo removes the name and password from a URL. Unlike net/url it
// copes with ones that aren't escaped.
func withoutUserinfo(url string) string {
	scheme, rest, ok := strings.Cut(url, "://")
	host, _, _ := strings.Cut(rest, "/")
	if !ok {
		return url
	}
	return scheme + "://" + rest[strings.LastIndexByte(host, '@')+1:]
}

// isRelativePath reports whether git reads a remote's URL from the working
// tree's root. A colon before any slash makes it a URL or an ssh address.
func isRelativePath(url string) bool {
	first, _, _ := strings.Cut(url, "/")
	return !filepath.IsAbs(url) && !strings.Contains(first, ":")
}
