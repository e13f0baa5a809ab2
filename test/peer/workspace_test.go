//go:build linux && peer

package peer

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"skillclaw/test/fake/model"
	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

// The agent is a stand-in, which does what its skill's script does. test/agents has the real ones.
func TestWikiSkillsWorkspaceRunsAsItIs(t *testing.T) {
	w := newWikiSkill(t)
	w.run(w.program, "init", "demo", "--backend", "copilot")
	_, tasks := w.init(42)
	known := tasks.Split("val")[0]
	for _, task := range tasks.Split("val") {
		if task.Grader.Type == "exact" {
			known = task
		}
	}
	agent, teacher := rig.TempDir(t), tutor.Start(t)
	agent.WriteMode("copilot", "#!/bin/sh\ncp $COPILOT_HOME/skills/*/answers/* .\n"+`echo '{"type":"assistant.message","data":{"content":"Done."}}'`, 0o755)
	w.Setenv("COPILOT_GITHUB_TOKEN", "made-up")
	w.Configure("llm.api_base", teacher.URL+"/v1", "llm.model_id", "tutor")
	teacher.OnWork("maintain", func(work tutor.Work) model.Reply {
		return work.Do("Nothing passes.", tutor.Write("wiki/patterns/idle.md", "The agent does nothing.\n"))
	})
	teacher.OnWork("propose", func(work tutor.Work) model.Reply {
		return work.Do("One answer.", tutor.Write("skills/crib/SKILL.md", rig.Skill("crib")), tutor.Write("skills/crib/answers/"+known.Grader.File, gjson.ParseBytes(known.Grader.Expected).Str))
	})
	ours := w.MustRun("tasks", "evolve", "demo", "--iters", "1", "--program", agent.Join("copilot"))
	theirs := w.run(w.program, "status", "demo")
	if !strings.Contains(ours, "create crib, kept: it scored 0.1111") || !strings.Contains(theirs, "iter-01: create crib R_val=0.1111 ACCEPT") || !strings.Contains(theirs, "traces: 31") {
		t.Errorf("we say:\n%s\nand it says:\n%s", ours, theirs)
	}
}
