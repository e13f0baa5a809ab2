//go:build linux

package e2e

import (
	"testing"

	"skillclaw/test/rig"
)

func TestAMovedFolderIsARenameHoweverMuchIsRewritten(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		share(ann, bob, "deploy")
		ann.Stop() // so that the move and the edit are seen together
		ann.Claude.Rename("deploy", "ship")
		text := ann.Claude.Add("ship")
		ann.Mount(mode)
		bob.Claude.Await("ship/SKILL.md", text)
		awaitUnlisted(t, bob.Claude, "deploy")

		bob.MustRun("skills", "restore", "deploy")
		ann.Claude.Await("deploy/SKILL.md", rig.Skill("deploy"))
		ann.Claude.Want("ship/SKILL.md", text)
	})
}

func TestANewSkillFromTheSameTemplateIsNotARename(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		ann.Claude.Write("one/run.sh", "echo one\n")
		ann.Claude.Write("one/SKILL.md", rig.SkillAbout("one", "template"))
		bob.Claude.Await("one/run.sh", "echo one\n")
		ann.Claude.Remove("one")
		ann.Claude.Write("two/SKILL.md", rig.SkillAbout("two", "template"))
		ann.Sync()
		bob.Sync()
		wantCatalog(t, bob.Claude, "one", "two")
	})
}

func TestAShortPersonalSkillStaysPersonalUnderANewNameAndHeading(t *testing.T) {
	short := func(name, body string) string {
		return "---\nname: " + name + "\ndescription: A test skill\n---\n# " + name + "\n" + body + "\n"
	}
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		ann := rig.NewMachine(t, "ann", "claude")
		ann.Claude.Write("salary-negotiation/SKILL.md", short("salary-negotiation", "Ask for ten percent more."))
		ann.Join(store, "team")
		ann.Mount(mode)
		ann.Claude.Write("next-review/SKILL.md", short("next-review", "Ask for ten percent more."))
		ann.Claude.Write("lint/SKILL.md", short("lint", "Run it."))
		ann.Sync()
		wantTrace(t, store, "Run it.")
		wantNoTrace(t, store, "ten percent")
	})
}

func TestARenameCanBeTakenBack(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		text := seed(m, "first")
		for _, names := range [][2]string{{"first", "second"}, {"second", "first"}} {
			m.Sh(m.Claude, "mv "+names[0]+" "+names[1])
			m.Sync()
			wantLibrary(t, m, names[1])
			m.Codex.Want(names[1]+"/SKILL.md", text)
		}
		wantCalm(t, m)
	})
}
