//go:build agents && linux

package agents

import (
	"maps"
	"slices"
	"testing"

	"skillclaw/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m, rig.LoopbackOnly) }

func TestAgentsListASkillSavedInAnotherFolder(t *testing.T) {
	rig.NeedTools(t, "vim")
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m, agents := newMachine(t)
		m.Mount(mode)

		var saved []string
		for i, reader := range agents {
			author := agents[(i+1)%len(agents)]
			name := author.name + "-to-" + reader.name
			text := saveWithVim(t, m, author.skills, name)
			saved = append(saved, name)

			reader.skills.Await(name+"/SKILL.md", text)
			if !lists(reader.run(t, m), name) {
				t.Errorf("%s did not list %s", reader.name, name)
			}
		}

		// What the agents wrote at their first start stays where they put it.
		m.Sync()
		for _, a := range agents {
			a.wantOwnFiles(t)
		}
		slices.Sort(saved)
		if library := slices.Sorted(maps.Keys(m.List())); !slices.Equal(library, saved) {
			t.Errorf("the library holds %v, want only %v", library, saved)
		}
		if names := m.Claude.Names(); !slices.Equal(names, saved) {
			t.Errorf("%s holds %v, want only %v", m.Claude.Path, names, saved)
		}
		if status := m.Status(); len(status.Conflicts)+len(status.Problems) > 0 {
			t.Errorf("status reports trouble: %+v", status)
		}
	})
}

// The control: if this fails too, the fault is in how we run the agents.
func TestAgentsListOnlyTheirOwnFolderWithoutUs(t *testing.T) {
	t.Parallel()
	rig.NeedTools(t, "vim")
	m, agents := newMachine(t)
	for i, a := range agents {
		other := agents[(i+1)%len(agents)]
		own, foreign := "for-"+a.name, "not-for-"+a.name
		saveWithVim(t, m, a.skills, own)
		saveWithVim(t, m, other.skills, foreign)

		sent := a.run(t, m)
		a.wantOwnFiles(t)
		if !lists(sent, own) {
			t.Errorf("%s did not list a skill in its own folder", a.name)
		}
		if lists(sent, foreign) {
			t.Errorf("%s reads %s's folder by itself", a.name, other.name)
		}
	}
}

// saveWithVim writes a new skill as a person would, and returns its text. The
// second save is the one that moves the file aside as a backup.
func saveWithVim(t *testing.T, m *rig.Machine, folder rig.Dir, name string) string {
	t.Helper()
	text := rig.Skill(name)
	m.Home.Write("draft", text)
	rig.Check(t, m.Exec("vim", "-N", "-u", "NONE", "-i", "NONE", "-es",
		"-c", "set backupskip= backupcopy=no updatecount=200", // as outside /tmp, and on a terminal
		"-c", "read ~/draft", "-c", "write", "-c", "wq",
		folder.Mkdir(name).Join("SKILL.md")).Err)
	folder.Want(name+"/SKILL.md", text)
	return text
}
