package release

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Kind is the sort of place that hushrun is installed from.
type Kind int

// The kinds of source.
const (
	None    Kind = iota
	Folder       // a release, with its checksums and install script
	Tarball      // an npm package by itself
	Git          // hushrun's source, or an unpacked npm package
	Origin       // the running hushrun, which init pushes to the repository's own remote
)

// Source is where a repository gets hushrun. The zero value is nowhere: its CI
// lines leave a stand-in that runs wrapped commands bare.
type Source struct {
	Kind Kind
	// Location is an address or a git URL, or with Local a path with forward
	// slashes: relative to the repository's root if inside it, else absolute.
	Location string
	Local    bool

	ref    string // Git: the branch, tag or commit, if one is named
	listed bool   // Folder: its checksums could be read
}

// OriginName is how the source of kind Origin is written.
const OriginName = "origin"

// ErrUnreachable says that an address is well formed, but offers no release now.
var ErrUnreachable = errors.New("no release was found")

const lookupTime = 3 * time.Second

// Open works out what from names: nothing, "origin", the address of a release or of a
// server (a backend will do), a release's folder, an npm tarball, or a git URL or
// checkout. A path is relative to the working directory, and root is the repository.
//
// An address is asked for its checksums, for at most three seconds. With
// ErrUnreachable the Source is still good for CI, which asks again in each job,
// but it can't be pinned.
func Open(ctx context.Context, from, root string) (Source, error) {
	remote, ref, _ := strings.Cut(from, "#")
	switch {
	case from == "":
		return Source{}, nil
	case from == OriginName:
		return Source{Kind: Origin, Location: OriginName}, nil
	case !inert(from):
		return Source{}, errUnsafe
	case isGitURL(remote):
		return openGit(remote, ref)
	case strings.Contains(from, "://") && !strings.HasPrefix(from, "file://"):
		return openAddress(ctx, from)
	}
	return openPath(from, root)
}

var errUnsafe = errors.New("the source has control characters or a CI expression in it")

// inert says that a CI file that quotes the text evaluates none of it.
func inert(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }) &&
		!strings.Contains(text, "${{") && !strings.Contains(text, "$[[")
}

func isGitURL(text string) bool {
	scheme, _, _ := strings.Cut(text, ":")
	return strings.HasPrefix(scheme, "git+") || strings.HasPrefix(scheme, "git@") || strings.Contains(text, ":") &&
		(slices.Contains([]string{"git", "ssh", "github", "gitlab"}, scheme) || strings.Contains(text, "://") && strings.HasSuffix(text, ".git"))
}

func openGit(remote, ref string) (Source, error) {
	remote = strings.TrimPrefix(remote, "git+")
	switch before, after, _ := strings.Cut(remote, ":"); {
	case before == "github" || before == "gitlab":
		remote = "https://" + before + ".com/" + strings.TrimSuffix(after, ".git") + ".git"
	case strings.HasPrefix(before, "git@"):
		remote = "ssh://" + before + "/" + strings.TrimPrefix(after, "/")
	}
	u, err := url.Parse(remote)
	if err != nil {
		return Source{}, errors.New("the git URL can't be read. Write it as git+https://HOST/PATH or git+ssh://git@HOST/PATH")
	}
	switch _, password := u.User.Password(); {
	case strings.HasPrefix(ref, "-") || strings.Trim(ref, alphanumeric+"-._/+") != "":
		err = errors.New("what follows # in the git URL isn't a branch, tag or commit")
	case u.Scheme == "http" || u.Scheme == "https":
		remote, err = ParseAddress(remote)
	case u.Scheme != "ssh" && u.Scheme != "file":
		err = errors.New("the git URL must use https, ssh or file")
	case password:
		err = errors.New("the git URL holds a password, which would be committed. Remove it")
	}
	if err != nil {
		return Source{}, err
	}
	return Source{Kind: Git, Location: remote, ref: ref}, nil
}

