package suite

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hushrun/hushrun/internal/command/why"
)

// tally counts what came of the breaks of one kind.
type tally struct{ made, failing, narrowed, missed, missedByRival, falseAlarms int }

// seedBreaks makes one edit at a time, and compares hushrun's verdict with the bare command's.
func (s *suite) seedBreaks(commit string, count int, seed uint64, both bool) {
	s.git("checkout", "-qf", commit)
	s.runInstall()
	first := s.runHushrun()
	if !first.passed || strings.Contains(first.output, "wasn't recorded") {
		log.Panicf("the suite must pass and be recorded before it is broken:\n%s", first.output)
	}
	s.timeout = min(s.timeout, 5*first.wall+30*time.Second) // a break may loop for ever
	passed := filepath.Join(s.work, "passed")
	must(os.CopyFS(passed, os.DirFS(s.results())))

	random := rand.New(rand.NewPCG(seed, 0))
	files := s.filesByKind()
	tallies := map[string]*tally{"source": {}, "data": {}, "configuration": {}}
	for i := range count {
		kind := []string{"source", "data", "source", "configuration", "source"}[i%5]
		if len(files[kind]) == 0 {
			kind = "source"
		}
		file := files[kind][random.IntN(len(files[kind]))]
		edit := breakFile(filepath.Join(s.repo, file), random)
		plan := s.plan()
		verdict := s.compare(commit, plan, tallies[kind], both)
		fmt.Printf("%-14s %s: %s; %s\n", verdict, file, edit, describe(plan))

		// Each break meets only the first run's passes, or an earlier failure would make its parts run.
		s.git("checkout", "-qf", ".")
		s.git("clean", "-qfd")
		must(os.RemoveAll(s.results()))
		must(os.Mkdir(s.results(), 0o700))
		must(os.CopyFS(s.results(), os.DirFS(passed)))
	}
	for _, kind := range []string{"source", "data", "configuration"} {
		t := tallies[kind]
		fmt.Printf("%-13s %3d breaks, %3d fail, of which %d with parts left out; hushrun missed %d",
			kind, t.made, t.failing, t.narrowed, t.missed)
		if both {
			fmt.Printf(" and failed %d that pass bare", t.falseAlarms)
		}
		if s.rival != "" {
			fmt.Printf("; the rival missed %d", t.missedByRival)
		}
		fmt.Println()
	}
}

func (s *suite) compare(base string, plan why.Explanation, t *tally, both bool) (verdict string) {
	t.made++
	reuses := plan.Skip || plan.Parts != nil && len(plan.Parts.Reused) > 0
	var own, bare run
	switch {
	case both:
		bare = s.runBare()
		own = s.runHushrun()
	case !reuses: // hushrun runs every part, so it can't miss one
		own = s.runHushrun()
		bare = own
	default:
		bare = s.runBare()
		own = bare
		if !bare.passed {
			own = s.runHushrun()
		}
	}
	if bare.passed {
		if own.passed {
			return "harmless"
		}
		t.falseAlarms++
		return "FALSE ALARM"
	}
	t.failing++
	if reuses {
		t.narrowed++
	}
	verdict = "caught"
	if s.rival != "" && s.runRival(base).passed {
		t.missedByRival++
		verdict = "rival missed"
	}
	name := s.reusedAndFailing(plan, bare.output, own.output)
	if own.passed || name != "" {
		t.missed++
		return "MISSED " + name
	}
	return verdict
}

