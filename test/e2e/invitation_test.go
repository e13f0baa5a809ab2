//go:build linux

package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"skillclaw/test/rig"
)

func invitation(m *rig.Machine) string { return strings.TrimSpace(m.MustRun("group", "invite")) }

// before returns an endpoint for a bucket at which fn sees each request first.
func before(t *testing.T, b bucket, fn func(*http.Request)) string {
	target, err := url.Parse(b.Endpoint)
	rig.Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fn(r)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestKeysForAnEarlierGroupDoNotOutlastADirectoryGroup(t *testing.T) {
	t.Parallel()
	ann, bob := rig.NewMachine(t, "ann", "claude"), rig.NewMachine(t, "bob")
	ann.MustRun("config", "sharing.bucket", "at-aws") // sharing stays off, so nothing is sent there
	ann.MustRun("config", "sharing.session_token", "made-up-token")
	bob.Join(rig.TempDir(t), "team")
	ann.MustRun("group", "join", invitation(bob))
	wantNoText(t, ann.State.Read("config.yaml"), "made-up-token")
}

func TestWhatAFolderHeldOnJoiningStaysPersonalWhicheverCommandComesFirst(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"status", "doctor", "group members", "skills list-remote"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			store, ann := rig.TempDir(t), solo(t, rig.Plain)
			ann.Stop()
			diary := ann.Claude.Add("diary")
			ann.Join(store, "team")
			ann.MustRun(strings.Fields(command)...)
			ann.Mount(rig.Plain)
			wantWithheld(t, ann, store, step(diary, 1))
		})
	}
}

func TestADraftFromBeforeJoiningStaysPersonal(t *testing.T) {
	t.Parallel()
	for name, running := range map[string]bool{"running": true, "stopped": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store, ann := rig.TempDir(t), solo(t, rig.Plain)
			bob := member(t, rig.Plain, store, "bob", "claude")
			diary := rig.Skill("diary")
			ann.Claude.Write("diary/SKILL.md", strings.Replace(diary, "description: ", "description: [", 1))
			if ann.Sync(); !running {
				ann.Stop()
			}
			ann.MustRun("group", "join", invitation(bob))
			ann.Mount(rig.Plain)
			ann.Claude.Write("diary/SKILL.md", diary)
			wantWithheld(t, ann, store, step(diary, 1))
		})
	}
}

func TestJoiningAgainDoesNotSendWhatBecamePrivateMeanwhile(t *testing.T) {
	t.Parallel()
	ann, bob := travellingTeam(t, rig.Plain, "claude", "codex")
	share(bob, ann.Machine, "deploy")
	code := invitation(ann.Machine)
	ann.goOffline()
	diary := ann.Claude.Add("diary")
	ann.Codex.Await("diary/SKILL.md", diary)
	wantText(t, ann.MustRun("group", "leave"), "never got 1 change")
	ann.MustRun("skills", "private", "diary")

	ann.goOnline()
	ann.MustRun("group", "join", code)
	relay(ann.Machine, bob)
	wantLibrary(t, bob, "deploy")
}

func TestThePersonalSpaceIsKeptOutOfTheGroupsStoreUnderAnotherSpelling(t *testing.T) {
	t.Parallel()
	for name, spell := range map[string]func(*testing.T, rig.Dir) string{
		"a link": func(t *testing.T, store rig.Dir) string {
			links := rig.TempDir(t)
			links.Link("share", store.Path)
			return links.Join("share")
		},
		"the group's own folder": func(_ *testing.T, store rig.Dir) string { return store.Join("team") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store, m := rig.TempDir(t), rig.NewMachine(t, "ann", "claude")
			diary := m.Claude.Add("diary")
			m.Join(store, "team")
			m.MustRun("config", "personal.local_root", spell(t, store))
			wantText(t, m.Fail("skills", "sync"), "the group's store")
			wantNoTrace(t, store, step(diary, 1))
		})
	}
}

func TestJoiningWithAVariableThatTheRunningDaemonLacks(t *testing.T) {
	t.Parallel()
	b := onS3(t)
	ann, bob := b.member(t, "ann"), rig.NewMachine(t, "bob", "claude")
	bob.Mount(rig.Plain)
	bob.Setenv("TEAM_SECRET", b.SecretAccessKey)
	result := bob.Run("group", "join", invitation(ann), "--access-key-id", b.AccessKeyID, "--secret-access-key", "env:TEAM_SECRET")
	if result.Err != nil {
		wantText(t, result.Stderr, "daemon") // the variable is set where the user looks
	}
}

func TestALeaveThatFailsTakesNoSkillFromTheFolders(t *testing.T) {
	t.Parallel()
	ann, bob, _ := team(t, rig.Plain)
	text := share(ann, bob, "anns")
	bob.State.Remove("config.yaml.lock")
	bob.State.Link("config.yaml.lock", "missing/lock") // root could write to a read-only configuration
	bob.Fail("group", "leave", "--keep", "mine")
	bob.Sync()
	bob.Claude.Want("anns/SKILL.md", text)
}

func TestDoctorAcceptsADirectoryThatTheFirstMountWillMake(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, "ann", "claude")
	m.Join(rig.TempDir(t).Sub("new"), "team")
	m.MustRun("doctor")
}
