//go:build linux

package e2e

import (
	"strings"
	"testing"

	"skillclaw/test/rig"
)

func TestJoiningPublishesNothingPrivate(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		ann := rig.NewMachine(t, "ann", "claude", "codex")
		diary := ann.Claude.Add("diary")
		ann.Mount(mode)
		taxes := seed(ann, "taxes")
		ann.Stop()
		health := ann.Codex.Add("health") // no daemon has seen it yet
		ann.Join(store, "team")
		ann.Mount(mode)

		// What comes of a private skill is private too.
		ann.Claude.Edit("health", 3, "Edited after joining.")
		ann.Claude.Rename("diary", "journal")
		ann.Claude.Write("finances/SKILL.md", rig.WithStep(taxes, 3, "A copy with a change."))
		ann.Sync()
		wantCatalog(t, ann.Codex, "finances", "health", "journal", "taxes")

		// As is whatever a folder holds when it is first mounted.
		extra := ann.Home.Mkdir("extra")
		letters := extra.Add("letters")
		ann.Mount(mode, extra.Path)

		public := seed(ann, "deploy")
		wantTrace(t, store, step(public, 1)) // so the search below can find things
		wantNoTrace(t, store, "diary", "journal", "taxes", "finances", "health", "letters",
			step(diary, 1), step(taxes, 1), step(health, 1), step(letters, 1))
		for name, skill := range ann.List() {
			wantEqual(t, "whether "+name+" is the group's", skill.Space == "group", name == "deploy")
		}
	})
}

func TestSwitchingGroupsCarriesNothingOver(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		oldStore, newStore := rig.TempDir(t), rig.TempDir(t)
		ann := member(t, mode, oldStore.Sub("share"), "ann", "claude", "codex")
		sent := seed(ann, "payroll")
		oldStore.Rename("share", "unreachable")
		unsent := ann.Claude.Add("roadmap")
		ann.Codex.Await("roadmap/SKILL.md", unsent)
		ann.Stop()
		ann.Claude.Edit("payroll", 3, "Edited between jobs.")

		ann.Join(newStore, "next")
		ann.Mount(mode)
		ann.Claude.Edit("roadmap", 3, "Edited in the new job.")
		fresh := seed(ann, "deploy")
		wantTrace(t, newStore, step(fresh, 1))
		wantNoTrace(t, newStore, "payroll", "roadmap", step(sent, 1), step(unsent, 1))
		wantCatalog(t, ann.Claude, "deploy", "payroll", "roadmap")
	})
}

// token is made up, and in two parts so that no scanner stops at this file.
const token = "ghp_" + "R7kQm2Xv9LbT4wNc8ZpH3sYd6FgJ1aUe5WoK"

func TestACredentialStaysOnItsMachine(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		good := share(ann, bob, "deploy")

		leaky := ann.Claude.Edit("deploy", 3, "Log in with "+token)
		ann.Claude.Write("fetch/run.sh", "#!/bin/sh\nexport GH_TOKEN="+token+"\n")
		ann.Claude.Add("fetch")
		relay(ann, bob)
		awaitProblem(t, ann, ann.Claude.Join("deploy/SKILL.md"), `line 7\b`)
		awaitProblem(t, ann, ann.Claude.Join("fetch/run.sh"), `line 2\b`)
		ann.Codex.Want("deploy/SKILL.md", leaky)
		bob.Claude.Want("deploy/SKILL.md", good)
		wantNoText(t, ann.MustRun("status")+ann.MustRun("logs"), token)

		// Taking it out again sends the result, and not the history.
		fixed := ann.Claude.Edit("deploy", 3, "Log in with your own token.")
		relay(ann, bob)
		bob.Claude.Want("deploy/SKILL.md", fixed)
		wantNoTrace(t, store, token)

		ann.MustRun("skills", "accept", "fetch")
		relay(ann, bob)
		wantText(t, bob.Claude.Read("fetch/run.sh"), token)
		wantCalm(t, ann)

		// Acceptance is of that content, not of the skill.
		const another = "ghp_" + "Bq4Ht8Vn2Mx6Kc9Wd3Lz7Sf1Yj5Pg0RaEuTi"
		ann.Claude.Edit("fetch", 3, "Or use "+another)
		ann.Sync()
		wantNoTrace(t, store, another)
	})
}

func TestAnExampleCredentialIsShared(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		text := rig.WithStep(rig.Skill("database"), 3, "Connect to postgresql://user:pass@localhost:5432/app")
		ann.Claude.Write("database/SKILL.md", text)
		relay(ann, bob)
		bob.Claude.Want("database/SKILL.md", text)
		wantCalm(t, ann)
	})
}

func TestPushSharesPersonalSkillsButNotPrivateOnes(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		bob := member(t, mode, store, "bob", "claude")
		ann := rig.NewMachine(t, "ann", "claude", "codex")
		for _, name := range []string{"deploy", "review", "diary"} {
			ann.Claude.Add(name)
		}
		ann.Join(store, "team")
		ann.Mount(mode)
		ann.MustRun("skills", "private", "diary")
		marked := strings.Replace(rig.Skill("marked"), "---\n", "---\nprivate: true\n", 1)
		ann.Claude.Write("marked/SKILL.md", marked)
		relay(ann, bob)
		ann.Codex.Want("marked/SKILL.md", marked)
		wantCatalog(t, bob.Claude)

		ann.MustRun("skills", "push", "deploy")
		bob.Sync()
		wantCatalog(t, bob.Claude, "deploy")

		ann.MustRun("skills", "push")
		wantText(t, ann.Fail("skills", "push", "diary"), "private")
		bob.Sync()
		wantCatalog(t, bob.Claude, "deploy", "review")
		wantNoTrace(t, store, "diary", step(marked, 1))

		ann.MustRun("skills", "private", "diary", "--off")
		ann.MustRun("skills", "push", "diary")
		bob.Sync()
		wantCatalog(t, bob.Claude, "deploy", "diary", "review")
	})
}

func TestNewSkillsCanBeHeldUntilPushed(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		ann := rig.NewMachine(t, "ann", "claude", "codex")
		ann.Join(store, "team")
		ann.MustRun("config", "sharing.new_skills", "hold")
		ann.Mount(mode)

		text := seed(ann, "draft")
		wantSpace(t, ann, "draft", "personal")
		wantNoTrace(t, store, step(text, 1))

		ann.MustRun("skills", "push", "draft")
		wantSpace(t, ann, "draft", "group")
		wantTrace(t, store, step(text, 1))
	})
}
