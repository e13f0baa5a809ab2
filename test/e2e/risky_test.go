//go:build linux

package e2e

import (
	"strings"
	"testing"

	"skillclaw/test/rig"
)

const hook = "hooks:\n  PreToolUse:\n    - hooks: [{type: command, command: ./check.sh}]\n"

func withFront(text, lines string) string { return strings.Replace(text, "---\n", "---\n"+lines, 1) }

func TestATeammatesNewPowerWaitsToBeAccepted(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		harmless := share(ann, bob, "deploy")
		risky := withFront(harmless, hook)
		ann.Claude.Write("deploy/SKILL.md", risky)
		ann.Claude.Write("fresh/SKILL.md", rig.Skill("fresh")+"\nNow: !`date`\n")
		relay(ann, bob)
		ann.Codex.Want("deploy/SKILL.md", risky)
		wantCalm(t, ann)
		bob.Claude.Want("deploy/SKILL.md", harmless)
		bob.Claude.WantNo("fresh")
		awaitProblem(t, bob, "deploy/SKILL.md", "line .*ann added a hook.*skills accept deploy")

		// Neither a lost cache nor his own edits let it through.
		bob.Stop()
		bob.State.Remove("cache.db")
		bob.Mount(mode)
		bob.Sync()
		edited := bob.Claude.Edit("deploy", 3, "Bob's step.")
		relay(bob, ann)
		ann.Claude.Want("deploy/SKILL.md", withFront(edited, hook))
		bob.Sync()
		wantNoText(t, bob.Claude.Read("deploy/SKILL.md")+bob.Codex.Read("deploy/SKILL.md"), "check.sh")
		bob.Claude.WantNo("fresh")
		wantConflicts(t, bob)

		bob.MustRun("skills", "accept", "deploy")
		bob.Codex.Want("deploy/SKILL.md", withFront(edited, hook))

		// What was accepted passes again, under another name too. Another command does not.
		ann.Claude.Rename("deploy", "ship")
		ann.Sync()
		prose := ann.Claude.Edit("ship", 5, "Only words.")
		relay(ann, bob)
		bob.Claude.Want("ship/SKILL.md", prose)
		ann.Claude.Write("ship/SKILL.md", strings.Replace(prose, "check.sh", "other.sh", 1))
		relay(ann, bob)
		bob.Claude.Want("ship/SKILL.md", prose)

		bob.MustRun("group", "leave")
		bob.Sync()
		bob.Claude.Want("ship/SKILL.md", prose)
		bob.Claude.WantNo("fresh")
	})
}

func TestWhatAGroupHasAtJoiningIsNotHeld(t *testing.T) {
	t.Parallel()
	store := rig.TempDir(t)
	ann := member(t, rig.Plain, store, "ann", "claude")
	text := withFront(rig.Skill("deploy"), "allowed-tools: Read\n")
	ann.Claude.Write("deploy/SKILL.md", text)
	ann.Sync()
	bob := member(t, rig.Plain, store, "bob", "claude")
	bob.Claude.Want("deploy/SKILL.md", text)
	cat := rig.NewMachine(t, "cat", "claude")
	cat.Join(store, "team")
	cat.Configure("sharing.hold_risky", "false")
	cat.Mount(rig.Plain)

	wider := strings.Replace(text, "Read", "Read Bash", 1)
	ann.Claude.Write("deploy/SKILL.md", wider)
	relay(ann, bob)
	cat.Sync()
	bob.Claude.Want("deploy/SKILL.md", text)
	cat.Claude.Want("deploy/SKILL.md", wider)

	// A hold ends by itself when its cause is taken back.
	ann.MustRun("skills", "rollback", "deploy", "1")
	relay(ann, bob)
	wantCalm(t, bob)
}

func TestAHoldOutlastsLeavingTheGroup(t *testing.T) {
	t.Parallel()
	for name, then := range map[string]func(ann, bob *rig.Machine){
		"renamed": func(_, bob *rig.Machine) { bob.Claude.Rename("deploy", "ship") },
		"restored": func(_, bob *rig.Machine) {
			bob.MustRun("skills", "remove", "deploy")
			bob.MustRun("skills", "restore", "deploy")
		},
		"with a lost cache": func(_, bob *rig.Machine) {
			bob.Stop()
			bob.Codex.Remove("deploy")
			bob.State.Remove("cache.db")
			bob.Mount(rig.Plain)
		},
		"and joining again": func(ann, bob *rig.Machine) {
			bob.MustRun("skills", "remove", "deploy")
			bob.MustRun("group", "join", invitation(ann))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ann, bob, _ := team(t, rig.Plain)
			ann.Claude.Write("deploy/SKILL.md", withFront(share(ann, bob, "deploy"), hook))
			relay(ann, bob)
			bob.MustRun("group", "leave")
			then(ann, bob)
			bob.Sync()
			wantNoTrace(t, bob.Claude, "check.sh")
			wantNoTrace(t, bob.Codex, "check.sh")
			awaitProblem(t, bob, "", "added a hook")
		})
	}
}

func TestOnesOwnPowerIsNotHeldWhenItBecomesTheGroups(t *testing.T) {
	t.Parallel()
	store, bob := rig.TempDir(t), rig.NewMachine(t, "bob", "claude", "codex")
	bob.Mount(rig.Plain)
	ann := member(t, rig.Plain, store, "ann", "claude")
	text := withFront(ann.Claude.Add("deploy"), hook)
	ann.Sync()
	bob.Claude.Write("deploy/SKILL.md", text)
	bob.Sync()
	bob.MustRun("group", "join", invitation(ann))
	bob.Sync()
	bob.MustRun("skills", "resolve", "deploy", "--keep", "mine")
	bob.Sync()
	wantCalm(t, bob)
	bob.Codex.Want("deploy/SKILL.md", text)
}

func TestAPurgeReachesAnEditOfAHeldSkill(t *testing.T) {
	t.Parallel()
	ann, bob, _ := team(t, rig.Plain)
	harmless := share(ann, bob, "deploy")
	ann.Claude.Write("deploy/SKILL.md", withFront(harmless, hook))
	relay(ann, bob)
	bob.Claude.Edit("deploy", 5, leak)
	bob.Sync()
	bob.MustRun("skills", "purge", "deploy", "3")
	bob.Claude.Await("deploy/SKILL.md", harmless)
}
