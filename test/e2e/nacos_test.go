//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"skillclaw/test/fake/nacos"
	"skillclaw/test/rig"
)

// nacosTeam is a registry, and the settings of those who use it.
type nacosTeam struct {
	*nacos.Server
	t        *testing.T
	settings []string // keys under sharing, and their values
}

// newNacosTeam makes a team whose members meet only in Nacos.
func newNacosTeam(t *testing.T, opts nacos.Options, settings ...string) nacosTeam {
	t.Parallel()
	opts.Username, opts.Password = "team", "open-sesame"
	server := nacos.New(t, opts)
	return nacosTeam{server, t, slices.Concat([]string{
		"skill_backend", "nacos", "nacos_server", server.URL, "nacos_username", opts.Username, "nacos_password", opts.Password,
	}, settings)}
}

func withAndWithoutSharedLog(t *testing.T, test func(*testing.T, nacosTeam)) {
	onServer(t, nacos.Options{}, test)
}

// onServer runs a test with and without a shared log.
func onServer(t *testing.T, opts nacos.Options, test func(*testing.T, nacosTeam)) {
	t.Parallel()
	t.Run("own logs", func(t *testing.T) { test(t, newNacosTeam(t, opts)) })
	t.Run("shared log", func(t *testing.T) {
		test(t, newNacosTeam(t, opts, "backend", "local", "local_root", rig.TempDir(t).Path, "group_id", "team"))
	})
}

func (n nacosTeam) join(name string) *rig.Machine {
	n.t.Helper()
	m := rig.NewMachine(n.t, name, "claude")
	for pair := range slices.Chunk(slices.Concat(n.settings, []string{"enabled", "true"}), 2) {
		m.MustRun("config", "sharing."+pair[0], pair[1])
	}
	m.Mount(rig.Plain)
	return m
}

// wantStill requires that once the members have caught up, syncing changes nothing on either side.
func (n nacosTeam) wantStill(members ...*rig.Machine) {
	n.t.Helper()
	round := func() (state string) {
		for _, m := range members {
			m.Sync()
			state += fmt.Sprintln(m.Name, "has", len(m.Log("deploy")), "versions")
		}
		return state + fmt.Sprintln(n.Writes(), "writes,", n.Downloads(), "downloads")
	}
	round()
	wantEqual(n.t, "a later round of syncs", round(), round())
}

// edit publishes an edit as the Python client does.
func (n nacosTeam) edit(name string, pulled nacos.Files, step int, words string) {
	pulled["SKILL.md"] = rig.WithStep(pulled["SKILL.md"], step, words)
	n.Push(name, pulled)
}

func TestSkillsCrossNacosUnchanged(t *testing.T) {
	withAndWithoutSharedLog(t, func(t *testing.T, n nacosTeam) {
		ann, bob := n.join("ann"), n.join("bob")
		files := map[string]string{
			"SKILL.md":         "---\nname: \"Deploy\"\ndescription: Ship it\nversion: 1.0\nmetadata:\n  version: 2\n  owner: ops\n---\n1. Build.\n",
			"assets/plan.xlsx": "PK\x03\x04\x00\xff\xfe",
			"sample/SKILL.md":  rig.Skill("sample"),
		}
		for path, text := range files {
			ann.Home.Write("deploy/"+path, text)
		}
		ann.Home.WriteMode("deploy/run.sh", "#!/bin/sh\n", 0o755)
		ann.Home.Rename("deploy", ".claude/skills/deploy") // at once, so that it is one version
		ann.MustRun("skills", "push")
		n.WantVersions("deploy", "0.0.1 online")
		bob.MustRun("skills", "pull")
		wantText(t, bob.MustRun("skills", "list-remote"), "deploy")

		files["SKILL.md"] = bob.Claude.Edit("deploy", 1, "Test, then build.")
		relay(bob, ann)
		n.wantStill(ann, bob)
		n.WantVersions("deploy", "0.0.1 online", "0.0.2 online")
		for _, m := range []*rig.Machine{ann, bob} {
			for path, text := range files {
				m.Claude.Want("deploy/"+path, text)
			}
			wantVersions(t, m, "deploy", 2)
			wantCalm(t, m)
		}
		wantEqual(t, "the script's execute bit", ann.Claude.Stat("deploy/run.sh").Mode()&0o100, 0o100)
	})
}

