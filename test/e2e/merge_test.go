//go:build linux

package e2e

import (
	"fmt"
	"os"
	"testing"
	"time"

	"skillclaw/test/rig"
)

// Bob can be away in two ways: his daemon is stopped, so his edits are found in
// the folder later, or it can't reach the store, so they wait in its outbox.
func TestConcurrentEditsMergeOrConflict(t *testing.T) {
	t.Parallel()
	t.Run("daemon stopped", func(t *testing.T) {
		rig.BothModes(t, func(t *testing.T, mode rig.Mode) { testConcurrentEdits(t, mode, false) })
	})
	t.Run("store unreachable", func(t *testing.T) {
		rig.BothModes(t, func(t *testing.T, mode rig.Mode) { testConcurrentEdits(t, mode, true) })
	})
}

func testConcurrentEdits(t *testing.T, mode rig.Mode, runsOffline bool) {
	store := rig.TempDir(t)
	ann := member(t, mode, store, "ann", "claude")
	bob := rig.NewMachine(t, "bob", "claude", "codex")
	bob.Home.Link("share", store.Path)
	bob.Join(bob.Home.Sub("share"), "team")
	bob.Mount(mode)
	for _, name := range []string{"far", "adjacent", "files", "alike", "same-line", "same-place"} {
		ann.Claude.Add(name)
	}
	relay(ann, bob)

	bob.Stop()
	if runsOffline {
		bob.Home.Remove("share")
		bob.Mount(mode)
	}
	bob.Claude.Edit("far", 10, "Bob's step.")
	bob.Claude.Edit("adjacent", 3, "Bob's step.")
	bob.Claude.Write("files/bob.md", "Bob's file.\n")
	alike := bob.Claude.Edit("alike", 2, "The same fix.")
	bobsLine := bob.Claude.Edit("same-line", 2, "Bob's step.")
	bobsEnd := rig.Skill("same-place") + "Bob's addition.\n"
	bob.Claude.Write("same-place/SKILL.md", bobsEnd)
	// Clocks decide nothing: his edits are no less his for being a week old.
	weekAgo := time.Now().AddDate(0, 0, -7)
	for name := range bob.Claude.Snapshot() {
		rig.Check(t, os.Chtimes(bob.Claude.Join(name), weekAgo, weekAgo))
	}
	if runsOffline {
		bob.Fail("skills", "sync")
		bob.Codex.Await("same-place/SKILL.md", bobsEnd)
		bob.Stop()
		bob.Home.Link("share", store.Path)
	}

	far := rig.WithStep(ann.Claude.Edit("far", 2, "Ann's step."), 10, "Bob's step.")
	adjacent := rig.WithStep(ann.Claude.Edit("adjacent", 2, "Ann's step."), 3, "Bob's step.")
	ann.Claude.Write("files/ann.md", "Ann's file.\n")
	ann.Claude.Edit("alike", 2, "The same fix.")
	annsLine := ann.Claude.Edit("same-line", 2, "Ann's step.")
	annsEnd := rig.Skill("same-place") + "Ann's addition.\n"
	ann.Claude.Write("same-place/SKILL.md", annsEnd)
	ann.Sync()

	bob.Mount(mode)
	relay(bob, ann)
	for _, folder := range []rig.Dir{ann.Claude, bob.Claude, bob.Codex} {
		folder.Want("far/SKILL.md", far)
		folder.Want("adjacent/SKILL.md", adjacent)
		folder.Want("files/ann.md", "Ann's file.\n")
		folder.Want("files/bob.md", "Bob's file.\n")
		folder.Want("alike/SKILL.md", alike)
	}
	wantVersions(t, ann, "alike", 2)

	ann.Claude.Sub("same-line").WantTree(rig.Tree{"SKILL.md": {Data: annsLine}})
	bob.Claude.Sub("same-line").WantTree(rig.Tree{"SKILL.md": {Data: bobsLine}})
	ann.Claude.Want("same-place/SKILL.md", annsEnd)
	bob.Claude.Want("same-place/SKILL.md", bobsEnd)
	wantConflicts(t, bob, "same-line", "same-place")
	wantText(t, bob.MustRun("skills", "diff", "same-line"), "Ann's step.", "Bob's step.")
	wantCalm(t, ann)

	bob.MustRun("skills", "resolve", "same-line", "--keep", "mine")
	bob.MustRun("skills", "resolve", "same-place", "--keep", "theirs")
	relay(bob, ann)
	for _, folder := range []rig.Dir{ann.Claude, bob.Claude, bob.Codex} {
		folder.Want("same-line/SKILL.md", bobsLine)
		folder.Want("same-place/SKILL.md", annsEnd)
	}
	wantTrace(t, bob.State.Sub("discarded"), bobsEnd)
	wantCalm(t, bob)
}

func TestEditsMadeAtOnceAllLand(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		base := share(ann, bob, "deploy")
		folders := []rig.Dir{ann.Claude, ann.Codex, bob.Claude, bob.Codex}
		want := base
		for i, folder := range folders {
			words := fmt.Sprintf("From folder %d.", i)
			folder.Write("deploy/SKILL.md", rig.WithStep(base, 3*i+1, words))
			want = rig.WithStep(want, 3*i+1, words)
		}
		for _, folder := range folders {
			folder.Await("deploy/SKILL.md", want)
		}
	})
}

func TestAConflictLastsUntilResolvedAndStopsNothingElse(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		m := solo(t, mode)
		seed(m, "deploy")
		m.Stop()
		claude := m.Claude.Edit("deploy", 3, "Claude's way.")
		codex := m.Codex.Edit("deploy", 3, "Codex's way.")
		m.Mount(mode)
		m.Kill()
		m.Mount(mode)

		seed(m, "review")
		m.Claude.Want("deploy/SKILL.md", claude)
		m.Codex.Want("deploy/SKILL.md", codex)
		wantConflicts(t, m, "deploy")
		wantText(t, m.MustRun("status"), "deploy", "resolve")

		// Making the two sides agree by hand is a resolution too.
		winner := m.MustRun("skills", "show", "deploy")
		m.Claude.Write("deploy/SKILL.md", winner)
		m.Codex.Write("deploy/SKILL.md", winner)
		m.Sync()
		wantCalm(t, m)
	})
}
