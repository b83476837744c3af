// Command release builds a release of hushrun into a folder: an archive for each
// program and platform, the npm package, the install scripts and their checksums.
//
//	go run ./packaging/release --version 1.2.3 --url https://example.com/hushrun
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/hushrun/hushrun/internal/release"
)

const allPrograms = "hushrun,hushrun-server"

type options struct {
	out       string
	version   string // such as v1.2.3, or "" for what the go command reads from git
	address   string
	platforms []string
	programs  []string
}

func main() {
	o, err := parse(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(2)
	}
	if err := o.run(); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func parse(args []string) (o options, err error) {
	allPlatforms := strings.ReplaceAll(strings.Join(release.Platforms(), ","), "-", "/")
	flags := flag.NewFlagSet("release", flag.ExitOnError)
	flags.StringVar(&o.out, "out", "dist", "the `folder` to write; earlier releases in it are kept")
	flags.StringVar(&o.version, "version", "", "the `version`, such as 1.2.3 (default: from the git tag or commit)")
	flags.StringVar(&o.address, "url", "", "the `address` where the folder will be offered, for init and the install scripts")
	platforms := flags.String("platforms", allPlatforms, "a `list` of platforms, or host for this machine's")
	programs := flags.String("programs", allPrograms, "a `list` of programs")
	_ = flags.Parse(args) // it exits on an error
	if flags.NArg() > 0 {
		return o, fmt.Errorf("%q isn't a flag. See --help", flags.Arg(0))
	}
	if o.version != "" {
		o.version = "v" + strings.TrimPrefix(o.version, "v")
		if semver.Canonical(o.version) != o.version {
			return o, errors.New("--version is three numbers and perhaps a pre-release, as in 1.2.3 or 1.2.3-rc.1")
		}
	}
	if o.address != "" {
		o.address, err = release.ParseAddress(o.address)
		if err != nil {
			return o, fmt.Errorf("--url: %w", err)
		}
	}
	o.platforms, err = choose(strings.ReplaceAll(*platforms, "host", runtime.GOOS+"/"+runtime.GOARCH), allPlatforms)
	if err != nil {
		return o, fmt.Errorf("--platforms: %w", err)
	}
	o.programs, err = choose(*programs, allPrograms)
	if err != nil {
		return o, fmt.Errorf("--programs: %w", err)
	}
	return o, nil
}

// choose returns the items of list, once each and in the order of all.
func choose(list, all string) ([]string, error) {
	chosen, known := strings.Split(list, ","), strings.Split(all, ",")
	for _, item := range chosen {
		if !slices.Contains(known, item) {
			return nil, fmt.Errorf("%q isn't one of %s", item, all)
		}
	}
	return slices.DeleteFunc(known, func(item string) bool { return !slices.Contains(chosen, item) }), nil
}
