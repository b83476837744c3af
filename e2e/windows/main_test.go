//go:build windows

// Package windows tests what is different on Windows. The other end-to-end tests need a Unix.
package windows

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hushrun/hushrun/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"hushrun": func() { cli.Main(os.Args[1:]).Mirror() },
		"words":   func() { fmt.Printf("%q\n", os.Args[1:]) },
	})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		home := filepath.Join(env.WorkDir, "home")
		env.Vars = append(env.Vars, "HOME="+home, "USERPROFILE="+home, "LocalAppData="+home, "HUSHRUN_AUTO_SYNC=0",
			"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com")
		return os.Mkdir(home, 0o755)
	}})
}
