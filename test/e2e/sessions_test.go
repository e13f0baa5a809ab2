//go:build linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"skillclaw/cache"
	"skillclaw/test/fake/front"
	"skillclaw/test/fake/model"
	"skillclaw/test/rig"
)

// shareSkill gives the group a skill at version 2.
func (p *proxied) shareSkill(name string) {
	p.Claude.Add(name)
	p.Sync()
	p.Claude.Edit(name, 1, "Look twice.")
	p.Sync()
}

func TestConversationsWithNoIDAreKeptApart(t *testing.T) { // X7
	t.Parallel()
	p := startProxied(t)
	a, b, twin := p.chat(), p.chat(), p.chat()
	a.say("Fix it", shell("make"))
	b.say("Hello", text("OK"))
	twin.say("Hello", text("OK"))
	p.post("/v1/chat/completions", marshal(object{"messages": []object{
		{"role": "system", "content": "You are a title generator. Be brief."}, {"role": "user", "content": "Fix it"},
	}}))
	b.say("Go on", text("OK"))
	a.result("Exit code 2\nno rule", text("OK"))
	twin.say("Stop", text("OK"))
	a.say("Go on", text("OK"))
	b.say("Go on", text("OK"))
	wantSessions(t, p.flush(), "Fix it> bash failed:2\n>OK\nGo on>OK", "Hello>OK\nGo on>OK\nGo on>OK", "Hello>OK\nStop>OK")

	// After a pause and a restart, only what is new is stored, as a further part.
	p.Stop()
	p.url = p.Start()
	a.say("And now", text("Done"))
	wantEqual(t, "the number of files", len(p.flush()), 4)
	list := p.Sessions()
	wantEqual(t, "the sessions", fmt.Sprint(len(list), list[2].Turns, list[2].Failures, " ", list[2].Project), "3 4 1 /work/app")
}

func TestACompactedConversationGoesOn(t *testing.T) { // X7
	t.Parallel()
	p := startProxied(t)
	c := p.chat().say("Fix it", shell("make")).result("ok", shell("make test")).result("ok", text("Fixed"))
	c.messages = append([]any{object{"role": "user", "content": "A summary."}}, c.messages[4:]...)
	c.say("Ship it", text("Shipped"))
	wantSessions(t, p.flush(), "Fix it> bash\n> bash\n>Fixed\nShip it>Shipped")
}

func TestAReusedIDOverwritesNothing(t *testing.T) { // X7
	t.Parallel()
	p := startProxied(t)
	const theirs = `{"session_id":"1","num_turns":1,"turns":[{"prompt_text":"Theirs"}]}`
	p.store.Write("team/sessions/1.json", theirs)
	p.chat("X-Session-Id", "1", "X-Session-Done", "true").say("First", text("OK"))
	p.chat("X-Session-Id", "1", "X-Turn-Type", "side").say("Aside", text("OK"))
	p.chat("X-Session-Id", "1", "X-Session-Done", "1").say("Second", text("OK"))
	p.chat("X-Session-Id", "../../CON", "X-Session-Done", "yes").say("Third", text("OK"))
	rig.Eventually(t, func() error { // with no flush
		if n := len(p.store.Sub("team").Sessions()); n != 4 {
			return fmt.Errorf("the group has %d sessions", n)
		}
		return nil
	})
	wantSessions(t, p.flush(), "Theirs>", "First>OK", "Second>OK", "Third>OK")

	p.MustRun("sessions", "forget", "1")
	wantSessions(t, p.flush(), "Theirs>", "Third>OK")
}

func TestAResultThatComesAfterAFlushIsKept(t *testing.T) {
	t.Parallel()
	p := startProxied(t)
	c := p.chat("X-Session-Id", "slow").say("Build", shell("make"))
	p.flush()
	c.result("Exit code 3", text("It failed"))
	wantSessions(t, p.flush(), "Build>", "> bash failed:3\n>It failed")
}

func TestResponsesThatLeaveTheHistoryToTheServer(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"responses", "chat"} {
		p := startProxied(t, "llm.api_mode", mode)
		p.model.Script(func(model.Request) model.Reply { return shell("make") })
		reply := gjson.Parse(p.post("/v1/responses", `{"model":"skillclaw-model","input":"Build"}`))
		p.model.Script(func(model.Request) model.Reply { return text("It failed") })
		p.post("/v1/responses", marshal(object{"model": "skillclaw-model", "previous_response_id": reply.Get("id").Str, "input": []object{
			{"type": "function_call_output", "call_id": reply.Get("output.0.call_id").Str, "output": "Process exited with code 1"},
		}}))
		wantSessions(t, p.flush(), "Build> bash failed:1\n>It failed")
	}
}

