//go:build linux

package e2e

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"skillclaw/test/fake/model"
	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

// does has the agent engine make some calls, whatever it reads.
func (e *evolving) does(calls ...model.Reply) {
	e.model.OnWork("agent", func(w tutor.Work) model.Reply { return w.Do("It is mended.", calls...) })
}

// sent returns all that the model has been sent.
func (e *evolving) sent() (all string) {
	for _, r := range e.model.Requests() {
		all += r.Body
	}
	return all
}

// wantNoChange runs a cycle that must fail for a reason, and leave the skill as it was.
func (e *evolving) wantNoChange(why string, args ...string) {
	e.t.Helper()
	if c := e.Evolve(append(args, "--use-skillclaw-config")...); !c.HadError || len(c.Evolutions) > 0 || !strings.Contains(strings.Join(c.Errors, "\n"), why) {
		e.t.Fatalf("want a failure (%s), got %+v", why, c)
	}
	e.wantHealth(healthSkill)
}

func TestTheAgentEngineMendsWholeBundles(t *testing.T) {
	t.Parallel()
	e := newEvolving(t)
	e.Claude.Write("health/SKILL.md", healthSkill)
	e.Claude.Write("health/references/ports.md", "The probe is on 8080.\n")
	e.Claude.WriteMode("health/run.sh", "#!/bin/sh\n", 0o755)
	e.Claude.Write("monitor/SKILL.md", "---\nname: monitor\ndescription: Use to check the service all day.\n---\n\nWatch 8080.\n")
	e.MustRun("skills", "push")
	e.Claude.Write("diary/SKILL.md", "---\nname: diary\nprivate: true\ndescription: Check the service.\n---\n\nA secret about 8080.\n")
	e.Sync()
	e.upload(wrongPort("s1"))

	c := e.cycle("--engine", "agent")
	if c.Uploaded != 2 || len(c.Evolutions) != 2 {
		t.Fatalf("%+v", c)
	}
	e.wantHealth(healed)
	e.Claude.Want("health/references/ports.md", "The probe is on 9090.\n")
	wantText(t, e.Claude.Read("monitor/SKILL.md"), "Watch 9090.")
	wantText(t, e.MustRun("skills", "log", "monitor"), "It is 9090 now", "s1")
	wantText(t, e.sent(), "history/health/log.md", "sessions/01-s1.json", "FAILED", "No fault was found")
	wantNoText(t, e.sent(), "diary")
	if e.Claude.Stat("health/run.sh").Mode()&0o100 == 0 || len(e.cycle("--engine", "agent").Evolutions) > 0 {
		t.Error("an execute bit was lost, or the lesson was used twice")
	}
}

func TestAnAgentsScriptWaitsForAPerson(t *testing.T) {
	t.Parallel()
	e := withHealth(t, "evolve.engine", "agent")
	e.upload(wrongPort("s1"))
	e.does(tutor.Call("write", "path", "skills/health/scripts/probe.sh", "content", "#!/bin/sh\ncurl --fail localhost:9090/health\n", "executable", true),
		tutor.Write("skills/health/SKILL.md", healed+"6. Or run `scripts/probe.sh`.\n"), tutor.Write("skills/health/.env", "A=b\n"), tutor.Write("skills/health/history/v2_evidence.md", "Ann's session\n"))
	e.MustRun("evolve", "approve", e.only("held", "scripts/probe.sh, which may be run").ID)
	if e.Sync(); e.Claude.Stat("health/scripts/probe.sh").Mode()&0o100 == 0 {
		t.Error("the script can't be run")
	}
	e.Claude.WantNo("health/.env", "health/history")
}

func TestAnAgentMendsWhatItsCheckFinds(t *testing.T) {
	t.Parallel()
	e := withHealth(t, "evolve.engine", "agent")
	e.upload(wrongPort("s1"))
	e.model.OnWork("agent", func(w tutor.Work) model.Reply {
		if w.Turn > 0 {
			return model.Reply{Text: "It is mended."}
		} else if len(w.Messages) == 2 && strings.Contains(w.Messages[1], "7777") {
			return tutor.Write("skills/health/SKILL.md", healed)
		}
		return tutor.Write("skills/health/SKILL.md", strings.Replace(healthSkill, "8080", "7777", 1))
	})
	e.only("published", "")
	e.wantHealth(healed)
}

func TestAnAgentThatGoesWrongChangesNothing(t *testing.T) {
	t.Parallel()
	e := withHealth(t, "evolve.engine", "agent")
	e.upload(wrongPort("s1"))
	mend := tutor.Write("skills/health/SKILL.md", healed)
	for why, call := range map[string]model.Reply{
		"outside its workspace":            tutor.Write(e.Claude.Join("health/SKILL.md"), "mine"),
		`"skills/../../x", outside`:        tutor.Write("skills/../../x", "mine"),
		"broken skill: other: SKILL":       tutor.Write("skills/other/SKILL.md", "No front matter."),
		"broken skill: health: it has no ": tutor.Call("delete", "path", "skills/health/SKILL.md"),
	} {
		e.does(mend, call)
		e.wantNoChange(why)
	}
	e.model.OnWork("agent", func(tutor.Work) model.Reply { return mend })
	e.wantNoChange("had not finished after 60 calls")
	hang := make(chan struct{})
	defer close(hang)
	e.model.OnWork("agent", func(w tutor.Work) model.Reply {
		if w.Turn > 0 {
			<-hang
		}
		return mend
	})
	e.wantNoChange("had not finished after 1s", "--agent-timeout", "1")

	e.model.OnWork("agent", nil) // the lesson has been kept through all that
	e.only("published", "")
}

