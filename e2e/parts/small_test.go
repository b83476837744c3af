//go:build unix

package parts

import (
	"strings"
	"testing"
)

// Each runner is behind a package script here. Its part named varies reads a variable whose name no search of the code finds.
func TestASmallSuite(t *testing.T) {
	goTest := func(body string) string {
		return "package shop\nimport (\"os\"; \"testing\")\nvar _ = os.Args\nfunc TestIt(t *testing.T) { " + body + " }\n"
	}
	inNode := map[string]string{
		"calm.test.js":   "test('it', () => {});\n",
		"varies.test.js": "test('it', () => expect(process.env[atob('U0hPUF9NT0RF')]).toBeUndefined());\n",
	}
	for _, c := range []struct {
		runner
		files map[string]string
		// edited is a test file, and unused a source file that no test loads.
		edited, unused, comment string
	}{
		{runner{name: "vitest run --globals", installed: newestNPM}, inNode, "calm.test.js", "new.js", "//"},
		{runner{name: "jest", installed: newestNPM}, inNode, "calm.test.js", "new.js", "//"},
		{runner{name: "pytest", first: newestPytest}, map[string]string{
			"test_calm.py":   "def test_it(): pass\n",
			"test_varies.py": "import os\ndef test_it(): assert not os.getenv('EDOM_POHS'[::-1])\n",
		}, "test_calm.py", "new.py", "#"},
		{runner{name: "go test ./..."}, map[string]string{
			"go.mod":                "module shop\ngo 1.27\n",
			"calm/calm_test.go":     goTest(""),
			"varies/varies_test.go": goTest(`if os.Getenv("SHOP" + string(rune(95)) + "MODE") != "" { t.Fail() }`),
		}, "calm/calm_test.go", "_drafts/new.go", "//"},
	} {
		t.Run(strings.Fields(c.name)[0], func(t *testing.T) {
			t.Parallel()
			c.command = "npm test"
			p := c.project(t, c.files)
			p.write(map[string]string{
				"package.json": `{"scripts": {"test": "` + c.name + `"}}`,
				".gitignore":   "node_modules\n__pycache__\n",
			})
			p.passes("test passed")

			p.write(map[string]string{c.edited: c.files[c.edited] + c.comment + " More.\n"})
			if output := p.passes("running 1 of 2"); strings.Contains(output, "varies") {
				t.Errorf("the other part ran:\n%s", output)
			}
			p.write(map[string]string{c.unused: c.comment + " Nothing.\n"})
			if output := p.passes(" 2 "); strings.Contains(output, "varies") || strings.Contains(output, "calm") {
				t.Errorf("a part ran:\n%s", output)
			}
			p.write(map[string]string{"README.md": "A better shop.\n"})
			if output := p.passes("skipped: no change reaches its 2 "); strings.Count(output, "\n") != 1 {
				t.Errorf("more than hushrun has spoken:\n%s", output)
			}
			p.env = append(p.env, "SHOP_MODE=strict")
			p.write(map[string]string{"README.md": "The best shop.\n"})
			p.fails("varies")
		})
	}
}
