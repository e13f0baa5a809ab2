//go:build linux

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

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

func TestASkillMadePrivateWithNoDaemonIsNotSentFirst(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, _, store := team(t, mode)
		ann.Stop()
		text := ann.Claude.Add("diary")
		// A file that has only just changed is left for later, which would hide an early send.
		time.Sleep(quiet)
		ann.MustRun("skills", "private", "diary")

		ann.Mount(mode)
		wantWithheld(t, ann, store, "diary", step(text, 1))
		wantSpace(t, ann, "diary", "personal")
		ann.Codex.Want("diary/SKILL.md", text)
	})
}

func TestAnEditFromBeforeJoiningStaysPersonal(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		store := rig.TempDir(t)
		bob := member(t, mode, store, "bob", "claude", "codex")
		upstream := seed(bob, "pdf")
		ann := solo(t, mode)
		seed(ann, "pdf")
		ann.Stop()
		edited := ann.Claude.Edit("pdf", 3, "My private note.")

		ann.Join(store, "team")
		ann.Mount(mode)
		wantWithheld(t, ann, store, "My private note.")
		bob.Sync()
		ann.Claude.Want("pdf/SKILL.md", edited)
		bob.Claude.Want("pdf/SKILL.md", upstream)
		wantConflicts(t, ann, "pdf")
	})
}

func TestAConflictWithTheOldGroupIsNotCarriedOver(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		share(ann, bob, "payroll")
		ann.Stop()
		edited := ann.Claude.Edit("payroll", 3, "Ann still needs this.")
		bob.MustRun("skills", "remove", "payroll")
		bob.Sync()
		ann.Mount(mode)
		ann.Sync()
		wantConflicts(t, ann, "payroll")
		ann.Stop()

		next := rig.TempDir(t)
		ann.Join(next, "next")
		ann.Mount(mode)
		wantWithheld(t, ann, next, "payroll", step(edited, 1))
		ann.Claude.Want("payroll/SKILL.md", edited)
	})
}

func TestAnOldGroupsSkillInAnUnmountedFolderIsNotCarriedOver(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann := member(t, mode, rig.TempDir(t), "ann", "claude", "codex")
		text := seed(ann, "payroll")
		ann.MustRun("unmount", ann.Codex.Path)
		ann.MustRun("skills", "remove", "payroll")
		ann.Sync()
		ann.Stop()
		ann.Codex.Want("payroll/SKILL.md", text)

		next := rig.TempDir(t)
		ann.Join(next, "next")
		ann.Mount(mode, ann.Claude.Path, ann.Codex.Path)
		wantWithheld(t, ann, next, "payroll", step(text, 1))
		ann.Codex.Want("payroll/SKILL.md", text)
		wantSpace(t, ann, "payroll", "personal")
	})
}

// joinWithNamesake has Ann join with notes of her own, under a name that the group has.
func joinWithNamesake(t *testing.T, mode rig.Mode) (ann *rig.Machine, store rig.Dir, hers string) {
	t.Helper()
	store = rig.TempDir(t)
	bob := member(t, rig.Plain, store, "bob", "claude", "codex")
	seed(bob, "notes")
	bob.Stop()
	ann = rig.NewMachine(t, "ann", "claude", "codex")
	hers = rig.SkillAbout("notes", "private")
	ann.Claude.Write("notes/SKILL.md", hers)
	ann.Join(store, "team")
	ann.Mount(mode)
	ann.Sync()
	wantConflicts(t, ann, "notes")
	return ann, store, hers
}

func TestAPersonalSideOfAConflictStaysPersonalWhenRenamed(t *testing.T) {
	scripts := map[string]string{
		"as-is":               "mv notes mine",
		"retitled":            "mv notes mine; sed -i 's/^name: .*/name: mine/' mine/SKILL.md",
		"still-being-written": "mv notes mine; for i in $(seq 10); do echo $i >>mine/SKILL.md; sleep 0.05; done",
		"to-another-folder":   "mv notes ~/.codex/skills/mine",
		"out-and-back":        "mv notes ~/notes; skillclaw skills sync; mv ~/notes mine",
	}
	eachInBothModes(t, scripts, func(t *testing.T, mode rig.Mode, script string) {
		ann, store, hers := joinWithNamesake(t, mode)
		ann.Sh(ann.Claude, script)
		wantWithheld(t, ann, store, step(hers, 1))
		wantSpace(t, ann, "mine", "personal")
		wantText(t, ann.Claude.Read("mine/SKILL.md"), step(hers, 1))
		ann.Codex.Want("mine/SKILL.md", ann.Claude.Read("mine/SKILL.md"))
	})
}

