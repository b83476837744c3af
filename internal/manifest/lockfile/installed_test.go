package lockfile

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func eachFormat(t *testing.T, test func(p tree, f format)) {
	for _, f := range formats() {
		t.Run(f.name, func(t *testing.T) {
			p := installedProject(t)
			p.write(f.file, f.text)
			test(p, f)
		})
	}
}

func TestAnotherVersionIsDrift(t *testing.T) {
	eachFormat(t, func(p tree, f format) {
		p.want(".", "")
		for _, tc := range []struct{ dir, name, locked, other string }{
			{"node_modules/@s/ms", "@s/ms", "2.0.0", "1.0.0"},
			{"node_modules/pad", "pad", "1.3.0", "1.2.0"},
			{"node_modules/tool", "tool", "1.0.0", "1.0.0-rc.1"},
			{"node_modules/log/node_modules/@s/ms", "@s/ms", "1.0.0", "1.1.0"},
			{"packages/a/node_modules/@s/ms", "@s/ms", "3.0.0", "2.0.0"},
		} {
			if f.text == npm1 && strings.HasPrefix(tc.dir, "packages/") {
				continue // That version has no workspaces.
			}
			p.install(tc.dir, tc.other)
			p.want("packages/a", fmt.Sprintf("%s is installed at %s, but %s names %s; run %s install", tc.name, tc.other, f.file, tc.locked, f.manager))
			p.install(tc.dir, tc.locked)
		}
		p.want("packages/a", "")
	})
}

func TestWhatNodeWouldLoadDecides(t *testing.T) {
	eachFormat(t, func(p tree, _ format) {
		p.remove("node_modules/log/node_modules")
		p.want(".", "@s/ms is installed at 2.0.0, but")
	})
}

func TestAbsenceIsNotDrift(t *testing.T) {
	eachFormat(t, func(p tree, _ format) {
		p.install("node_modules/extra", "1.0.0")
		p.remove("node_modules/tool")
		p.want(".", "")
		// The workspace that wasn't installed now resolves to the root's copy.
		p.remove("packages/a/node_modules", "node_modules/pad")
		p.want(".", "")
		p.install("node_modules/log", "0.9.0")
		p.want(".", "log is installed at 0.9.0")
		p.remove("node_modules")
		p.want(".", "")
	})
}

func TestAPartialInstallMayHoistOtherVersions(t *testing.T) {
	eachFormat(t, func(p tree, f format) {
		p.remove("node_modules/pad", "node_modules/log/node_modules")
		p.install("node_modules/@s/ms", "1.0.0")
		if f.text == berry || f.text == bunLock {
			p.want(".", "")
		} else {
			p.want(".", "@s/ms is installed at 1.0.0")
		}
	})
}

