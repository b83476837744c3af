package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hushrun/hushrun/internal/sys/proc"
)

// Platform is the one that this binary runs on.
const Platform = runtime.GOOS + "-" + runtime.GOARCH

// Platforms lists those that hushrun is built for.
func Platforms() []string {
	return []string{"linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64", "windows-amd64", "windows-arm64"}
}

// Own is the running version of hushrun, and where its binaries for other platforms may be.
type Own struct {
	// Executable is the running binary.
	Executable string
	// Source is the module's source as it was built.
	Source fs.FS
	// Releases are the addresses that may offer this version.
	Releases []string
}

// Supply is one way to get a binary.
type Supply struct {
	// How completes "the binary is".
	How string
	Get func(context.Context) ([]byte, error)
}

// Name tells this version from every other. Where the version names no exact code, the binary's digest does.
func (o Own) Name() (string, error) {
	if name := Version(); !strings.HasSuffix(name, "devel") && !strings.HasSuffix(name, "dirty") {
		return name, nil
	}
	binary, err := os.ReadFile(o.Executable)
	return "devel-" + Sum(binary)[:12], err
}

// AtHand finds a binary for a platform that needn't be built.
func (o Own) AtHand(ctx context.Context, platform string) (Supply, bool) {
	if platform == Platform {
		return Supply{"the one that is running", readFile(o.Executable)}, true
	}
	executable, _ := filepath.EvalSymlinks(o.Executable) // one that is gone has nothing beside it
	dir := filepath.Dir(executable)
	for _, name := range inPackage(dir, platform) {
		if exists(name, "") {
			return Supply{"the one in this npm package", readFile(name)}, true
		}
	}
	archive := ArchiveName("hushrun", Version(), platform)
	if exists(dir, archive) {
		return Supply{"from " + filepath.Join(dir, archive), unpacked(platform, readFile(filepath.Join(dir, archive)))}, true
	}
	for _, address := range o.Releases {
		if sum := listedSum(ctx, address, archive); sum != "" {
			return Supply{"from " + address, unpacked(platform, verified(address+"/"+archive, sum))}, true
		}
	}
	return Supply{}, false
}

// inPackage lists where a platform's binary would be, if dir is that of this one in a release's npm package.
func inPackage(dir, platform string) []string {
	if filepath.Base(dir) == Platform {
		dir = filepath.Dir(dir)
	}
	switch {
	case !exists(dir, "launch-js"):
		return nil
	case platform == "windows-amd64":
		return []string{filepath.Join(dir, programName(platform))}
	}
	return []string{filepath.Join(dir, platform, programName(platform))}
}

func programName(platform string) string {
	if strings.HasPrefix(platform, "windows") {
		return "hushrun.exe"
	}
	return "hushrun"
}

type getter = func(context.Context) ([]byte, error)

func readFile(name string) getter {
	return func(context.Context) ([]byte, error) { return os.ReadFile(name) }
}

func unpacked(platform string, archive getter) getter {
	return func(ctx context.Context) ([]byte, error) {
		data, err := archive(ctx)
		if err != nil {
			return nil, err
		}
		return fromArchive(data, programName(platform))
	}
}

func verified(address, sum string) getter {
	return func(ctx context.Context) ([]byte, error) {
		data, err := getArchive(ctx, address)
		if err == nil && Sum(data) != sum {
			return nil, fmt.Errorf("%s doesn't match its checksum", address)
		}
		return data, err
	}
}

// listedSum returns the SHA-256 that a release gives for a file, or "".
func listedSum(ctx context.Context, address, file string) string {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	checksums, _ := get(ctx, address+"/"+Checksums, maxChecksums) // a release that doesn't answer lists nothing
	for name, sum := range sums(checksums) {
		if name == file {
			return sum
		}
	}
	return ""
}

// Built returns the supply that builds a platform's binary. It is false without Go.
func (o Own) Built(platform string) (Supply, bool) {
	_, err := exec.LookPath("go")
	build := func(ctx context.Context) ([]byte, error) { return o.build(ctx, platform) }
	return Supply{"built here with Go, which can take a minute", build}, err == nil && o.Source != nil
}

func (o Own) build(ctx context.Context, platform string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "hushrun-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, o.Source); err != nil {
		return nil, err
	}
	binary := filepath.Join(dir, "built")
	cmd := BuildCommand(ctx, "hushrun", platform, Version(), Address(), binary)
	cmd.Dir = dir
	cmd.Env = append(cmd.Env, "GOFLAGS=-mod=readonly", "GOWORK=off")
	proc.Detach(cmd)
	if out, err := cmd.CombinedOutput(); err != nil {
		lines := strings.Split(strings.TrimSpace(string(out)), "\n")
		return nil, errors.New("go build failed: " + lines[len(lines)-1])
	}
	return os.ReadFile(binary)
}

// BuildCommand returns the command that builds one of the module's programs. With a
// version, the same code and Go give the same bytes. Without one, git's is taken.
func BuildCommand(ctx context.Context, program, platform, version, address, output string) *exec.Cmd {
	const module = "github.com/hushrun/hushrun"
	stamps := fmt.Sprintf("-X %[1]s/internal/release.version=%[2]s -X %[1]s/internal/release.address=%[3]s", module, version, address)
	askGit := "-buildvcs=false"
	if version == "" {
		askGit = "-buildvcs=auto"
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", askGit, "-ldflags=-s -w "+stamps, "-o", output, module+"/cmd/"+program)
	system, processor, _ := strings.Cut(platform, "-")
	// The builder's own settings must not narrow which processors can run it.
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor, "GOAMD64=v1", "GOARM64=v8.0")
	return cmd
}
