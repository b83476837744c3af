package lockfile

import (
	"slices"
	"strings"
	"testing"
)

func TestAPackageThatNoLockfileNamesIsUnlocked(t *testing.T) {
	eachFormat(t, func(p tree, _ format) {
		if found := TakeInventory(p.root, p.root); found.Unlocked != nil {
			p.Errorf("a sound install has %v", found.Unlocked)
		}
		p.install("node_modules/@left/over", "1.0.0")
		p.write("node_modules/native/package.json", `{"version": "1.0.0", "cpu": ["arm64"]}`)
		found := TakeInventory(p.root, p.root)
		if !slices.Equal(found.Unlocked, []string{"@left/over"}) || found.Locked || !slices.Contains(found.Packages, "@left/over@1.0.0") {
			p.Errorf("%v are unlocked, of %v", found.Unlocked, found.Packages)
		}
	})
}

func TestAnOldPlugAndPlayMapIsUnlocked(t *testing.T) {
	p := tree{TB: t, root: t.TempDir()}
	p.write("yarn.lock", "__metadata:\n\n\"ms@npm:^2\":\n  resolution: \"ms@npm:2.1.3\"\n\n\"pad@npm:^1\":\n  resolution: \"pad@npm:1.0.0\"\n")
	p.write(".pnp.cjs", `["ms", "npm:2.1.2"], ["pad", "virtual:18c6#npm:1.0.0"], ["shop", "workspace:."]`)
	if found := TakeInventory(p.root, p.root); !slices.Equal(found.Unlocked, []string{"ms 2.1.2"}) {
		t.Errorf("%v are unlocked", found.Unlocked)
	}
}

func TestPatchNames(t *testing.T) {
	for file, want := range map[string]string{
		"pad+1.3.0.patch": "pad", "@s+ms+2.0.0+001+first.patch": "@s/ms", "pad.patch": "pad", "notes.txt": "",
		"@s__ms@2.0.0.patch": "@s/ms 2.0.0", "@s%2Fms@2.0.0.patch": "@s/ms 2.0.0", "@s-ms-npm-2.0.0-rc.1-0123456789.patch": "@s/ms 2.0.0-rc.1",
	} {
		if name, version, _ := patchTarget(file); strings.TrimSpace(name+" "+version) != want {
			t.Errorf("%s is for %q %q, want %q", file, name, version, want)
		}
	}
}

func FuzzAPatchStaysInItsPackage(f *testing.F) {
	f.Add("diff --git a/x b/x\r\n+++ b/node_modules/@s/ms/../x\r\n@@ -1 +1 @@\r\n-a\r\n+b\r\n")
	f.Fuzz(func(t *testing.T, patch string) {
		patchTarget(patch)
		for _, h := range hunksOf(patch) {
			if strings.HasPrefix(h.file, "../") || strings.HasPrefix(h.file, "/") {
				t.Errorf("it reads %s", h.file)
			}
		}
	})
}