func TestBundledPackagesAreNotDrift(t *testing.T) {
	eachFormat(t, func(p tree, _ format) {
		p.write("node_modules/log/package.json", `{"version": "1.0.0", "bundleDependencies": ["@s/ms"]}`)
		p.install("node_modules/log/node_modules/@s/ms", "1.1.0")
		p.want(".", "")
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	eachFormat(t, func(p tree, f format) {
		p.write(f.file, "\uFEFF"+strings.NewReplacer("\n", "\r\n", "  ", "    ").Replace(f.text))
		p.want(".", "")
		for _, padding := range []int{0, headSize - 28, 3 * headSize} {
			p.write("node_modules/pad/package.json", "\uFEFF"+`{"a": "`+strings.Repeat("x", padding)+`", "version": "1.2.345"}`)
			p.want(".", "pad is installed at 1.2.345,")
		}
		p.write(f.file, strings.ReplaceAll(f.text, "\n", "\r"))
		p.want(".", "pad is installed at 1.2.345,")
	})
}

func TestLinksIntoAStore(t *testing.T) {
	p := installedProject(t)
	p.remove("node_modules/log")
	p.install("node_modules/.pnpm/log@1.0.0/node_modules/log", "1.0.0")
	p.install("node_modules/.pnpm/ms@1.0.0/node_modules/@s/ms", "1.0.0")
	p.write("node_modules/.pnpm/log@1.0.0/node_modules/@s/.keep", "")
	for link, target := range map[string]string{
		"node_modules/a":   "../packages/a",
		"node_modules/log": ".pnpm/log@1.0.0/node_modules/log",
		"node_modules/.pnpm/log@1.0.0/node_modules/@s/ms": "../../../ms@1.0.0/node_modules/@s/ms",
	} {
		if err := os.Symlink(filepath.FromSlash(target), filepath.Join(p.root, link)); err != nil {
			t.Skip(err)
		}
	}
	p.write("pnpm-lock.yaml", pnpm9)
	p.want(".", "")
	p.write("node_modules/.pnpm/lock.yaml", pnpm9)
	p.want(".", "")
	p.write("pnpm-lock.yaml", strings.Replace(pnpm9, "'@s/ms': 1.0.0", "'@s/ms': 1.1.0", 1))
	p.want(".", "@s/ms is installed at 1.0.0, but pnpm-lock.yaml names 1.1.0")
	p.write("pnpm-lock.yaml", pnpm9)
	p.install("node_modules/pad", "1.2.0")
	p.want(".", "pad is installed at 1.2.0")
}

func TestYarnResolutionsAndPlugNPlay(t *testing.T) {
	p := installedProject(t)
	p.write("yarn.lock", yarn1)
	p.remove("node_modules/log/node_modules")
	p.write("package.json", strings.Replace(rootManifest, "{", `{"resolutions": {"log/**/@s/ms": "^2"},`, 1))
	p.want(".", "")
	p.install("node_modules/log/node_modules/@s/ms", "0.1.0")
	p.want(".", "@s/ms is installed at 0.1.0")
	p.write(".pnp.cjs", "")
	p.want(".", "")
}

func TestAStaleSecondLockfile(t *testing.T) {
	p := installedProject(t)
	stale := strings.Replace(npm3, "1.3.0", "1.0.0", 1)
	p.write("package-lock.json", stale)
	p.write("yarn.lock", yarn1)
	p.want(".", "")

	p.write("node_modules/.package-lock.json", "")
	p.want(".", "pad is installed at 1.3.0, but package-lock.json")
	p.write("node_modules/.yarn-integrity", "")
	if err := os.Chtimes(filepath.Join(p.root, "node_modules/.package-lock.json"), time.Time{}, time.Unix(1e9, 0)); err != nil {
		t.Fatal(err)
	}
	p.want(".", "")

	// Agreeing with the stale one is no excuse.
	p.install("node_modules/pad", "1.0.0")
	p.want(".", "pad is installed at 1.0.0, but yarn.lock")
	p.write("package.json", `{"packageManager": "npm@11.0.0"}`)
	p.want(".", "")

	p.write("packages/a/yarn.lock", strings.Replace(yarn1, "3.0.0", "3.1.0", 1))
	p.want("packages/a", "")
}

func TestAProjectBelowTheRoot(t *testing.T) {
	p := tree{t, t.TempDir()}
	p.write("web\u200b/package-lock.json", npm3)
	p.install("web\u200b/node_modules/pad", "1.2.0")
	p.want("api", "")
	p.want("web\u200b/src", `pad is installed at 1.2.0, but web\u200b/package-lock.json names 1.3.0; run npm install in web\u200b`)
}

func TestWhenNPMBelievesItIsUpToDate(t *testing.T) {
	p := installedProject(t)
	p.write("package-lock.json", npm3)
	p.write("node_modules/.package-lock.json", npm3)
	p.install("node_modules/@s/ms", "1.9.0")
	p.want(".", "@s/ms is installed at 1.9.0, but package-lock.json names 2.0.0; run npm ci")
}

func TestWithRealNPM(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil {
		t.Skip("npm isn't on PATH")
	}
	p, home := tree{t, t.TempDir()}, t.TempDir()
	npm := func(args ...string) {
		t.Helper()
		cmd := exec.Command("npm", append(args, "--offline", "--no-audit", "--no-update-notifier", "--cache", home)...)
		cmd.Dir, cmd.Env = p.root, append(os.Environ(), "HOME="+home)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("npm %v: %v\n%s", args, err, out)
		}
	}
	p.write("package.json", "{}")
	p.write("old/package.json", `{"name": "pad", "version": "1.2.0"}`)
	p.write("new/package.json", `{"name": "pad", "version": "1.3.0"}`)
	npm("pack", "./old", "./new")
	npm("install", "./pad-1.2.0.tgz")
	p.want(".", "")
	record := readFile(filepath.Join(p.root, "node_modules/.package-lock.json"))
	npm("install", "--package-lock-only", "./pad-1.3.0.tgz")
	p.want(".", "pad is installed at 1.2.0, but package-lock.json names 1.3.0; run npm ")
	// A pull changes the lockfile, and leaves npm's own record as it was.
	p.write("node_modules/.package-lock.json", record)
	p.want(".", "pad is installed at 1.2.0, but package-lock.json names 1.3.0; run npm install")
	npm("install")
	p.want(".", "")
}

func FuzzLockfiles(f *testing.F) {
	for _, format := range formats() {
		f.Add(format.text)
	}
	p := installedProject(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range kinds() {
			if found, ok := (&disk{project: p.root}).compare(kind.read(p.root, text)); ok && (found.locked == "" || found.locked == found.installed) {
				t.Errorf("%s gave %+v", kind.file, found)
			}
		}
	})
}

func BenchmarkFind(b *testing.B) {
	const count = 1500
	p := tree{b, b.TempDir()}
	b.Run("no-packages", func(b *testing.B) {
		for b.Loop() {
			p.want(".", "")
		}
	})
	entries := []string{`"": {"dependencies": {"p0": "1"}}`}
	for i := range count {
		p.install(fmt.Sprintf("node_modules/p%d", i), "1.0.0")
		entries = append(entries, fmt.Sprintf(`"node_modules/p%d": {"version": "1.0.0", "integrity": %q, "dependencies": {"p%d": "1", "p%d": "1", "p%d": "1"}}`,
			i, strings.Repeat("x", 300), (3*i+1)%count, (3*i+2)%count, (3*i+3)%count))
	}
	p.write("package-lock.json", `{"packages": {`+strings.Join(entries, ",\n")+"}}")
	b.Run("1500-packages", func(b *testing.B) {
		for b.Loop() {
			p.want(".", "")
		}
	})
}