// replay sends the requests that a real agent once sent. The model's replies are not those that it got then.
func (p *proxied) replay(file string) {
	p.t.Helper()
	data, err := os.ReadFile("testdata/agents/" + file)
	rig.Check(p.t, err)
	for line := range strings.Lines(strings.ReplaceAll(string(data), "/home/user", p.Home.Path)) {
		request := gjson.Parse(line)
		var headers []string
		for name, value := range request.Get("headers").Map() {
			headers = append(headers, name, value.Str)
		}
		fetch(p.t, request.Get("method").Str, p.url+request.Get("path").Str, request.Get("body").Raw, headers...)
	}
}

func TestRealAgentsRequestsBecomeSessions(t *testing.T) { // X8
	t.Parallel()
	for file, want := range map[string]struct{ agent, turns string }{
		"claude-code/exchange.jsonl":          {"claude", "Deploy the app.> Skill deploy-app@2\n> Bash failed:2\n> Read deploy-app@2\n> Skill failed:0"},
		"codex/exchange.jsonl":                {"codex", "Deploy the app.> exec deploy-app@2\n> exec failed:2\n> exec failed:0"},
		"codex/exchange-function-tools.jsonl": {"codex", "Deploy the app.> exec_command deploy-app@2\n> exec_command failed:2"},
		"opencode/exchange.jsonl":             {"opencode", "\"Deploy the app.\"> skill deploy-app@2\n> bash failed:0\n> bash\n> skill failed:0"},
		"openclaw/exchange.jsonl":             {"openclaw", "[Thu 2026-12-31 18:08 UTC] Deploy the app.> read deploy-app@2\n> exec failed:2\n> read failed:0"},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			p := newProxied(t)
			p.Home.Mkdir(".codex")
			p.Home.Mkdir(".openclaw")
			p.url = p.Start()
			p.shareSkill("deploy-app")
			p.replay(file)
			s := p.only()
			s.Turns = slices.DeleteFunc(s.Turns, func(turn rig.Turn) bool { return turn.Response == model.Answer })
			wantEqual(t, "the turns", outline(s), want.turns)
			wantEqual(t, "the agent and the user", s.Agent+" "+s.User, want.agent+" ann")
			wantNoTrace(t, p.store, "vendor text", "dataviz", "<available_skills>", "INTERNAL_CONTEXT")
		})
	}
}

func TestATitleIsNoTurnAndASubagentNamesItsParent(t *testing.T) { // X7
	t.Parallel()
	p := startProxied(t)
	p.shareSkill("deploy-app")
	p.replay("claude-code/side-requests.jsonl")
	wantEqual(t, "the parent", p.only().Parent, "00000000-0000-4000-8000-000000000005")

	parent := p.chat().say("Research", tool("delegate_task", object{"goal": "Count the files"}))
	p.chat().say("Count the files", text("Nine"))
	parent.result("Nine", text("Nine"))
	list := p.Sessions()
	wantEqual(t, "the parent of one with no id", list[0].Parent, list[1].ID)
}

func TestAUseHasTheVersionThatWasRead(t *testing.T) { // X4, X8
	t.Parallel()
	p := startProxied(t)
	p.shareSkill("deploy")
	c := p.chat().say("Deploy", shell("cat "+p.Claude.Join("deploy/SKILL.md")))
	p.Sessions()
	p.Claude.Edit("deploy", 2, "A change between two turns.")
	p.Sync()
	c.result("The text", tool("skill_view", object{"name": "deploy"})).result(`{"success":true}`, shell("ls -l "+p.Claude.Join("deploy/SKILL.md")))
	c.result("A listing", shell("echo more >> ~/.claude/skills/deploy/SKILL.md")).result("", text("Done"))
	s := p.only()
	wantEqual(t, "the turns", outline(s), "Deploy> bash deploy@2\n> skill_view deploy@3\n> bash\n> bash\n>Done")
	wantEqual(t, "what was changed", fmt.Sprint(s.Turns[3].Modified), "[{deploy 3}]")

	var before string
	for _, r := range p.model.Requests() {
		messages := strings.TrimSuffix(gjson.Get(r.Body, "messages").Raw, "]")
		wantEqual(t, "each prompt starts with the last", strings.HasPrefix(messages, before), true)
		before = messages
	}
}

