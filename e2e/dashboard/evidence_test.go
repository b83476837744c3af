//go:build unix

package dashboard

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hushrun/hushrun/internal/check"
	st "github.com/hushrun/hushrun/internal/server/servertest"
	"github.com/hushrun/hushrun/internal/store/storetest"
)

func TestTheResultShowsWhatItRestsOnAndAConflict(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		const prepare = `echo .env.local > .gitignore; echo 'process.loadEnvFile(".env.local"); process.env.SHOP_REGION' > test.js; `
		const run = "hushrun run test -- node test.js"
		m.cloneOf(m.laptop).says(prepare+"echo A=1 > .env.local; SHOP_REGION=north "+run, "test passed")
		m.cloneOf(m.laptop).says(prepare+"echo A=2 > .env.local; SHOP_REGION=south "+run, "its pass had another value", "test passed")
		m.open(m.owner.LatestResult(shop))
		m.sees("This run couldn't take the pass by owner")
		m.sees("its pass had another value of SHOP_REGION", "the ignored file .env.local isn't the same")
		m.lacks("north", "south")
		m.follow("the pass by owner, just now")
		m.sees("runtimes and tools: node", "variables set: SHOP_REGION", "couldn't take this pass")
		m.look(screenshots(), "conditions")
	})
}

// twoPackages makes a Go module with parts. The test of price is slow, and fails once there is a file beside the repository.
const twoPackages = `echo 'parts: true' >> hushrun.yaml
printf 'module shop\n\ngo 1.27\n' > go.mod
mkdir cart price
echo 'package cart; import "testing"; func TestCart(t *testing.T) {}' > cart/cart_test.go
echo 'package price; import ("os"; "testing"; "time")
func TestPrice(t *testing.T) { time.Sleep(2 * time.Second); if _, err := os.Stat("../../broken"); err == nil { t.Fail() } }
' > price/price_test.go
`

func TestRealRunsOfPartsShowTheirSavingAndTheirContradiction(t *testing.T) {
	m := newTeam(t, st.SQLite)
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	st.Check(t, err)
	laptop := m.cloneOf(m.laptop)
	laptop.env = append(laptop.env, "GOCACHE="+strings.TrimSpace(string(buildCache)), "GOFLAGS=-trimpath", "CGO_ENABLED=0")
	const editCart = "echo // an edit >> cart/cart_test.go; "
	const command = " test -- go test -count=1 ./..."

	laptop.says(twoPackages+"hushrun run"+command, "test passed")
	laptop.says(editCart+"hushrun run"+command, "running 1 of 2", "test passed")
	m.open(m.owner.LatestResult(shop))
	m.sees("1 ran, 1 reused", "Reused parts ran in the run by owner")
	saved := "0s" // on a very busy machine
	if match := regexp.MustCompile(`reused, saving (\S+)`).FindStringSubmatch(m.text()); match != nil {
		saved = match[1]
	}
	m.look(screenshots(), "parts")
	m.follow("Overview")
	m.sees("Time saved " + saved)

	laptop.says(editCart+"touch ../broken; hushrun run --force"+command, "test failed")
	m.follow("Trust")
	m.sees("Parts that a whole run contradicted", "price failed owner")
	m.look(screenshots(), "trust-parts")
	m.follow("failed")
	m.sees("Failed, though they would have been reused")
}

func TestPartsSaveTimeAndTheirContradictionsShowUnderTrust(t *testing.T) {
	eachSetting(t, func(_ *testing.T, m team) {
		whole := m.send(m.laptop, storetest.WithParts(storetest.Result("test", check.Passed), "test"))
		partial := storetest.WithParts(storetest.Result("test", check.Passed), "test")
		partial.Key = storetest.Key("an edit")
		partial.Parts.Reused = 112
		partial.Parts.Saved = 37 * time.Second
		partial.Parts.Sources = []check.Source{{ID: whole.ID, At: whole.At}}
		m.send(m.laptop, partial)
		m.open(m.owner.LatestResult(shop))
		m.sees("3 ran, 112 reused, saving 37s", "Reused parts ran in the run by owner")
		for _, page := range []string{"/o/acme", shop, shop + "/checks/test"} {
			m.open(page)
			m.sees("Time saved 37s")
		}
		m.open("/o/acme/saved")
		m.sees("owner@example.com 37s")
		m.owner.Post(shop + "/results/1/withdraw").OK()
		m.open(m.owner.LatestResult(shop))
		m.sees("It reused parts of a pass that no longer counts")

		failure := storetest.WithParts(storetest.Result("test", check.Failed), "test")
		failure.Key = storetest.Key("another edit")
		failure.Parts.Contradicted = []string{"src/cart.test.ts"}
		m.send(m.laptop, failure)
		m.follow("Trust")
		m.sees("Parts that a whole run contradicted", "src/cart.test.ts failed owner")
		m.follow("failed")
		m.sees("Failed, though they would have been reused src/cart.test.ts")
	})
}