func TestEditsMergeThroughNacos(t *testing.T) {
	withAndWithoutSharedLog(t, func(t *testing.T, n nacosTeam) {
		text := rig.Skill("deploy")
		n.Push("deploy", nacos.Files{"SKILL.md": text})
		ann, bob := n.join("ann"), n.join("bob")
		relay(ann, bob)
		bob.Claude.Want("deploy/SKILL.md", text)

		pulled := n.Skill("deploy").Latest()
		ann.Claude.Edit("deploy", 2, "From Ann.")
		bob.Claude.Edit("deploy", 6, "From Bob.")
		relay(ann, bob)
		n.edit("deploy", pulled, 10, "From Python.")
		n.wantStill(ann, bob)
		for _, m := range []*rig.Machine{ann, bob} {
			m.Claude.Want("deploy/SKILL.md", rig.WithStep(rig.WithStep(rig.WithStep(text, 2, "From Ann."), 6, "From Bob."), 10, "From Python."))
			wantCalm(t, m)
		}
		wantText(t, n.Skill("deploy").Latest()["SKILL.md"], "From Ann.", "From Bob.", "From Python.")
	})
}

func TestEditsMergeThroughAPlainNacosThatRewritesYAML(t *testing.T) {
	onServer(t, nacos.Options{YAML: true, Lacks: nacos.Unessential}, func(t *testing.T, n nacosTeam) {
		ann, bob := n.join("ann"), n.join("bob")
		text := strings.Replace(rig.Skill("deploy"), "---\n", "---\n# Ask ops first.\nversion: 1.0\ntags: [a, 'b']\n", 1)
		ann.Claude.Write("deploy/SKILL.md", text)
		relay(ann, bob)
		n.wantStill(ann, bob)
		n.WantVersions("deploy", "0.0.1 online")

		pulled := n.Skill("deploy").Latest()
		ann.Claude.Edit("deploy", 2, "From Ann.")
		bob.Claude.Edit("deploy", 6, "From Bob.")
		relay(bob, ann)
		n.edit("deploy", pulled, 10, "From Python.")
		n.wantStill(ann, bob)
		ann.Claude.Want("deploy/SKILL.md", rig.WithStep(rig.WithStep(rig.WithStep(text, 2, "From Ann."), 6, "From Bob."), 10, "From Python."))
		wantText(t, bob.Claude.Read("deploy/SKILL.md"), "From Ann.", "From Bob.", "From Python.")
		wantCalm(t, ann)
		wantCalm(t, bob)
	})
}

func TestAPurgeThatNacosHasNoRouteForDoesNotFailLaterSyncs(t *testing.T) {
	n := newNacosTeam(t, nacos.Options{Lacks: nacos.Unessential})
	ann, bob := n.join("ann"), n.join("bob")
	share(ann, bob, "deploy")
	ann.Claude.Edit("deploy", 2, "The door code is marmalade.")
	ann.Sync()
	ann.Claude.Edit("deploy", 2, "Ask for the door code.")
	ann.Sync()
	ann.Run("skills", "purge", "deploy", "2", "--yes") // it fails unless the daemon's own pass came first
	awaitProblem(t, ann, "", "delete the skill in its console")
	share(ann, bob, "other")
	wantEqual(t, "attempts to delete", n.Requests("DELETE /"), 1)
}