func TestFinishedTurnsOutliveAKillAndAnOutage(t *testing.T) { // X9
	t.Parallel()
	p := startProxied(t)
	p.Sync()
	p.chat("X-Session-Id", "one").say("Build", shell("make")).result("Exit code 2", text("It failed"))
	time.Sleep(time.Second) // which is all that is promised
	p.Kill()

	away := p.store.Path + "-away"
	rig.Check(t, os.Rename(p.store.Path, away))
	wantText(t, p.Fail("sessions", "flush"), "can't be reached")
	p.url = p.Start()
	p.chat("X-Session-Id", "two").say("Hello", text("Hi"))
	p.Stop()
	wantEqual(t, "queued sessions", p.Status().QueuedSessions, 2)

	p.url = p.Start()
	awaitProblem(t, p.Machine, p.State.Join("sessions.db"), "sessions wait here")
	rig.Check(t, os.Rename(away, p.store.Path))
	rig.Eventually(t, func() error {
		if n := p.Status().QueuedSessions; n > 0 {
			return fmt.Errorf("%d sessions are queued", n)
		}
		return nil
	})
	wantSessions(t, p.flush(), "Build> bash failed:2\n>It failed", "Hello>Hi")
}

func TestAnUploadWhoseReplyIsLostIsStoredOnce(t *testing.T) { // X9
	eachBucket(t, func(t *testing.T, b bucket) {
		p := &proxied{Machine: b.configure(t, "ann"), t: t, model: model.Start(t)}
		p.Configure("mount.mode", "plain", "llm.api_base", p.model.URL+"/v1", "llm.model_id", "m")
		p.url = p.Start()
		p.Sync()
		p.chat("X-Session-Id", "one").say("Hello", text("Hi"))
		b.Take()
		b.Set(front.Faults{DropReplies: 1})
		rig.Eventually(t, func() error { return p.Run("sessions", "flush").Err })
		wantEqual(t, "replies still to lose", b.Faults().DropReplies, 0)
		p.MustRun("sessions", "forget", "one")
		wantEqual(t, "writes under another name", b.Count(http.MethodPut, "team/sessions/one-"), 0)
		wantEqual(t, "it was deleted", b.Count(http.MethodDelete, "team/sessions/one.json") > 0, true)
	})
}

func TestAFullQueueDropsOnlyWhatIsStored(t *testing.T) {
	t.Parallel()
	p := startProxied(t, "capture.max_queue_mb", "1")
	p.Sync()
	fill := func(prefix string) {
		for i := range 12 {
			p.chat("X-Session-Id", fmt.Sprint(prefix, i)).say(strings.Repeat("a ", 30_000), text(strings.Repeat("b ", 30_000)))
		}
	}
	away := p.store.Path + "-away"
	rig.Check(t, os.Rename(p.store.Path, away))
	fill("first-")
	s := p.Status()
	wantEqual(t, "queued and unrecorded", fmt.Sprint(s.QueuedSessions, s.Sessions.Unrecorded), "9 3")
	wantText(t, p.MustRun("status"), "capture.max_queue_mb", "Unrecorded: 3 requests", "of 1 MB")

	rig.Check(t, os.Rename(away, p.store.Path))
	wantEqual(t, "stored sessions", len(p.flush()), 9)
	p.chat("X-Session-Id", "later").say("Hello", text("Hi"))
	wantEqual(t, "stored sessions", len(p.flush()), 10)
	wantText(t, p.Fail("sessions", "show", "first-0"), "only the store has")
}

func TestTheEvolveServerHearsOfUploads(t *testing.T) {
	t.Parallel()
	url, requests := upstream(t, answering(`{"uploaded_skills":0}`))
	p := startProxied(t, "evolve.server_url", url+"/", "evolve.server_token", "the-token", "sharing.session_upload_interval", "2")
	p.chat().say("One", text("1")).say("Two", text("2"))
	r := <-requests
	wantEqual(t, "the call", r.Method+" "+r.URL.Path+" "+r.Header.Get("Authorization"), "POST /trigger Bearer the-token")
	wantSessions(t, p.store.Sub("team").Sessions(), "One>1\nTwo>2")
}

