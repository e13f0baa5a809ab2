//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"skillclaw/test/fake/model"
	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

// pupil stands in for Copilot CLI; test/agents has the real agents. It looks up a task's word in its skills, in a line "WORD is ANSWER".
const pupil = `#!/bin/sh
notes=%s
echo run >>$notes/runs
[ ! -e $notes/crash ] || { echo "no credit left" >&2; exit 1; }
[ "$(wc -l <$notes/runs)" != "$(cat $notes/stall 2>/dev/null)" ] || sleep 600
if [ -d wiki ]; then . $notes/think; else cat $COPILOT_HOME/skills/*/SKILL.md | sed -n "s/^$(cat word) is //p" | tail -1 >answer; fi
echo '{"type":"assistant.message","data":{"model":"m","content":"Done."}}'
`

// school is a member with a workspace, whose tasks ask for the answers to some words.
type school struct {
	*evolving
	ws, notes rig.Dir
}

func newSchool(t *testing.T, e *evolving, words ...string) *school {
	s := &school{e, rig.TempDir(t), rig.TempDir(t)}
	s.notes.WriteMode("copilot", fmt.Sprintf(pupil, s.notes.Path), 0o755)
	s.notes.Write("runs", "")
	s.Setenv("PATH", s.notes.Path+":/usr/bin:/bin")
	s.Setenv("COPILOT_GITHUB_TOKEN", "made-up")
	var all []object
	for i, word := range append([]string{"sample"}, words...) {
		split := map[bool]string{true: "train", false: "val"}[i == 0]
		all = append(all, object{
			"id": split + "-" + word, "split": split, "title": word, "prompt": "Answer the " + split + " question.", "sandbox": object{"word": word},
			"grader": object{"type": "exact", "file": "answer", "expected": strings.ToUpper(word)},
		})
	}
	s.ws.Write("tasks.json", marshal(all))
	s.ws.Write("workspace.json", "\ufeff{\"backend\": \"copilot\"}\r\n")
	s.model.OnWork("maintain", func(w tutor.Work) model.Reply {
		return w.Do("Answers are in capitals.", tutor.Call("read", "path", "sessions/01-train-sample-failed.json"), tutor.Write("wiki/patterns/capitals.md", "# Capitals\n\nThey want them.\n"))
	})
	return s
}

func glossary(lines ...string) string {
	return "---\nname: glossary\ndescription: Use to answer a question.\n---\n\n" + strings.Join(lines, "\n") + "\n"
}

// proposesInTurn has each iteration try the next text.
func (s *school) proposesInTurn(texts ...string) {
	s.model.OnWork("propose", func(w tutor.Work) model.Reply {
		n := 0
		if w.Turn > 0 {
			n = strings.Count(w.Results[0], "\n## ")
		}
		return w.Do(fmt.Sprint("Idea ", n+1), tutor.Call("read", "path", "wiki/skill-impact.md"), tutor.Write("skills/glossary/SKILL.md", texts[n]))
	})
}

func (s *school) runs() int { return strings.Count(s.notes.Read("runs"), "\n") }

func (s *school) wantHistory(want string) {
	s.t.Helper()
	var status struct {
		History []struct {
			Val      *float64 `json:"r_val"`
			Accepted bool
		}
	}
	rig.Check(s.t, json.Unmarshal([]byte(s.MustRun("tasks", "status", s.ws.Path, "--json")), &status))
	if got := marshal(status.History); got != want {
		s.t.Errorf("the history is %s, want %s", got, want)
	}
}

func TestOnlyAStrictlyBetterChangeIsKept(t *testing.T) {
	t.Parallel()
	s := newSchool(t, newEvolving(t), "ash", "elm")
	helpful, neutral := glossary("ash is ASH"), glossary("ash is ASH", "Be brief.")
	s.proposesInTurn(helpful, glossary("ash is wood"), neutral, neutral, "No front matter", glossary("ash is ASH", "elm is ELM"))
	wantText(t, s.Run("tasks", "evolve", s.ws.Path, "--iters", "5").String(), "[iteration 1, train 1/1] train-sample failed", "1: create glossary, kept", "0 at first, and 0.5 now", "13 agent runs")
	s.wantHistory(`[{"r_val":0.5,"Accepted":true},{"r_val":0,"Accepted":false},{"r_val":0.5,"Accepted":false},{"r_val":null,"Accepted":false},{"r_val":null,"Accepted":false}]`)
	s.ws.Want("skills/active/glossary/SKILL.md", helpful)
	wantText(t, s.ws.Read("wiki/skill-impact.md"), "accepted: create_skill glossary: Idea 1", "+ash is wood", "+Be brief.", "the same change was proposed as iter-03", "broken skill")
	wantText(t, s.ws.Read("wiki/index.md"), "They want them.")
	wantText(t, s.sent(), "SAMPLE")
	wantNoText(t, s.sent(), "ELM", "val question")

	wantText(t, s.Run("tasks", "evolve", s.ws.Path, "--iters", "5").String(), "--iters 6 runs one more")
	wantText(t, s.Run("tasks", "evolve", s.ws.Path, "--iters", "9").String(), "Every validation task passes", "6: patch glossary, kept")
	wantText(t, s.MustRun("skills", "import", s.ws.Join("skills/active")), "glossary")
}

