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
