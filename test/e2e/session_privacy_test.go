//go:build linux

package e2e

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"skillclaw/test/fake/front"
	"skillclaw/test/fake/model"
	"skillclaw/test/rig"
)

func TestSecretsReachTheModelAndNoDisk(t *testing.T) { // X10
	t.Parallel()
	p := startProxied(t)
	const login = "a-login-of-no-known-shape"
	token, keyLine := "ghp_"+strings.Repeat("Zk3q", 9), "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	secrets := []string{token, keyLine, "hunter2", "correcthorse", login, providerKey, "mQ2(vL7p", "Qw+7Lk"}
	key := "-----BEGIN " + "PRIVATE KEY-----\n" + keyLine + "\n-----END PRIVATE KEY-----"
	all := strings.Join([]string{
		token, key, "postgres://app:hunter2@db.example.com/app", "DB_PASSWORD=correcthorse", login, providerKey,
		"SMTP_PASSWORD=Xk9&mQ2(vL7p", "mysql://app:Zx9/Qw+7Lk@db/app", "and the rest",
	}, "\n")

	reply := shell("echo '" + all + "'")
	reply.Text, reply.Reasoning = all, all
	p.chat("Authorization", "Bearer "+login).say(all, reply).result(marshal(object{"output": all, "exit_code": 1}), text("Done"))
	wantText(t, p.model.Requests()[1].Body, secrets[:5]...)

	turn := p.only().Turns[0]
	for _, stored := range []string{turn.Prompt, turn.Response, turn.Reasoning, turn.Calls[0].Function.Arguments, turn.Results[0].Content} {
		wantText(t, stored, "postgres://app:[redacted]@db.example.com/app", "and the rest")
	}
	p.Stop()
	wantText(t, p.queueText(), "and the rest")
	wantNoText(t, p.queueText(), secrets...)
	p.State.Remove("config.yaml")
	wantNoTrace(t, p.State, secrets...)
	wantNoTrace(t, p.store, secrets...)
}

const (
	privateName = "acme-merger"
	privateLine = "The board meets on the quiet in Lisbon to approve the purchase of the smaller rival."
	privateText = "---\nname: " + privateName + "\ndescription: Plans.\n---\n\n" + privateLine + "\n"
)

// withPersonalSkill starts a member who had a skill before joining.
func withPersonalSkill(t *testing.T) *proxied {
	p := newProxied(t)
	p.Claude.Write(privateName+"/SKILL.md", privateText)
	p.url = p.Start()
	return p
}

func TestASessionThatLoadsAPersonalSkillIsPersonal(t *testing.T) { // X13
	t.Parallel()
	p := withPersonalSkill(t)
	p.Home.Write(".agents/skills/unserved/SKILL.md", rig.Skill("unserved"))
	const gist = "So you are buying them"
	loads := map[string]model.Reply{
		"Launching":                           tool("Skill", object{"skill": privateName}),
		"A line":                              tool("read", object{"path": "~/.claude/skills/" + privateName + "/notes.md"}),
		"A match":                             shell("grep board " + p.Claude.Join(privateName+"/SKILL.md")),
		"Relative":                            shell("cd ~/.claude/skills && cat " + privateName + "/SKILL.md"),
		"In another place":                    shell("cat $HOME/.agents/skills/unserved/SKILL.md"),
		privateText:                           shell("cat ~/.claude/skills/*/SKILL.md"),
		privateName + "/SKILL.md:6:The board": shell("grep -rn board ~/.claude/skills"),
	}
	for output, call := range loads {
		p.chat().say("Plan", call).result(output, text(gist))
	}
	p.chat().say("Base directory for this skill: "+p.Claude.Join(privateName)+"\n\n"+privateLine, text(gist))

	// A subagent tells its parent what it read, and a later part of a session still has it in mind.
	p.chat("X-Session-Id", "parent").say("Ask a helper", text(gist))
	child := p.chat("X-Session-Id", "child", "X-Parent-Session-Id", "parent").say("Plan", loads["Launching"]).result("Launching", text("Read"))
	p.flush()
	child.say("Go on", text(gist))

	wantSessions(t, p.flush())
	wantEqual(t, "personal sessions", len(p.personal()), len(loads)+4)
	wantNoTrace(t, p.store, privateName, "Lisbon", gist)
}

func TestAGroupSessionNamesAndQuotesNoPersonalSkill(t *testing.T) { // X13
	t.Parallel()
	p := withPersonalSkill(t)
	p.shareSkill("deploy")
	c := p.chat().say("What is there?<system-reminder>- "+privateName+": Plans.</system-reminder>", shell("ls ~/.claude/skills"))
	c.result(privateName+"\ndeploy", tool("skills_list", nil)).result(`{"skills":[{"description":"Plans."}]}`, shell("cat copy.txt"))
	c.result(marshal(object{"output": "1\tBefore.\n2\t" + strings.Replace(privateLine, " to ", "\n3\tto ", 1)}), text("You have "+privateName+"."))
	turns := p.only().Turns
	wantEqual(t, "the listing", turns[0].Results[0].Content, "[personal]\ndeploy")
	wantText(t, turns[2].Results[0].Content, "Before.", "[personal]")
	wantNoTrace(t, p.store, privateName, "Lisbon", "rival", "Plans.")
}

func TestAGroupGetsOnlySessionsThatBeganInIt(t *testing.T) {
	t.Parallel()
	p := startProxied(t, "sharing.enabled", "false")
	early := p.chat().say("Before joining", text("OK"))
	restart := func(settings ...string) {
		p.Kill()
		p.Configure(settings...)
		p.url = p.Start()
	}
	p.Sessions()
	p.Stop()
	p.Configure("sharing.enabled", "true")
	p.url = p.Start()
	early.say("It goes on", text("OK"))
	member := p.chat().say("In the team", text("OK"))
	wantSessions(t, p.flush(), "In the team>OK")

	restart("sharing.group_id", "other")
	member.say("Still about the team", text("OK"))
	p.flush()
	p.Configure("llm.api_base", "", "proxy.upstreams.openai", p.model.URL+"/v1") // with no model of its own, it can make no lessons
	p.asksFor = "real-model"
	for _, mode := range []string{"off", "lessons"} {
		restart("sharing.sessions", mode)
		p.chat().say("Not in full", text("OK"))
		p.flush()
	}
	wantSessions(t, p.store.Sub("other").Sessions())
	wantSessions(t, p.flush(), "In the team>OK")
	wantSessions(t, p.personal(), "Before joining>OK", "It goes on>OK", "Still about the team>OK", "Not in full>OK", "Not in full>OK")
}

func TestAnExcludedProjectIsNeverRecorded(t *testing.T) {
	t.Parallel()
	p := startProxied(t, "capture.exclude", "[/work/app, /work/ap]")
	p.chat().say("A client's matter", shell("ls")).result("files", text("OK"))
	for _, system := range []string{"<cwd>/work/app/sub</cwd>", "You may read /work/app."} {
		p.post("/v1/chat/completions", marshal(object{"messages": []object{{"role": "system", "content": system}, {"role": "user", "content": "A client's matter"}}}))
	}
	c := p.chat()
	c.messages[0] = object{"role": "system", "content": "Working directory: /work/apple"}
	c.say("Another project", text("OK"))
	wantSessions(t, p.flush(), "Another project>OK")

	p.Configure("record.enabled", "false")
	p.url = p.Start()
	c.say("A client's matter", text("OK"))
	p.flush()
	wantNoTrace(t, p.State, "client's matter")
	wantNoText(t, p.queueText(), "client's matter")
}

func TestASubagentThatStartsDuringAnUploadKeepsItsParentPersonal(t *testing.T) { // X13
	t.Parallel()
	b := onS3(t)
	p := &proxied{Machine: b.configure(t, "ann"), t: t, model: model.Start(t)}
	p.Configure("mount.mode", "plain", "llm.api_base", p.model.URL+"/v1", "llm.model_id", "m")
	p.Claude.Write(privateName+"/SKILL.md", privateText)
	p.url = p.Start()
	p.Sync()
	p.chat("X-Session-Id", "earlier").say("Hello", text("Hi"))
	parent := p.chat("X-Session-Id", "parent").say("Hello", text("Hi"))

	b.Set(front.Faults{Hang: true})
	flush := p.Command(t.Context(), rig.Binary(), "sessions", "flush")
	rig.Check(t, flush.Start())
	rig.Eventually(t, func() error {
		if b.Count(http.MethodPut, "team/sessions/earlier") == 0 {
			return errors.New("no upload has begun")
		}
		return nil
	})
	p.chat("X-Session-Id", "child", "X-Parent-Session-Id", "parent").say("Plan", tool("Skill", object{"skill": privateName}))
	parent.headers = append(parent.headers, "X-Session-Done", "true")
	parent.say("What did it find?", text("You are buying them"))
	p.Sessions()
	b.Set(front.Faults{})
	rig.Check(t, flush.Wait())
	p.MustRun("sessions", "flush")
	wantEqual(t, "uploads of what came after the subagent", b.Count(http.MethodPut, "team/sessions/parent-2"), 0)
}

func TestAQueuedSessionFollowsItsSkillOutOfTheGroup(t *testing.T) { // X13
	t.Parallel()
	for _, command := range [][]string{{"private", "deploy"}, {"purge", "deploy", "2"}, {"purge", "deploy"}} {
		t.Run(strings.Join(command, " "), func(t *testing.T) {
			t.Parallel()
			p := startProxied(t)
			p.shareSkill("deploy")
			p.chat().say("Deploy", tool("Skill", object{"skill": "deploy"})).result("Look twice.", text("Done"))
			p.Sessions()
			p.MustRun(append([]string{"skills"}, command...)...)
			wantSessions(t, p.flush())
			wantEqual(t, "personal sessions", len(p.personal()), 1)
		})
	}
}

func TestASubagentOfAnOldSessionThatWasNotRecordedIsPersonal(t *testing.T) {
	t.Parallel()
	p := startProxied(t)
	const old = "00000000-0000-4000-8000-000000000001"
	p.Home.Write(".claude/projects/-home-user-project/"+old+".jsonl", fixture(t, "claude-code/transcript.jsonl"))
	p.chat("X-Claude-Code-Session-Id", old, "X-Claude-Code-Agent-Id", "a1").say("What came before joining", text("OK"))
	wantSessions(t, p.flush())
}

func TestASearchInASessionGivesAwayNoPersonalSkill(t *testing.T) { // X13
	t.Parallel()
	p := newProxied(t)
	p.Claude.Write(privateName+"/SKILL.md", strings.Replace(privateText, "Plans.", "Buy the Lisbon rival.", 1))
	p.url = p.Start()
	found := p.MustRun("skills", "search", "rival")
	wantText(t, found, privateName, "Lisbon")
	p.chat().say("Look", shell("skillclaw skills search rival")).result(found, text("Nothing fits"))
	p.chat().say("Read", shell("skillclaw skills show "+privateName)).result("", text("So you are buying them"))
	wantSessions(t, p.flush(), "Look> bash\n>Nothing fits")
	wantNoTrace(t, p.store, privateName, "Lisbon")
}
