//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"skillclaw/test/rig"
)

func TestBrokenFrontMatterStaysInItsFolder(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		good := share(ann, bob, "deploy")

		broken := strings.Replace(good, "\n---\n", "\ntags: [never, closed\n---\n", 1)
		ann.Claude.Write("deploy/SKILL.md", broken)
		share(ann, bob, "review")
		awaitProblem(t, ann, ann.Claude.Join("deploy/SKILL.md"), `line [3-5]\b`)
		wantText(t, ann.MustRun("status"), "deploy/SKILL.md", "line ")
		ann.Codex.Want("deploy/SKILL.md", good)
		bob.Claude.Want("deploy/SKILL.md", good)

		// An update does not overwrite the unfinished work, and merges once it is mended.
		update := bob.Claude.Edit("deploy", 9, "Bob's step.")
		relay(bob, ann)
		ann.Claude.Want("deploy/SKILL.md", broken)
		ann.Codex.Want("deploy/SKILL.md", update)

		ann.Claude.Write("deploy/SKILL.md", strings.Replace(broken, "never, closed", "closed]", 1))
		relay(ann, bob)
		wantText(t, bob.Claude.Read("deploy/SKILL.md"), "tags: [closed]", "Bob's step.")
		wantCalm(t, ann)
	})
}

func TestAnUnreadableSkillFileIsNamedAndLeftAlone(t *testing.T) {
	texts := map[string]string{
		"empty":        "",
		"binary":       noise(500),
		"unterminated": "---\nname: unterminated\ndescription: It never ends.\n",
	}
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		for name, text := range texts {
			m.Claude.Write(name+"/SKILL.md", text)
		}
		seed(m, "deploy")
		for name, text := range texts {
			awaitProblem(t, m, m.Claude.Join(name+"/SKILL.md"), ".")
			m.Claude.Want(name+"/SKILL.md", text)
		}
		wantCatalog(t, m.Codex, "deploy")

		for name := range texts {
			m.Claude.Remove(name)
		}
		m.Sync()
		wantCalm(t, m)
	})
}

func TestASkillPastALimitIsRefusedByName(t *testing.T) {
	const line = "Sixteen bytes..\n"
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := rig.NewMachine(t, "ann", "claude", "codex")
		m.Claude.Write("long/SKILL.md", rig.Skill("long")+strings.Repeat(line, 60_000))
		tooLong := rig.Skill("too-long") + strings.Repeat(line, 1<<16)
		m.Claude.Write("too-long/SKILL.md", tooLong)
		m.Claude.Add("too-many")
		for i := range 5000 {
			m.Claude.Write(fmt.Sprintf("too-many/files/%d.txt", i), "")
		}
		// No one file is too big, only their sum. They are sparse, and so cost nothing.
		m.Claude.Add("too-big")
		for _, name := range []string{"too-big/a.bin", "too-big/b.bin"} {
			m.Claude.Write(name, "")
			rig.Check(t, os.Truncate(m.Claude.Join(name), 60<<20))
		}

		m.Mount(mode)
		wantCatalog(t, m.Codex, "long")
		awaitProblem(t, m, m.Claude.Join("too-long/SKILL.md"), `\b1 ?Mi?B`)
		awaitProblem(t, m, m.Claude.Join("too-many"), `\b5,?000\b`)
		awaitProblem(t, m, m.Claude.Join("too-big"), `\b100 ?Mi?B`)
		m.Claude.Want("too-long/SKILL.md", tooLong)
		wantEqual(t, "the number of files", len(m.Claude.Sub("too-many/files").Names()), 5000)
		wantEqual(t, "the size of a file", m.Claude.Stat("too-big/a.bin").Size(), 60<<20)
	})
}

func TestASkillThatOutgrowsALimitKeepsItsLastGoodVersion(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		good := seed(m, "deploy")
		dump := open(t, m.Claude.Join("deploy/dump.bin"), os.O_WRONLY|os.O_CREATE)
		rig.Check(t, errors.Join(dump.Truncate(101<<20), dump.Close()))
		edited := m.Claude.Edit("deploy", 3, "See the dump.")
		m.Sync()
		awaitProblem(t, m, m.Claude.Join("deploy"), `\b100 ?Mi?B`)
		m.Codex.Sub("deploy").WantTree(rig.Tree{"SKILL.md": {Data: good}})

		m.Claude.Remove("deploy/dump.bin")
		m.Sync()
		m.Codex.Want("deploy/SKILL.md", edited)
		wantCalm(t, m)
	})
}

func TestAFileInTheWayOfASkillIsKept(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		m.Codex.Write("deploy", "A loose file with a skill's name.\n")
		m.Claude.Add("deploy")
		seed(m, "review")
		m.Codex.Want("deploy", "A loose file with a skill's name.\n")
		wantText(t, m.MustRun("status"), "deploy")
	})
}

func TestAFileThatCannotBeReadIsNotTakenForDeleted(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, "ann", "claude", "codex")
	m.Claude.Add("deploy")
	m.Claude.Write("deploy/references/notes.md", "Notes.\n")
	if os.Geteuid() == 0 {
		m.RunAs(nobody) // root can read anything
	}
	m.Mount(rig.Plain)
	before := m.Codex.Snapshot()

	rig.Check(t, os.Chmod(m.Claude.Join("deploy/references"), 0))
	edited := m.Claude.Edit("deploy", 3, "An edit, so that no deletion would wait.")
	m.Sync()
	awaitProblem(t, m, m.Claude.Join("deploy"), "permission denied")
	m.Codex.WantTree(before)

	rig.Check(t, os.Chmod(m.Claude.Join("deploy/references"), 0o755))
	m.Sync()
	m.Codex.Want("deploy/SKILL.md", edited)
	m.Codex.Want("deploy/references/notes.md", "Notes.\n")
}
