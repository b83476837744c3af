//go:build unix

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hushrun/hushrun/e2e/harness"
)

func TestUnreadableFilesRunTheCheck(t *testing.T) {
	m := newMachine(t)
	m.dropRoot()
	m.sh("hushrun run -- check; echo 1 >secret; chmod 0 secret")
	m.has(m.start("CHECK_EXIT=4 hushrun run -- check").exits(4), "running without skipping: can't read secret: permission denied")
	m.sh("rm -f secret; mkdir -m 0 closed")
	m.has(m.sh("hushrun run -- check; rmdir closed"), "can't read closed")
}

func TestReadOnlyHomeAndGitStillSkip(t *testing.T) {
	m := newMachine(t)
	m.dropRoot()
	m.sh("echo 2 >a.txt; chmod -R a-w .git; chmod a-w ~")
	defer m.sh("chmod -R u+w ..")
	m.has(m.sh("hushrun run -- check; hushrun run -- check"), "check skipped")
}

func TestAnotherUsersRepository(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a repository away")
	}
	m := newMachine(t)
	m.sh("chown -R 65534 .")
	m.has(m.start("CHECK_EXIT=4 hushrun run -- check").exits(4), "running without skipping: git says: detected dubious ownership")
}

func TestFullDisk(t *testing.T) {
	if exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", t.TempDir()).Run() != nil {
		t.Skip("needs a mount namespace")
	}
	m := newMachine(t)
	out := m.sh(`mkdir ../disk; export HUSHRUN_CACHE_DIR=$PWD/../disk; unshare -rm sh -c '
mount -t tmpfs -o size=256k none ../disk
hushrun run -- check
for i in $(seq 12); do hushrun run --force -- check; done >/dev/null 2>&1
cat /dev/zero >../disk/filler
hushrun run other -- check; echo "status $?"
for i in $(seq 20); do CHECK_EXIT=4 hushrun run --force -- check; echo "status $?"; hushrun run --dry-run -- check && echo wrong skip; done; true'`)
	m.has(out, "wasn't recorded: the cache can't be written")
	m.has(out, "status 0")
	m.has(out, "status 4")
	if strings.Contains(out, "wrong skip") {
		t.Error(out)
	}
}

func TestSocketAndHugeFile(t *testing.T) {
	m := newMachine(t)
	socket, err := os.MkdirTemp("", "") // a socket's path must be short
	m.must(err)
	defer os.RemoveAll(socket)
	listener, err := net.Listen("unix", filepath.Join(socket, "s"))
	m.must(err)
	defer listener.Close()
	m.must(os.Rename(filepath.Join(socket, "s"), filepath.Join(m.repo, "socket")))
	size := int64(256 << 20)
	if os.Getenv("HUSHRUN_TEST_SLOW") != "" {
		size = 5 << 30
	}
	m.sh(": >huge")
	m.must(os.Truncate(filepath.Join(m.repo, "huge"), size))
	// The check asks for hushrun's peak. The one that wait gives would include this test's own, from before the exec.
	const run = `hushrun run test -- sh -c 'grep VmHWM /proc/$PPID/status || true'`
	_, status, _ := strings.Cut(m.sh("sleep 0.05; "+run), "VmHWM:")
	if runtime.GOOS == "linux" && !harness.Raced() {
		var peakKiB int
		_, err := fmt.Sscan(status, &peakKiB)
		m.must(err)
		if peakKiB > 60<<10 {
			t.Errorf("a file of %d MiB took %d MiB of memory", size>>20, peakKiB>>10)
		}
	}
	m.has(m.sh(run), "test skipped")
}

func TestTheCacheStaysBounded(t *testing.T) {
	m := newMachine(t)
	trees := "100"
	if os.Getenv("HUSHRUN_TEST_SLOW") != "" {
		trees = "10000"
	}
	m.sh(`export HUSHRUN_CACHE_DIR=$PWD/../cache
for i in $(seq ` + trees + `); do echo $i >a.txt; hushrun run -- true 2>/dev/null; done
cd ../cache/*
test $(ls trees | wc -l) -le 32 -a $(find results -type f | wc -l) -le 8192 -a $(du -sk . | cut -f 1) -le 65536`)
	m.has(m.sh("HUSHRUN_CACHE_DIR=$PWD/../cache hushrun run -- true"), "true skipped")
}
