//go:build unix

// Package dashboard tests the server's pages in Chromium.
package dashboard

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/hushrun/hushrun/e2e/harness"
	st "github.com/hushrun/hushrun/internal/server/servertest"
)

func TestMain(m *testing.M) { harness.Main(m, "hushrun") }

// tab is a tab of a new Chromium. Whatever a page makes it complain of, such
// as a breach of the content security policy, fails the test.
type tab struct {
	t      *testing.T
	ctx    context.Context
	origin string
}

func newTab(t *testing.T, origin string) tab {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("the pages aren't tested in a browser: put chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 { // Chromium's sandbox refuses root
		options = append(options, chromedp.NoSandbox)
	}
	ctx, expire := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var listening sync.WaitGroup
	t.Cleanup(func() { closeTab(); quit(); expire(); listening.Wait() })
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == "error" || message.Type == "warning" {
				t.Errorf("the browser says: %s", message)
			}
		}
	})
	return tab{t, ctx, origin}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	st.Check(b.t, chromedp.Do(ctx, steps...))
}

// load takes a step that leads to another page.
func (b tab) load(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	_, err := chromedp.RunResponse(ctx, step)
	st.Check(b.t, err)
}

func (b tab) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.origin + strings.TrimPrefix(path, b.origin)))
}

// follow clicks the link or the button that has a text.
func (b tab) follow(text string) {
	b.t.Helper()
	b.load(chromedp.Click(`//*[self::a or self::button][normalize-space()="` + text + `"]`))
}

// fill types into fields, given as names and values in turn.
func (b tab) fill(fields ...string) {
	b.t.Helper()
	for i := 0; i < len(fields); i += 2 {
		b.do(chromedp.SendKeys(chromedp.CSS("input[name="+fields[i]+"]"), fields[i+1]))
	}
}

func evaluate[T any](b tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	st.Check(b.t, err)
	return value
}

// sees checks that each phrase is visible.
func (b tab) sees(phrases ...string) {
	b.t.Helper()
	text := strings.Join(strings.Fields(evaluate[string](b, "document.body.innerText")), " ")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			b.t.Fatalf("the page doesn't show %q: %s", phrase, text)
		}
	}
}
