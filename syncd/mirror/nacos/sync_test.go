package nacos_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"skillclaw/syncd/group"
	"skillclaw/syncd/mirror"
	"skillclaw/syncd/mirror/nacos"
	fake "skillclaw/test/fake/nacos"
)

// pair returns two members who both have version 0.0.1 of pdf.
func pair(t *testing.T) (tm *team, ann, bob *member) { return pairOn(t, fake.Options{}, steps("pdf")) }

func pairOn(t *testing.T, server fake.Options, pdf files) (tm *team, ann, bob *member) {
	tm = newTeam(t, server)
	ann, bob = tm.join(nacos.Options{}), tm.join(nacos.Options{})
	ann.save("pdf", pdf)
	tm.settle()
	return tm, ann, bob
}

func TestAnIdlePassOnlyLists(t *testing.T) {
	tm := newTeam(t, fake.Options{})
	ann := tm.join(nacos.Options{})
	for i := range 105 {
		theirs, ours := fmt.Sprint("theirs-", i), fmt.Sprint("ours-", i)
		tm.Push(theirs, steps(theirs))
		ann.save(ours, steps(ours))
	}
	report := ann.sync()
	if len(ann.log.heads) != 210 || report.Mark != ann.mark() {
		t.Fatalf("%d skills, and mark %q for %q", len(ann.log.heads), report.Mark, ann.mark())
	}
	ann.restart()
	before := tm.Requests("")
	if ann.sync(); tm.Requests("")-before != 3 {
		t.Errorf("%d requests for three pages", tm.Requests("")-before)
	}
	if tm.Push("ours-7", edited(steps("ours-7"), 1, "Python")); ann.mark() == report.Mark {
		t.Error("the mark misses a push")
	}
}

func TestNotesMayBeLostOrDamaged(t *testing.T) {
	tm, ann, bob := pair(t)
	bob.edit(1, "Bob")
	tm.settle()
	writes, changes := tm.Writes(), ann.log.changes
	for _, notes := range []string{"", "{", `{"format":1,"scope":"public/latest","skills":null}`} {
		if ann.loseNotes(); notes != "" {
			_, err := ann.store.Put(t.Context(), "group/mirrors/nacos.json", []byte(notes))
			check(t, err)
		}
		tm.settle()
	}
	if tm.Writes() != writes || ann.log.changes != changes {
		t.Error("something was written or imported again")
	}
	_, err := ann.store.Put(t.Context(), "group/mirrors/nacos.json", []byte(`{"format":2}`))
	check(t, err)
	_, err = ann.try()
	wantError(t, err, "newer SkillClaw")
}

func TestAReadOnlyPassImportsAndWritesNothing(t *testing.T) {
	tm := newTeam(t, fake.Options{})
	ann := tm.join(nacos.Options{})
	ann.save("ours", steps("ours"))
	tm.Push("theirs", steps("theirs"))
	_, err := ann.Sync(t.Context(), mirror.Pass{Log: ann.log, ReadOnly: true})
	check(t, err)
	ann.want("theirs", steps("theirs"))
	if stored, _ := ann.store.List(t.Context(), "group/"); tm.Writes() > 0 || len(stored) > 0 {
		t.Errorf("%d writes, and %v in the store", tm.Writes(), stored)
	}
	ann.sync()
	tm.WantVersions("ours", "0.0.1 online")
}

func TestEditsThatRaceAreAllKept(t *testing.T) {
	for _, route := range []string{"GET /list", "GET /", "POST /upload", "GET /version/download", "POST /submit"} {
		for _, rival := range []string{"Go", "Python"} {
			t.Run(rival+" before "+route, func(t *testing.T) {
				tm, ann, bob := pair(t)
				pulled := tm.Skill("pdf").Latest()
				ann.edit(1, "Ann")
				tm.Before(route, func() {
					if rival == "Python" {
						tm.Push("pdf", edited(pulled, 2, "Rival"))
						return
					}
					bob.edit(2, "Rival")
					if _, err := bob.try(); err != nil {
						t.Error(err)
					}
				})
				tm.settle()
				tm.join(nacos.Options{})
				tm.settle()
				for _, m := range tm.members {
					m.want("pdf", edited(edited(steps("pdf"), 1, "Ann"), 2, "Rival"))
					m.wantProblems()
				}
			})
		}
	}
}

