//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"skillclaw/test/fake/front"
	"skillclaw/test/fake/minio"
	"skillclaw/test/fake/oss"
	"skillclaw/test/fake/s3"
	"skillclaw/test/rig"
)

// bucket is a service and the backend that speaks to it.
type bucket struct {
	*front.Server
	backend string
}

func onS3(t *testing.T) bucket { return bucket{s3.Start(t), "s3"} }

func onOSS(versioning oss.Versioning) func(*testing.T) bucket {
	return func(t *testing.T) bucket {
		service := oss.Start(t)
		service.SetVersioning(versioning)
		return bucket{service.Server, "oss"}
	}
}

// eachBucket runs a test on every kind of service. Stores know nothing of mounts, so plain mode serves.
func eachBucket(t *testing.T, test func(*testing.T, bucket)) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) bucket{
		"s3":            onS3,
		"oss":           onOSS(oss.Unversioned),
		"versioned-oss": onOSS(oss.Enabled),
		"minio":         func(t *testing.T) bucket { return bucket{minio.Start(t).Server, "s3"} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

// configure makes a machine that will be in the bucket's group.
func (b bucket) configure(t *testing.T, name string) *rig.Machine {
	m := rig.NewMachine(t, name, "claude", "codex")
	m.UseBucket("sharing", b.Server)
	m.MustRun("config", "sharing.backend", b.backend)
	return m
}

func (b bucket) member(t *testing.T, name string) *rig.Machine {
	m := b.configure(t, name)
	m.Mount(rig.Plain)
	return m
}

func TestATeamWorksInABucket(t *testing.T) {
	eachBucket(t, func(t *testing.T, b bucket) {
		ann, bob := b.member(t, "ann"), b.member(t, "bob")
		ann.Claude.WriteMode("deploy/脚本 1.sh", "#!/bin/sh\n", 0o755)
		ann.Claude.Write("deploy/model.bin", noise(1<<20))
		text := ann.Claude.Add("deploy")
		bob.Codex.Await("deploy/SKILL.md", text)
		relay(ann, bob)
		bob.Codex.Sub("deploy").WantTree(ann.Claude.Sub("deploy").Snapshot())

		var syncs sync.WaitGroup
		for i, m := range []*rig.Machine{ann, bob} {
			m.Claude.Edit("deploy", 2+5*i, "Changed by "+m.Name)
			text = rig.WithStep(text, 2+5*i, "Changed by "+m.Name)
			m.Claude.Add("from-" + m.Name)
			syncs.Go(m.Sync)
		}
		syncs.Wait()
		for _, m := range []*rig.Machine{ann, bob} {
			m.Codex.Await("deploy/SKILL.md", text)
			m.Sync()
			wantLibrary(t, m, "deploy", "from-ann", "from-bob")
			wantCalm(t, m)
			wantNoText(t, m.MustRun("doctor"), "FAIL", b.SecretAccessKey)
			wantNoText(t, m.State.Read("skillclaw.log")+m.State.Read("folders.json"), b.SecretAccessKey)
		}
	})
}

func TestAnOutageStopsNoFolderAndIsCaughtUp(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]front.Faults{
		"down":   {Down: true},
		"hangs":  {Hang: true},
		"denies": {Refuse: 1 << 30, Status: http.StatusForbidden, Code: "AccessDenied"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := onS3(t)
			ann, bob := b.member(t, "ann"), b.member(t, "bob")
			share(ann, bob, "deploy")
			b.Set(fault)
			text := ann.Claude.Edit("deploy", 1, "Written in an outage.")
			ann.Codex.Await("deploy/SKILL.md", text)
			awaitProblem(t, ann, "s3://", "changes wait here")
			wantText(t, ann.Fail("skills", "sync"), "changes wait here")
			wantEqual(t, "unsent", ann.Status().Unsent, 1)

			b.Set(front.Faults{})
			bob.Claude.Await("deploy/SKILL.md", text)
			ann.Sync()
			wantCalm(t, ann)
		})
	}
}

