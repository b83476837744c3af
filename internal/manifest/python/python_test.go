package python

import (
	"os"
	"path/filepath"
	"testing"
)

func folderWith(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestPins(t *testing.T) {
	for _, test := range []struct {
		file, text string
		complete   bool
	}{
		{"requirements.txt", "\uFEFFTyping_Extensions[x] == 4.1.0 \\\r\n  --hash=sha256:1\r\n-e .\r\n# other==2\r\n", false},
		{"requirements/test.txt", "typing.extensions==4.1; python_version < '3.13'  # why\n", false},
		{"uv.lock", "version = 1\n[[package]]\nname = \"typing-extensions\"\nversion = \"4.1.0\"\ndependencies = [\n  { name = \"other\" },\n]\n", true},
		{"Pipfile.lock", `{"default": {"typing-extensions": {"version": "==4.1.0"}}}`, true},
	} {
		pins := ReadPins([]string{folderWith(t, map[string]string{test.file: test.text})})
		same := pins.Allows(Package{Name: "typing-extensions", Version: "4.1.0"})
		newer := pins.Allows(Package{Name: "typing-extensions", Version: "4.10"})
		unnamed := pins.Allows(Package{Name: "other", Version: "1"})
		if !same || newer || unnamed == test.complete {
			t.Errorf("%s allows the same version: %v, a newer one: %v, and another package: %v", test.file, same, newer, unnamed)
		}
	}
}

func TestInstalled(t *testing.T) {
	first := folderWith(t, map[string]string{
		"Click-8.1.dist-info/METADATA":     "Version: 8.1.7\nRequires-Dist: colorama; platform_system == \"Windows\"\n\nVersion: 0\n",
		"colorama-0.4.dist-info/METADATA":  "Version: 0.4.6\n",
		"shop-1.dist-info/direct_url.json": `{"url": "file:///home/a%20b/shop", "dir_info": {"editable": true}}`,
	})
	second := folderWith(t, map[string]string{"click-7.0-py3.9.egg-info": ""})
	packages, _ := Installed([]string{first, second})
	if len(packages) != 3 {
		t.Fatalf("the packages are %+v", packages)
	}
	click, colorama, shop := packages[0], packages[1], packages[2]
	if click.Version != "8.1.7" || click.ForSomePlatforms || !colorama.ForSomePlatforms {
		t.Errorf("the packages are %+v", packages)
	}
	if !shop.Editable || shop.Source != filepath.FromSlash("/home/a b/shop") {
		t.Errorf("the editable one is %+v", shop)
	}
	if ReadPins([]string{folderWith(t, map[string]string{"requirements.txt": "colorama"})}).ForSomePlatforms(colorama) {
		t.Error("a package that the project asks for on every system is left out")
	}
}

func FuzzAnyTextIsRead(f *testing.F) {
	f.Add("a[b]==1; os_name == 'nt'\nname = \"a\"\nversion = \"1\"\nRequires-Dist: a[")
	f.Fuzz(func(t *testing.T, text string) {
		dir := folderWith(t, map[string]string{"requirements.txt": text, "uv.lock": text, "a-1.dist-info/METADATA": text, "a-1.dist-info/direct_url.json": text})
		if packages, _ := Installed([]string{dir}); len(packages) != 1 || !ReadPins([]string{dir}).Complete {
			t.Errorf("the packages are %+v", packages)
		}
	})
}
