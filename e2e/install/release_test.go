//go:build unix

package install

import (
	"bytes"
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/hushrun/hushrun/internal/release"
)

func TestGoInstall(t *testing.T) {
	t.Parallel()
	const path = "github.com/hushrun/hushrun"
	m := newMachine(t)
	m.withGo()
	var zipped bytes.Buffer
	must(t, zip.CreateFromDir(&zipped, module.Version{Path: path, Version: "v" + version}, shared("source")))
	versions := "../proxy/" + path + "/@v/"
	m.write(versions+"list", "v"+version+"\n")
	m.write(versions+"v"+version+".info", `{"Version": "v`+version+`"}`)
	m.write(versions+"v"+version+".mod", m.ok(`cat "$1"`, shared("source", "go.mod")))
	m.write(versions+"v"+version+".zip", zipped.String())
	m.ok(`GOPROXY="file://$HOME/proxy,file://$GOMODCACHE/cache/download" GOMODCACHE="$HOME/modules" GOSUMDB=off CGO_ENABLED=0 \
		go install -modcacherw -trimpath "$1/cmd/hushrun@latest"`, path)
	m.prependPath(filepath.Join(m.home, "go", "bin"))
	m.says(m.ok("hushrun version"), "hushrun v"+version+" ")
	m.passesThenSkips(wrapped)
}

func TestInstallScript(t *testing.T) {
	t.Parallel()
	from := serve(t, shared("release")) + "/download"
	for name, script := range map[string]string{
		"as the server says": `curl -fsS "$1/" | grep '| sh' | sh`,
		"from its folder":    `sh "$2/install.sh"`,
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.says(m.ok(script, from, shared("release")), "add "+m.home+"/.local/bin to PATH")
			if left := m.ok(`ls -A "$HOME/.local/bin"`); left != "hushrun\n" {
				t.Fatalf("the folder holds:\n%s", left)
			}
			m.prependPath(m.home + "/.local/bin")
			m.says(m.ok("hushrun version"), "hushrun v"+version+" ")
			m.passesThenSkips(wrapped)
		})
	}
}

func TestInstallScriptRefuses(t *testing.T) {
	t.Parallel()
	other := t.TempDir()
	must(t, os.WriteFile(filepath.Join(other, release.Checksums), []byte(strings.Repeat("0", 64)+"  hushrun_1.2.3_plan9_amd64.tar.gz\n"), 0o644))
	for _, c := range []struct {
		status    int
		args, why string
	}{
		{1, "--from " + serve(t, damagedRelease(t)) + "/download", "doesn't match its checksum"},
		{1, "--from " + serve(t, "") + "/download", "couldn't get"},
		{1, "--from " + other, "lists no hushrun for " + runtime.GOOS + "/" + runtime.GOARCH},
		{1, "--server --from " + shared("release"), "lists no hushrun-server"},
		{2, "", "no address of its own"},
		{2, "--from", "needs a value"},
		{2, "--form x", "isn't an option"},
	} {
		m := newMachine(t)
		m.write("bin/hushrun", "the old one")
		m.says(m.exits(c.status, `sh -s -- --to bin $2 <"$1"`, shared("release", "install.sh"), c.args), c.why)
		if left := m.ok("ls -A bin; cat bin/hushrun"); left != "hushrun\nthe old one" {
			t.Errorf("after %q, the folder holds:\n%s", c.args, left)
		}
	}
}

func TestInstallScriptWantsHTTPS(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.only("sh") // with nothing that could download
	for _, from := range []string{"http://example.invalid", "http://localhost.example.invalid", "http://localhost:1@example.invalid"} {
		m.says(m.exits(2, `sh -s -- --from "$2" <"$1"`, shared("release", "install.sh"), from), "Use https")
	}
}

func TestPowerShellScript(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.set("POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "NO_COLOR=1")
	const install = `"$1" -NoProfile -File "$2" -From "$3/download" -To "$HOME/my bin"`
	pwsh, script := tool(t, "pwsh"), shared("release", "install.ps1")
	m.says(m.exits(1, install, pwsh, script, serve(t, damagedRelease(t))), "checksum")
	m.ok(`[ -z "$(ls -A "$HOME/my bin")" ]`)
	m.ok(install, pwsh, script, serve(t, shared("release")))
	m.prependPath(m.home + "/my bin")
	m.passesThenSkips(wrapped)
}

func TestStamps(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.ok(`sh "$1" --to plain`, shared("release", "install.sh"))
	if report := m.ok("plain/hushrun version --format json"); strings.Contains(report, "download") {
		t.Errorf("a release without --url has an address:\n%s", report)
	}
	if runtime.GOOS == "linux" {
		binary, err := elf.Open(filepath.Join(m.repo, "plain", "hushrun"))
		must(t, err)
		defer binary.Close()
		if binary.Section(".interp") != nil || binary.Section(".symtab") != nil {
			t.Error("the binary isn't static and stripped")
		}
	}

	dir := t.TempDir()
	address := serve(t, dir) + "/download"
	if out, err := releaseCommand("--out", dir, "--url", address+"/").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	m.ok(`curl -fsS "$1/install.sh" | sh -s -- --to stamped`, address)
	report := m.ok("stamped/hushrun version --format json")
	m.says(report, `"download": "`+address+`"`)
	m.says(report, m.ok(`git -C "$1" rev-parse HEAD`, shared("source"))[:12])
}

func TestOneVersionMeansOnePackage(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(shared("release"))))
	if out, err := releaseCommand("--out", dir, "--version", version).CombinedOutput(); err != nil {
		t.Fatalf("the same code gave other bytes: %v\n%s", err, out)
	}
	out, err := releaseCommand("--out", dir, "--version", version, "--url", "https://example.invalid").CombinedOutput()
	if err == nil || !bytes.Contains(out, []byte("lockfiles may pin it")) {
		t.Fatalf("a package was replaced: %v\n%s", err, out)
	}
}