func TestAWriteWhoseReplyIsLostIsCommittedOnce(t *testing.T) {
	eachBucket(t, func(t *testing.T, b bucket) {
		ann, bob := b.member(t, "ann"), b.member(t, "bob")
		share(ann, bob, "deploy")
		b.Set(front.Faults{DropReplies: 1})
		bob.Claude.Await("deploy/SKILL.md", ann.Claude.Edit("deploy", 1, "Said once."))
		relay(ann, bob)
		wantEqual(t, "replies left to drop", b.Faults().DropReplies, 0)
		wantVersions(t, bob, "deploy", 2)
		wantCalm(t, ann)
	})
}

func TestAStoreWithoutConditionalWritesIsRefused(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]front.Faults{"ignores": {IgnoreCondition: true}, "rejects": {RejectCondition: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := onS3(t)
			b.Set(fault)
			ann := b.member(t, "ann")
			ann.Codex.Await("deploy/SKILL.md", ann.Claude.Add("deploy"))
			ann.Fail("skills", "sync")
			wantText(t, ann.Fail("doctor"), "FAIL")
			wantEqual(t, "writes to the log", b.Count("PUT", "team/log/"), 0)

			bob := rig.NewMachine(t, "bob", "claude")
			wantText(t, bob.Fail(joinArgs(ann, b.Server)...), "was not joined")
		})
	}
}

func TestAWrongBucketOrAnUnsetKeyIsNamed(t *testing.T) {
	t.Parallel()
	b := onS3(t)
	ann := b.configure(t, "ann")
	ann.MustRun("config", "sharing.bucket", "misspelt")
	wantText(t, ann.Fail("skills", "sync"), "misspelt")
	ann.MustRun("config", "sharing.secret_access_key", "env:TEAM_SECRET")
	wantText(t, ann.Fail("doctor"), "env:TEAM_SECRET", "not set")
}

func TestANewcomerReadsPacksAndFetchesOldVersionsWhenAsked(t *testing.T) {
	t.Parallel()
	b := onS3(t)
	ann := b.member(t, "ann")
	first := seed(ann, "deploy")
	second := ann.Claude.Edit("deploy", 1, "A second version.")
	ann.Sync()
	ann.Claude.Edit("deploy", 1, "A third version.")
	const commits = 40
	for i := range commits { // a rollback is a commit at once, with no wait for the editor
		ann.MustRun("skills", "rollback", "deploy", fmt.Sprint(1+i%2*2))
	}
	ann.Claude.Edit("deploy", 2, "The last version.")
	ann.Sync()
	ann.Stop()

	b.Take()
	bob := b.member(t, "bob")
	bob.Claude.Want("deploy/SKILL.md", ann.Claude.Read("deploy/SKILL.md"))
	wantVersions(t, bob, "deploy", commits+4)
	if b.Count("GET", "team/packs/") == 0 || b.Count("GET", "team/log/00000000000000000001") > 0 {
		t.Fatalf("the log was read from its start: %v", b.Take())
	}
	b.Set(front.Faults{Down: true})
	wantText(t, bob.Fail("skills", "show", "deploy", "2"), "not on this machine")
	b.Set(front.Faults{})
	wantEqual(t, "version 2", bob.MustRun("skills", "show", "deploy", "2"), second)
	bob.MustRun("skills", "rollback", "deploy", "1")
	bob.Claude.Want("deploy/SKILL.md", first)
}

// joinArgs is the command with which a newcomer takes up a member's invitation.
func joinArgs(member *rig.Machine, s *front.Server) []string {
	code := strings.TrimSpace(member.MustRun("group", "invite"))
	return []string{"group", "join", code, "--access-key-id", s.AccessKeyID, "--secret-access-key", s.SecretAccessKey}
}
