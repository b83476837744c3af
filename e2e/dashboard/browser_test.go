//go:build unix

// Package dashboard tests the server's pages in Chromium.
package dashboard

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/hushrun/hushrun/e2e/harness"
	st "github.com/hushrun/hushrun/internal/server/servertest"
)

func TestMain(m *testing.M) {
	trustTestCertificate()
	harness.Main(withChromium{m}, "hushrun")
}

// withChromium runs the tests with one browser between them, since starting it costs more than most tests do.
type withChromium struct{ *testing.M }

// chromium is that browser. It starts with the first tab, and is nil if it isn't installed.
var chromium context.Context

func (m withChromium) Run() int {
	program, err := exec.LookPath("chromium")
	if err != nil {
		return m.M.Run()
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("ignore-certificate-errors-spki-list", certificatePin()),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 { // Chromium's sandbox refuses root
		options = append(options, chromedp.NoSandbox)
	}
	allocator, quit := chromedp.NewExecAllocator(context.Background(), options...)
	defer quit()
	browser, closeBrowser := chromedp.NewContext(allocator)
	defer closeBrowser()
	chromium = browser
	return m.M.Run()
}

// tab is a tab with cookies of its own. Whatever a page makes it complain of, such
// as a breach of the content security policy, fails the test.
type tab struct {
	t      *testing.T
	ctx    context.Context
	origin string
}

// expected matches what Chromium says of a refusal's status, and of the provider's fonts. Neither is a page's fault.
var expected = regexp.MustCompile(`responded with a status of (4\d\d|503)|ERR_NAME_NOT_RESOLVED`)

func newTab(t *testing.T, origin string) tab {
	if chromium == nil {
		t.Skip("the pages aren't tested in a browser: put chromium on PATH")
	}
	st.Check(t, chromedp.Do(chromium))
	ctx, closeTab := chromedp.NewContext(chromium, chromedp.WithNewBrowserContext())
	var listening sync.WaitGroup
	t.Cleanup(listening.Wait)
	t.Cleanup(closeTab)
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if (message.Type == "error" || message.Type == "warning") && !expected.MatchString(fmt.Sprint(message)) {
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

// follow clicks the link or the button that has a text, in the open dialog if there is one.
func (b tab) follow(text string) {
	b.t.Helper()
	b.load(chromedp.Click(b.mark(text)))
}

// press clicks a button that stays on the page, by its text or its label.
func (b tab) press(text string) {
	b.t.Helper()
	b.do(chromedp.Click(b.mark(text)))
}

// mark finds a visible link or button, and returns its selector.
func (b tab) mark(text string) chromedp.CSS {
	b.t.Helper()
	found := evaluate[bool](b, fmt.Sprintf(`{
		document.querySelector("[data-target]")?.removeAttribute("data-target")
		const within = document.querySelector(":popover-open") ?? document
		const target = [...within.querySelectorAll("a, button, summary")]
			.find(e => e.checkVisibility() && [e.innerText.trim(), e.ariaLabel].includes(%q))
		target?.setAttribute("data-target", "")
		!!target
	}`, text))
	if !found {
		b.t.Fatalf("there is nothing to click called %q: %s", text, b.text())
	}
	return chromedp.CSS("[data-target]")
}

// set replaces what fields hold, given as names and values in turn.
func (b tab) set(fields ...string) {
	b.t.Helper()
	for i := 0; i < len(fields); i += 2 {
		evaluate[string](b, fmt.Sprintf(`[...document.getElementsByName(%q)].find(e => e.checkVisibility()).value = %q`,
			fields[i], fields[i+1]))
	}
}

func (b tab) tick(name string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS("input[name=" + name + "]")))
}

// holds checks fields, given as names and values in turn. A ticked box holds "on".
func (b tab) holds(fields ...string) {
	b.t.Helper()
	for i := 0; i < len(fields); i += 2 {
		value := evaluate[string](b, fmt.Sprintf(`{
			const field = document.getElementsByName(%q)[0]
			field.type == "checkbox" ? (field.checked ? "on" : "") : field.value
		}`, fields[i]))
		if value != fields[i+1] {
			b.t.Fatalf("%s holds %q, not %q", fields[i], value, fields[i+1])
		}
	}
}

func (b tab) reload() {
	b.t.Helper()
	b.load(chromedp.Reload())
}

// signIn signs in as NAME@example.com, on the page that is open.
func (b tab) signIn(name string) {
	b.t.Helper()
	b.fill("email", name+"@example.com", "password", st.Password)
	b.load(chromedp.Click(chromedp.CSS("button")))
}

func (b tab) count(selector string) int {
	b.t.Helper()
	return evaluate[int](b, fmt.Sprintf(`document.querySelectorAll(%q).length`, selector))
}

func (b tab) text() string {
	b.t.Helper()
	return strings.Join(strings.Fields(evaluate[string](b, "document.body.innerText")), " ")
}

// lacks checks that no phrase is visible.
func (b tab) lacks(phrases ...string) {
	b.t.Helper()
	text := b.text()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			b.t.Fatalf("the page shows %q: %s", phrase, text)
		}
	}
}

// awaits waits for a page that refreshes itself to show a phrase.
func (b tab) awaits(phrase string) {
	b.t.Helper()
	var text string
	for range 600 {
		text, _ = chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText")) // it fails between two pages
		if strings.Contains(text, phrase) {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	b.t.Fatalf("the page never showed %q: %s", phrase, text)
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
	text := b.text()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			b.t.Fatalf("the page doesn't show %q: %s", phrase, text)
		}
	}
}
