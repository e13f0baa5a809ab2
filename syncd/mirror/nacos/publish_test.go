package nacos_test

import (
	"fmt"
	"maps"
	"testing"

	"skillclaw/syncd/mirror/nacos"
	fake "skillclaw/test/fake/nacos"
)

func bothServers(t *testing.T, test func(t *testing.T, older bool)) {
	for _, older := range []bool{false, true} {
		t.Run(fmt.Sprint("older=", older), func(t *testing.T) { test(t, older) })
	}
}

func TestEachModeGoesAsFarAsItSays(t *testing.T) {
	for _, c := range []struct {
		mode           string
		review         bool
		sent, approved string
	}{
		{"draft", false, "draft", ""},
		{"review", false, "online", ""},
		{"direct", false, "online", ""},
		{"draft", true, "draft", ""},
		{"review", true, "reviewing", "reviewed"},
		{"direct", true, "reviewing", "online"},
	} {
		t.Run(fmt.Sprint(c.mode, c.review), func(t *testing.T) {
			tm := newTeam(t, fake.Options{Review: c.review})
			tm.Push("pdf", steps("pdf"))
			ann, bob := tm.join(nacos.Options{PublishMode: c.mode}), tm.join(nacos.Options{PublishMode: c.mode})
			tm.settle()
			ann.edit(1, "Ann")
			tm.settle()
			ann.loseNotes()
			tm.settle()
			tm.WantVersions("pdf", "0.0.1 online", "0.0.2 "+c.sent)
			ann.want("pdf", edited(steps("pdf"), 1, "Ann"))
			ann.wantProblems()
			if shared := maps.Equal(bob.has("pdf"), ann.has("pdf")); shared != (c.sent == "online") {
				t.Errorf("Bob has the edit: %t", shared)
			}
			if asks := ann.sync().Mark != ann.mark(); asks != (c.sent == "reviewing") {
				t.Errorf("the report asks for another pass: %t", asks)
			}
			if c.approved != "" {
				tm.Approve("pdf")
				tm.settle()
				tm.WantVersions("pdf", "0.0.1 online", "0.0.2 "+c.approved)
			}
			check(t, ann.Check(t.Context()))
			if uploads := tm.Requests("POST /upload"); uploads != 1 {
				t.Errorf("%d uploads", uploads)
			}
		})
	}
}

func TestOurOwnDraftFollowsTheLog(t *testing.T) {
	tm := newTeam(t, fake.Options{})
	ann, bob := tm.join(nacos.Options{PublishMode: "draft"}), tm.join(nacos.Options{})
	ann.save("pdf", steps("pdf"))
	tm.settle()
	ann.edit(1, "Ann")
	ann.loseNotes()
	tm.settle()
	tm.WantVersions("pdf", "0.0.1 draft")
	check(t, ann.Publish(t.Context(), "pdf", "0.0.1", true))
	tm.settle()
	bob.want("pdf", edited(steps("pdf"), 1, "Ann"))
}

func TestAnEditThatIsUndoneIsNotLeftInADraft(t *testing.T) {
	tm := newTeam(t, fake.Options{})
	tm.Push("pdf", steps("pdf"))
	ann := tm.join(nacos.Options{PublishMode: "draft"})
	tm.settle()
	ann.edit(1, "Ann")
	tm.settle()
	ann.save("pdf", steps("pdf"))
	tm.settle()
	tm.WantVersions("pdf", "0.0.1 online")
}

func TestSomeoneElsesDraftIsLeftAlone(t *testing.T) {
	for name, words := range map[string]string{"edited": " Python", "just begun from the latest": ""} {
		t.Run(name, func(t *testing.T) {
			tm, ann, _ := pair(t)
			draft := tm.Skill("pdf").Latest()
			draft["SKILL.md"] += words
			tm.Draft("pdf", draft)
			ann.edit(1, "Ann")
			writes := tm.Writes()
			tm.settle()
			ann.wantProblems("someone else's version 0.0.2")
			if tm.Writes() != writes {
				t.Fatal("the draft was written to")
			}
			tm.Release("pdf")
			tm.settle()
			ann.wantProblems()
			ann.want("pdf", files{"SKILL.md": edited(steps("pdf"), 1, "Ann")["SKILL.md"] + words})
			tm.WantVersions("pdf", "0.0.1 online", "0.0.2 online", "0.0.3 online")
		})
	}
}

func TestAnotherMembersRollbackDraftIsLeftAlone(t *testing.T) {
	tm, ann, _ := pair(t)
	bob := tm.join(nacos.Options{PublishMode: "draft"})
	ann.edit(1, "Ann")
	tm.settle()
	bob.save("pdf", steps("pdf"))
	tm.settle()
	ann.edit(2, "Ann")
	tm.settle()
	tm.WantVersions("pdf", "0.0.1 online", "0.0.2 online", "0.0.3 draft")
	ann.wantProblems("someone else's version 0.0.3")
}