func TestARunGoesOnAfterACrashOrAKill(t *testing.T) {
	t.Parallel()
	s := newSchool(t, newEvolving(t), "ash", "elm")
	s.proposesInTurn(glossary("ash is ASH"), glossary("oak is OAK"))
	evolve := []string{"tasks", "evolve", s.ws.Path, "--iters", "1", "--jobs", "1"}
	s.notes.Write("crash", "")
	wantText(t, s.Fail(evolve...), "val-ash has no score", "no credit left")
	s.ws.WantNo("runs/state.json", "raw")
	s.notes.Remove("crash")

	s.notes.Write("runs", "")
	s.notes.Write("stall", "5\n") // the candidate's second task
	cmd := s.Command(t.Context(), rig.Binary(), evolve...)
	rig.Check(t, cmd.Start())
	s.notes.Await("runs", strings.Repeat("run\n", 5))
	wantText(t, s.Fail("tasks", "run", s.ws.Path), "another command is at work")
	rig.Check(t, cmd.Process.Signal(syscall.SIGKILL))
	_ = cmd.Wait()
	s.ws.WantNo("skills/active/glossary")
	asked := len(s.model.Requests())
	if s.MustRun(evolve...); s.runs() != 6 || len(s.model.Requests()) != asked {
		t.Errorf("%d runs in all, and %d more calls", s.runs(), len(s.model.Requests())-asked)
	}
	s.wantHistory(`[{"r_val":0.5,"Accepted":true}]`)

	// Starting again replays nothing over a person's edit, and replaces nothing in the wiki.
	s.ws.Write("skills/active/glossary/SKILL.md", glossary("ash is ASH", "Mine."))
	s.ws.Remove("runs/state.json")
	s.MustRun(evolve...)
	s.ws.Want("skills/active/glossary/SKILL.md", glossary("ash is ASH", "Mine."))
	wantText(t, s.ws.Read("wiki/skill-impact.md"), "Idea 1", "Idea 2")
	s.Claude.Add("own")
	s.ws.Link("skills/active/own", s.Claude.Join("own"))
	wantText(t, s.Fail("tasks", "evolve", s.ws.Path), "is a link")
	s.ws.Remove("skills/active/own")

	// A person's edit raises the score to beat.
	s.ws.Write("skills/active/glossary/SKILL.md", glossary("ash is ASH", "elm is ELM"))
	wantText(t, s.Run("tasks", "evolve", s.ws.Path).String(), "measured again", "Every validation task passes")
}

func TestTheAgentThinksWhenThereIsNoModel(t *testing.T) {
	t.Parallel()
	s := newSchool(t, newEvolving(t), "ash")
	s.State.Remove("config.yaml")
	s.ws.WriteMode("skills/active/trees/glossary/look.sh", "#!/bin/sh\n", 0o755)
	s.ws.Write("skills/active/trees/glossary/SKILL.md", glossary())
	s.ws.Write("wiki/log.md", "")
	s.ws.Write("wiki/index.md", "# Pattern Index\n")
	s.notes.Write("think", "if [ -d skills ]; then echo 'ash is ASH' >>skills/glossary/SKILL.md; else mkdir wiki/patterns; echo Capitals. >wiki/patterns/caps.md; fi\n")
	wantText(t, s.Run("tasks", "evolve", s.ws.Path).String(), "copilot also keeps the wiki", "1: patch glossary, kept", "1 pattern")
	wantText(t, s.ws.Read("skills/active/trees/glossary/SKILL.md"), "ash is ASH")
}

