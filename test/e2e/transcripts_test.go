//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"skillclaw/test/fake/model"
	"skillclaw/test/rig"
)

func fixture(t *testing.T, name string) string {
	data, err := os.ReadFile("testdata/agents/" + name)
	rig.Check(t, err)
	return string(data)
}

// claudeRows returns a transcript of Claude Code that starts now, from each message's role and content.
func claudeRows(id, project string, messages ...any) string {
	var rows strings.Builder
	for i := 0; i < len(messages); i += 2 {
		fmt.Fprintln(&rows, marshal(object{
			"type": messages[i], "sessionId": id, "uuid": fmt.Sprint(id, i), "cwd": project, "timestamp": time.Now(),
			"message": object{"id": fmt.Sprint("msg", i), "role": messages[i], "content": messages[i+1]},
		}))
	}
	return rows.String()
}

func TestImportSaysWhatItTakesAndWhoReadsIt(t *testing.T) {
	t.Parallel()
	p := startProxied(t, "capture.exclude", "[/work/secret]")
	p.shareSkill("deploy-app")
	p.Stop()
	p.Home.Write(".claude/projects/-home-user-project/a.jsonl", fixture(t, "claude-code/transcript.jsonl"))
	p.Home.Write(".codex/sessions/2026/12/31/rollout-a.jsonl", fixture(t, "codex/transcript.jsonl"))
	p.Home.Write(".claude/projects/-work-new/b.jsonl", claudeRows("new", "/work/new", "user", "Since joining", "assistant", "OK"))
	p.Home.Write(".claude/projects/-work-secret/c.jsonl", claudeRows("secret", "/work/secret", "user", "Excluded", "assistant", "OK"))

	preview := p.MustRun("sessions", "import", "--dry-run")
	wantText(t, strings.Join(strings.Fields(preview), " "), "/home/user/project 2 only you", "/work/new 1 the group", p.store.Join("team"))
	wantNoText(t, preview, "/work/secret")
	wantEqual(t, "sessions after a dry run", len(p.Sessions()), 0)

	wantText(t, p.MustRun("sessions", "import", "--agent", "codex"), "Imported 1 session")
	wantText(t, p.MustRun("sessions", "import", "--project", "/work/new"), "Imported 1 session")
	wantText(t, p.MustRun("sessions", "import"), "Imported 1 session", "Already recorded or forgotten: 2")
	wantSessions(t, p.store.Sub("team").Sessions(), "Since joining>OK")
	claude, codex := p.personal()[0], p.personal()[1]
	wantText(t, outline(claude), "Deploy the app.> Skill deploy-app@1\n> Bash failed:2")
	wantText(t, outline(codex), "Deploy the app.> exec deploy-app@1\n> exec failed:2\n> exec failed:2")

	p.MustRun("sessions", "forget", "new")
	wantText(t, p.MustRun("sessions", "import"), "no new session")
	p.Home.Write("notes.jsonl", "{\"a\":1}\n")
	wantText(t, p.Fail("sessions", "import", "notes.jsonl"), "notes.jsonl", "not a transcript")
	wantText(t, p.Fail("sessions", "import", "--agent", "opencode"), "claude, codex or hermes")
}

func TestTranscriptsAreFollowedOnlyWhenAskedAndFromThen(t *testing.T) {
	t.Parallel()
	p := startProxied(t)
	write := func(id string, messages ...any) {
		p.Home.Write(".claude/projects/-work/"+id+".jsonl", claudeRows(id, "/work", messages...))
	}
	write("past", "user", "Before it was on", "assistant", "OK")
	wantSessions(t, p.flush())
	rig.Check(t, os.Chtimes(p.Home.Join(".claude/projects/-work/past.jsonl"), time.Time{}, time.Now().Add(-time.Minute)))

	p.Configure("capture.transcripts", "true")
	p.Start()
	write("live", "user", "One", "assistant", "OK", "user", "Two", "assistant", "Let me")
	wantEqual(t, "turns so far", p.Sessions()[0].Turns, 2)
	write("live", "user", "One", "assistant", "OK", "user", "Two", "assistant", "Let me see", "user", "Three", "assistant", "OK")
	wantSessions(t, p.flush(), "One>OK\nTwo>Let me see\nThree>OK")

	p.Stop()
	write("meanwhile", "user", "While it was stopped", "assistant", "OK")
	p.Start()
	wantSessions(t, p.flush(), "One>OK\nTwo>Let me see\nThree>OK", "While it was stopped>OK")
}

func TestASessionSeenBothWaysCountsOnce(t *testing.T) {
	t.Parallel()
	for name, headers := range map[string][]string{"by its id": {"X-Claude-Code-Session-Id", "both"}, "by what was said": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := startProxied(t, "capture.transcripts", "true")
			c := p.chat(headers...).say("Build", model.Reply{Calls: []model.Call{{Name: "Bash", Arguments: "{}"}}})
			id := c.last.Get("tool_calls.0.id").Str
			c.result("Nothing shows that it failed", text("OK"))
			p.Home.Write(".claude/projects/-work/both.jsonl", claudeRows("both", "/work",
				"user", "Build", "assistant", []object{{"type": "tool_use", "id": id, "name": "Bash", "input": object{}}},
				"user", []object{{"type": "tool_result", "tool_use_id": id, "is_error": true}}, "assistant", "OK",
				"user", "Without the proxy", "assistant", "OK"))
			wantSessions(t, p.flush(), "Build> Bash failed:0\n>OK\nWithout the proxy>OK")
			wantNames(t, "its sources", p.Sessions()[0].Sources, "proxy", "transcript")
			wantText(t, p.MustRun("sessions", "import"), "no new session")
		})
	}
}

func TestAnOldSessionResumedThroughTheProxyIsPersonal(t *testing.T) {
	t.Parallel()
	p := newProxied(t)
	const id = "00000000-0000-4000-8000-000000000001"
	p.Home.Write(".claude/projects/-home-user-project/"+id+".jsonl", fixture(t, "claude-code/transcript.jsonl"))
	p.url = p.Start()
	c := p.chat("X-Claude-Code-Session-Id", id)
	c.messages = append(c.messages, object{"role": "user", "content": "From before joining"}, object{"role": "assistant", "content": "OK"})
	c.say("Go on", text("OK"))
	wantSessions(t, p.flush())
	wantSessions(t, p.personal(), "From before joining>OK\nGo on>OK")
}

func TestWhatHappenedWhileTranscriptsWereOffIsNotShared(t *testing.T) {
	t.Parallel()
	p := startProxied(t, "capture.transcripts", "true")
	p.Stop()
	p.Configure("capture.transcripts", "false")
	p.Mount(rig.Plain)
	p.Home.Write(".claude/projects/-work/off.jsonl", claudeRows("off", "/work", "user", "Off the record", "assistant", "OK"))
	p.Stop()
	p.Configure("capture.transcripts", "true")
	p.Start()
	wantSessions(t, p.flush())
}
