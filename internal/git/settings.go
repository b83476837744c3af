package git

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Settings is what hushrun needs of a repository's git configuration.
type Settings struct {
	SHA256   bool
	FileMode bool
	Symlinks bool
	AutoCRLF bool
	// WritesCRLF says that a text file is checked out with CRLF, unless its attributes say otherwise.
	WritesCRLF bool
	// LooseNames says that the disk ignores case in names, or how their accents are encoded.
	LooseNames bool
	Sparse     bool
	// Origin is the origin remote's URL, without credentials.
	Origin   string
	UserName string
	// Rules holds the settings that bear on what git ignores or converts, as text.
	Rules string
	// ConfigFiles, IgnoreFiles and AttributeFiles are the files outside the
	// working tree that git reads, or would read if they existed.
	ConfigFiles, IgnoreFiles, AttributeFiles []string
}

// SettingsEnv returns the variables that change where git finds its settings.
func SettingsEnv() []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return !slices.ContainsFunc([]string{"GIT_CONFIG_", "GIT_ATTR_", "HOME=", "XDG_CONFIG_HOME="}, func(prefix string) bool {
			return strings.HasPrefix(pair, prefix)
		})
	})
	slices.Sort(env)
	return env
}

// Settings asks git for the configuration in force. It fails if git doesn't accept the working tree.
func (r Repo) Settings(ctx context.Context) (Settings, error) {
	out, err := r.Command("config", "--list", "--show-origin", "-z").Output(ctx)
	if err != nil {
		return Settings{}, err
	}
	home, _ := os.UserHomeDir()
	home = cmp.Or(os.Getenv("HOME"), home)
	userDir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	s := Settings{FileMode: true, Symlinks: true, ConfigFiles: []string{
		filepath.Join(r.CommonDir, "config"), filepath.Join(r.GitDir, "config.worktree"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")), filepath.Join(userDir, "config"),
	}}
	s.IgnoreFiles = []string{filepath.Join(userDir, "ignore"), filepath.Join(r.CommonDir, "info", "exclude")}
	s.AttributeFiles = []string{filepath.Join(userDir, "attributes"), filepath.Join(r.CommonDir, "info", "attributes")}
	for _, dir := range systemDirs() {
		s.ConfigFiles = append(s.ConfigFiles, cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), filepath.Join(dir, "gitconfig")))
		s.AttributeFiles = append(s.AttributeFiles, filepath.Join(dir, "gitattributes"))
	}
	var readOwn, redirected bool
	last := map[string]string{} // the value in force of each key
	for pair := range slices.Chunk(fields(out), 2) {
		base := r.Root
		if file, ok := strings.CutPrefix(pair[0], "file:"); ok {
			s.ConfigFiles = append(s.ConfigFiles, resolve(r.Root, file))
			base = filepath.Dir(resolve(r.Root, file))
			readOwn = readOwn || base == r.CommonDir
		}
		key, value, hasValue := strings.Cut(pair[len(pair)-1], "\n")
		if !hasValue {
			value = "true"
		}
		s.set(key, value)
		last[key] = strings.ToLower(value)
		switch {
		case key == "core.worktree", key == "core.bare" && value != "false":
			redirected = true
		case key == "core.excludesfile":
			s.IgnoreFiles[0] = r.expand(ctx, r.Root, value)
		case key == "core.attributesfile":
			s.AttributeFiles[0] = r.expand(ctx, r.Root, value)
		case strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path"):
			s.ConfigFiles = append(s.ConfigFiles, r.expand(ctx, base, value))
			if strings.HasPrefix(key, "includeif.onbranch:") {
				s.ConfigFiles = append(s.ConfigFiles, filepath.Join(r.GitDir, "HEAD"))
			}
		}
	}
	s.LooseNames = isOn(last["core.ignorecase"]) || isOn(last["core.precomposeunicode"])
	s.WritesCRLF = writesCRLF(last["core.autocrlf"], last["core.eol"])
	slices.Sort(s.ConfigFiles)
	s.ConfigFiles = slices.Compact(s.ConfigFiles)
	if !readOwn || redirected { // git leaves out the config of a repository that it refuses
		err = r.confirm(ctx)
	}
	return s, err
}

func isOn(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
}

// writesCRLF follows git-config(1): core.autocrlf overrides core.eol, whose default is the system's own.
func writesCRLF(autoCRLF, eol string) bool {
	if isOn(autoCRLF) {
		return autoCRLF != "input"
	}
	return eol == "crlf" || eol != "lf" && runtime.GOOS == "windows"
}

func (s *Settings) set(key, value string) {
	on := isOn(value)
	switch key {
	case "extensions.objectformat":
		s.SHA256 = value == "sha256"
	case "core.filemode":
		s.FileMode = on
	case "core.symlinks":
		s.Symlinks = on
	case "core.autocrlf":
		s.AutoCRLF = on
	case "core.sparsecheckout":
		s.Sparse = on
	case "core.ignorecase", "core.eol", "core.precomposeunicode", "attr.tree":
	case "remote.origin.url":
		s.Origin = cmp.Or(s.Origin, withoutCredentials(value)) // git fetches from the first
		return
	case "user.name":
		s.UserName = value
		return
	default:
		if !strings.HasPrefix(key, "filter.") {
			return
		}
	}
	s.Rules += key + "=" + value + "\n"
}

// expand resolves a path from a config file as git does.
func (r Repo) expand(ctx context.Context, base, path string) string {
	if strings.HasPrefix(path, "~") || strings.HasPrefix(path, "%(") {
		if expanded, err := r.Line(ctx, "-c", "hushrun.path="+path, "config", "--type=path", "hushrun.path"); err == nil {
			path = expanded
		}
	}
	return resolve(base, path)
}

// systemDirs returns where git's system-wide files may be: /etc, or beside the installation.
func systemDirs() []string {
	dirs := []string{"/etc"}
	if program, err := exec.LookPath("git"); err == nil {
		if prefix := filepath.Dir(filepath.Dir(program)); prefix != "/usr" && prefix != "/" {
			dirs = append(dirs, filepath.Join(prefix, "etc"))
		}
	}
	return dirs
}

// withoutCredentials drops a URL's user and password. It doesn't use net/url,
// which refuses a password with a slash in it.
func withoutCredentials(remote string) string {
	scheme, rest, isURL := strings.Cut(remote, "://")
	host, _, _ := strings.Cut(rest, "/")
	_, port, _ := strings.Cut(host[strings.LastIndex(host, "]")+1:], ":")
	switch at := strings.LastIndex(host, "@"); {
	case !isURL:
		return remote
	case at >= 0:
		return scheme + "://" + rest[at+1:]
	case strings.Trim(port, "0123456789") != "": // the start of such a password
		return scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
	}
	return remote
}
