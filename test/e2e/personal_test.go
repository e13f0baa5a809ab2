//go:build linux

package e2e

import (
	"testing"

	"skillclaw/test/fake/front"
	"skillclaw/test/rig"
)

func TestAPersonalStoreSpansDevicesBesideAGroup(t *testing.T) {
	t.Parallel()
	own, store := onS3(t), rig.TempDir(t)
	device := func(name string) *rig.Machine {
		m := rig.NewMachine(t, name, "claude", "codex")
		m.Join(store, "team")
		m.UseBucket("personal", own.Server)
		return m
	}
	laptop, desktop := device("laptop"), device("desktop")
	diary := laptop.Claude.Add("diary")
	laptop.Mount(rig.Plain)
	desktop.Mount(rig.Plain)
	desktop.Codex.Await("diary/SKILL.md", diary)
	wantSpace(t, desktop, "diary", "personal")
	laptop.Codex.Await("diary/SKILL.md", desktop.Claude.Edit("diary", 1, "From the other desk."))

	// A copy is as personal here as where it was written, and an outage holds up neither folders nor the group.
	own.Set(front.Faults{Down: true})
	desktop.Claude.Write("copy/SKILL.md", diary)
	desktop.Codex.Await("copy/SKILL.md", diary)
	laptop.Claude.Await("shared/SKILL.md", desktop.Claude.Add("shared"))
	desktop.MustRun("skills", "rollback", "diary", "1")
	own.Set(front.Faults{})
	laptop.Claude.Await("diary/SKILL.md", diary)
	wantWithheld(t, desktop, store, step(diary, 2))
}

func TestPersonalHistoryMovesToAStoreWithoutItsCredentials(t *testing.T) {
	t.Parallel()
	own := rig.TempDir(t)
	laptop, desktop := solo(t, rig.Plain), solo(t, rig.Plain)
	first := seed(laptop, "notes")
	laptop.Claude.Edit("notes", 1, "Use "+token)
	laptop.Sync()
	last := laptop.Claude.Edit("notes", 1, "Use the vault.")
	laptop.Claude.Write("keys/SKILL.md", rig.WithStep(rig.Skill("keys"), 1, token))
	desktop.Claude.Write("notes/SKILL.md", first) // an old copy
	seed(desktop, "hobby")
	for _, m := range []*rig.Machine{laptop, desktop} {
		m.Sync()
		m.Stop()
		m.MustRun("config", "personal.local_root", own.Path)
		m.Mount(rig.Plain)
		m.Sync()
	}
	laptop.Sync()

	wantLibrary(t, laptop, "notes", "keys", "hobby")
	wantLibrary(t, desktop, "notes", "hobby")
	desktop.Codex.Want("notes/SKILL.md", last)
	wantEqual(t, "version 1", desktop.MustRun("skills", "show", "notes", "1"), first)
	wantCalm(t, desktop)
	wantNoTrace(t, own, token)
	awaitProblem(t, laptop, "", "credential")
	laptop.MustRun("skills", "accept", "keys")
	relay(laptop, desktop)
	wantLibrary(t, desktop, "notes", "keys", "hobby")
}

func TestThePersonalSpaceIsNotPutInTheGroupsStoreByAccident(t *testing.T) {
	t.Parallel()
	store := rig.TempDir(t)
	m := rig.NewMachine(t, "ann", "claude")
	m.Join(store, "team")
	m.MustRun("config", "personal.local_root", store.Path)
	wantText(t, m.Fail("mount", "--daemon"), "personal.group_id")
	m.MustRun("config", "personal.group_id", "team")
	wantText(t, m.Fail("mount", "--daemon"), "personal.group_id")
}

func TestThePersonalSpaceIsNotPutInTheLogOfAGroupThatWasLeft(t *testing.T) {
	t.Parallel()
	ann, bob, store := team(t, rig.Plain)
	share(ann, bob, "deploy")
	bob.MustRun("group", "leave")
	diary := seed(bob, "diary")
	bob.Stop()
	bob.MustRun("config", "personal.local_root", store.Path)
	bob.MustRun("config", "personal.group_id", "team")
	wantText(t, bob.Fail("skills", "sync"), "holds a group space")
	wantNoTrace(t, store, step(diary, 1))
}
