//go:build linux

package e2e

import (
	"fmt"
	"testing"

	"skillclaw/test/rig"
)

// A traveller is a member who reaches the store through a link, and so can lose it alone.
type traveller struct {
	*rig.Machine
	links rig.Dir
}

func (m traveller) goOffline() { m.links.Rename("share", "away") }
func (m traveller) goOnline()  { m.links.Rename("away", "share") }

// travellingTeam starts two members of one group, of whom Ann can go offline.
func travellingTeam(t *testing.T, mode rig.Mode, agents ...string) (ann traveller, bob *rig.Machine) {
	t.Helper()
	store, links := rig.TempDir(t), rig.TempDir(t)
	links.Link("share", store.Path)
	return traveller{member(t, mode, links.Sub("share"), "ann", agents...), links}, member(t, mode, store, "bob", agents...)
}

func TestAnOfflineRenameLeavesATeammatesNamesakeAlone(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob := travellingTeam(t, mode, "claude", "codex")
		ann.goOffline()
		hers := rig.SkillAbout("draft", "billing")
		ann.Claude.Write("draft/SKILL.md", hers)
		ann.Codex.Await("draft/SKILL.md", hers)
		ann.Claude.Rename("draft", "billing")
		ann.Codex.Await("billing/SKILL.md", hers)
		his := seed(bob, "draft")

		ann.goOnline()
		relay(ann.Machine, bob)
		for _, m := range []*rig.Machine{ann.Machine, bob} {
			wantSkills(t, m.Claude, rig.Tree{"billing/SKILL.md": {Data: hers}, "draft/SKILL.md": {Data: his}})
			wantCalm(t, m)
		}
	})
}

func TestAnOfflineEditSurvivesAConflictWithARenamedSkill(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob := travellingTeam(t, mode, "claude", "codex")
		share(ann.Machine, bob, "deploy")
		ann.goOffline()
		hers := ann.Claude.Edit("deploy", 3, "Ann's step.")
		ann.Codex.Await("deploy/SKILL.md", hers)
		his := bob.Claude.Edit("deploy", 3, "Bob's step.")
		bob.Claude.Rename("deploy", "ship")
		bob.Sync()

		ann.goOnline()
		relay(ann.Machine, bob)
		wantConflicts(t, ann.Machine, "ship")
		wantTrace(t, ann.Claude, hers)
		wantSkills(t, ann.Codex, rig.Tree{"ship/SKILL.md": {Data: his}})
		wantSkills(t, bob.Claude, rig.Tree{"ship/SKILL.md": {Data: his}})
	})
}

func TestAnOfflineCategoryMoveMergesWithAnEdit(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob := travellingTeam(t, mode, "claude", "hermes")
		bob.Claude.Await("deploy/SKILL.md", ann.Hermes.Add("ops/deploy"))
		ann.Sync()
		ann.goOffline()
		ann.Hermes.Rename("ops/deploy", "infra/deploy")
		rig.Eventually(t, func() error {
			if status := ann.Status(); status.Unsent != 1 {
				return fmt.Errorf("the move is not waiting to be sent: %+v", status)
			}
			return nil
		})
		text := bob.Claude.Edit("deploy", 3, "Bob's step.")
		bob.Sync()

		ann.goOnline()
		relay(ann.Machine, bob)
		for _, m := range []*rig.Machine{ann.Machine, bob} {
			wantSkills(t, m.Hermes, rig.Tree{"infra/deploy/SKILL.md": {Data: text}})
			wantCalm(t, m)
		}
	})
}

// Ann undoes her own edit, trusting the history to keep it, but the group never takes the edit.
func TestUnsentVersionsThatTheGroupRejectsAreSaved(t *testing.T) {
	commands := map[string][]string{
		"removed":     {"skills", "remove", "deploy"},
		"rolled-back": {"skills", "rollback", "deploy", "1"},
	}
	eachInBothModes(t, commands, func(t *testing.T, mode rig.Mode, undo []string) {
		ann, bob := travellingTeam(t, mode, "claude", "codex")
		share(ann.Machine, bob, "deploy")
		ann.goOffline()
		hers := ann.Claude.Edit("deploy", 3, "A week of work.")
		ann.MustRun(undo...)
		wantVersions(t, ann.Machine, "deploy", 3)
		his := bob.Claude.Edit("deploy", 3, "Bob's step.")
		bob.Sync()

		ann.goOnline()
		relay(ann.Machine, bob)
		wantTrace(t, ann.State.Sub("discarded"), hers)
		ann.Codex.Want("deploy/SKILL.md", his)
		bob.Claude.Want("deploy/SKILL.md", his)
	})
}