// reusedAndFailing returns a part that hushrun left out and that the bare command reports as failed, or "".
// Another part's failure must not hide it. The run may do more than was planned, as when go can't list its packages.
func (s *suite) reusedAndFailing(plan why.Explanation, bareOutput, ownOutput string) string {
	if plan.Parts == nil {
		return ""
	}
	failure := regexp.MustCompile(`(?m)^ ?(?:FAIL|FAILED|ERROR)[ \t]+(?:\|\S+\| +)?([^\s:]+)`)
	ownFailures := failure.FindAllStringSubmatch(ownOutput, -1)
	for _, found := range failure.FindAllStringSubmatch(bareOutput, -1) {
		if slices.ContainsFunc(ownFailures, func(own []string) bool { return own[1] == found[1] }) {
			continue
		}
		longest, isReused := "", false
		consider := func(name string, reused bool) {
			fits := strings.HasSuffix("/"+found[1], "/"+strings.TrimPrefix(name, s.dir+"/"))
			if fits && len(name) > len(longest) {
				longest = name
				isReused = reused
			}
		}
		for _, part := range plan.Parts.Running {
			consider(part.Name, false)
		}
		for _, name := range plan.Parts.Reused {
			consider(name, true)
		}
		if isReused {
			return longest
		}
	}
	return ""
}

// filesByKind sorts the files that could matter to a suite. Prose, and what lies in folders such as docs and .github, is left alone.
func (s *suite) filesByKind() map[string][]string {
	configuration := regexp.MustCompile(
		`(^|/)(go\.mod|package\.json|tsconfig.*\.json|pyproject\.toml|setup\.cfg|conftest\.py|\.babelrc|` +
			`(vite|vitest|jest|babel)\.config\.\w+|setup\.[jt]sx?)$`)
	aside := regexp.MustCompile(`(^|/)(\.\w+|docs?|examples?|website|benchmarks?)/|\.(md|rst|png|jpg|gif|svg|ico|lock)$|lock\.(json|yaml)$`)
	files := map[string][]string{}
	for file := range strings.SplitSeq(s.git("ls-files", "-z", "--", s.dir), "\x00") {
		info, err := os.Lstat(filepath.Join(s.repo, file))
		if err != nil || !info.Mode().IsRegular() || aside.MatchString(file) {
			continue
		}
		kind := "data"
		switch path.Ext(file) {
		case ".go", ".py", ".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".mts":
			kind = "source"
		}
		if configuration.MatchString(file) {
			kind = "configuration"
		}
		if kind != "data" || path.Dir(file) != s.dir {
			files[kind] = append(files[kind], file)
		}
	}
	return files
}

// breakFile makes one edit, and says which. Most keep the syntax whole, so that only a test can tell.
func breakFile(file string, random *rand.Rand) string {
	data, err := os.ReadFile(file)
	must(err)
	swaps := map[string]string{
		" == ": " != ", " != ": " == ", " === ": " !== ", " !== ": " === ", " && ": " || ", " || ": " && ", " + ": " - ", " < ": " >= ",
		" and ": " or ", " is not ": " is ", "if not ": "if ", "true": "false", "false": "true", "True": "False", "False": "True",
	}
	code := regexp.MustCompile(` [=!]==? | && | \|\| | \+ | < | and | is not |if not |\b(true|True|false|False)\b`)
	comment := regexp.MustCompile(`^\s*(//|#|/?\*)`)
	text := string(data)
	var places [][]int
	for _, place := range code.FindAllStringIndex(text, -1) {
		if !comment.MatchString(text[strings.LastIndexByte(text[:place[0]], '\n')+1:]) {
			places = append(places, place)
		}
	}
	var edit string
	switch roll := random.IntN(10); {
	case roll == 0:
		must(os.Remove(file))
		return "deleted"
	case roll == 1:
		text = ""
		edit = "emptied"
	case len(places) == 0 || roll == 2:
		text = text[:len(text)/2] + "(x"
		edit = "cut in half"
	default:
		place := places[random.IntN(len(places))]
		old := text[place[0]:place[1]]
		edit = fmt.Sprintf("%q to %q in line %d", old, swaps[old], 1+strings.Count(text[:place[0]], "\n"))
		text = text[:place[0]] + swaps[old] + text[place[1]:]
	}
	must(os.WriteFile(file, []byte(text), 0o644))
	return edit
}
