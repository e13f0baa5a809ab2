//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"skillclaw/test/rig"
)

// duplicates runs `skills dedupe`, and outlines each group.
func duplicates(m *rig.Machine, flags ...string) string {
	var groups []struct {
		Kind, Kept     string
		Skills, Folded []string
	}
	m.JSON(&groups, append([]string{"skills", "dedupe"}, flags...)...)
	var lines []string
	for _, g := range groups {
		line := fmt.Sprint(g.Kind, g.Skills)
		if len(g.Folded) > 0 {
			line += fmt.Sprint(" ", g.Folded, ">", g.Kept)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func TestExactCopiesAreFoldedAndNearOnesReported(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude")
		wantEqual(t, "an empty library's report", strings.TrimSpace(m.MustRun("skills", "dedupe", "--json")), "[]")
		m.Claude.Add("deploy")
		m.Claude.Add("other")
		spaced := rig.SkillAbout("deploy-copy", "deploy") + "\n\n"
		m.Claude.Write("deploy-copy/SKILL.md", spaced)
		m.Claude.Write("ship/SKILL.md", rig.WithStep(rig.SkillAbout("ship", "deploy"), 3, "Tell the team."))
		m.Mount(mode)

		wantEqual(t, "the report", duplicates(m), "exact[deploy deploy-copy]; near[deploy deploy-copy ship]")
		wantText(t, m.MustRun("skills", "dedupe"), "exact 100%  deploy, deploy-copy", "--apply")
		wantLibrary(t, m, "deploy", "deploy-copy", "other", "ship")

		wantEqual(t, "what was done", duplicates(m, "--apply"), "exact[deploy deploy-copy] [deploy-copy]>deploy; near[deploy ship]")
		wantLibrary(t, m, "deploy", "other", "ship")
		wantCatalog(t, m.Claude, "deploy", "other", "ship")

		m.MustRun("skills", "restore", "deploy-copy")
		m.Claude.Await("deploy-copy/SKILL.md", spaced)
		wantText(t, m.MustRun("skills", "dedupe", "--apply"), "someone restored it")
		wantLibrary(t, m, "deploy", "deploy-copy", "other", "ship")
	})
}

func TestACopyJustMadeIsNotFolded(t *testing.T) {
	t.Parallel()
	m := solo(t, rig.Plain)
	text := seed(m, "deploy")
	m.Stop()
	m.Mount(rig.Plain)
	m.Claude.Write("draft/SKILL.md", text)
	m.Sync()
	wantText(t, m.MustRun("skills", "dedupe", "--apply"), "left draft: ")
	m.Claude.Want("draft/SKILL.md", text)
}

func TestFoldingNeedsNoDaemon(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, "ann", "claude")
	m.Claude.Write("deploy-2/SKILL.md", m.Claude.Add("deploy"))
	m.Mount(rig.Plain)
	m.Stop()
	wantText(t, m.MustRun("skills", "dedupe", "--apply"), "folded deploy-2 into deploy", "skills restore")
	wantCatalog(t, m.Claude, "deploy")
}
