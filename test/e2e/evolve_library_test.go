//go:build linux

package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

// withTwins has two personal skills for one job, each with a line that the other lacks. The shorter has a script.
func withTwins(t *testing.T) (e *evolving, kept, other string) {
	t.Helper()
	e = newEvolving(t)
	kept = rig.SkillAbout("deploy-app", "deploying") + "\nTell the whole release channel when it is out.\n"
	other = rig.SkillAbout("app-deploy", "deploying") + "\nFirst run `scripts/run.sh --dry`.\n"
	e.Claude.Write("deploy-app/SKILL.md", kept)
	e.Claude.Write("app-deploy/SKILL.md", other)
	e.Claude.WriteMode("app-deploy/scripts/run.sh", "#!/bin/sh\necho ran\n", 0o755)
	return e, kept, other
}

// proposal returns the one that waits for a person.
func (e *evolving) proposal() (p struct{ ID, Action, Why, Diff string }) {
	e.t.Helper()
	all := []struct{ ID, Action, Why, Diff string }{}
	e.JSON(&all, "evolve", "review")
	wantEqual(e.t, "the number of proposals", len(all), 1)
	return all[0]
}

func TestNearCopiesAreMergedAndCanBeSplit(t *testing.T) { // E10
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		e, kept, other := withTwins(t)
		e.Configure("mount.mode", "auto")
		e.Mount(mode)
		e.MustRun("evolve", "run")
		p := e.proposal()
		wantText(t, p.Why, "scripts/run.sh")
		e.MustRun("evolve", "approve", p.ID)
		wantNames(t, "the skills", slices.Collect(maps.Keys(e.List())), "deploy-app")
		wantText(t, e.Claude.Read("deploy-app/SKILL.md"), "release channel", "`scripts/run.sh --dry`")
		wantEqual(t, "the script's output", e.Sh(e.Claude, "app-deploy/scripts/run.sh; deploy-app/scripts/run.sh"), "ran\nran\n")

		e.Claude.Edit("deploy-app", 2, "A later edit.")
		wantText(t, e.MustRun("evolve", "split", "app-deploy"), "app-deploy is a skill of its own again")
		e.Claude.Want("deploy-app/SKILL.md", rig.WithStep(kept, 2, "A later edit."))
		e.Claude.Want("app-deploy/SKILL.md", other)
		e.Claude.WantNo("deploy-app/scripts/run.sh")
		wantText(t, e.Fail("evolve", "split", "deploy-app"), "no merge to undo")
		e.MustRun("evolve", "run")
		wantEqual(t, "the tries", len(e.model.Asked("merge")), 1)
	})
}

func TestAMergeOfProseNeedsNoPerson(t *testing.T) {
	t.Parallel()
	e, _, _ := withTwins(t)
	e.Claude.Remove("app-deploy/scripts")
	e.Claude.Write("app-deploy/SKILL.md", rig.SkillAbout("app-deploy", "deploying")+"\nAvoid Fridays.\n")
	e.MustRun("skills", "push")
	wantEqual(t, "the proposals on skills of today", len(e.cycle().Evolutions), 0)
	wantText(t, e.MustRun("evolve", "run", "--group"), "Group: read 0 sessions; 1 change published")
	wantEqual(t, "the reviews", len(e.model.Asked("verify")), 3)
	wantNames(t, "the skills", slices.Collect(maps.Keys(e.List())), "deploy-app")
	wantText(t, e.MustRun("skills", "log", "deploy-app"), "took in app-deploy")
	e.MustRun("evolve", "split", "deploy-app")
	wantEqual(t, "the skills", len(e.List()), 2)
}

func TestAMergeThatLosesAnythingChangesNothing(t *testing.T) { // E9
	t.Parallel()
	for name, c := range map[string]struct {
		edits []tutor.Object
		own   string // the kept skill's script
		why   string
	}{
		"a command":   {edits: []tutor.Object{}, why: `it loses ["scripts/run.sh --dry"`},
		"a script":    {edits: []tutor.Object{{"file": "scripts/run.sh", "find": "echo ran\n", "replace": ""}}, why: "it loses scripts/run.sh of app-deploy"},
		"two scripts": {own: "#!/bin/sh\necho other\n", why: "each have their own scripts/run.sh"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e, _, _ := withTwins(t)
			if c.own != "" {
				e.Claude.WriteMode("deploy-app/scripts/run.sh", c.own, 0o755)
			}
			e.model.On("merge", func(q tutor.Question) any { return tutor.With(tutor.Answer(q), tutor.Object{"edits": c.edits}) })
			e.Sync()
			before := e.Claude.Snapshot()
			wantText(t, e.MustRun("evolve", "run"), c.why)
			e.Claude.WantTree(before)
			asked := len(e.model.Asked())
			e.MustRun("evolve", "run")
			wantEqual(t, "the calls of a second run", len(e.model.Asked()), asked)
		})
	}
}

