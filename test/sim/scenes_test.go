package sim

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
)

// These are the failures that seeds have found, each cut down to what it needs.

// scene is a world in which ann and bob both have the skill ant.
type scene struct {
	*world
	ann, bob *person
}

// playScene runs a script, and then checks what every run is checked for.
func playScene(t *testing.T, script func(scene)) {
	w := inWorld(t, 1, func(w *world) {
		w.join(1)
		w.join(1)
		s := scene{w, w.people[0], w.people[1]}
		s.then(func() { s.ann.create("ant") })
		script(s)
		w.calm(false)
		w.check()
	})
	if len(w.faults) > 0 {
		t.Errorf("%s\n%s", strings.Join(w.faults, "\n"), &w.story)
	}
}

// then does something, and gives it time to reach everyone.
func (s scene) then(do func()) {
	s.locked(do)
	s.pause(3 * time.Second)
}

func (s scene) cutOff(p *person) {
	s.then(func() { p.member.offlineUntil = time.Now().Add(time.Hour) })
}
func (s scene) reconnect(p *person) {
	s.locked(func() { p.member.offlineUntil = time.Time{} })
	s.pause(time.Minute)
}

// crashBefore kills a person's daemon at the nth step from its next change to their folder.
func (s scene) crashBefore(p *person, n int64) {
	s.locked(func() { p.meddle = func(string) { p.member.process.fuse.Store(n) } })
}

// append adds a line to a file. Two members who both do so have a conflict.
func (p *person) append(dir, name string) {
	family := p.family(dir)
	p.write(dir, name, render(name, family, append(tokensIn(p.dirs[dir].files[name].data), p.world.ledger.write(family, ""))))
}

func (s scene) wantNoTrace(p *person) {
	s.calm(false)
	status, err := p.member.process.engine.Status(context.Background())
	if s.must(err); len(status.Conflicts)+len(status.ByFolder[p.path].Hidden) > 0 {
		s.fail("%s is left with %+v", p.path, status)
	}
}

func TestAnEditorStaysKnownAsStaleThroughAConflict(t *testing.T) {
	playScene(t, func(s scene) {
		s.then(func() { s.bob.open("ant", "notes.md"); s.ann.append("ant", "notes.md") })
		s.cutOff(s.bob)
		s.then(func() { s.bob.append("ant", skill.Entrypoint); s.ann.append("ant", skill.Entrypoint) })
		s.reconnect(s.bob)
		s.then(func() { s.bob.edit("ant", "notes.md", true) })
		// Ann takes her line back, which ends the conflict.
		s.runCommand(s.ann, rollbackTo("ant", 2))
	})
}

func TestASkillChangesWhileACrashHasLeftItHalfWritten(t *testing.T) {
	playScene(t, func(s scene) {
		s.crashBefore(s.bob, 2)
		s.then(func() { s.ann.create("bee") })
		s.then(func() { s.ann.append("bee", "notes.md") })
	})
}

func TestAFileIsInTheWayOfAHalfWrittenSkill(t *testing.T) {
	playScene(t, func(s scene) {
		s.crashBefore(s.bob, 2)
		s.then(func() { s.ann.create("bee") })
		s.then(func() { s.bob.write("bee", "notes.md", []byte("Bob's own")) })
		s.boot(s.bob.member)
		s.pause(time.Second)
		s.then(func() { s.bob.remove("bee", "notes.md") })
	})
}

func TestACrashAfterFollowingARename(t *testing.T) {
	playScene(t, func(s scene) {
		s.crashBefore(s.bob, 1)
		s.then(func() { s.ann.renameSkill("ant", "bee") })
		s.then(func() { s.ann.renameSkill("bee", "cat") })
		s.wantNoTrace(s.bob)
		if got := s.ann.skills(); !slices.Equal(got, []string{"cat"}) {
			s.fail("ann has %v", got)
		}
	})
}

func TestACrashAfterFollowingARenameWhoseOldNameIsUsedAgain(t *testing.T) {
	playScene(t, func(s scene) {
		s.crashBefore(s.bob, 1)
		s.then(func() { s.ann.renameSkill("ant", "bee") })
		s.then(func() { s.ann.create("ant") })
		s.wantNoTrace(s.bob)
	})
}

func TestARenameDuringAnUpdateKeepsAnEditorKnownAsStale(t *testing.T) {
	playScene(t, func(s scene) {
		s.locked(func() { s.bob.open("ant", "notes.md") })
		s.crashBefore(s.bob, 2)
		s.then(func() { s.ann.append("ant", "notes.md") })
		s.then(func() { s.bob.rename("ant", "bee") })
		s.boot(s.bob.member)
		s.pause(3 * time.Second)
		s.then(func() { s.bob.edit("bee", "notes.md", true) })
	})
}

func TestAnotherSkillTakesADirectorysPlaceBetweenTwoLooks(t *testing.T) {
	playScene(t, func(s scene) {
		s.then(func() { s.bob.deleteSkill("ant"); s.bob.create("ant") })
	})
}

func TestACrashAfterFollowingARenameThatTheLogThenRefuses(t *testing.T) {
	playScene(t, func(s scene) {
		s.join(2)
		s.pause(3 * time.Second)
		here, there := s.people[2], s.people[3]
		s.cutOff(here)
		s.crashBefore(there, 1)
		s.then(func() { here.renameSkill("ant", "bee") })
		s.then(func() { s.ann.create("bee") })
	})
}

