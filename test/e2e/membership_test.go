//go:build linux

package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	"skillclaw/test/fake/oss"
	"skillclaw/test/rig"
)

func memberNames(m *rig.Machine) (names []string) {
	var members []struct{ User string }
	m.JSON(&members, "group", "members")
	for _, member := range members {
		names = append(names, member.User)
	}
	return names
}

func TestAnInvitationBringsANewcomerInWithOneCommand(t *testing.T) {
	eachBucket(t, func(t *testing.T, b bucket) {
		ann := b.member(t, "ann")
		text := seed(ann, "deploy")
		args := joinArgs(ann, b.Server)
		_, encoded, _ := strings.Cut(args[2], "_")
		address, err := base64.RawURLEncoding.DecodeString(encoded)
		rig.Check(t, err)
		wantText(t, string(address), b.Bucket)
		wantNoText(t, string(address), b.AccessKeyID, b.SecretAccessKey)

		bob := rig.NewMachine(t, "bob", "claude")
		bob.Claude.Add("diary")
		bob.MustRun(append(args, "--daemon")...)
		bob.Claude.Want("deploy/SKILL.md", text)
		ann.Claude.Await("deploy/SKILL.md", bob.Claude.Edit("deploy", 1, "From the newcomer."))
		relay(bob, ann)
		wantLibrary(t, ann, "deploy")
		wantNames(t, "members", memberNames(ann), "ann", "bob")

		bob.MustRun("group", "leave")
		wantNames(t, "members", memberNames(ann), "ann")
	})
}

func TestARunningDaemonChangesGroupsAndPublishesNothingOfTheOld(t *testing.T) {
	rig.BothModes(t, func(t *testing.T, mode rig.Mode) {
		ann, bob, _ := team(t, mode)
		old := share(ann, bob, "deploy")
		elsewhere := rig.TempDir(t)
		cat := member(t, mode, elsewhere, "cat", "claude", "codex")
		text := seed(cat, "review")
		pid := bob.Status().PID

		code := cat.MustRun("group", "invite")
		bob.MustRun("group", "join", " "+code[:30]+"\r\n"+code[30:]) // as a mail program leaves it
		wantEqual(t, "the daemon", bob.Status().PID, pid)
		bob.WantMode(mode)
		bob.Codex.Want("review/SKILL.md", text)
		wantSpace(t, bob, "deploy", "personal")
		wantWithheld(t, bob, elsewhere, step(old, 1))
		ann.Sync()
		wantLibrary(t, ann, "deploy")
	})
}

func TestAFailedJoinChangesNothingAndCollectsNoCredentials(t *testing.T) {
	t.Parallel()
	ours, theirs := onS3(t), onOSS(oss.Unversioned)(t)
	ann, stranger := ours.member(t, "ann"), theirs.configure(t, "stranger")
	ann.MustRun("config", "sharing.access_key_id", theirs.AccessKeyID) // they would work, were they sent
	ann.MustRun("config", "sharing.secret_access_key", theirs.SecretAccessKey)
	before := ann.State.Read("config.yaml")
	code := strings.TrimSpace(stranger.MustRun("group", "invite"))

	wantText(t, ann.Fail("group", "join", code[:len(code)-9]), "not a whole invitation")
	wantText(t, ann.Fail("group", "join", code), "was not joined")
	wantEqual(t, "requests to the stranger's store", theirs.Count("", ""), 0)
	ann.State.Want("config.yaml", before)
}

func TestLeavingKeepsAllSkillsOrOnlyOnesOwn(t *testing.T) {
	type leaving struct {
		keep    string
		stopped bool
		want    []string
	}
	eachInBothModes(t, map[string]leaving{
		"all":           {"all", false, []string{"anns", "bobs", "joint"}},
		"mine":          {"mine", false, []string{"bobs", "joint"}},
		"mine, stopped": {"mine", true, []string{"bobs", "joint"}},
	}, func(t *testing.T, mode rig.Mode, c leaving) {
		ann, bob, store := team(t, mode)
		share(ann, bob, "anns")
		share(ann, bob, "joint")
		share(bob, ann, "bobs")
		if c.stopped {
			bob.Stop()
		}
		last := bob.Claude.Edit("joint", 1, "A last word.")
		bob.MustRun("group", "leave", "--keep", c.keep)
		bob.Mount(mode)
		bob.Claude.Edit("bobs", 1, "Written after leaving.")
		relay(bob, ann)

		wantCatalog(t, bob.Codex, c.want...)
		wantLibrary(t, bob, c.want...)
		wantSpace(t, bob, "joint", "personal")
		wantCalm(t, bob)
		wantLibrary(t, ann, "anns", "bobs", "joint")
		ann.Claude.Want("joint/SKILL.md", last)
		wantNoTrace(t, store, "after leaving")
		wantText(t, bob.Fail("group", "members"), "no group")
	})
}