func TestAConflictThroughNacosWaitsForItsMember(t *testing.T) {
	n := newNacosTeam(t, nacos.Options{})
	ann, bob := n.join("ann"), n.join("bob")
	share(ann, bob, "deploy")
	bob.Stop()
	his := bob.Claude.Edit("deploy", 2, "From Bob.")
	hers := ann.Claude.Edit("deploy", 2, "From Ann.")
	ann.Sync()
	bob.Mount(rig.Plain)
	n.wantStill(bob, ann)
	n.WantVersions("deploy", "0.0.1 online", "0.0.2 online")
	ann.Claude.Want("deploy/SKILL.md", hers)
	bob.Claude.Want("deploy/SKILL.md", his)
	wantCalm(t, ann)
	wantConflicts(t, bob, "deploy")

	bob.MustRun("skills", "resolve", "deploy", "--keep", "theirs")
	n.wantStill(bob, ann)
	bob.Claude.Want("deploy/SKILL.md", hers)
	wantCalm(t, bob)
}

func TestTheLegacyNacosBackend(t *testing.T) {
	t.Parallel()
	server := nacos.New(t, nacos.Options{Namespace: "ops"})
	server.Push("theirs", nacos.Files{"SKILL.md": rig.Skill("theirs")})
	ann := nacosTeam{server, t, []string{"backend", "nacos", "endpoint", server.URL, "namespace_id", "ops"}}.join("ann")
	ann.Claude.Add("ours")
	ann.Sync()
	ann.Claude.Want("theirs/SKILL.md", rig.Skill("theirs"))
	server.WantVersions("ours", "0.0.1 online")
}

func TestPublishPutsAReviewedVersionOnline(t *testing.T) {
	n := newNacosTeam(t, nacos.Options{Review: true})
	ann, bob := n.join("ann"), n.join("bob")
	text := ann.Claude.Add("deploy")
	n.wantStill(ann)
	wantText(t, ann.Fail("skills", "publish", "deploy", "0.0.1"), "in review")
	bob.Sync()
	bob.Claude.WantNo("deploy")

	n.Approve("deploy")
	ann.MustRun("skills", "publish", "deploy", "0.0.1")
	ann.Claude.Edit("deploy", 2, "Not for everyone yet.")
	ann.Sync()
	n.Approve("deploy")
	ann.MustRun("skills", "publish", "deploy", "0.0.2", "--no-update-latest")
	n.wantStill(ann, bob)
	n.WantVersions("deploy", "0.0.1 online", "0.0.2 online")
	bob.Claude.Want("deploy/SKILL.md", text)

	ann.Claude.Edit("deploy", 3, "Unwelcome.")
	ann.Sync()
	n.Reject("deploy")
	n.wantStill(ann)
	awaitProblem(t, ann, "", "0.0.3 was rejected")
}

func TestNacosIsDownAndComesBack(t *testing.T) {
	withAndWithoutSharedLog(t, func(t *testing.T, n nacosTeam) {
		ann, bob := n.join("ann"), n.join("bob")
		share(ann, bob, "deploy")
		n.SetDown(true)
		text := ann.Claude.Edit("deploy", 2, "While it was down.")
		wantText(t, ann.Fail("skills", "sync"), "can't reach Nacos")
		wantText(t, ann.Fail("doctor"), "can't reach Nacos")
		awaitProblem(t, ann, "", "can't reach Nacos")

		n.ExpireToken()
		n.SetDown(false)
		relay(ann, bob)
		bob.Claude.Want("deploy/SKILL.md", text)
		n.WantVersions("deploy", "0.0.1 online", "0.0.2 online")
		wantCalm(t, ann)
		wantNoText(t, ann.State.Read("skillclaw.log"), "open-sesame", "token-")
	})
}

func TestRemovalTakesASkillOfflineInNacos(t *testing.T) {
	withAndWithoutSharedLog(t, func(t *testing.T, n nacosTeam) {
		ann, bob := n.join("ann"), n.join("bob")
		text := share(ann, bob, "deploy")
		ann.MustRun("skills", "remove", "deploy")
		n.wantStill(ann, bob)
		wantEqual(t, "online after the removal", n.Skill("deploy").Enabled, false)
		ann.MustRun("skills", "restore", "deploy")
		n.wantStill(ann, bob)
		wantEqual(t, "online after the restore", n.Skill("deploy").Enabled, true)
		n.WantVersions("deploy", "0.0.1 online")
		bob.Claude.Want("deploy/SKILL.md", text)
	})
}

