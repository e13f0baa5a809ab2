//go:build linux

package dashboard

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"skillclaw/fs/skill"
	"skillclaw/test/rig"
)

// marks returns what each of a page's forms for an action is about.
func marks(page, action string) (all []string) {
	for _, m := range regexp.MustCompile(`action="/do/`+action+`">\s*<input[^>]*><input type="hidden" name="about" value="(\w+)"`).FindAllStringSubmatch(page, -1) {
		all = append(all, m[1])
	}
	return slices.Compact(all)
}

func wantNotIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.5000s", part, text)
		}
	}
}

func post(d *rig.Dashboard, action, form string) string {
	_, page := d.Ask("POST", "/do/"+action, form)
	return page
}

func TestOnlyWhatWasShownIsDecided(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, rig.Plain)
	mine := tm.quarrel(rig.Plain)
	d := tm.Dashboard()
	conflict, latest := marks(d.Get("/review"), "resolve")[0], marks(d.Get("/skills/deploy-staging/versions?v=1"), "rollback")[0]
	personal := marks(d.Get("/skills/weekly-summary"), "share")[0]
	tm.Claude.Write("weekly-summary/notes.md", "Not for the group.\n")
	tm.mate.Claude.Write("deploy-staging/unseen.md", "New.\n")
	tm.mate.Sync()
	tm.Sync()
	wantIn(t, post(d, "resolve", "skill=deploy-staging&keep=mine&about="+conflict), "changed since you read it")
	wantIn(t, post(d, "rollback", "skill=deploy-staging&version=1&about="+latest), "changed since you read it")
	wantIn(t, post(d, "share", "skill=weekly-summary&about="+personal), "changed since you read it")
	wantNotIn(t, tm.Dashboard("--no-include-shared").Get("/review"), "deploy-staging")

	wantIn(t, post(d, "resolve", "skill=deploy-staging&keep=mine&about="+marks(d.Get("/review"), "resolve")[0]), "is resolved")
	tm.Codex.Want("deploy-staging/SKILL.md", mine)
}

func TestAPersonalSkillIsNotSharedByKeepingIt(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, rig.Plain)
	theirs := document("weekly-summary", "The team's weekly report.", "Ask everyone.")
	tm.mate.Claude.Write("weekly-summary/SKILL.md", theirs)
	tm.mate.Sync()
	tm.Sync()
	d := tm.Dashboard()
	page := d.Get("/review")
	wantIn(t, page, "Share mine in its place", "Everyone in the group will get")
	wantNotIn(t, page, "Keep mine")
	_, text := d.Ask("POST", "/api/v1/skills/"+skill.ID("weekly-summary")+"/activate", `{"target": "local-current"}`)
	wantIn(t, text, "is personal")

	// While this machine disagrees with itself, the clash's buttons must not act on that.
	tm.Stop()
	was := tm.Claude.Read("weekly-summary/SKILL.md")
	tm.Claude.Write("weekly-summary/SKILL.md", strings.Replace(was, "five", "six", 1))
	tm.Codex.Write("weekly-summary/SKILL.md", strings.Replace(was, "five", "ten", 1))
	tm.Mount(rig.Plain)
	tm.Sync()
	wantIn(t, post(d, "resolve", "skill=weekly-summary&keep=theirs&about="+marks(page, "resolve")[0]), "changed since you read it")
	wantNotIn(t, d.Get("/review"), "Share mine in its place")
	wantIn(t, tm.Claude.Read("weekly-summary/SKILL.md")+tm.Codex.Read("weekly-summary/SKILL.md"), "six", "ten")
	tm.mate.Sync()
	tm.mate.Claude.Want("weekly-summary/SKILL.md", theirs)
}

func TestNothingThatAnAgentReadsIsHiddenFromAReviewer(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, rig.Plain)
	tm.mate.Claude.Write("release-notes/SKILL.md", strings.Replace(library["release-notes"], "\n---", "\nallowed-tools: Bash(sh scripts/run.sh)\n---", 1))
	tm.mate.Claude.Write("release-notes/references/a.md", strings.Repeat("A line.\n", 1600)+"The last line.\n")
	tm.mate.Claude.Write("release-notes/scripts/run.sh", "echo the script\n")
	tm.mate.Claude.Write("flaky-tests/SKILL.md", library["flaky-tests"]+
		"\n[//]: # (a comment)\n\n[x](https://a.example \"a title\")\n\n| a |\n|---|\n| b | a spare cell |\n\n```sh an info string\nx\n```\n\n[docs](http://127.0.0.1:9/x) [near](A000.md)\n")
	for i := range 301 {
		tm.mate.Claude.Write(fmt.Sprintf("flaky-tests/A%03d.md", i), "x\n")
	}
	tm.mate.Sync()
	tm.Sync()
	d := tm.Dashboard()
	wantIn(t, d.Get("/review"), "echo the script", `href="/review?whole=1"`)
	wantIn(t, d.Get("/review?whole=1"), "The last line.")
	page := d.Get("/skills/flaky-tests?v=2")
	wantIn(t, page, "a comment", "a title", "a spare cell", "an info string", "files/SKILL.md", `<a href="/skills/flaky-tests/files/A000.md?v=2" rel=`)
	wantNotIn(t, page, `href="http:`)
	wantIn(t, d.Get("/skills/flaky-tests?page=2"), "A300.md")
	wantNotIn(t, d.Get("/skills/health-check"), "Markdown hides")
}

func TestOutcomesFollowARename(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, rig.Plain)
	tm.teach("7d02e9c1", "database-migration", "Add an index", "1000", "5000")
	tm.Sync()
	tm.Claude.Rename("database-migration", "migrate")
	tm.Sync()
	wantIn(t, tm.Dashboard().Get("/skills/migrate/versions"), "1 badly")
}

func TestAStoreThatIsDownIsNotShownAsEmpty(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, rig.Plain)
	root := tm.store.Sub("..")
	d, visit := tm.Dashboard(), rig.NewMachine(t, "visitor", "claude").Dashboard("--sharing-local-root", root.Path, "--sharing-group-id", "platform")
	wantNotIn(t, visit.Get("/skills/csv-cleanup"), "/do/pin")
	root.Rename("platform", "away")
	root.Write("platform", "not a directory")
	wantIn(t, post(visit, "retire", "skill=csv-cleanup"), "does not have that yet")
	post(d, "sync", "")
	for path, claim := range map[string]string{"/": "has every change", "/review": "Nothing to decide", "/sessions?from=store": "No sessions yet", "/wiki": "no wiki yet"} {
		wantIn(t, d.Get(path), "A store can&#39;t be read")
		wantNotIn(t, d.Get(path), claim)
	}
}

func TestNoAgentComesToDependOnADashboard(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, "me", "claude")
	m.Configure("mount.mode", "plain")
	d := m.Dashboard()
	wantIn(t, d.Log(), "serves your agents' folders")
	wantIn(t, m.Run("start", "--daemon").Stderr, "the proxy would end with it")
	d.Get("/")
}