func TestVersionsPublishedOverEachOtherAreAllImported(t *testing.T) {
	tm, ann, bob := pair(t)
	pulled := tm.Skill("pdf").Latest()
	tm.Push("pdf", edited(pulled, 1, "One"))
	tm.Push("pdf", edited(pulled, 2, "Two"))
	tm.Push("pdf", pulled)
	bob.loseNotes()
	bob.sync()
	bob.want("pdf", edited(edited(steps("pdf"), 1, "One"), 2, "Two"))
	tm.settle()
	ann.want("pdf", bob.has("pdf"))
}

func TestAStaleCopyRevertsNothingAndIsMended(t *testing.T) {
	tm, ann, bob := pair(t)
	stale := tm.Skill("pdf").Latest()
	ann.edit(1, "Ann")
	tm.settle()
	tm.Push("pdf", stale)
	tm.settle()
	bob.want("pdf", edited(steps("pdf"), 1, "Ann"))
	tm.WantVersions("pdf", "0.0.1 online", "0.0.2 online", "0.0.3 online", "0.0.4 online")
	if !strings.Contains(tm.Skill("pdf").Latest()["SKILL.md"], "Ann") {
		t.Error("the stale copy is still the latest")
	}
}

func TestAConflictLeavesTheFirstVersionPublished(t *testing.T) {
	tm, ann, bob := pair(t)
	ann.edit(1, "Ann")
	bob.edit(1, "Bob")
	tm.settle()
	tm.WantVersions("pdf", "0.0.1 online", "0.0.2 online")
	ann.wantProblems()
	bob.want("pdf", edited(steps("pdf"), 1, "Bob"))
	bob.wantProblems("version 0.0.2 in Nacos conflicts")

	bob.save("pdf", edited(ann.has("pdf"), 2, "Bob"))
	tm.settle()
	ann.want("pdf", bob.has("pdf"))
	bob.wantProblems()
}

func TestARollbackReachesOtherLogs(t *testing.T) {
	tm, ann, bob := pair(t)
	bob.edit(1, "Bob")
	tm.settle()
	ann.save("pdf", steps("pdf"))
	tm.settle()
	tm.WantVersions("pdf", "0.0.1 online", "0.0.2 online", "0.0.3 online")
	bob.want("pdf", steps("pdf"))
	bob.wantProblems()
}

func TestAPassCutShortIsFinishedByAnother(t *testing.T) {
	for _, route := range []string{"POST /upload", "GET /version/download", "POST /submit"} {
		t.Run(route, func(t *testing.T) {
			tm, ann, bob := pair(t)
			ann.edit(1, "Ann")
			tm.Before(route, func() { tm.SetDown(true) })
			_, err := ann.try()
			wantError(t, err, "can't reach Nacos")
			tm.SetDown(false)
			ann.loseNotes()
			tm.settle()
			tm.WantVersions("pdf", "0.0.1 online", "0.0.2 online")
			bob.want("pdf", ann.has("pdf"))
		})
	}
}

func TestAServerFaultIsTriedAgainAndARefusalIsNot(t *testing.T) {
	tm, ann, _ := pair(t)
	ann.edit(1, "Ann")
	tm.Fail("POST /upload", http.StatusInternalServerError, http.StatusForbidden)
	if report := ann.sync(); report.Mark == ann.mark() {
		t.Error("the report does not ask for another pass")
	}
	ann.wantProblems("500")
	tm.settle()
	ann.wantProblems("403")
	tm.WantVersions("pdf", "0.0.1 online")
}