func TestARejectedEditOutlivesItsDirectoryAndANamesake(t *testing.T) {
	playScene(t, func(s scene) {
		s.cutOff(s.bob)
		s.then(func() { s.bob.append("ant", "notes.md"); s.ann.append("ant", "notes.md") })
		s.bob.member.process.shutDown()
		s.then(func() { s.bob.deleteSkill("ant"); s.bob.member.offlineUntil = time.Time{} })
		s.boot(s.bob.member)
		s.pause(time.Minute)
		s.then(func() { s.bob.create("ant") })
	})
}

func TestARenameToANameThatIsInUseHere(t *testing.T) {
	playScene(t, func(s scene) {
		s.then(func() { s.bob.mkdir("bee"); s.bob.write("bee", skill.Entrypoint, []byte("---\nunfinished")) })
		s.then(func() { s.ann.renameSkill("ant", "bee") })
		s.then(func() { s.bob.removeAll("bee") })
	})
}

func TestARejectedEditOutlivesItsDirectoryAndARename(t *testing.T) {
	playScene(t, func(s scene) {
		s.cutOff(s.bob)
		s.then(func() { s.bob.append("ant", "notes.md"); s.ann.append("ant", "notes.md") })
		s.then(func() { s.ann.renameSkill("ant", "bee") })
		s.bob.member.process.shutDown()
		s.then(func() { s.bob.deleteSkill("ant") })
	})
}

func TestAPurgeSparesAVersionThatTookItsNumber(t *testing.T) {
	playScene(t, func(s scene) {
		s.cutOff(s.bob)
		s.then(func() { s.bob.append("ant", "notes.md"); s.ann.append("ant", "notes.md") })
		s.locked(func() { s.bob.member.offlineUntil = time.Time{} })
		if _, err := s.bob.member.process.engine.Purge(context.Background(), "ant", []int{2}); err == nil {
			s.fail("bob has purged ann's version")
		}
	})
}

func commitKey(seq uint64) string { return prefix + "/" + group.CommitName(seq) }

func TestAPackLandsAfterARestoreWithItsLastCommit(t *testing.T) {
	playScene(t, func(s scene) {
		for range group.PackEvery - 1 {
			s.then(func() { s.ann.append("ant", "notes.md") })
		}
		s.pause(time.Minute)
		s.then(func() {
			maps.DeleteFunc(s.bucket.objects, func(key string, _ object) bool {
				return strings.HasPrefix(key, logPrefix) && key != commitKey(group.PackEvery)
			})
		})
	})
}

func TestTheLogIsReplacedBehindAFaultyCommit(t *testing.T) {
	playScene(t, func(s scene) {
		s.cutOff(s.bob)
		s.then(func() { s.ann.append("ant", "notes.md") })
		s.then(func() { s.bucket.put(commitKey(3), []byte(`{"format":1,"seq":3,"changes":[]}`)) })
		s.then(func() { s.ann.append("ant", "notes.md") })
		s.cutOff(s.ann)
		s.then(func() { delete(s.bucket.objects, commitKey(2)); s.bob.append("ant", skill.Entrypoint) })
		s.reconnect(s.bob)
	})
}

func TestARenameOntoAHiddenRelative(t *testing.T) {
	playScene(t, func(s scene) {
		s.then(func() {
			s.bob.mkdir("bee")
			for _, name := range []string{"notes.md", skill.Entrypoint} {
				s.bob.write("bee", name, s.bob.dirs["ant"].files[name].data)
			}
		})
		s.then(func() { s.bob.append("ant", "notes.md") })
		s.then(func() { s.bob.append("bee", skill.Entrypoint) })
		s.then(func() { s.bob.deleteSkill("ant") })
		s.then(func() { s.bob.renameSkill("bee", "ant") })
	})
}

// A member with something to send reads in one exchange and writes in the next, and may stop in between.
func TestAPowerIsHeldWheneverTheDaemonStops(t *testing.T) {
	for step := range int64(12) {
		playScene(t, func(s scene) {
			s.cutOff(s.bob)
			s.then(func() {
				s.bob.create("bee")
				s.ann.write("ant", "mcp.json", []byte("{}"))
			})
			s.bob.member.process.shutDown()
			s.locked(func() { s.bob.member.offlineUntil = time.Time{} })
			s.boot(s.bob.member)
			s.bob.member.process.fuse.Store(1 + step)
			s.pause(3 * time.Second)
			s.boot(s.bob.member)
			s.pause(time.Minute)
			if s.bob.dirs["ant"].files["mcp.json"] != nil {
				s.fail("after a crash at step %d, bob has a tool server that he has not accepted", step)
			}
			s.must(s.bob.member.process.engine.Accept(context.Background(), "ant"))
		})
	}
}

func TestARenameOntoAnOldNameTakesThatOffTheShelf(t *testing.T) {
	playScene(t, func(s scene) {
		s.then(func() { s.ann.renameSkill("ant", "bee"); s.ann.create("cat") })
		s.then(func() { s.ann.renameSkill("cat", "ant") })
	})
}

func TestTwoMakeOneRenameAndTheWatcherIsLate(t *testing.T) {
	playScene(t, func(s scene) {
		s.locked(func() { s.bob.lag = 2500 * time.Millisecond })
		s.then(func() { s.ann.renameSkill("ant", "bee"); s.bob.rename("ant", "bee") })
	})
}
