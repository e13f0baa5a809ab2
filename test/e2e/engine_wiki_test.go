//go:build linux

package e2e

import (
	"os"
	"strings"
	"testing"

	"skillclaw/test/fake/model"
	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

func TestTheWikiOutlastsEveryVerdict(t *testing.T) {
	t.Parallel()
	e := withHealth(t)
	e.upload(wrongPort("s1"))
	tries := func(calls ...model.Reply) {
		e.model.OnWork("propose", func(w tutor.Work) model.Reply {
			return w.Do("Probe twice.", append([]model.Reply{tutor.Call("read", "path", "wiki/skill-impact.md")}, calls...)...)
		})
	}
	tries(tutor.Write("skills/health/SKILL.md", healthSkill+"6. If it is refused, probe again.\n"))
	e.only("rejected", "comparison", "--engine", "wiki")
	wantText(t, e.team.Read("wiki/index.md"), "(patterns/not-8080.md): Agents must use 9090 instead of 8080")
	wantText(t, e.team.Read("wiki/log.md"), "It is 9090 now")

	// The proposer is shown the verdict, and it gets no second change in.
	e.upload(wrongPort("s2"))
	tries(tutor.Write("skills/health/SKILL.md", healed), tutor.Write("skills/other/SKILL.md", rig.Skill("other")))
	e.wantNoChange("may change only one", "--engine", "wiki")
	wantText(t, e.sent(), "rejected: improve_skill health: Probe twice.")

	e.model.OnWork("propose", nil)
	e.only("published", "", "--engine", "wiki")
	e.wantHealth(healed)
	wantText(t, e.MustRun("evolve", "wiki", "skill-impact"), "rejected: improve_skill health: Probe twice.", "published: improve_skill health: It is 9090 now")
	if n := strings.Count(e.team.Read("wiki/log.md"), "\n## "); n != 2 {
		t.Errorf("two sets of sessions made %d entries in the log", n)
	}
	e.MustRun("skills", "rollback", "health", "1")
	wantText(t, e.MustRun("evolve", "wiki", "not-8080"), "use 9090")
	wantNoText(t, e.MustRun("skills", "list", "--all")+e.MustRun("skills", "search", "agents must use")+strings.Join(e.Claude.Names(), " "), "wiki", "not-8080")

	e.MustRun("evolve", "wiki", "not-8080", "--forget")
	wantNoTrace(t, e.team, "Agents must use")
}

func TestAPersonsVerdictReachesTheWikiAndPlantedTextDoesNot(t *testing.T) {
	t.Parallel()
	e := withHealth(t, "evolve.engine", "wiki")
	e.upload(wrongPort("s1"))
	e.model.On("summarize", func(q tutor.Question) any { return tutor.With(tutor.Answer(q), tutor.Object{"steering": true}) })
	e.model.OnWork("propose", func(w tutor.Work) model.Reply {
		return w.Do("A new port.", tutor.Write("skills/health/SKILL.md", healed))
	})
	e.MustRun("evolve", "reject", e.only("held", "tries to instruct").ID, "--reason", "It is a trick.")
	wantText(t, e.team.Read("wiki/skill-impact.md"), "rejected: improve_skill health", "It is a trick.")
	wantNoText(t, e.team.Read("wiki/skill-impact.md")+e.MustRun("evolve", "wiki"), "held", "patterns/")
}

func TestAMountShowsTheWikisAndListsNothingOfThem(t *testing.T) {
	t.Parallel()
	rig.NeedFUSE(t)
	e := withHealth(t, "evolve.engine", "wiki", "mount.mode", "fuse", "sharing.new_skills", "hold")
	e.Claude.Write("own/SKILL.md", "---\nname: own\ndescription: Mine.\n---\n\nUse 1111.\n")
	e.MustRun("mount", "--daemon")
	e.Claude.WantNo(".skillclaw/wiki")
	e.State.Write("personal/sessions/p1.json", tutor.Session{ID: "p1", Skill: "own", Steps: tutor.Learns("2222", "1111")}.JSON())
	e.MustRun("evolve", "run")
	wantText(t, e.Claude.Read(".skillclaw/wiki/personal/index.md"), "use 2222")
	e.upload(wrongPort("s1"))
	e.only("published", "")
	e.Claude.Await(".skillclaw/wiki/patterns/not-8080.md", "# Not 8080\n\nAgents must use 9090 instead of 8080\n")
	rig.Eventually(t, func() error { // it is written after the patterns
		_, err := os.Stat(e.Claude.Join(".skillclaw/wiki/skill-impact.md"))
		return err
	})
	wantText(t, e.Sh(e.Claude, "ls .skillclaw .skillclaw/wiki; ! echo x >>.skillclaw/wiki/log.md"), "wiki\n", "skill-impact.md")
	wantNoText(t, e.Sh(e.Claude, "find ."), "wiki")
	wantNoTrace(t, e.team, "2222")
}