func TestOldSessionsExpireInTheStore(t *testing.T) {
	t.Parallel()
	p := newProxied(t)
	for name, days := range map[string]int{"old": 31, "recent": 29} {
		p.store.Write("team/sessions/"+name+".json", `{"session_id":"`+name+`"}`)
		rig.Check(t, os.Chtimes(p.store.Join("team/sessions/"+name+".json"), time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
	p.Start()
	p.store.AwaitNo("team/sessions/old.json")
	wantEqual(t, "the session that is left", p.only().ID, "recent")
}

func TestShowExportAndForget(t *testing.T) {
	t.Parallel()
	p := startProxied(t)
	c := p.chat("X-Session-Id", "embarrassing").say("A thing to regret \x1b[2J", shell("false")).result("Exit code 1", text("Oh"))
	p.chat("X-Session-Id", "child", "X-Parent-Session-Id", "embarrassing").say("More to regret", text("Oh"))
	p.chat("X-Session-Id", "fine").say("Hello", text("Hi"))
	p.Stop() // which uploads them
	wantEqual(t, "stored sessions", len(p.store.Sub("team").Sessions()), 3)

	shown := p.MustRun("sessions", "show", "emb")
	wantText(t, shown, "A thing to regret", "failed   Exit code 1", "real-model")
	wantNoText(t, shown+p.MustRun("sessions", "list"), "\x1b")
	var exported []rig.Session
	for line := range strings.Lines(p.MustRun("sessions", "export", "fine", "child")) {
		exported = append(exported, rig.Session{})
		rig.Check(t, json.Unmarshal([]byte(line), &exported[len(exported)-1]))
	}
	wantSessions(t, exported, "Hello>Hi", "More to regret>Oh")

	wantText(t, p.MustRun("sessions", "forget", "embarrassing"), "2 sessions")
	p.url = p.Start()
	c.say("It goes on, to my regret", text("Oh"))
	wantSessions(t, p.flush(), "Hello>Hi")
	wantNoTrace(t, p.State, "regret")
	wantText(t, p.queueText(), `"response_text":"Hi"`)
	wantNoText(t, p.queueText(), "regret")
	wantEqual(t, "exported sessions", strings.Count(p.MustRun("sessions", "export"), "\n"), 1)
	wantText(t, p.Fail("sessions", "forget", "nothing"), "no session")
}

func TestADamagedQueueStopsNoRequest(t *testing.T) {
	t.Parallel()
	p := newProxied(t)
	p.State.Write("sessions.db", noise(64<<10))
	p.url = p.Start()
	p.chat().say("Hello", text("Hi"))
	wantSessions(t, p.flush(), "Hello>Hi")

	p.Stop()
	p.State.Remove("sessions.db")
	p.State.Mkdir("sessions.db")
	p.url = p.Start()
	p.chat().say("Hello again", text("Hi"))
	awaitProblem(t, p.Machine, p.State.Join("sessions.db"), "no session is recorded")
}

func TestATypedSkillStaysAUseWhenToolsAnswer(t *testing.T) { // X8
	t.Parallel()
	p := startProxied(t)
	p.shareSkill("deploy")
	typed := "<command-name>/deploy</command-name>\nBase directory for this skill: " + p.Claude.Join("deploy") + "\n\nThe text"
	p.chat().say(typed, tool("Skill", object{"skill": "missing"})).result("<tool_use_error>Unknown skill", text("Done"))
	wantSessions(t, p.flush(), "/deploy> Skill failed:0 deploy@2\n>Done")
}

func TestALinkedSkillOfTheGroupIsTheGroups(t *testing.T) { // X8
	t.Parallel()
	p := startProxied(t)
	p.Home.Add("checkout/deploy")
	p.Claude.Link("deploy", p.Home.Join("checkout/deploy"))
	p.MustRun("skills", "push", "deploy")
	p.chat().say("Deploy", shell("cat ~/.claude/skills/deploy/SKILL.md")).result("The text", text("Done"))
	wantSessions(t, p.flush(), "Deploy> bash deploy@1\n>Done")
}

func TestClaudeCodeAloneSaysWhetherItsShellFailed(t *testing.T) { // X8
	t.Parallel()
	p := startProxied(t)
	tail := tool("Bash", object{"command": "tail ci.log"})
	p.chat().say("Why", tail).result("KeyError: 'a'", tail).result("Process completed with exit code 1.", tail).result("Exit code 1\nno log", text("So"))
	wantSessions(t, p.flush(), "Why> Bash\n> Bash\n> Bash failed:1\n>So")
}

// fork goes on from where c is under a new id, as `claude --fork-session` does. No header names the original.
func (c *chat) fork(id string) *chat {
	return &chat{p: c.p, headers: []string{"X-Claude-Code-Session-Id", id}, messages: slices.Clone(c.messages)}
}

func TestAForkRepeatsNoTurn(t *testing.T) { // X7
	t.Parallel()
	p := startProxied(t)
	first := p.chat("X-Claude-Code-Session-Id", "first").say("Build", shell("make")).result("ok", text("Built"))
	first.fork("second").say("Test", text("Tested")).fork("third").say("Ship", text("Shipped"))
	wantSessions(t, p.flush(), "Build> bash\n>Built", "Test>Tested", "Ship>Shipped")
	wantEqual(t, "the last fork's parent", p.Sessions()[0].Parent, "second")

	p.MustRun("sessions", "forget", "first")
	first.fork("fourth").say("Again", text("OK"))
	wantSessions(t, p.flush())
}

func TestWhatCannotBeErasedHoldsUpNoUpload(t *testing.T) { // X9
	t.Parallel()
	p := startProxied(t)
	p.chat("X-Session-Id", "one").say("Hello", text("Hi"))
	p.flush()
	p.store.Remove("team/sessions/one.json")
	p.store.Link("team/sessions/one.json", "one.json") // which even root can't read
	wantText(t, p.Fail("sessions", "forget", "one"), "still has")
	p.chat("X-Session-Id", "two").say("Hello", text("Hi"))
	wantText(t, p.Fail("sessions", "flush"), "still has")
	p.store.Stat("team/sessions/two.json")

	// Nor is a group that was left a fault for ever.
	p.Stop()
	p.Configure("sharing.group_id", "other")
	wantText(t, p.Fail("sessions", "forget", "two"), "no longer uses")
	p.MustRun("sessions", "flush")
}

// age makes every session in a stopped daemon's queue so many days old.
func (p *proxied) age(days int) {
	p.t.Helper()
	db, err := cache.OpenDatabase(p.State.Join("sessions.db"))
	rig.Check(p.t, err)
	aged := cache.Batch{Bucket: "sessions"}
	rig.Check(p.t, db.Scan(aged.Bucket, nil, func(key, value []byte) error {
		value, err := sjson.SetBytes(slices.Clone(value), "touched", time.Now().AddDate(0, 0, -days))
		aged.Entries = append(aged.Entries, cache.Entry{Key: slices.Clone(key), Value: value})
		return err
	}))
	rig.Check(p.t, errors.Join(db.Write([]cache.Batch{aged}), db.Close()))
}

func TestOldSessionsExpireHereAndAreNotImportedAgain(t *testing.T) {
	t.Parallel()
	p := startProxied(t)
	p.chat().say("Through the proxy", text("OK"))
	messages := []any{"user", "From a transcript", "assistant", "OK"}
	p.Home.Write(".claude/projects/-work/old.jsonl", claudeRows("old", "/work", messages...))
	p.MustRun("sessions", "import")
	p.Stop()
	p.age(29)
	p.flush()
	wantEqual(t, "sessions after 29 days", len(p.Sessions()), 2)
	wantText(t, p.queueText(), "Through the proxy", "From a transcript")

	p.age(31)
	p.flush()
	wantEqual(t, "sessions after 31 days", len(p.Sessions()), 0)
	wantNoText(t, p.queueText(), "Through the proxy", "From a transcript")
	wantText(t, p.MustRun("sessions", "import"), "no new session")

	p.Home.Write(".claude/projects/-work/old.jsonl", claudeRows("old", "/work", append(messages, "user", "Resumed", "assistant", "Yes")...))
	p.MustRun("sessions", "import")
	wantSessions(t, p.flush(), "Through the proxy>OK", "From a transcript>OK", "Resumed>Yes")
}

func TestASessionThatNoStoreHasDoesNotExpire(t *testing.T) {
	t.Parallel()
	p := startProxied(t)
	p.Sync()
	away := p.store.Path + "-away"
	rig.Check(t, os.Rename(p.store.Path, away))
	p.chat().say("Hello", text("Hi"))
	p.Stop()
	p.age(31)
	p.State.Write("personal/sessions/old.json", "{}")
	rig.Check(t, os.Chtimes(p.State.Join("personal/sessions/old.json"), time.Time{}, time.Now().AddDate(0, 0, -31)))
	p.Start()
	p.State.AwaitNo("personal/sessions/old.json") // so the sweep is over
	rig.Check(t, os.Rename(away, p.store.Path))
	wantSessions(t, p.flush(), "Hello>Hi")
}

func TestResultsThatOnlyACompactionCarriesAreKept(t *testing.T) { // X7
	t.Parallel()
	p := startProxied(t)
	c := p.chat("X-Claude-Code-Session-Id", "long").say("Build", shell("make"))
	c.messages = append(c.messages, object{"role": "tool", "tool_call_id": c.last.Get("tool_calls.0.id").Str, "content": "Exit code 2"})
	c.say("CRITICAL: Respond with TEXT ONLY.", text("A summary"))
	c.messages = c.messages[:1]
	c.say("A summary", text("It failed"))
	wantSessions(t, p.flush(), "Build> bash failed:2\nA summary>It failed")
}
