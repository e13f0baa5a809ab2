package nacos_test

import (
	"strings"
	"testing"

	"skillclaw/syncd/mirror/nacos"
	fake "skillclaw/test/fake/nacos"
)

// styled has front matter that no YAML library would write.
var styled = withHeader(steps("pdf"), `# Keep this short.
name: "pdf"
version: 1.0.0
description: >
  Does it,
  and well
tags: [a, 'b']

metadata:
  version: 2
  beta: yes
license: 'MIT'`)

func replaced(f files, old, text string) files {
	return with(f, "SKILL.md", strings.Replace(f["SKILL.md"], old, text, 1))
}

func (m *member) wantWords(words ...string) {
	m.t.Helper()
	for _, word := range words {
		if text := m.has("pdf")["SKILL.md"]; !strings.Contains(text, word) {
			m.t.Fatalf("%q is not in\n%s", word, text)
		}
	}
}

func TestEveryKindOfServerCarriesEdits(t *testing.T) {
	details := []string{"status", "author", "createTime", "updateTime", "publishPipelineInfo"}
	for name, server := range map[string]fake.Options{
		"few routes":         {Lacks: fake.Unessential},
		"no client route":    {Lacks: []string{fake.ClientDownload}},
		"YAML":               {YAML: true},
		"no version details": {Omits: details},
		"no versions":        {Omits: []string{"versions"}},
		"short summaries":    {Omits: []string{"enable", "scope", "onlineCnt", "updateTime", "totalCount", "tokenTtl"}},
		"code 200":           {Success: 200},
		"token header":       {TokenHeader: "accessToken"},
		"bearer":             {TokenHeader: "Authorization"},
		"legacy login":       {Lacks: []string{fake.Login}},
		"v3 login":           {Lacks: []string{fake.LegacyLogin}},
		"all at once":        {YAML: true, Lacks: fake.Unessential, Omits: []string{"versions", "enable", "updateTime"}, Success: 200},
	} {
		t.Run(name, func(t *testing.T) {
			server.Username, server.Password = "me", "pw"
			tm, login := newTeam(t, server), nacos.Options{Username: "me", Password: "pw"}
			ann, bob := tm.join(login), tm.join(login)
			ann.save("pdf", styled)
			tm.settle()
			tm.WantVersions("pdf", "1.0.0 online")
			if ann.log.changes != 1 {
				t.Fatal("the upload came back as an edit")
			}

			pulled := tm.Skill("pdf").Latest()
			ann.edit(1, "Ann")
			bob.edit(2, "Bob")
			tm.settle()
			tm.Push("pdf", edited(pulled, 3, "Python"))
			tm.settle()
			want := edited(edited(edited(styled, 1, "Ann"), 2, "Bob"), 3, "Python")
			ann.want("pdf", want)
			bob.wantWords("Ann", "Bob", "Python")

			bob.edit(4, "Mistake")
			tm.settle()
			ann.save("pdf", want)
			tm.settle()
			ann.want("pdf", want)
			if strings.Contains(bob.has("pdf")["SKILL.md"], "Mistake") {
				t.Error("the rollback did not arrive")
			}
			ann.wantProblems()
			bob.wantProblems()

			ann.edit(5, "Hers")
			bob.edit(5, "His")
			tm.settle()
			bob.wantProblems("conflicts")
		})
	}
}

func TestOnlyAChangedFieldTakesTheServersLayout(t *testing.T) {
	tm, ann, bob := pairOn(t, fake.Options{YAML: true}, styled)
	mine := replaced(replaced(styled, "and well", "and fast"), "1.0", "1.1")
	ann.save("pdf", mine)
	bob.save("pdf", replaced(bob.has("pdf"), "license: MIT", "license: 'BSD'\nowner: Bob"))
	bob.sync()
	tm.settle()
	ann.want("pdf", replaced(mine, "license: 'MIT'", "license: BSD\nowner: Bob"))
	bob.wantWords("and fast", "license: 'BSD'")
	ann.wantProblems()
	bob.wantProblems()
}

func TestWhatAServerDropsIsNoEdit(t *testing.T) {
	tm, ann, bob := pairOn(t, fake.Options{YAML: true}, styled)
	commented := replaced(styled, "short", "brief")
	ann.save("pdf", commented)
	tm.settle()
	tm.WantVersions("pdf", "1.0.0 online")

	ann.edit(1, "Ann")
	tm.settle()
	tm.Push("pdf", styled) // a stale copy, and never stamped
	tm.settle()
	ann.want("pdf", edited(commented, 1, "Ann"))
	bob.wantWords("Ann")

	tm.Push("pdf", replaced(ann.has("pdf"), "  version: 2", "  version: 3"))
	tm.settle()
	ann.wantWords("# Keep this brief.", "version: 1.0.0", "version: 3", "tags: [a, 'b']")
	ann.wantProblems()
	bob.wantProblems()
}

