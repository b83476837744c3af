package setup

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkLongScripts plans for scripts far longer than real ones. Ten times the commands should take about ten times as long.
func BenchmarkLongScripts(b *testing.B) {
	for _, size := range []int{80, 800} {
		each := func(format, between string) string {
			items := make([]string, size)
			for i := range items {
				items[i] = fmt.Sprintf(format, i, i+1)
			}
			return strings.Join(items, between)
		}
		step := func(lines string) string { return "run: |\n  " + strings.ReplaceAll(lines, "\n", "\n  ") }
		for _, shape := range []struct{ name, scripts, step string }{
			{"joined", `"test": "` + each("eslint f%[1]d", " && ") + `"`, "npm test"},
			{"chained", `"test": "npm run s0", ` + each(`"s%[1]d": "eslint f%[1]d && npm run s%[2]d"`, ", "), "npm test"},
			{"called", `"test": "` + each("npm run s%[1]d", " && ") + `", ` + each(`"s%[1]d": "eslint f%[1]d"`, ", "), "npm test"},
			{"lines", "", step(each("npx jest f%[1]d", "\n"))},
			{"variables", "", step(each("export V%[1]d=$GITHUB_SHA\ntool%[1]d $V0", "\n") + "\nnpx jest")},
			{"shifts", "", step(each(`echo "a<<E%[1]d"`, "\n") + "\nnpx jest")},
		} {
			b.Run(fmt.Sprint(shape.name, "/", size), func(b *testing.B) {
				f := newFixture(b, files{
					"package.json": manifest(shape.scripts), "package-lock.json": "{}", ci: workflow(job("test", "", "npm ci", shape.step)),
				})
				for b.Loop() {
					f.plan()
				}
			})
		}
	}
}