func TestASkillThatAgentsCutIsRepaired(t *testing.T) {
	t.Parallel()
	e := newEvolving(t)
	e.Claude.Write("notes/SKILL.md", "---\nname: notes\ndescription: "+strings.Repeat("Use for notes. ", 120)+"\n---\n\nWrite them.\n")
	e.model.On("repair", func(q tutor.Question) any {
		wantText(t, q.Frame("faults"), "Codex cuts it")
		return tutor.Object{"reason": "It was too long.", "action": "repair", "edits": []int{}, "description": "Use for notes."}
	})
	e.MustRun("evolve", "run")
	e.Claude.Want("notes/SKILL.md", "---\nname: notes\ndescription: Use for notes.\n---\n\nWrite them.\n")
}

func TestAConflictGetsAProposedResolution(t *testing.T) {
	t.Parallel()
	e := withHealth(t)
	bob := member(t, rig.Plain, e.store, "bob", "claude")
	edited := func(words string) string { return strings.Replace(healthSkill, "Start it.", words, 1) }
	bob.Claude.Write("health/SKILL.md", edited("Start it slowly."))
	bob.Sync()
	e.Claude.Write("health/SKILL.md", edited("Start it from the staging box."))
	e.Claude.Write("health/notes.md", "Mine alone.\n")
	e.Sync()
	wantNames(t, "the conflicts", e.Status().Conflicted(), "health")
	e.model.On("mediate", func(q tutor.Question) any {
		wantText(t, q.Frame("second-change"), "+1. Start it from the staging box.")
		return tutor.Object{"reason": "Both hold.", "action": "combine", "description": "", "edits": []tutor.Object{tutor.Edit("slowly.", "slowly, from the staging box.")}}
	})
	e.MustRun("evolve", "run")
	wantNoTrace(t, e.store, "staging box")
	e.MustRun("evolve", "approve", e.proposal().ID)
	wantEqual(t, "the conflicts", len(e.Status().Conflicts), 0)
	relay(e.Machine, bob)
	for _, m := range []*rig.Machine{e.Machine, bob} {
		m.Claude.Want("health/SKILL.md", edited("Start it slowly, from the staging box."))
		m.Claude.Want("health/notes.md", "Mine alone.\n")
	}
	wantTrace(t, e.State.Sub("discarded"), "Start it from the staging box.")
}

func TestAMergeThatDropsASentenceNeedsAPerson(t *testing.T) {
	t.Parallel()
	for line, why := range map[string]string{"Never do it alone.": "drops a warning", "Fridays are frozen.": `may lose \"Fridays are frozen\"`} {
		e, _, _ := withTwins(t)
		e.Claude.Remove("app-deploy/scripts")
		e.Claude.Write("app-deploy/SKILL.md", rig.SkillAbout("app-deploy", "deploying")+"\n"+line+"\n")
		e.model.On("merge", func(q tutor.Question) any { return tutor.With(tutor.Answer(q), tutor.Object{"edits": []int{}}) })
		wantText(t, e.MustRun("evolve", "run", "--json"), `"status": "held"`, why)
	}
}

func TestAMergeThatWaitsTakesNothingThatWasPurgedOrMadePrivate(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"purge", "private"} {
		e, kept, other := withTwins(t)
		e.Claude.Write("app-deploy/SKILL.md", other+"Hartley.\n")
		e.Claude.Write("deploy-app/SKILL.md", kept+"Then tell all the others as well.\n")
		if command == "purge" {
			e.MustRun("skills", "push")
		}
		e.MustRun("evolve", "run", "--group")
		p := e.proposal()
		e.MustRun("skills", command, "app-deploy")
		wantText(t, e.Fail("evolve", "approve", p.ID), "was not published")
		e.MustRun("skills", "push")
		wantNoTrace(t, e.store, "Hartley")
	}
}
