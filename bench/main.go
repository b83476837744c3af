// Command bench times hushrun beside `git status` and, if given one, Turborepo.
// The check is `true`, so that only each tool's own cost is timed. It needs a Unix.
//
//	go run ./bench -files 1000,20000,100000
//	go run ./bench -repo PATH -turbo node_modules/@turbo/linux-64/bin/turbo
//	go run ./bench -files 50000 -shape wide -cases skip,npm,hook
//	go run ./bench -repo PATH -replay 100 -scopes PATH/hushrun.yaml
//
// Three subcommands measure parts on a real suite, which they really run:
//
//	go run ./bench history -repo PATH -- go test ./...
//	go run ./bench breaks -repo PATH -n 25 -- go test ./...
//	go run ./bench overhead -repo PATH -n 5 -- go test -count=1 ./...
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hushrun/hushrun/bench/suite"
)

func main() {
	if len(os.Args) > 1 && suite.Has(os.Args[1]) {
		suite.Main(os.Args[1], os.Args[2:])
		return
	}
	sizes := flag.String("files", "1000,20000", "sizes of the trees to generate")
	repo := flag.String("repo", "", "a repository to clone, in place of generated trees")
	turbo := flag.String("turbo", "", "Turborepo's native binary")
	hushrun := flag.String("hushrun", "", "the binary to time, in place of one built from this checkout")
	cases := flag.String("cases", "skip,dirty,miss,fresh,ready",
		"the cases to time: also switch, hook, npm, pnpm, restore, learn, pipe and file")
	shape := flag.String("shape", "", "of generated trees: wide, scopes, submodules or text-auto")
	seed := flag.Uint64("seed", 1, "the seed of generated trees")
	runs := flag.Int("runs", 9, "runs of each tool in each case")
	replay := flag.Int("replay", 0, "with -repo, count the skips over this many commits, and time nothing")
	scopes := flag.String("scopes", os.DevNull, "with -replay, a hushrun.yaml whose scopes to compare with the whole tree")
	flag.Parse()

	work, err := os.MkdirTemp("", "hushrun-bench-")
	must(err)
	defer os.RemoveAll(work)
	if *hushrun == "" {
		*hushrun = filepath.Join(work, "hushrun")
		shell(".", `CGO_ENABLED=0 go build -o "$1" github.com/hushrun/hushrun/cmd/hushrun`, *hushrun)
	}
	if *repo != "" {
		*sizes = "0"
	}
	for size := range strings.SplitSeq(*sizes, ",") {
		r := race{work: work, tree: filepath.Join(work, "tree"+size), hushrun: absolute(*hushrun), turbo: absolute(*turbo), runs: *runs}
		if *repo != "" {
			shell(work, `git clone -q "$1" "$2"`, absolute(*repo), r.tree)
		} else {
			files, err := strconv.Atoi(size)
			must(err)
			generate(r.tree, files, *seed, *shape)
		}
		if *replay > 0 {
			fmt.Println(r.replay(*replay, *scopes))
			return
		}
		files := r.prepare(*shape)
		for name := range strings.SplitSeq(*cases, ",") {
			fmt.Printf("%7d files  %-10s %s\n", files, name, r.time(r.contest(name)))
		}
	}
}

func absolute(path string) string {
	if path == "" {
		return ""
	}
	path, err := filepath.Abs(path)
	must(err)
	return path
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}