func TestPurgeErasesFromNacos(t *testing.T) {
	withAndWithoutSharedLog(t, func(t *testing.T, n nacosTeam) {
		ann, bob := n.join("ann"), n.join("bob")
		share(ann, bob, "deploy")
		ann.Claude.Edit("deploy", 2, "The door code is marmalade.")
		relay(ann, bob)
		text := ann.Claude.Edit("deploy", 2, "Ask for the door code.")
		ann.Sync()
		wantText(t, fmt.Sprint(n.Skill("deploy")), "marmalade")

		ann.MustRun("skills", "purge", "deploy", "2", "--yes")
		wantNoText(t, fmt.Sprint(n.Skill("deploy")), "marmalade")
		n.wantStill(ann, bob)
		n.WantVersions("deploy", "0.0.4 online")
		bob.Claude.Want("deploy/SKILL.md", text)
	})
}

func TestAWholeSkillIsPurgedFromNacosForGood(t *testing.T) {
	withAndWithoutSharedLog(t, func(t *testing.T, n nacosTeam) {
		ann, bob := n.join("ann"), n.join("bob")
		share(ann, bob, "deploy")
		ann.MustRun("skills", "purge", "deploy", "--yes")
		relay(bob, ann)
		n.WantVersions("deploy")
	})
}

func TestAnUndoneEditIsUndoneThroughNacos(t *testing.T) {
	t.Parallel()
	for _, undo := range [][]string{{"skills", "rollback", "deploy", "1"}, {"skills", "purge", "deploy", "2", "--yes"}} {
		t.Run(undo[1], func(t *testing.T) {
			n := newNacosTeam(t, nacos.Options{})
			ann, bob := n.join("ann"), n.join("bob")
			text := share(ann, bob, "deploy")
			ann.Claude.Edit("deploy", 2, "A mistake.")
			relay(ann, bob)
			ann.MustRun(undo...)
			n.wantStill(ann, bob)
			bob.Claude.Want("deploy/SKILL.md", text)
			wantCalm(t, bob)
		})
	}
}

func TestAnEditThatWaitsInNacosIsNotOverwrittenUnseen(t *testing.T) {
	n := newNacosTeam(t, nacos.Options{}, "nacos_publish_mode", "draft")
	ann := n.join("ann")
	ann.Claude.Add("deploy")
	ann.Sync()
	n.Release("deploy")
	hers := ann.Claude.Edit("deploy", 2, "From Ann.")
	ann.Sync()
	n.edit("deploy", n.Skill("deploy").Latest(), 2, "From Python.")
	n.wantStill(ann)
	ann.Claude.Want("deploy/SKILL.md", hers)
	wantConflicts(t, ann, "deploy")
}

func TestAConflictThroughNacosIsResolvedForEveryone(t *testing.T) {
	t.Parallel()
	for _, keep := range [][]string{{"mine"}, {"theirs"}, {"both", "--as", "other"}} {
		t.Run(keep[0], func(t *testing.T) {
			n := newNacosTeam(t, nacos.Options{})
			ann, bob := n.join("ann"), n.join("bob")
			share(ann, bob, "deploy")
			bob.Stop()
			his, kept := bob.Claude.Edit("deploy", 2, "From Bob."), ann.Claude.Edit("deploy", 2, "From Ann.")
			ann.Sync()
			bob.Sync()
			wantConflicts(t, bob, "deploy")
			bob.MustRun(append([]string{"skills", "resolve", "deploy", "--keep"}, keep...)...)
			n.wantStill(bob, ann)
			if keep[0] == "mine" {
				kept = his
			}
			for _, m := range []*rig.Machine{ann, bob} {
				if m.Claude.Want("deploy/SKILL.md", kept); keep[0] == "both" {
					m.Claude.Want("other/SKILL.md", his)
				}
				wantCalm(t, m)
			}
		})
	}
}
