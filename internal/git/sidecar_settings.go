package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hushrun/hushrun/internal/sys/proc"
)

// ErrNoOrigin means that a working tree has no remote named origin.
var ErrNoOrigin = errors.New("this repository has no remote named origin")

// sidecarSettings is the part of a working tree's configuration that decides
// how origin is reached.
type sidecarSettings struct {
	pairs  [][2]string
	sha256 bool
	// safe holds the safe.directory values, which a remote on this machine needs.
	safe []string
}

// remoteSettings has git resolve the configuration in the working tree itself.
// Including its file from elsewhere would lose every includeIf.gitdir, which
// is where actions/checkout keeps its token.
func (r Repo) remoteSettings(ctx context.Context) (sidecarSettings, error) {
	out, err := r.Command("config", "--list", "-z").Output(ctx)
	if err != nil {
		return sidecarSettings{}, err
	}
	var settings sidecarSettings
	missing := ErrNoOrigin
	for _, field := range fields(out) {
		key, value, ok := strings.Cut(field, "\n")
		if !ok {
			value = "true"
		}
		switch {
		case key == "extensions.objectformat":
			settings.sha256 = value == "sha256"
		case key == "safe.directory":
			settings.safe = append(settings.safe, value)
		case reachesOrigin(key):
			settings.pairs = append(settings.pairs, [2]string{key, value})
		}
		if key == "remote.origin.url" {
			missing = nil
		}
	}
	return settings, missing
}

func reachesOrigin(key string) bool {
	switch key {
	case "core.sshcommand", "core.gitproxy", "core.askpass", "core.longpaths",
		"remote.origin.url", "remote.origin.pushurl", "remote.origin.proxy", "remote.origin.proxyauthmethod",
		"remote.origin.uploadpack", "remote.origin.receivepack", "remote.origin.vcs", "remote.origin.serveroption":
		return true
	}
	switch section, _, _ := strings.Cut(key, "."); section {
	case "http", "credential", "url", "ssh", "protocol":
		return true
	}
	return false
}

// environment hands the settings to git in variables, so that a credential
// reaches neither a file nor a command line.
func (s sidecarSettings) environment(o SidecarOptions) []string {
	pairs := slices.Concat(s.pairs, [][2]string{
		{"credential.interactive", "false"},
		{"core.fsync", "none"},
		{"fetch.unpackLimit", "1"},             // a pack goes straight to disk, where its size is watched
		{"fetch.negotiationAlgorithm", "noop"}, // the commits share no history
		{"fastimport.unpackLimit", "0"},
		{"core.bigFileThreshold", "4m"}, // larger blobs are streamed, not held in memory
	})
	env := []string{
		"GIT_DIR=" + o.Dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + filepath.Join(o.Dir, "global"),
		"GIT_CONFIG_PARAMETERS=", fmt.Sprint("GIT_CONFIG_COUNT=", len(pairs)), "GCM_INTERACTIVE=never",
	}
	if !o.Unattended {
		env = append(env, "GIT_ASKPASS=", "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never")
	}
	for i, pair := range pairs {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, pair[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, pair[1]))
	}
	return env
}

// initialise writes the least that git takes for a bare repository, which is
// quicker than git init and copies no template hooks.
func (s sidecarSettings) initialise(dir string) error {
	config := "[core]\n\tbare = true\n"
	if s.sha256 {
		config += "\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	global := "[safe]\n"
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, path := range s.safe {
		global += "\tdirectory = \"" + escape.Replace(path) + "\"\n"
	}
	err := errors.Join(os.MkdirAll(filepath.Join(dir, "objects"), 0o700), os.MkdirAll(filepath.Join(dir, "refs"), 0o700))
	for name, text := range map[string]string{"HEAD": "ref: refs/heads/none\n", "config": config, "global": global} {
		if old, _ := os.ReadFile(filepath.Join(dir, name)); err == nil && string(old) != text {
			err = os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
		}
	}
	return err
}

// command runs at the working tree's root, from which a relative URL is read.
func (s *Sidecar) command(ctx context.Context, stdin []byte, args ...string) *exec.Cmd {
	cmd := Call{Dir: s.root, Args: args, Env: s.env, Stdin: stdin}.Cmd(ctx)
	proc.Detach(cmd)
	return cmd
}

func (s *Sidecar) output(ctx context.Context, stdin []byte, args ...string) (string, error) {
	var stdout, stderr outputHead
	cmd := s.command(ctx, stdin, args...)
	cmd.Stderr = &stderr
	err := runInto(&stdout, cmd)
	if err != nil && ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return string(stdout), describe(ctx, err, string(stderr))
}

// outputHead keeps the start of a stream that a remote can make endless.
type outputHead []byte

func (h *outputHead) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 64<<10-len(*h))]...)
	return len(p), nil
}