func openAddress(ctx context.Context, text string) (Source, error) {
	address, err := ParseAddress(text)
	if err != nil {
		return Source{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	u, _ := url.Parse(address)
	origin, file := u.Scheme+"://"+u.Host, path.Base(u.EscapedPath())
	folders := []string{address}
	switch {
	case isReleaseFile(file):
		folder := strings.TrimSuffix(address, "/"+file)
		listed, err := fetchListing(ctx, folder)
		if source := ofFile(folder, file, listed); source.Kind != None {
			return source, nil
		} else if err != nil {
			return Source{Kind: Folder, Location: folder}, err
		}
		return Source{}, fmt.Errorf("%s/%s doesn't list %s", folder, Checksums, file)
	case path.Dir(u.Path) == "/o":
		folders = []string{origin + strings.TrimSuffix(DownloadPath, "/")}
	case u.Path == "":
		folders = []string{origin + strings.TrimSuffix(DownloadPath, "/"), address}
	}
	for _, folder := range folders {
		_, err = fetchListing(ctx, folder)
		if err == nil {
			return Source{Kind: Folder, Location: folder, listed: true}, nil
		}
	}
	return Source{Kind: Folder, Location: folders[0]}, err
}

func openPath(text, root string) (Source, error) {
	if u, err := url.Parse(text); err == nil && u.Scheme == "file" && u.Opaque == "" {
		text = u.Path
		if filepath.VolumeName(strings.TrimPrefix(text, "/")) != "" {
			text = text[1:] // file:///C:/release
		}
	}
	file, err := filepath.Abs(strings.TrimPrefix(text, "file:"))
	if err != nil {
		return Source{}, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return Source{}, fmt.Errorf("the source isn't an address, a git URL or a path: %w", err)
	}
	if !inert(file) {
		return Source{}, errUnsafe
	}
	var source Source
	if !info.IsDir() {
		folder := filepath.Dir(file)
		source = ofFile(within(root, folder), info.Name(), localListing(folder))
	} else if listed := localListing(file); len(listed) > 0 {
		source = Source{Kind: Folder, Location: within(root, file), listed: true}
	} else if exists(file, ".git") && exists(file, "package.json") || exists(file, "HEAD") && exists(file, "objects") {
		u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}
		return Source{Kind: Git, Location: u.String()}, nil
	}
	if source.Kind == None {
		return Source{}, fmt.Errorf("%s isn't a release with its %s, an npm tarball or a git repository of hushrun", file, Checksums)
	}
	source.Local = true
	return source, nil
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// within returns a folder's path from root if it is inside, and else its whole path.
func within(root, folder string) string {
	realRoot, _ := filepath.EvalSymlinks(root)
	realFolder, _ := filepath.EvalSymlinks(folder)
	if rel, err := filepath.Rel(realRoot, realFolder); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return filepath.ToSlash(folder)
}

// ofFile returns the source for one file: the release that lists it, if there
// is one, since then it can be verified. Only a tarball is of use by itself.
func ofFile(folder, file string, listed []string) Source {
	switch {
	case slices.Contains(listed, file) || file == Checksums && len(listed) > 0:
		return Source{Kind: Folder, Location: folder, listed: true}
	case strings.HasSuffix(file, ".tgz"), path.Base(folder) == RepositoryFolder && strings.HasSuffix(file, ".tar.gz"):
		return Source{Kind: Tarball, Location: strings.TrimPrefix(folder+"/"+file, "./")}
	}
	return Source{}
}

// Portable says that a teammate's machine or a CI job can reach the source too:
// it has an address, or lies inside the repository.
func (s Source) Portable() bool {
	return s.Kind != None && !s.absolute() && !strings.HasPrefix(s.Location, "file:")
}

func (s Source) absolute() bool { return s.Local && filepath.IsAbs(filepath.FromSlash(s.Location)) }

// Unreachable says that the source is a release which didn't answer when it was opened.
func (s Source) Unreachable() bool { return s.Kind == Folder && !s.listed }