func TestADraftThatCannotBeReadIsKnownFromTheNotes(t *testing.T) {
	tm := newTeam(t, fake.Options{Lacks: fake.Unessential})
	ann := tm.join(nacos.Options{PublishMode: "draft"})
	ann.save("pdf", steps("pdf"))
	tm.Before("POST /upload", func() { tm.Before("GET /", func() { tm.SetDown(true) }) })
	_, err := ann.try()
	wantError(t, err, "GET /v3/admin/ai/skills")
	tm.SetDown(false)
	ann.restart()
	ann.edit(1, "Ann")
	tm.settle()
	ann.wantProblems()
	if !strings.Contains(tm.Skill("pdf").Files["0.0.1"]["SKILL.md"], "Ann") {
		t.Fatal("the draft does not follow the log")
	}

	tm.Draft("pdf", edited(steps("pdf"), 2, "Python"))
	ann.edit(3, "More")
	tm.settle()
	ann.wantProblems("can't be read at GET /v3/admin/ai/skills/version/download")
	if !strings.Contains(tm.Skill("pdf").Files["0.0.1"]["SKILL.md"], "Python") {
		t.Error("someone else's draft was replaced")
	}
}

func TestADraftThatLostARaceAndCannotBeDeletedBlocksNobody(t *testing.T) {
	same := edited(steps("pdf"), 1, "Both")
	for name, winner := range map[string]files{"to the same edit": same, "to more than the same": edited(same, 3, "Bob")} {
		t.Run(name, func(t *testing.T) {
			tm, ann, bob := pairOn(t, fake.Options{YAML: true, Lacks: fake.Unessential}, steps("pdf"))
			ann.save("pdf", same)
			bob.save("pdf", winner)
			tm.Before("POST /upload", func() { _, _ = bob.try() })
			ann.sync()
			ann.wantProblems()
			tm.WantVersions("pdf", "0.0.1 online", "0.0.2 online", "0.0.3 online")

			// The repeat is no news to one who has gone on from it.
			later := replaced(winner, "Both", "Only Bob")
			bob.save("pdf", later)
			tm.settle()
			for _, m := range []*member{ann, bob} {
				m.want("pdf", later)
				m.wantProblems()
			}
		})
	}
}

func TestAReviewThatCannotBeReadIsFollowed(t *testing.T) {
	tm := newTeam(t, fake.Options{Review: true, YAML: true, Lacks: fake.Unessential})
	ann := tm.join(nacos.Options{PublishMode: "direct"})
	ann.save("pdf", styled)
	tm.settle()
	ann.wantProblems()
	tm.Approve("pdf")
	tm.settle()
	tm.WantVersions("pdf", "1.0.0 online")

	ann.edit(1, "Ann")
	tm.settle()
	tm.Reject("pdf")
	ann.edit(2, "Better")
	tm.settle()
	ann.wantProblems("POST /v3/admin/ai/skills/redraft")
}

func TestAMissingRouteIsLeftToBeDoneByHand(t *testing.T) {
	tm := newTeam(t, fake.Options{Lacks: fake.Unessential})
	ann := tm.join(nacos.Options{Label: "stable", PublishMode: "direct"})
	ann.save("pdf", steps("pdf"))
	tm.settle()
	ann.wantProblems("PUT /v3/admin/ai/skills/labels: Not Found; this server lacks that route, so point the label stable at version 0.0.1")
	tm.SetLabel("pdf", "stable", "0.0.1")
	tm.settle()
	ann.wantProblems()

	tm.Push("old", steps("old"))
	ann.remove("old")
	ann.edit(1, "Ann")
	tm.settle()
	ann.wantProblems("old: Nacos answered 404 to POST /v3/admin/ai/skills/offline", "at version 0.0.2")
	tm.SetLabel("pdf", "stable", "0.0.2")
	tm.SetEnabled("old", false)
	tm.settle()
	ann.wantProblems()
	if labels, offline := tm.Requests("PUT /labels"), tm.Requests("POST /offline"); labels != 2 || offline != 1 {
		t.Errorf("the routes were tried %d and %d times", labels, offline)
	}
}

func TestAnEraseWithNoRouteFailsOnceAndIsThenAProblem(t *testing.T) {
	tm, ann, purge := leakOn(t, fake.Options{YAML: true, Lacks: fake.Unessential})
	wantError(t, ann.Erase(t.Context(), ann.log, purge), "DELETE /v3/admin/ai/skills")
	ann.restart()
	check(t, ann.Erase(t.Context(), ann.log, purge))
	tm.settle()
	ann.wantProblems("purged content is still in Nacos (0.0.1)")

	tm.Delete("pdf")
	check(t, ann.Erase(t.Context(), ann.log, purge))
	tm.settle()
	ann.wantProblems()
	tm.WantVersions("pdf", "0.0.3 online")
}

func TestAMissingScopeRouteHoldsNothingUp(t *testing.T) {
	tm, ann, purge := leakOn(t, fake.Options{Lacks: []string{"PUT /scope"}})
	tm.SetScope("pdf", "PUBLIC")
	check(t, ann.Erase(t.Context(), ann.log, purge))
	tm.settle()
	tm.WantVersions("pdf", "0.0.3 online")
	ann.wantProblems("make the skill public")
}
