package git

import (
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hushrun/hushrun/internal/git/index"
)

// Attributes holds the attributes that make git convert a file. Each is a
// value, "set" or "unset", or is empty where it is unspecified.
type Attributes struct {
	Filter, Ident, Encoding, Text, EOL, CRLF string
}

// Attributes asks git for the attributes of each path.
func (r Repo) Attributes(ctx context.Context, paths []string) ([]Attributes, error) {
	call := r.Command("check-attr", "--stdin", "-z", "--all")
	call.Stdin = pathList("", paths)
	// Without an index git reads the rules on disk alone, and starts faster.
	call.Env = []string{"GIT_FLUSH=0", "GIT_INDEX_FILE=" + filepath.Join(r.GitDir, "hushrun-no-index")}
	out, err := call.Output(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]Attributes, len(paths))
	at := 0
	for rest := fields(out); len(rest) >= 3; rest = rest[3:] {
		for at < len(paths) && paths[at] != rest[0] {
			at++
		}
		if at == len(paths) {
			return nil, fmt.Errorf("git check-attr answered for %q, which it wasn't asked", rest[0])
		}
		all[at].set(rest[1], rest[2])
	}
	return all, nil
}

func (a *Attributes) set(name, value string) {
	switch name {
	case "filter":
		a.Filter = value
	case "ident":
		a.Ident = value
	case "working-tree-encoding":
		a.Encoding = value
	case "text":
		a.Text = value
	case "eol":
		a.EOL = value
	case "crlf":
		a.CRLF = value
	}
}

// Stage returns the entries that `git add` would make of paths, with filters
// and line-ending conversion applied, and writes nothing to the repository.
// staged holds their present entries: under text=auto git keeps the CRLF of a
// file that was committed with it, which `git hash-object` doesn't know.
func (r Repo) Stage(ctx context.Context, paths []string, staged index.Entries, idSize int) (index.Entries, error) {
	scratch, err := os.MkdirTemp("", "hushrun-index-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	file := filepath.Join(scratch, "index")
	update := func(stdin []byte, args ...string) error {
		var all []string
		for _, setting := range []string{
			"core.safecrlf=false", "core.splitIndex=false", "core.sparseCheckout=false", "core.ignoreStat=false",
			"core.untrackedCache=false", "core.ignoreCase=false", "core.precomposeUnicode=false",
			"core.hooksPath=" + os.DevNull, "lfs.storage=" + filepath.Join(scratch, "lfs"),
		} {
			all = append(all, "-c", setting)
		}
		all = append(append(all, "update-index", "-z"), args...)
		_, err := Call{Dir: r.Root, Args: all, Env: []string{"GIT_INDEX_FILE=" + file}, Stdin: stdin}.Output(ctx)
		return err
	}
	if len(staged) > 0 {
		var lines []byte
		for _, e := range staged {
			lines = fmt.Appendf(lines, "%o %s\t%s\x00", e.Mode, hex.EncodeToString([]byte(e.ID)), e.Path)
		}
		if err := update(lines, "--index-info"); err != nil {
			return nil, err
		}
	}
	if err := update(pathList("", paths), "--add", "--info-only", "--stdin"); err != nil {
		return nil, err
	}
	return index.Read(file, idSize)
}