func TestCompareCountsTasksNotRepeats(t *testing.T) {
	t.Parallel()
	s := newSchool(t, newEvolving(t), "a", "b", "c", "d", "e", "f", "g")
	wantText(t, s.Fail("tasks", "compare", s.ws.Path), "has no skills yet")
	s.ws.Write("skills/active/glossary/SKILL.md", glossary("a is A", "b is B", "c is C", "d is D", "e is E", "f is F"))
	wantText(t, s.MustRun("tasks", "compare", s.ws.Path, "--iters", "1"), "p = 0.03125", "Better: with skills")
	wantText(t, s.MustRun("tasks", "run", s.ws.Path), "6 of 7 passed", "failed  val-g")
	wantText(t, s.MustRun("tasks", "run", s.ws.Path, "--no-skills", "--task", "val-a", "--json"), `"mean": 0,`)

	other := rig.TempDir(t)
	other.Write("tasks.json", s.ws.Read("tasks.json"))
	other.Write("skills/active/glossary/SKILL.md", glossary("a is A", "b is B", "c is C"))
	wantText(t, s.MustRun("tasks", "compare", other.Path, s.ws.Path, "--iters", "2", "--agent", "copilot"), "p = 0.25", "not enough")
	wantText(t, s.MustRun("tasks", "init", other.Join("new")), "15 training and 10 validation tasks, for copilot")
	wantText(t, s.Fail("tasks", "init", other.Path), "has a tasks.json already")
	wantText(t, s.Fail("tasks", "compare", s.ws.Path, other.Join("new")), "different validation tasks")
}

func TestTheGateRunsAnAttachedSuite(t *testing.T) {
	t.Parallel()
	s := newSchool(t, withHealth(t), "ash", "elm", "oak")
	s.Claude.Write("health/SKILL.md", healthSkill+"ash is ASH\n")
	s.Sync()
	s.MustRun("tasks", "attach", "health", s.ws.Path)
	try := func(id, status, why string, edit tutor.Object, args ...string) rig.Evolution {
		t.Helper()
		s.upload(tutor.Session{ID: id, Skill: "health", Steps: tutor.Learns("ELM", "wood")})
		s.proposes(edit)
		return s.only(status, why, args...)
	}
	if s.MustRun("evolve", "reject", try("s1", "held", "set evolve.suite_agent", tutor.Edit("", "fir is ELM")).ID); s.runs() > 0 {
		t.Error("a worker that was not told to has run an agent")
	}
	s.Configure("evolve.suite_agent", "copilot")
	try("s2", "rejected", "passes 0 of 3 tasks, and the current health 1", tutor.Edit("", "ash is ELM"))
	try("s3", "rejected", "passes 1 of 3 tasks, and the current health 1", tutor.Edit("", "yew is ELM"))
	s.notes.Write("crash", "")
	s.upload(tutor.Session{ID: "s4", Skill: "health", Steps: tutor.Learns("ELM", "wood")})
	s.proposes(tutor.Edit("", "elm is ELM"))
	if c := s.Evolve("--use-skillclaw-config"); !c.HadError || len(c.Evolutions) > 0 {
		t.Errorf("a crash was taken for a score: %+v", c)
	}
	s.notes.Remove("crash")
	s.only("published", "")
	s.wantHealth(healthSkill + "ash is ASH\nelm is ELM\n")
	wantNoTrace(t, s.Claude, "OAK")

	s.MustRun("tasks", "detach", "health")
	wantText(t, s.Fail("tasks", "detach", "health"), "has no task suite")
}

func TestAMergeMustPassTheSuiteOfTheSkillThatItRetires(t *testing.T) {
	t.Parallel()
	s := newSchool(t, newEvolving(t, "evolve.suite_agent", "copilot"), "ash")
	s.Claude.Write("deploy-app/SKILL.md", rig.SkillAbout("deploy-app", "deploying")+"\nTell the whole release channel when it is out.\n")
	s.Claude.Write("app-deploy/SKILL.md", rig.SkillAbout("app-deploy", "deploying")+"\nash is ASH\n")
	s.Sync()
	s.MustRun("tasks", "attach", "app-deploy", s.ws.Path)
	s.model.On("merge", func(q tutor.Question) any {
		return tutor.With(tutor.Answer(q), tutor.Object{"edits": []tutor.Object{tutor.Edit("", "ash is ASH\nash is wood\n")}})
	})
	wantText(t, s.MustRun("evolve", "run"), "rejected", "it passes 0 of 1 tasks, and the current app-deploy 1")
}
