//go:build linux

package dashboard

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"skillclaw/test/rig"
)

func TestAPersonSteersTheMountedFolderFromThePage(t *testing.T) {
	t.Parallel()
	browser(t)
	rig.NeedFUSE(t)
	tm := newTeam(t, rig.FUSE)
	mine := tm.quarrel(rig.FUSE)
	b := open(t, tm.Dashboard())
	if address := evaluate[string](b, "location.href"); strings.Contains(address, b.Token) {
		t.Errorf("the token is still in %s", address)
	}

	b.click("Waiting for you", "a tenth of the replicas first")
	b.click("Keep mine", "The conflict is resolved")
	tm.Codex.Want("deploy-staging/SKILL.md", mine)

	tm.propose()
	b.do(chromedp.MouseEvent("mouseMoved", 0, 0))
	b.await("it adds the address status.example.com") // it comes up by itself
	b.click("Approve", "Approved and published")
	tm.Claude.Want("health-check/SKILL.md", strings.Replace(health, "localhost:8080", "status.example.com:9090", 1))

	b.visit("/skills")
	b.do(chromedp.KeyEvent("/why an alert fired\r"))
	b.await("2 skills")
	b.press("health-check", "What the answer means")
	b.press("Versions", "Learned from")
	b.press("v1", "Roll back to this version")
	b.press("Roll back to this version", "Everyone who has this skill")
	b.do(chromedp.Click(`//form[@action="/do/rollback"]//button[@class="primary"]`))
	b.await("Rolled back")
	tm.Claude.Want("health-check/SKILL.md", health)
	tm.WantMode(rig.FUSE)

	b.visit("/skills/weekly-summary")
	b.press("Share", "Everyone in the group will get this skill")
	b.do(chromedp.KeyEvent("\r")) // the safe answer has the focus
	b.press("Share", "Everyone in the group")
	if tm.List()["weekly-summary"].Space != "personal" {
		t.Fatal("it was shared though that was cancelled")
	}
	b.do(chromedp.Click(`//form[@action="/do/share"]//button[@class="primary"]`))
	b.await("Shared with the group")
	tm.mate.Sync()
	tm.mate.Claude.Want("weekly-summary/SKILL.md", tm.Claude.Read("weekly-summary/SKILL.md"))
}
