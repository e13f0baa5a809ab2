//go:build linux

package e2e

import (
	"testing"

	"skillclaw/test/fake/oss"
	"skillclaw/test/rig"
)

// leak is a secret that no check for credentials would know.
const leak = "The door code is purple-otter-seventeen."

func wantErased(t *testing.T, store rig.Dir, text string, machines ...*rig.Machine) {
	t.Helper()
	for _, m := range machines {
		m.Sync()
		wantNoTrace(t, m.Home, text)
		wantCalm(t, m)
	}
	wantNoTrace(t, store, text)
}

func TestAPurgedVersionLeavesTheStoreAndEveryCache(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		away := member(t, mode, store, "away", "claude")
		ann.Claude.Write("deploy/run.sh", "echo kept\n")
		first := share(ann, bob, "deploy")
		ann.Stop() // so that the two saves are one version
		ann.Claude.Write("deploy/dump.bin", noise(1<<20)+leak)
		ann.Claude.Edit("deploy", 1, leak)
		ann.Mount(mode)
		relay(ann, bob)
		away.Sync()
		away.Stop()
		ann.Claude.Remove("deploy/dump.bin")
		last := ann.Claude.Edit("deploy", 1, "Ask for the door code.")
		relay(ann, bob)
		wantTrace(t, bob.State, leak)

		wantText(t, bob.MustRun("skills", "purge", "deploy", "2"), "Erased 2 files", "run.sh")
		wantNoTrace(t, store, leak)
		late := member(t, mode, store, "late", "claude")
		wantErased(t, store, leak, ann, bob, away, late)
		for _, m := range []*rig.Machine{ann, bob, away, late} {
			m.Claude.Want("deploy/SKILL.md", last)
			m.Claude.Want("deploy/run.sh", "echo kept\n")
			wantVersions(t, m, "deploy", 3)
			wantEqual(t, "version 1", m.MustRun("skills", "show", "deploy", "1"), first)
			wantText(t, m.Fail("skills", "rollback", "deploy", "2"), "purged")
		}
	})
}

func TestPurgingTheLatestVersionFallsBackAndKeepsAnEditMadeMeanwhile(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		first := share(ann, bob, "deploy")
		ann.Claude.Edit("deploy", 1, leak)
		relay(ann, bob)
		bob.Stop()
		bob.Claude.Edit("deploy", 9, "Written offline.")

		wantText(t, ann.MustRun("skills", "purge", "deploy", "2"), "as version 1")
		ann.Claude.Want("deploy/SKILL.md", first)
		bob.Mount(mode)
		relay(bob, ann)
		ann.Claude.Want("deploy/SKILL.md", rig.WithStep(first, 9, "Written offline."))
		wantErased(t, store, leak, ann)
	})
}

func TestPurgingAWholeSkillReachesItsOldNameAndItsPersonalOriginal(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		ann := rig.NewMachine(t, "ann", "claude", "codex")
		ann.Claude.Write("diary/SKILL.md", rig.WithStep(rig.Skill("diary"), 1, leak))
		ann.Join(store, "team")
		ann.Mount(mode)
		bob := member(t, mode, store, "bob", "claude", "codex")
		ann.MustRun("skills", "push", "diary")
		other := share(ann, bob, "other")
		bob.Claude.Rename("diary", "journal")
		relay(bob, ann)

		wantText(t, bob.MustRun("skills", "purge", "journal"), "removed")
		late := member(t, mode, store, "late", "claude")
		wantErased(t, store, leak, ann, bob, late)
		for _, m := range []*rig.Machine{ann, bob, late} {
			wantLibrary(t, m, "other")
			m.Claude.Want("other/SKILL.md", other)
			m.MustRun("skills", "list", "--all")
			m.Fail("skills", "restore", "journal")
		}
	})
}

func TestPurgingASkillMadePrivateTooLateKeepsTheOwnersCopy(t *testing.T) {
	t.Parallel()
	ann, bob, store := team(t, rig.Plain)
	text := share(ann, bob, "diary")
	ann.MustRun("skills", "private", "diary")
	ann.MustRun("skills", "purge", "diary")
	wantErased(t, store, step(text, 1), bob)
	ann.Sync()
	ann.Codex.Want("diary/SKILL.md", text)
	wantEqual(t, "the private copy", ann.MustRun("skills", "show", "diary"), text)
}

func TestAPurgeNamesOtherVersionsWithTheSameCredential(t *testing.T) {
	t.Parallel()
	m := solo(t, rig.Plain)
	seed(m, "deploy")
	for i, words := range []string{token, "Still " + token} {
		m.Claude.Edit("deploy", 1+i, words)
		m.Sync()
	}
	wantText(t, m.MustRun("skills", "purge", "deploy", "2"), "still in version 3")
	m.MustRun("skills", "purge", "deploy", "3")
	wantErased(t, m.State, token, m)
	wantText(t, m.Fail("skills", "purge", "deploy", "1"), "nothing was erased")
}

func TestAPurgeIsDoneAgainAfterARestoredBackup(t *testing.T) {
	t.Parallel()
	ann, bob, store := team(t, rig.Plain)
	first := share(ann, bob, "deploy")
	ann.Claude.Edit("deploy", 1, leak)
	ann.Sync()
	ann.Sh(store, "cp -a team backup")
	ann.MustRun("skills", "purge", "deploy", "2")
	bob.Sync()
	ann.Stop()
	bob.Stop()
	ann.Sh(store, "rm -r team; mv backup team")
	wantErased(t, store, leak, ann, bob)
	bob.Claude.Want("deploy/SKILL.md", first)
}

func TestAPurgeErasesAVersionedBucketsOldObjects(t *testing.T) {
	t.Parallel()
	service := oss.Start(t)
	service.SetVersioning(oss.Enabled)
	ann := bucket{service.Server, "oss"}.member(t, "ann")
	seed(ann, "deploy")
	ann.Claude.Edit("deploy", 1, leak)
	ann.Sync()
	wantEqual(t, "objects of the mirror's copy", service.Versions("team/skills/deploy/versions/v2/"), 2)
	ann.MustRun("skills", "purge", "deploy", "2")
	wantEqual(t, "versions of the commit", service.Versions("team/log/00000000000000000002"), 1)
	wantEqual(t, "objects of the mirror's copy", service.Versions("team/skills/deploy/versions/v2/"), 0)
	wantEqual(t, "versions of the mirror's file", service.Versions("team/skills/deploy/SKILL.md"), 1)
}

func TestAnEditorThatWasOpenOnAPurgedVersionDoesNotBringItBack(t *testing.T) {
	t.Parallel()
	ann, bob, store := team(t, rig.Plain)
	share(ann, bob, "deploy")
	buffer := ann.Claude.Edit("deploy", 1, leak)
	relay(ann, bob)
	ann.MustRun("skills", "purge", "deploy", "2")
	wantErased(t, store, leak, ann, bob)

	fresh := bob.Codex.Edit("deploy", 5, "From an editor opened since.")
	bob.Sync()
	bob.Claude.Write("deploy/SKILL.md", rig.WithStep(buffer, 9, "From the open editor."))
	relay(bob, ann)
	wantConflicts(t, bob, "deploy")
	ann.Claude.Want("deploy/SKILL.md", fresh)
	wantNoTrace(t, store, leak)
}