func TestRemovalTakesASkillOfflineAndOnlyItsRestoreBringsItBack(t *testing.T) {
	tm, ann, bob := pair(t)
	ann.remove("pdf")
	tm.settle()
	bob.edit(1, "Bob")
	late := tm.join(nacos.Options{})
	tm.settle()
	if tm.Skill("pdf").Enabled {
		t.Fatal("the skill is online")
	}
	late.want("pdf", nil)
	bob.wantProblems("offline")

	ann.save("pdf", steps("pdf"))
	ann.loseNotes()
	tm.settle()
	for _, m := range tm.members {
		m.want("pdf", edited(steps("pdf"), 1, "Bob"))
	}
}

func TestAnAdministratorHasTheLastWord(t *testing.T) {
	tm, ann, bob := pair(t)
	ann.edit(1, "Ann")
	tm.settle()
	writes := tm.Writes()
	tm.SetLabel("pdf", "latest", "0.0.1")
	tm.settle()
	tm.SetEnabled("pdf", false)
	tm.settle()
	bob.want("pdf", edited(steps("pdf"), 1, "Ann"))
	ann.remove("pdf")
	tm.settle()
	tm.SetEnabled("pdf", true)
	tm.settle()
	if tm.Writes() != writes {
		t.Errorf("the members answered with %d writes", tm.Writes()-writes)
	}
}

func TestADeletedSkillIsUploadedOnce(t *testing.T) {
	tm, _, bob := pair(t)
	tm.Delete("pdf")
	tm.settle()
	tm.WantVersions("pdf", "0.0.1 online")
	bob.want("pdf", steps("pdf"))
}

func TestARenameTakesTheOldNameOffline(t *testing.T) {
	tm, ann, bob := pair(t)
	ann.log.commit(group.Change{Skill: "docs", From: "pdf", Files: ann.log.heads["pdf"].Files})
	tm.settle()
	if tm.Skill("pdf").Enabled || ann.has("pdf") != nil {
		t.Error("the old name is still in use")
	}
	bob.want("docs", steps("pdf"))
}

func TestRandomTeamsComeToRestAndLoseNoEdit(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			server := []fake.Options{{}, {YAML: true}, {YAML: true, Lacks: fake.Unessential}}[seed%3]
			tm, _, _ := pairOn(t, server, styled)
			tm.join(nacos.Options{PublishMode: "direct"})
			tm.settle()
			random := rand.New(rand.NewPCG(seed, 0))
			// On odd seeds people edit the same lines and undo edits, so they may end up apart.
			discord := seed%2 == 1
			pulled, want := tm.Skill("pdf").Latest(), maps.Clone(styled)
			for turn := range 25 {
				m, path := tm.members[random.IntN(3)], fmt.Sprint("note-", turn)
				switch random.IntN(8) {
				case 0, 1:
					m.save("pdf", with(m.has("pdf"), path, path))
					want[path] = path
				case 2:
					pulled, want[path] = with(pulled, path, path), path
					tm.Push("pdf", pulled)
					pulled = tm.Skill("pdf").Latest()
				case 3:
					m.loseNotes()
				case 4:
					if history := m.log.history["pdf"]; discord {
						m.save("pdf", m.log.files(history[random.IntN(len(history))].Files))
					}
				case 5:
					if discord {
						m.edit(1, path)
					}
				default:
					m.sync()
				}
			}
			tm.settle()
			for _, m := range tm.members {
				if server.YAML && m != tm.members[0] {
					want["SKILL.md"] = m.has("pdf")["SKILL.md"] // only its author has the layout
				}
				if !discord && !maps.Equal(m.has("pdf"), want) {
					t.Errorf("a member has %s, want %s; %v", slices.Sorted(maps.Keys(m.has("pdf"))), slices.Sorted(maps.Keys(want)), m.problems)
				}
			}
		})
	}
}
