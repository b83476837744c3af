//go:build unix

package parts

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/hushrun/hushrun/e2e/harness"
)

// Each script starts with the project of testdata/shop.txtar in the folder shop. It uses pytest, the quickest runner to start.
func TestScripts(t *testing.T) {
	python := harness.Release(t, newestPytest[0], newestPytest[1])
	shop, err := txtar.ParseFile(filepath.Join("testdata", "shop.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	harness.Scripts(t, filepath.Join("testdata", "scripts"), func(env *testscript.Env) error {
		env.Setenv("PATH", python+string(os.PathListSeparator)+env.Getenv("PATH"))
		return txtar.Write(shop, filepath.Join(env.WorkDir, "shop"))
	})
}