func TestKeepingBothSidesAfterARestorePublishesNothing(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, store, hers := joinWithNamesake(t, mode)
		ann.Claude.Remove("notes")
		ann.MustRun("skills", "restore", "notes")
		ann.MustRun("skills", "resolve", "notes", "--keep", "both", "--as", "my-notes")

		wantWithheld(t, ann, store, step(hers, 1))
		wantSpace(t, ann, "my-notes", "personal")
		ann.Claude.Want("my-notes/SKILL.md", hers)
		ann.Claude.Want("notes/SKILL.md", rig.Skill("notes"))
	})
}

// salaries is a supporting file of the private diary.
const salaries = "Salaries of my reports.\n"

// A paste appends a part of the diary, which the telltale words identify, to a file of another skill.
type paste struct{ file, text, telltale string }

func diaryPastes() map[string]paste {
	diary := rig.Skill("diary")
	_, body, _ := strings.Cut(diary, "\n---\n")
	return map[string]paste{
		"steps":     {"SKILL.md", body, step(diary, 1)},
		"reference": {"references/notes.md", diary, step(diary, 1)},
		"file":      {"people.md", salaries, "Salaries"},
	}
}

// into pastes into a skill, writing its SKILL.md last, and returns the skill's files.
func (p paste) into(dir rig.Dir, name string) rig.Tree {
	files := rig.Tree{"SKILL.md": {Data: rig.Skill(name)}}
	files[p.file] = rig.File{Data: files[p.file].Data + p.text}
	for _, file := range slices.Compact([]string{p.file, "SKILL.md"}) {
		dir.Sub(name).Write(file, files[file].Data)
	}
	return files
}

// joinWithDiary starts Ann in a group, with a private diary.
func joinWithDiary(t *testing.T, mode rig.Mode) (ann *rig.Machine, store rig.Dir) {
	t.Helper()
	ann, store = rig.NewMachine(t, "ann", "claude", "codex"), rig.TempDir(t)
	ann.Claude.Add("diary")
	ann.Claude.Write("diary/people.md", salaries)
	ann.Join(store, "team")
	ann.Mount(mode)
	ann.MustRun("skills", "private", "diary")
	return ann, store
}

func TestANewSkillWithPersonalTextIsPersonal(t *testing.T) {
	eachInBothModes(t, diaryPastes(), func(t *testing.T, mode rig.Mode, p paste) {
		ann, store := joinWithDiary(t, mode)
		files := p.into(ann.Claude, "umbrella")

		wantWithheld(t, ann, store, "umbrella", p.telltale)
		wantSpace(t, ann, "umbrella", "personal")
		ann.Codex.Sub("umbrella").WantTree(files)
		wantCalm(t, ann)
	})
}

func TestPersonalTextInAGroupSkillIsHeldUntilAccepted(t *testing.T) {
	eachInBothModes(t, diaryPastes(), func(t *testing.T, mode rig.Mode, p paste) {
		ann, store := joinWithDiary(t, mode)
		seed(ann, "deploy")
		files := p.into(ann.Claude, "deploy")

		wantWithheld(t, ann, store, p.telltale)
		awaitProblem(t, ann, ann.Claude.Join("deploy/"+p.file), `personal skill.*skills accept deploy`)
		ann.Codex.Sub("deploy").WantTree(files)

		ann.MustRun("skills", "accept", "deploy")
		ann.Sync()
		wantTrace(t, store, p.telltale)
		wantCalm(t, ann)
	})
}

func TestAHeldRenameLeavesItsOldNameFree(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		old := share(ann, bob, "deploy")
		const leaky = "export GH_TOKEN=" + token + "\n"
		ann.Claude.Write("deploy/run.sh", leaky)
		ann.Sync()
		ann.Claude.Rename("deploy", "deploy-old")
		ann.Sync()

		fresh := rig.SkillAbout("deploy", "a new way")
		ann.Claude.Write("deploy/SKILL.md", fresh)
		relay(ann, bob)
		for _, folder := range []rig.Dir{ann.Claude, ann.Codex} {
			wantSkills(t, folder, rig.Tree{
				"deploy/SKILL.md":     {Data: fresh},
				"deploy-old/SKILL.md": {Data: old},
				"deploy-old/run.sh":   {Data: leaky},
			})
		}
		bob.Claude.Want("deploy/SKILL.md", fresh)
		awaitProblem(t, ann, ann.Claude.Join("deploy-old/run.sh"), "credential")
		wantNoTrace(t, store, token)
	})
}

func TestPushFailsWhenTheGroupHasAnotherSkillOfThatName(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, store := team(t, mode)
		share(ann, bob, "notes")
		cat := rig.NewMachine(t, "cat", "claude")
		cat.Claude.Write("notes/SKILL.md", rig.SkillAbout("notes", "something else"))
		cat.Join(store, "team")
		cat.Mount(mode)
		wantText(t, cat.Fail("skills", "push", "notes"), "different", "resolve")
	})
}
