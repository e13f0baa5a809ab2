package nacos_test

import (
	"fmt"
	"strings"
	"testing"

	"skillclaw/fs/skill"
	"skillclaw/syncd/group"
	"skillclaw/syncd/mirror/nacos"
	fake "skillclaw/test/fake/nacos"
)

// leak publishes a version with a secret and then one without, and returns the purge of the first.
func leak(t *testing.T) (*team, *member, group.Purge) { return leakOn(t, fake.Options{}) }

func leakOn(t *testing.T, server fake.Options) (*team, *member, group.Purge) {
	tm := newTeam(t, server)
	ann := tm.join(nacos.Options{})
	leaked := edited(steps("pdf"), 1, "hunter2")
	for _, version := range []files{leaked, steps("pdf")} {
		ann.save("pdf", version)
		tm.settle()
	}
	return tm, ann, group.Purge{Names: []string{"pdf", "absent"}, Hashes: []skill.Hash{skill.Sum([]byte(leaked["SKILL.md"]))}}
}

func TestEraseKeepsWhatOthersPublishedAndCanBeRepeated(t *testing.T) {
	tm, ann, purge := leak(t)
	tm.SetScope("pdf", "PUBLIC")
	tm.Push("pdf", edited(steps("pdf"), 2, "Python"))
	for range 2 {
		check(t, ann.Erase(t.Context(), ann.log, purge))
		check(t, ann.Erase(t.Context(), ann.log, purge))
		ann.restart()
		tm.settle()
	}
	tm.WantVersions("pdf", "0.0.4 online")
	if now := fmt.Sprint(tm.Skill("pdf")); strings.Contains(now, "hunter2") || !strings.Contains(now, "Python") || !strings.Contains(now, "PUBLIC") {
		t.Errorf("Nacos has %s", now)
	}
}

func TestAnErasedSkillIsNotPutBackFromAnotherLog(t *testing.T) {
	tm, ann, purge := leak(t)
	bob := tm.join(nacos.Options{})
	tm.settle()
	ann.remove("pdf")
	tm.settle()
	for range 2 {
		check(t, ann.Erase(t.Context(), ann.log, purge))
		tm.settle()
	}
	tm.WantVersions("pdf")
	bob.wantProblems("offline")

	ann.save("pdf", edited(steps("pdf"), 2, "Anew"))
	tm.settle()
	tm.WantVersions("pdf", "0.0.3 online")
}

func TestEraseWillNotDeleteSomeoneElsesDraft(t *testing.T) {
	tm, ann, purge := leak(t)
	tm.Draft("pdf", edited(steps("pdf"), 2, "Python"))
	wantError(t, ann.Erase(t.Context(), ann.log, purge), "version 0.0.3 (draft), which only Nacos has")
	tm.WantVersions("pdf", "0.0.1 online", "0.0.2 online", "0.0.3 draft")
	tm.Release("pdf")
	check(t, ann.Erase(t.Context(), ann.log, purge))
	ann.want("pdf", edited(steps("pdf"), 2, "Python"))
}
