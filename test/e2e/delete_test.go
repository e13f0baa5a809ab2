//go:build linux

package e2e

import (
	"testing"
	"time"

	"skillclaw/test/rig"
)

func TestEmptyingAFolderHidesSkillsThereOnly(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		ann.Claude.Write("deploy/references/notes.md", "Notes.\n")
		ann.Claude.Add("review")
		share(ann, bob, "deploy")
		deploy := ann.Claude.Sub("deploy").Snapshot()

		ann.Sh(ann.Claude, "rm -rf ./*")
		relay(ann, bob)
		wantCatalog(t, ann.Claude)
		for _, folder := range []rig.Dir{ann.Codex, bob.Claude} {
			wantCatalog(t, folder, "deploy", "review")
			folder.Sub("deploy").WantTree(deploy)
		}

		// Neither an update nor a restart brings them back.
		bob.Claude.Edit("review", 3, "Bob's step.")
		bob.Sync()
		ann.Stop()
		ann.Mount(mode)
		ann.Sync()
		wantCatalog(t, ann.Claude)
		wantCalm(t, ann)

		ann.MustRun("skills", "restore", "deploy")
		wantCatalog(t, ann.Claude, "deploy")
		ann.Claude.Sub("deploy").WantTree(deploy)
	})
}

func TestLosingAWholeFolderDeletesNothingElsewhere(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		text := seed(m, "deploy")
		m.Stop()
		m.Home.Remove(".claude/skills")

		m.Mount(mode)
		m.Sync()
		m.Codex.Want("deploy/SKILL.md", text)
		wantLibrary(t, m, "deploy")
	})
}

func TestADeletedFileWaitsInCaseTheSkillFollows(t *testing.T) {
	const grace = 30 * time.Second
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude", "codex")
		for _, name := range []string{"pruned", "erased"} {
			m.Claude.Add(name)
			m.Claude.Write(name+"/notes.md", name)
		}
		m.Mount(mode)

		m.Claude.Remove("erased/notes.md")
		m.Claude.Remove("pruned/notes.md")
		rig.Consistently(t, 2*quiet, func() error { return m.Codex.Holds("pruned/notes.md", "pruned") })
		m.Claude.Remove("erased") // it was the start of a slow rm -rf

		rig.Within(t, grace+rig.Patience, func() error { return m.Codex.Lacks("pruned/notes.md") })
		m.Sync()
		wantVersions(t, m, "pruned", 2)
		wantVersions(t, m, "erased", 1)
		m.Codex.Want("erased/notes.md", "erased")
	})
}

func TestAFileDeletedWithAnEditGoesAtOnce(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		m.Claude.Write("deploy/references/old.md", "Out of date.\n")
		seed(m, "deploy")

		m.Claude.Remove("deploy/references")
		text := m.Claude.Edit("deploy", 3, "No need for references.")
		m.Sync()
		m.Codex.Want("deploy/SKILL.md", text)
		m.Codex.WantNo("deploy/references")
	})
}

func TestRestoreHiddenBringsBackEveryFoldersDeletedSkills(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		m.Claude.Add("review")
		seed(m, "deploy")
		before := m.Claude.Snapshot()
		seed(m, "retired")
		m.MustRun("skills", "remove", "retired")
		m.Claude.Remove("deploy")
		m.Codex.Remove("review")
		m.Sync()
		wantCatalog(t, m.Claude, "review")
		wantCatalog(t, m.Codex, "deploy")

		wantText(t, m.MustRun("skills", "restore", "--hidden"), "2 skills")
		m.Claude.WantTree(before)
		m.Codex.WantTree(before)
		wantCalm(t, m)
	})
}

func TestAHiddenSkillThatPartlyReturnsDeletesNothingAtOnce(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		ann.Claude.Write("deploy/run.sh", "echo\n")
		text := share(ann, bob, "deploy")
		whole := rig.Tree{"deploy/SKILL.md": {Data: text}, "deploy/run.sh": {Data: "echo\n"}}
		ann.Claude.Remove("deploy")
		ann.Sync()

		ann.Claude.Write("deploy/SKILL.md", text)
		relay(ann, bob)
		wantSkills(t, ann.Codex, whole)
		wantSkills(t, bob.Claude, whole)
		wantVersions(t, bob, "deploy", 1)
	})
}

// hideThenRename has Ann delete deploy from Claude Code's folder, and Bob rename it to ship.
func hideThenRename(ann, bob *rig.Machine) {
	share(ann, bob, "deploy")
	ann.Claude.Remove("deploy")
	ann.Sync()
	bob.Claude.Rename("deploy", "ship")
	relay(bob, ann)
}

func TestAHiddenSkillThatIsRenamedFreesItsOldName(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		hideThenRename(ann, bob)

		text := rig.SkillAbout("deploy", "a new way")
		ann.Claude.Write("deploy/SKILL.md", text)
		relay(ann, bob)
		wantSkills(t, bob.Claude, rig.Tree{"deploy/SKILL.md": {Data: text}, "ship/SKILL.md": {Data: rig.Skill("deploy")}})
		wantCatalog(t, ann.Claude, "deploy")
		wantCalm(t, ann)
	})
}

func TestAHiddenSkillNeverClaimsTheNextSkillOfItsOldName(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		hideThenRename(ann, bob)
		text := rig.SkillAbout("deploy", "a new way")
		ann.Codex.Write("deploy/SKILL.md", text)
		ann.Sync()
		ann.MustRun("skills", "private", "deploy")
		ann.Claude.Want("deploy/SKILL.md", text)

		bob.Claude.Rename("ship", "release")
		relay(bob, ann)
		edited := ann.Claude.Edit("deploy", 3, "My private note.")
		ann.Sync()
		ann.Codex.Want("deploy/SKILL.md", edited)

		bob.MustRun("skills", "remove", "release")
		relay(bob, ann)
		for _, folder := range []rig.Dir{ann.Claude, ann.Codex} {
			wantSkills(t, folder, rig.Tree{"deploy/SKILL.md": {Data: edited}})
		}
		wantWithheld(t, ann, store, "My private note.")
	})
}

func TestADeletedFileIsSentWithNoDaemon(t *testing.T) {
	t.Parallel()
	ann, bob, _ := team(t, rig.Plain)
	ann.Claude.Write("deploy/notes.txt", "To be deleted.")
	share(ann, bob, "deploy")
	ann.Stop()
	ann.Claude.Remove("deploy/notes.txt")
	relay(ann, bob)
	bob.Claude.WantNo("deploy/notes.txt")
}
