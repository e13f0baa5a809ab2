//go:build linux

package e2e

import (
	"fmt"
	"sync"
	"testing"

	"skillclaw/test/rig"
)

func TestSimultaneousPushesAllArrive(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		var names []string
		for round := range 10 {
			var pushes sync.WaitGroup
			for _, m := range []*rig.Machine{ann, bob} {
				name := fmt.Sprintf("%s-%d", m.Name, round)
				names = append(names, name)
				m.Claude.Add(name)
				pushes.Go(func() {
					if err := m.Run("skills", "push").Err; err != nil {
						t.Error(err)
					}
				})
			}
			pushes.Wait()
		}

		relay(ann, bob)
		ann.Sync()
		for _, m := range []*rig.Machine{ann, bob} {
			wantCatalog(t, m.Codex, names...)
			for name, skill := range m.List() {
				wantEqual(t, "the version of "+name, skill.Version, 1)
			}
			wantCalm(t, m)
		}
	})
}

func TestANewMemberGetsSkillsWithTheirHistory(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		ann := member(t, mode, store, "ann", "claude", "codex")
		first := seed(ann, "deploy")
		second := ann.Claude.Edit("deploy", 3, "A second version.")
		ann.Sync()
		ann.Stop()

		bob := member(t, mode, store, "bob", "claude")
		bob.Sync()
		bob.Claude.Want("deploy/SKILL.md", second)
		wantVersions(t, bob, "deploy", 2)
		bob.MustRun("skills", "rollback", "deploy", "1")
		bob.Claude.Want("deploy/SKILL.md", first)
	})
}

func TestAPullKeepsLocalWork(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		ann := member(t, mode, store, "ann", "claude")
		for _, name := range []string{"theirs", "same", "differs", "edited"} {
			ann.Claude.Add(name)
		}
		ann.Sync()

		bob := rig.NewMachine(t, "bob", "claude", "codex")
		bob.Claude.Add("local-only")
		bob.Claude.Add("same")
		bob.Claude.Add("differs")
		differs := bob.Claude.Edit("differs", 3, "Bob's own way.")
		local := bob.Claude.Snapshot()
		bob.Join(store, "team")
		bob.Mount(mode)
		bob.MustRun("skills", "pull")
		bob.Stop()
		edited := bob.Claude.Edit("edited", 5, "Not yet sent.")

		bob.MustRun("skills", "pull")
		bob.Claude.WantFiles(local)
		bob.Claude.Want("edited/SKILL.md", edited)
		bob.Claude.Want("theirs/SKILL.md", rig.Skill("theirs"))
		bob.Claude.Want("differs/SKILL.md", differs)
		bob.Codex.Want("differs/SKILL.md", rig.Skill("differs"))
		wantConflicts(t, bob, "differs")
		wantSpace(t, bob, "same", "group")
		wantSpace(t, bob, "local-only", "personal")
		wantNoTrace(t, store, "local-only", "own way")
	})
}

func TestUnrelatedSkillsWithOneNameBothSurvive(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		hers, his := rig.SkillAbout("search", "the web"), rig.SkillAbout("search", "the code")
		bob.Stop()
		bob.Claude.Write("search/SKILL.md", his)
		ann.Claude.Write("search/SKILL.md", hers)
		ann.Sync()
		bob.Mount(mode)
		relay(bob, ann)

		ann.Claude.Want("search/SKILL.md", hers)
		bob.Claude.Want("search/SKILL.md", his)
		wantConflicts(t, bob, "search")

		bob.MustRun("skills", "resolve", "search", "--keep", "both", "--as", "code-search")
		relay(bob, ann)
		for _, folder := range []rig.Dir{bob.Claude, bob.Codex} {
			folder.Want("search/SKILL.md", hers)
			wantText(t, folder.Read("code-search/SKILL.md"), step(his, 1), step(his, rig.Steps))
		}
		ann.Claude.Want("search/SKILL.md", hers)
		wantCalm(t, bob)
	})
}

func TestAnEditFollowsARename(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		share(ann, bob, "renamed-first")
		share(ann, bob, "edited-first")
		bob.Stop()

		ann.Claude.Rename("renamed-first", "release")
		release := bob.Claude.Edit("renamed-first", 3, "Bob's step.")
		audit := ann.Claude.Edit("edited-first", 3, "Ann's step.")
		bob.Claude.Rename("edited-first", "audit")
		ann.Sync()
		bob.Mount(mode)
		relay(bob, ann)

		for _, m := range []*rig.Machine{ann, bob} {
			for _, folder := range []rig.Dir{m.Claude, m.Codex} {
				wantCatalog(t, folder, "audit", "release")
				folder.Want("release/SKILL.md", release)
				folder.Want("audit/SKILL.md", audit)
			}
			wantCalm(t, m)
		}
	})
}

func TestAnEditAgainstARemovalIsAConflict(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		share(ann, bob, "deploy")
		bob.Stop()
		edited := bob.Claude.Edit("deploy", 3, "Bob still needs this.")
		ann.MustRun("skills", "remove", "deploy")
		ann.Sync()

		bob.Mount(mode)
		relay(bob, ann)
		wantConflicts(t, bob, "deploy")
		bob.Claude.Want("deploy/SKILL.md", edited)
		wantCatalog(t, ann.Claude)

		bob.MustRun("skills", "resolve", "deploy", "--keep", "mine")
		relay(bob, ann)
		ann.Claude.Want("deploy/SKILL.md", edited)
		wantCalm(t, bob)
	})
}

func TestARemovalIsForEveryoneAndAnyoneCanUndoIt(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		text := share(ann, bob, "deploy")

		ann.MustRun("skills", "remove", "deploy")
		bob.Claude.AwaitNo("deploy")
		bob.MustRun("skills", "restore", "deploy")
		ann.Claude.Await("deploy/SKILL.md", text)
	})
}

func TestRemovingAPrivateVersionOfAGroupSkillCanBeUndone(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		shared := share(ann, bob, "deploy")
		ann.MustRun("skills", "private", "deploy")
		hers := ann.Claude.Edit("deploy", 3, "A month of private work.")

		ann.MustRun("skills", "remove", "deploy")
		ann.Claude.Want("deploy/SKILL.md", shared)
		ann.MustRun("skills", "restore", "deploy")
		relay(ann, bob)
		ann.Claude.Want("deploy/SKILL.md", hers)
		bob.Claude.Want("deploy/SKILL.md", shared)
		wantNoTrace(t, store, "private work")
	})
}
