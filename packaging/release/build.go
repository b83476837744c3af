package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/hushrun/hushrun/internal/release"
	"github.com/hushrun/hushrun/packaging"
)

// binary is one program for one platform.
type binary struct {
	program, os, arch string
	file              release.File
}

// run builds everything before it writes anything.
func (o options) run() error {
	scratch, err := os.MkdirTemp("", "hushrun-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	var binaries []binary
	for _, platform := range o.platforms {
		for _, program := range o.programs {
			fmt.Fprintf(os.Stderr, "release: building %s for %s\n", program, platform)
			b, err := o.compile(scratch, program, platform)
			if err != nil {
				return err
			}
			binaries = append(binaries, b)
		}
	}
	version := cmp.Or(o.version, versionOf(binaries[0]))
	files, err := assemble(binaries, version, o.address)
	if err != nil {
		return err
	}
	return write(o.out, version, files)
}

func (o options) compile(scratch, program, platform string) (binary, error) {
	b := binary{program: program, file: release.File{Path: program, Executable: true}}
	b.os, b.arch, _ = strings.Cut(platform, "/")
	if b.os == "windows" {
		b.file.Path += ".exe"
	}
	output := filepath.Join(scratch, b.file.Path)
	cmd := release.BuildCommand(context.Background(), program, b.os+"-"+b.arch, o.version, o.address, output)
	cmd.Stderr = os.Stderr
	err := cmd.Run()
	if err != nil {
		return b, fmt.Errorf("building %s for %s: %w", program, platform, err)
	}
	b.file.Data, err = os.ReadFile(output)
	return b, err
}

// versionOf returns the version that the go command read from git. One that
// doesn't name a commit's exact code ends in "devel".
func versionOf(b binary) string {
	info, err := buildinfo.Read(bytes.NewReader(b.file.Data))
	if err != nil || !semver.IsValid(info.Main.Version) {
		return "v0.0.0-devel"
	}
	return strings.Replace(info.Main.Version, "+dirty", "-devel", 1)
}

// assemble returns the release's files, with the checksums last.
func assemble(binaries []binary, version, address string) ([]release.File, error) {
	var files, packaged []release.File
	for _, b := range binaries {
		var archive bytes.Buffer
		if err := release.WriteArchive(&archive, []release.File{b.file}); err != nil {
			return nil, err
		}
		files = append(files, release.File{Path: release.ArchiveName(b.program, version, b.os+"-"+b.arch), Data: archive.Bytes()})
		if b.program == "hushrun" {
			packaged = append(packaged, release.File{Path: b.pathInPackage(), Data: b.file.Data})
		}
	}
	if len(packaged) > 0 {
		var npm bytes.Buffer
		if err := release.WritePackage(&npm, version, packaged); err != nil {
			return nil, err
		}
		files = append(files, release.File{Path: release.PackageName(version), Data: npm.Bytes()})
	}
	for _, name := range []string{"install.sh", "install.ps1"} {
		script, err := packaging.Installers.ReadFile(name)
		if err != nil {
			return nil, err
		}
		stamped := bytes.Replace(script, []byte("stamped=''"), []byte("stamped='"+address+"'"), 1)
		files = append(files, release.File{Path: name, Data: stamped, Executable: true})
	}
	var sums []byte
	for _, file := range files {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(file.Data), file.Path)
	}
	return append(files, release.File{Path: release.Checksums, Data: sums}), nil
}

// pathInPackage is where the launcher looks. On Windows, package managers' shims
// start bin/hushrun themselves, so the usual architecture takes that name.
func (b binary) pathInPackage() string {
	if b.os == "windows" && b.arch == "amd64" {
		return b.file.Path
	}
	return b.os + "-" + b.arch + "/" + b.file.Path
}

// write renames each file into place, so that a server can offer the folder meanwhile.
func write(dir, version string, files []release.File) error {
	for _, file := range files {
		if file.Path != release.PackageName(version) || strings.HasSuffix(version, "devel") {
			continue
		}
		if old, err := os.ReadFile(filepath.Join(dir, file.Path)); err == nil && !bytes.Equal(old, file.Data) {
			return fmt.Errorf("%s is in %s with other contents, and lockfiles may pin it. Choose another --version or --out", file.Path, dir)
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, file := range files {
		mode := os.FileMode(0o644)
		if file.Executable {
			mode = 0o755
		}
		draft, final := filepath.Join(dir, "."+file.Path), filepath.Join(dir, file.Path)
		if err := os.WriteFile(draft, file.Data, mode); err != nil {
			return err
		}
		if err := os.Rename(draft, final); err != nil {
			return err
		}
		fmt.Println(final)
	}
	return nil
}