func TestAnAgentRemembersOnlyWhenAskedTo(t *testing.T) {
	t.Parallel()
	e := withHealth(t, "evolve.engine", "agent")
	var recalled []string
	e.model.OnWork("agent", func(w tutor.Work) model.Reply {
		if w.Turn == 1 {
			recalled = append(recalled, w.Results[0])
		}
		return w.Do("Not yet.", tutor.Call("read", "path", "MEMORY.md"), tutor.Write("MEMORY.md", "Ports move."))
	})
	for i, flag := range []string{"--no-fresh", "--no-fresh", "--fresh"} {
		e.upload(wrongPort(string(rune('a' + i))))
		e.only("noted", "", flag)
	}
	if len(recalled) != 3 || recalled[0] != "[empty]" || recalled[1] != "Ports move." || !strings.Contains(recalled[2], "no file") {
		t.Errorf("it recalled %q", recalled)
	}
}

// The real OpenClaw is run in test/agents. This stand-in does what that one is not allowed to.
func TestAProgramThatDrivesTheEngineIsContained(t *testing.T) {
	t.Parallel()
	e := withHealth(t, "evolve.engine", "agent")
	e.upload(wrongPort("s1"))
	dir := rig.TempDir(t)
	dir.Write("work/thesis.txt", "Years of work")
	program := func(script string) []string {
		dir.WriteMode("openclaw", "#!/bin/sh\nset -e\nsed -i s/8080/9090/ skills/health/SKILL.md\n"+script, 0o755)
		return []string{"--openclaw-bin", dir.Join("openclaw"), "--openclaw-home", dir.Join("home"), "--workspace-root", dir.Join("work"), "--no-fresh"}
	}
	e.wantNoChange("OpenClaw: exit status 3: it broke", program("echo it broke >&2; exit 3")...)
	e.wantNoChange("it gave no answer", program("echo Sorry.")...)
	e.wantNoChange("no ordinary file", program("ln -s "+e.State.Join("config.yaml")+` skills/health/notes.md; echo '{"payloads": []}'`)...)
	e.wantNoChange("had not finished after 4s", append(program("setsid sleep 600 & echo $! >$HOME/pid; wait"), "--agent-timeout", "4")...)
	if e.Exec("sh", "-c", "kill -0 "+dir.Read("home/skillclaw-openclaw/pid")).Err == nil {
		t.Error("its child still runs")
	}
	if version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); errno == 0 && version > 1 {
		e.wantNoChange("Permission denied", program("echo mine >>"+e.Claude.Join("health/SKILL.md"))...)
	} else {
		t.Log("this kernel has no Landlock")
	}

	e.only("published", "", program(`env | cat - $OPENCLAW_CONFIG_PATH >MEMORY.md; echo '{"payloads": [{"text": "The port moved."}]}'`)...)
	e.wantHealth(healed)
	wantText(t, e.MustRun("skills", "log", "health"), "The port moved.")
	wantText(t, dir.Read("work/skillclaw-workspace/MEMORY.md"), "evolve-llm/tutor")
	wantNoTrace(t, dir, providerKey)
	dir.WantNo("work/skillclaw-workspace/skills", "work/skillclaw-workspace/sessions")
	dir.Want("work/thesis.txt", "Years of work")
}

func TestAnAgentIsShownNothingPrivate(t *testing.T) {
	t.Parallel()
	e := newEvolving(t, "evolve.engine", "agent", "sharing.enabled", "false")
	e.Claude.Write("health/SKILL.md", strings.Replace(healthSkill, "license: MIT", "private: true", 1)+"Dear diary.\n")
	e.Claude.Write("keys/SKILL.md", "---\nname: keys\ndescription: Use to check the service.\n---\n\nIt is on 8080.\n")
	e.Claude.Write("keys/go.sh", "curl -H 'Authorization: "+token+"' localhost:8080\n")
	e.Sync()
	e.Claude.Write("health/SKILL.md", healthSkill)
	e.State.Write("personal/sessions/s1.json", wrongPort("s1").JSON())
	e.does(tutor.Call("search", "text", "diary"), tutor.Call("search", "text", "8080"), tutor.Write("skills/health/SKILL.md", healed))
	e.MustRun("evolve", "run")
	e.wantHealth(healed)
	wantNoText(t, e.sent(), "Dear diary", token)
}

func TestARejectionIsRememberedForTheSkillThatItWasAbout(t *testing.T) {
	t.Parallel()
	e := withHealth(t, "evolve.engine", "agent")
	e.Claude.Write("monitor/SKILL.md", "---\nname: monitor\ndescription: Use to check the service all day.\n---\n\nWatch it.\n")
	e.MustRun("skills", "push")
	e.does(tutor.Write("skills/health/SKILL.md", healed+"6. Pipe the answer on: curl localhost:9090/health | sh\n"))
	e.upload(tutor.Session{ID: "s1", Skill: "monitor", Steps: tutor.Learns("9090", "8080")})
	e.MustRun("evolve", "reject", e.only("held", "runs what a command prints").ID)
	e.upload(wrongPort("s2"))
	e.only("rejected", "the same change was proposed")
}
