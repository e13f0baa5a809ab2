//go:build linux

package e2e

import (
	"syscall"
	"testing"
	"time"

	"skillclaw/test/fake/model"
	"skillclaw/test/rig"
)

const storedSettings = "{\n  \"theme\": \"dark\"\n}\n"

// TestWriteSessionsFixture leaves a home as a power cut would: with sessions to upload, and an agent routed.
func TestWriteSessionsFixture(t *testing.T) {
	if *writeFixture == "" {
		t.Skip("it runs with -write-fixture")
	}
	root := rig.FixedDir(t, fixtureDir)
	p := &proxied{Machine: rig.NewMachineIn(t, root, "ann", "claude"), t: t, model: model.Start(t), store: root.Mkdir("store")}
	p.Join(p.store, "team")
	p.Configure("mount.mode", "plain", "llm.api_base", p.model.URL+"/v1", "llm.model_id", "m", "claw_type", "claude", "mount.max_listed", "1")
	p.Home.Write(".claude/settings.json", storedSettings)
	bob := member(t, rig.Plain, p.store, "bob", "claude")
	for _, name := range []string{"deploy", "pinned", "unlisted"} {
		bob.Claude.Write(name+"/SKILL.md", stored(name, "All about "+name+"."))
	}
	bob.Sync()
	p.url = p.Start()
	p.MustRun("skills", "pin", "pinned")
	bob.Claude.Write("deploy/SKILL.md", withFront(stored("deploy", "All about deploy."), hook))
	bob.Stop()
	bob.Sync()
	p.Sync()

	p.chat("X-Session-Id", "stored").say("Hello", text("Hi"))
	p.chat("X-Session-Id", "forgotten").say("A regret", text("Oh"))
	p.flush()
	p.MustRun("sessions", "forget", "forgotten")
	p.chat().say("Deploy", tool("Skill", object{"skill": "deploy"})).result("Launching", shell("make")).result("Exit code 2", text("It failed"))
	time.Sleep(quiet)
	rig.Check(t, syscall.Kill(p.Helper(), syscall.SIGKILL))
	p.Kill()
	p.State.Remove("daemon.sock")
	packFixture(t, root, p.Machine)
}

func TestAHomeWithSessionsOfFormat1Opens(t *testing.T) {
	t.Parallel()
	root := unpackFixture(t, "sessions-1.zip")
	p := &proxied{Machine: rig.NewMachineIn(t, root, "ann"), t: t, model: model.Start(t), store: root.Sub("store")}
	wantText(t, p.Home.Read(".claude/settings.json"), "ANTHROPIC_BASE_URL")
	wantEqual(t, "queued sessions", p.Status().QueuedSessions, 1)
	p.Home.Want(".claude/settings.json", storedSettings)
	wantText(t, p.MustRun("sessions", "show", "stored"), "Hello")

	p.Configure("llm.api_base", p.model.URL+"/v1")
	p.url = p.Start()
	p.chat("X-Session-Id", "forgotten").say("It goes on", text("Oh"))
	wantSessions(t, p.flush(), "Hello>Hi", "Deploy> Skill deploy@1\n> bash failed:2\n>It failed")
	wantListed(t, p.Claude, "deploy", "pinned", finder)
	wantNoText(t, p.Claude.Read("deploy/SKILL.md"), "hooks")
	awaitProblem(t, p.Machine, "deploy/SKILL.md", "added a hook")
}
