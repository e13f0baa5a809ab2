//go:build linux

package dashboard

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"skillclaw/test/rig"
)

// tab is a browser's, on a dashboard.
type tab struct {
	*rig.Dashboard
	t   *testing.T
	ctx context.Context
}

// open follows the dashboard's link.
func open(t *testing.T, d *rig.Dashboard) *tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoInheritEnv, chromedp.Env("HOME="+rig.TempDir(t).Path, "PATH="+os.Getenv("PATH")),
		chromedp.ExecPath(browser(t)), chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WindowSize(1280, 860), chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, stop := context.WithTimeout(context.Background(), 10*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stopBrowser(); stop() })
	b := &tab{d, t, ctx}
	rig.Check(t, chromedp.Do(ctx, chromedp.Navigate(d.Link))) // the browser lasts as long as the context of its first step
	return b
}

func browser(t *testing.T) string {
	for _, name := range []string{"chromium", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	rig.Missing(t, "chromium is not installed")
	return ""
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	rig.Check(b.t, chromedp.Do(ctx, steps...))
}

func evaluate[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	rig.Check(b.t, err)
	return value
}

func (b *tab) visit(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.URL + path))
}

// await waits until the page has some words, without loading it again.
func (b *tab) await(words string) {
	b.t.Helper()
	rig.Eventually(b.t, func() error {
		text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState == "complete" ? document.body.innerText : ""`))
		if err == nil && !strings.Contains(text, words) {
			err = fmt.Errorf("%q is not on the page:\n%s", words, text)
		}
		return err
	})
}

// click presses the link or button that starts with a label, and waits for some words.
func (b *tab) click(label, then string) {
	b.t.Helper()
	b.await(label)
	b.do(chromedp.Click(fmt.Sprintf(`(//main//*[self::a or self::button][starts-with(normalize-space(), %q)][not(ancestor::*[@popover])])[1]`, label)))
	b.await(then)
}

// press tabs to the control with a label, as one who has no mouse, and presses Enter.
func (b *tab) press(label, then string) {
	b.t.Helper()
	for i := 0; i == 0 || !strings.HasPrefix(evaluate[string](b, "document.activeElement.matches('a, button') ? document.activeElement.innerText : ''"), label); i++ {
		if b.do(chromedp.KeyEvent("\t")); i > 150 {
			b.t.Fatalf("the keyboard does not reach %q", label)
		}
	}
	b.do(chromedp.KeyEvent("\r"))
	b.await(then)
}