func TestADraftMadeJustBeforeOursIsLeftAlone(t *testing.T) {
	tm, ann, _ := pair(t)
	ann.edit(1, "Ann")
	tm.Before("POST /upload", func() { tm.Draft("pdf", edited(steps("pdf"), 2, "Python")) })
	tm.settle()
	ann.wantProblems("someone else's version 0.0.2")
}

func TestARejectionIsAProblemUntilTheNextEdit(t *testing.T) {
	bothServers(t, func(t *testing.T, older bool) {
		tm := newTeam(t, fake.Options{Review: true, Older: older})
		ann := tm.join(nacos.Options{PublishMode: "direct"})
		ann.save("pdf", steps("pdf"))
		tm.settle()
		tm.Reject("pdf")
		tm.settle()
		ann.loseNotes()
		tm.settle()
		ann.wantProblems("rejected")
		wantError(t, ann.Publish(t.Context(), "pdf", "0.0.1", true), "rejected")

		ann.edit(1, "Better")
		tm.settle()
		ann.wantProblems()
		ann.edit(2, "More")
		tm.settle()
		ann.wantProblems()
		tm.Approve("pdf")
		tm.settle()
		tm.WantVersions("pdf", "0.0.1 online", "0.0.2 reviewing")
	})
}

func TestAReviewersEditToOurVersionIsImported(t *testing.T) {
	tm := newTeam(t, fake.Options{Review: true, Older: true})
	ann := tm.join(nacos.Options{})
	ann.save("pdf", steps("pdf"))
	tm.settle()
	tm.Reject("pdf")
	tm.Push("pdf", edited(tm.Skill("pdf").Files["0.0.1"], 1, "Reviewer"))
	tm.settle()
	ann.want("pdf", edited(steps("pdf"), 1, "Reviewer"))
}

func TestADeletedDraftIsNotUploadedAgain(t *testing.T) {
	tm := newTeam(t, fake.Options{})
	tm.Push("pdf", steps("pdf"))
	ann := tm.join(nacos.Options{PublishMode: "draft"})
	tm.settle()
	ann.edit(1, "Ann")
	tm.settle()
	tm.DeleteDraft("pdf")
	tm.settle()
	tm.WantVersions("pdf", "0.0.1 online")
	ann.wantProblems("version 0.0.2 was deleted")
}

func TestAnotherLabelIsMovedOnlyInDirectMode(t *testing.T) {
	tm := newTeam(t, fake.Options{})
	stable := nacos.Options{Label: "stable"}
	ann, bob, eve := tm.join(stable), tm.join(stable), tm.join(nacos.Options{Label: "stable", PublishMode: "direct"})
	tm.Push("pdf", steps("pdf"))
	tm.settle()
	ann.want("pdf", nil)
	tm.SetLabel("pdf", "stable", "0.0.1")
	tm.SetLabel("pdf", "old", "0.0.1")
	tm.settle()

	ann.edit(1, "Ann")
	bob.edit(2, "Bob")
	tm.settle()
	tm.WantVersions("pdf", "0.0.1 online", "0.0.2 online", "0.0.3 online")
	eve.want("pdf", steps("pdf"))

	eve.edit(3, "Eve")
	eve.sync()
	if got := tm.Skill("pdf").Labels; got["stable"] != "0.0.4" || got["old"] != "0.0.1" {
		t.Errorf("the labels are %v", got)
	}
	tm.settle()
	ann.want("pdf", edited(edited(steps("pdf"), 1, "Ann"), 3, "Eve"))
}

func TestPublishCanLeaveLatestWhereItIs(t *testing.T) {
	bothServers(t, func(t *testing.T, older bool) {
		tm := newTeam(t, fake.Options{Review: true, Older: older})
		tm.Push("pdf", steps("pdf"))
		ann, bob := tm.join(nacos.Options{}), tm.join(nacos.Options{})
		tm.settle()
		ann.edit(1, "Ann")
		tm.settle()
		wantError(t, ann.Publish(t.Context(), "pdf", "0.0.9", true), "no version 0.0.9")
		wantError(t, ann.Publish(t.Context(), "pdf", "0.0.2", true), "in review")
		tm.Approve("pdf")
		check(t, ann.Publish(t.Context(), "pdf", "0.0.2", false))
		tm.settle()
		tm.WantVersions("pdf", "0.0.1 online", "0.0.2 online")
		bob.want("pdf", steps("pdf"))

		check(t, ann.Publish(t.Context(), "pdf", "0.0.2", true))
		tm.settle()
		bob.want("pdf", ann.has("pdf"))
	})
}
