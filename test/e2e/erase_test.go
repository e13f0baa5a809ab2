//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"

	"skillclaw/test/rig"
)

// fillLog makes enough commits for a pack.
func fillLog(m *rig.Machine) {
	seed(m, "filler")
	m.Claude.Edit("filler", 1, "A second version.")
	m.Sync()
	for i := range 26 { // a rollback is a commit at once
		m.MustRun("skills", "rollback", "filler", fmt.Sprint(1+i%2))
	}
	m.Sync()
}

// wantNotPacked is wantNoTrace for the packs, which are compressed.
func wantNotPacked(t *testing.T, store rig.Dir, text string) {
	t.Helper()
	decoder, err := zstd.NewReader(nil)
	rig.Check(t, err)
	defer decoder.Close()
	for name, file := range store.Sub("team/packs").Snapshot() {
		data, err := decoder.DecodeAll([]byte(file.Data), nil)
		rig.Check(t, err)
		if strings.Contains(string(data), text) {
			t.Fatalf("%q is in the pack %s", text, name)
		}
	}
}

func addLeak(m *rig.Machine, name string) string {
	text := rig.WithStep(rig.Skill(name), 1, leak)
	m.Claude.Write(name+"/SKILL.md", text)
	return text
}

func TestAPurgedSkillIsNotPackedAgain(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(ann *rig.Machine){
		"plainly":               func(*rig.Machine) {},
		"made private too late": func(ann *rig.Machine) { ann.MustRun("skills", "private", "diary") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := rig.TempDir(t)
			ann := member(t, rig.Plain, store, "ann", "claude", "codex")
			addLeak(ann, "diary")
			fillLog(ann)
			prepare(ann)
			ann.MustRun("skills", "purge", "diary")
			wantNoTrace(t, store, leak)
			wantNotPacked(t, store, leak)
		})
	}
}

func TestAnOfflineRenameDoesNotBringAPurgedSkillBack(t *testing.T) {
	t.Parallel()
	ann, bob := travellingTeam(t, rig.Plain, "claude", "codex")
	text := addLeak(bob, "diary")
	relay(bob, ann.Machine)
	ann.goOffline()
	ann.Claude.Rename("diary", "journal")
	ann.Codex.Await("journal/SKILL.md", text)
	bob.MustRun("skills", "purge", "diary")

	ann.goOnline()
	relay(ann.Machine, bob)
	wantNoTrace(t, bob.Home, leak)
}

func TestARestoredBackupDoesNotBringAPurgedSkillBack(t *testing.T) {
	t.Parallel()
	ann, away, store := team(t, rig.Plain)
	share(ann, away, "other")
	ann.Sh(store, "cp -a team backup")
	addLeak(ann, "diary")
	relay(ann, away)
	away.Stop()
	ann.MustRun("skills", "purge", "diary")
	ann.Stop()
	ann.Sh(store, "rm -r team; mv backup team")

	ann.Sync()
	relay(away, ann)
	wantLibrary(t, ann, "other")
	wantNoTrace(t, store, leak)
}

func TestAPurgeLeavesTheVersionsThatItWasNotGiven(t *testing.T) {
	t.Parallel()
	ann := member(t, rig.Plain, rig.TempDir(t), "ann", "claude", "codex")
	first := seed(ann, "deploy")
	ann.Claude.Write("deploy/notes.txt", leak)
	ann.Sync()
	ann.Claude.Remove("deploy/notes.txt")
	ann.Claude.Edit("deploy", 1, "A third version.")
	ann.Sync()
	wantVersions(t, ann, "deploy", 3)

	ann.MustRun("skills", "purge", "deploy", "2")
	wantEqual(t, "version 1", ann.MustRun("skills", "show", "deploy", "1"), first)
}

func TestAPurgeLeavesAnotherSkillsHistory(t *testing.T) {
	t.Parallel()
	ann := member(t, rig.Plain, rig.TempDir(t), "ann", "claude", "codex")
	first := seed(ann, "deploy")
	ann.Claude.Write("copy/notes.txt", leak)
	ann.Claude.Write("copy/SKILL.md", first)
	ann.Sync()
	ann.Claude.Edit("deploy", 1, "A second version.")
	ann.Sync()

	ann.MustRun("skills", "purge", "copy")
	wantEqual(t, "version 1", ann.MustRun("skills", "show", "deploy", "1"), first)
}

func TestTwoCopiesOfALeakCanBePurged(t *testing.T) {
	t.Parallel()
	store := rig.TempDir(t)
	ann := member(t, rig.Plain, store, "ann", "claude", "codex")
	text := addLeak(ann, "diary")
	ann.Sync()
	ann.Claude.Write("copy/SKILL.md", text)
	ann.Sync()
	wantText(t, ann.Fail("skills", "purge", "diary"), "the latest copy")
	ann.MustRun("skills", "purge", "copy")
	wantNoTrace(t, store, leak)
}

func TestPurgingANameThatClashesDoesNotGuess(t *testing.T) {
	t.Parallel()
	store := rig.TempDir(t)
	bob := member(t, rig.Plain, store, "bob", "claude", "codex")
	addLeak(bob, "deploy")
	bob.Sync()
	ann, hers := solo(t, rig.Plain), rig.SkillAbout("deploy", "her own")
	ann.Claude.Write("deploy/SKILL.md", hers)
	ann.Sync()
	ann.MustRun("group", "join", invitation(bob))
	wantConflicts(t, ann, "deploy")

	wantText(t, ann.Fail("skills", "purge", "deploy"), "each have a skill")
	wantTrace(t, ann.Home, step(hers, 1))
}

