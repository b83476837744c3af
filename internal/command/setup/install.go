package setup

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/command/setup/edit"
	"github.com/hushrun/hushrun/internal/manifest/npm"
	"github.com/hushrun/hushrun/internal/sys/proc"
)

// installWait bounds a package manager. Past it, init wraps CI's steps instead.
const installWait = 40 * time.Second

// Install is a package manager's command that brings a lockfile, and any installed packages, in line with package.json.
type Install struct {
	Dir     string   `json:"dir"`
	Command []string `json:"command"`

	lockfile string
}

// InstallError says that a package manager failed. Nothing is left changed.
type InstallError struct{ error }

func (h *home) program() string {
	if h.manager == npm.Berry {
		return "yarn"
	}
	return string(h.manager)
}

func (h *home) lockfile(fsys fs.FS) string {
	for _, name := range h.manager.Lockfiles() {
		if file := path.Join(h.dir, name); npm.Exists(fsys, file) {
			return file
		}
	}
	return ""
}

// install returns the command for a home. It runs no package's scripts, makes
// no lockfile where there is none, and unless whole, changes the lockfile alone.
func (h *home) install(fsys fs.FS, whole bool) Install {
	var always, onlyLock, noLock []string
	switch h.manager {
	case npm.NPM:
		always = []string{"--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"}
		onlyLock = []string{"--package-lock-only"}
		noLock = []string{"--no-package-lock"}
	case npm.PNPM:
		always = []string{"--ignore-scripts", "--prefer-offline", "--no-frozen-lockfile"}
		onlyLock = []string{"--lockfile-only"}
		noLock = []string{"--no-lockfile"}
	case npm.Yarn:
		always = []string{"--ignore-scripts", "--prefer-offline", "--ignore-engines", "--non-interactive"}
		noLock = []string{"--no-lockfile"}
	case npm.Berry:
		always = []string{"--no-immutable", "--mode=skip-build"}
		if !whole {
			always = []string{"--no-immutable", "--mode=update-lockfile"}
		}
	case npm.Bun:
		always = []string{"--ignore-scripts"}
		onlyLock = []string{"--lockfile-only"}
		noLock = []string{"--no-save"}
	}
	lockfile := h.lockfile(fsys)
	switch {
	case lockfile == "":
		always = append(always, noLock...)
	case !whole:
		always = append(always, onlyLock...)
	}
	return Install{Dir: h.dir, Command: append([]string{h.program(), "install"}, always...), lockfile: lockfile}
}

// planInstall installs where scripts work today: packages are installed, or none is needed.
func (p *planner) planInstall(h *home, pkg *npm.Package) {
	modules := path.Join(h.dir, "node_modules")
	whole := npm.Exists(p.fsys, modules) || len(pkg.Root.Get("dependencies").List())+len(pkg.Root.Get("devDependencies").List()) == 0
	_, missing := exec.LookPath(h.program())
	if p.installsIn(h.dir) || h.lockfile(p.fsys) == "" && (!whole || missing != nil) {
		return
	}
	if whole || h.manager == npm.Yarn {
		p.ignore(modules)
	}
	p.Installs = append(p.Installs, h.install(p.fsys, whole))
}

func (p *Plan) installsIn(dir string) bool {
	return slices.ContainsFunc(p.Installs, func(i Install) bool { return i.Dir == dir })
}

// run runs the command, and returns the change to its lockfile even if it fails.
func (i Install) run(ctx context.Context, root string) (lock edit.Change, err error) {
	lock = edit.Change{Path: i.lockfile, Before: edit.Read(root, i.lockfile)}
	ctx, cancel := context.WithTimeoutCause(ctx, installWait, fmt.Errorf("it took over %v, as it does without a network", installWait))
	defer cancel()
	cmd := exec.CommandContext(ctx, i.Command[0], i.Command[1:]...)
	proc.Detach(cmd) // so that nothing it started writes after the files are put back
	cmd.WaitDelay = time.Second
	cmd.Dir = filepath.Join(root, filepath.FromSlash(i.Dir))
	cmd.Env = append(os.Environ(), "COREPACK_ENABLE_AUTO_PIN=0", "COREPACK_ENABLE_DOWNLOAD_PROMPT=0")
	// A link needs no registry. If another package does and there is no network, give up at once.
	cmd.Env = append(cmd.Env, "npm_config_fetch_retries=0", "npm_config_fetch_timeout=15000")
	cmd.Env = append(cmd.Env, "pnpm_config_fetch_retries=0", "YARN_HTTP_RETRY=0")
	out, err := cmd.CombinedOutput()
	lock.After = edit.Read(root, i.lockfile)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		said := strings.Join(strings.Fields(string(out)), " ")
		return lock, InstallError{fmt.Errorf("`%s` failed (%w): %.400s", strings.Join(i.Command, " "), err, said)}
	}
	if !slices.Equal(pins(lock.Before), pins(lock.After)) {
		return lock, InstallError{fmt.Errorf("this %s would change the format of %s, or other packages in it", i.Command[0], i.lockfile)}
	}
	return lock, nil
}

// pins returns the lines of a lockfile that give its format and its other packages' hashes.
func pins(lockfile *[]byte) (found []string) {
	if lockfile == nil {
		return nil
	}
	ours := 0 // lines left in which a hash is that of hushrun's package
	for line := range strings.Lines(string(*lockfile)) {
		ours--
		if strings.Contains(line, "hushrun@") || strings.Contains(line, `/hushrun": {`) || strings.Contains(line, `"hushrun": {`) {
			ours = 5
		} else if strings.TrimSpace(line) == "" || strings.TrimSpace(line) == "}," {
			ours = 0
		}
		if ours <= 0 && mentions(line, "lockfileversion", "integrity", "sha512-", "checksum:") || strings.HasPrefix(line, "# yarn lockfile") {
			found = append(found, strings.TrimRight(strings.TrimSpace(line), ","))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// removeInstalled takes hushrun out of a folder's node_modules, and removes that if it held no other package.
func removeInstalled(root, dir string) {
	modules := filepath.Join(root, filepath.FromSlash(dir), "node_modules")
	if _, err := os.Lstat(filepath.Join(modules, "hushrun")); err != nil {
		return
	}
	for _, name := range []string{"hushrun", ".bin/hushrun", ".bin/hushrun.cmd", ".bin/hushrun.ps1"} {
		_ = os.RemoveAll(filepath.Join(modules, name)) // what stays is harmless, and the next install removes it
	}
	isPackage := func(e fs.DirEntry) bool { return e.Name()[0] != '.' }
	if entries, err := os.ReadDir(modules); err == nil && !slices.ContainsFunc(entries, isPackage) {
		_ = os.RemoveAll(modules)
	}
}