func TestAPurgeReachesTheEmbeddedStoreThatThePersonalSpaceLeft(t *testing.T) {
	t.Parallel()
	own, m := rig.TempDir(t), solo(t, rig.Plain)
	addLeak(m, "diary")
	m.Sync()
	m.Stop()
	m.MustRun("config", "personal.local_root", own.Path)
	m.Mount(rig.Plain)
	m.MustRun("skills", "purge", "diary")
	wantErased(t, own, leak, m)
}

func TestPurgingAPushedSkillReachesItsVersionsFromBeforeThePush(t *testing.T) {
	t.Parallel()
	store, ann := rig.TempDir(t), solo(t, rig.Plain)
	addLeak(ann, "diary")
	ann.Sync()
	ann.Claude.Edit("diary", 5, "A second version.")
	ann.Sync()
	ann.Stop()
	ann.Join(store, "team")
	ann.Mount(rig.Plain)
	ann.MustRun("skills", "push", "diary")
	ann.MustRun("skills", "purge", "diary")
	wantErased(t, store, leak, ann)
}

func TestACompactionThatFailedIsDoneAgain(t *testing.T) {
	t.Parallel()
	ann, bob, store := team(t, rig.Plain)
	ann.Claude.Write("diary/notes.txt", strings.Repeat(leak, 2000))
	addLeak(ann, "diary")
	relay(ann, bob)
	bob.State.Write("cache.db.new/obstacle", "") // as a full disk or a crash would stop it
	ann.MustRun("skills", "purge", "diary")
	bob.Sync()
	awaitProblem(t, bob, "", "purged content is still here")
	bob.State.Remove("cache.db.new")
	bob.Stop()
	bob.Mount(rig.Plain)
	wantErased(t, store, leak, bob)
}

func TestAPurgeReachesACacheThatWasMovedAside(t *testing.T) {
	t.Parallel()
	ann, bob, store := team(t, rig.Plain)
	addLeak(ann, "diary")
	relay(ann, bob)
	bob.Stop()
	const metaPages = 8192
	bob.State.Write("cache.db", noise(metaPages)+bob.State.Read("cache.db")[metaPages:])
	bob.Mount(rig.Plain)
	ann.MustRun("skills", "purge", "diary")
	wantErased(t, store, leak, bob)
}

func TestAMemberWhoStillHasAPurgedSkillDoesNotPackIt(t *testing.T) {
	t.Parallel()
	ann, bob, store := team(t, rig.Plain)
	addLeak(ann, "diary")
	relay(ann, bob)
	bob.MustRun("unmount", bob.Codex.Path) // that folder's record keeps the files in his cache
	ann.MustRun("skills", "purge", "diary")
	bob.Sync()
	bob.Codex.Remove("diary")
	bob.Claude.Add("filler")
	bob.Sync()
	bob.Claude.Edit("filler", 1, "A second version.")
	bob.Sync()
	ann.Stop()
	for i := range 26 {
		bob.MustRun("skills", "rollback", "filler", fmt.Sprint(1+i%2))
	}
	bob.Sync()
	wantNotPacked(t, store, leak)
}

func TestAPurgeThatLosesARaceToAnEditDoesNotClaimSuccess(t *testing.T) {
	t.Parallel()
	b := onS3(t)
	ann, bob := b.configure(t, "ann"), b.member(t, "bob")
	var armed atomic.Bool
	ann.MustRun("config", "sharing.endpoint", before(t, b, func(r *http.Request) {
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/log/") && armed.CompareAndSwap(true, false) {
			bob.Claude.Edit("diary", 9, "Just in time.")
			bob.Run("skills", "sync")
		}
	}))
	ann.Mount(rig.Plain)
	addLeak(ann, "diary")
	relay(ann, bob)

	armed.Store(true)
	wantText(t, ann.Fail("skills", "purge", "diary"), "has just changed")
	wantCalm(t, ann)
	ann.MustRun("skills", "purge", "diary")
	wantNoTrace(t, b.member(t, "late").Home, leak)
}

func TestPurgingTheFirstVersionsKeepsASkillPrivate(t *testing.T) {
	t.Parallel()
	own, store := rig.TempDir(t), rig.TempDir(t)
	device := func(name string) *rig.Machine {
		m := rig.NewMachine(t, name, "claude")
		m.MustRun("config", "personal.local_root", own.Path)
		return m
	}
	laptop, desktop := device("laptop"), device("desktop")
	laptop.Mount(rig.Plain)
	addLeak(laptop, "diary")
	laptop.Sync()
	laptop.MustRun("skills", "private", "diary")
	diary := laptop.Claude.Edit("diary", 1, "Ask for the door code.")
	laptop.Sync()
	laptop.MustRun("skills", "purge", "diary", "1")

	desktop.Join(store, "team")
	desktop.Mount(rig.Plain)
	desktop.Run("skills", "push")
	wantNoTrace(t, store, step(diary, 2))
}

func TestPurgingTheFirstVersionKeepsASkillsCategory(t *testing.T) {
	t.Parallel()
	store := rig.TempDir(t)
	ann := member(t, rig.Plain, store, "ann", "hermes")
	ann.Hermes.Write("ops/deploy/SKILL.md", rig.WithStep(rig.Skill("deploy"), 1, leak))
	ann.Sync()
	text := ann.Hermes.Edit("ops/deploy", 1, "Ask for the door code.")
	ann.Sync()
	ann.MustRun("skills", "purge", "deploy", "1")
	member(t, rig.Plain, store, "late", "hermes").Hermes.Want("ops/deploy/SKILL.md", text)
}
