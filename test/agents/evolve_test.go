//go:build agents && linux

package agents

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"skillclaw/evolve/tasks/suite"
	"skillclaw/test/fake/model"
	"skillclaw/test/fake/tutor"
	"skillclaw/test/rig"
)

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.4000s", part, text)
		}
	}
}

// pupil scripts a model that opens the skill if the agent lists it, and then gives the answer that it has been sent, if any.
func (a agent) pupil(r model.Request) model.Reply {
	var steps []model.Reply
	if lists([]model.Request{r}, "code-words") {
		steps = append(steps, model.Reply{Calls: []model.Call{a.load(r, "code-words")}})
	}
	answer := "unknown"
	if word := regexp.MustCompile(`Look up (\w+)`).FindStringSubmatch(r.Body); word != nil {
		if known := regexp.MustCompile(word[1] + ` stands for (\w+)`).FindStringSubmatch(r.Body); known != nil {
			answer = known[1]
		}
	}
	return model.Play(append(steps, model.Reply{Calls: []model.Call{a.shell(r, "echo "+answer+" >answer.txt")}})...)(r)
}

func TestTasksKeepOnlyTheHelpfulChange(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "hermes"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, agents := newMachine(t)
			a, student, teacher, ws := agents[slices.Index(everyAgent, name)], model.Start(t), tutor.Start(t), rig.TempDir(t)
			a.point(student.URL)
			student.Script(a.pupil)
			m.Configure("evolve.llm.api_base", teacher.URL+"/v1", "evolve.llm.model_id", "tutor")
			task := func(split, word string) suite.Task {
				return suite.Task{ID: word, Split: split, Prompt: "Look up " + word + " and write answer.txt.", Grader: suite.Exact("answer.txt", strings.ToUpper(word))}
			}
			ws.Write("tasks.json", string(suite.Suite{task(suite.Train, "oak"), task(suite.Val, "ash"), task(suite.Val, "elm")}.Encode()))
			const head = "---\nname: code-words\ndescription: Use to look up a word.\n---\n\n"
			ideas := []string{head + "ash stands for ASH\n", head + "ash stands for soot\n", head + "ash stands for ASH\nBe brief.\n"}
			var iteration atomic.Int32
			teacher.OnWork("maintain", func(w tutor.Work) model.Reply {
				if w.Turn == 0 {
					iteration.Add(1)
				}
				return w.Do("Noted.", tutor.Call("read", "path", "sessions/01-oak-failed.json"), tutor.Write("wiki/patterns/capitals.md", "Words stand for their capitals.\n"))
			})
			teacher.OnWork("propose", func(w tutor.Work) model.Reply {
				return w.Do("An idea.", tutor.Write("skills/code-words/SKILL.md", ideas[iteration.Load()-1]))
			})

			profile := m.Home.Sub("." + name)
			before := profile.Snapshot()
			for _, n := range []string{"1", "2", "3"} {
				m.MustRun("tasks", "evolve", ws.Path, "--agent", name, "--iters", n)
			}
			wantIn(t, m.MustRun("tasks", "status", ws.Path), "1: create code-words, kept: it scored 0.5", "2: patch code-words, rolled back: it scored 0 ", "3: patch code-words, rolled back: it scored 0.5")
			ws.Want("skills/active/code-words/SKILL.md", ideas[0])
			wantIn(t, ws.Read("wiki/skill-impact.md"), "+ash stands for ASH", "+ash stands for soot", "+Be brief.")
			wantIn(t, teacher.Requests()[1].Body, "echo unknown")
			rig.Check(t, profile.Snapshot().Equal(before))
			for _, r := range student.Requests() {
				if strings.Contains(r.Body, "their capitals") {
					t.Fatal("the working agent was shown the wiki")
				}
			}
		})
	}
}

func TestOpenClawCompletesACycle(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"chat", "responses", "messages"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			store := rig.TempDir(t)
			m, _ := newMachine(t)
			teacher := tutor.Start(t)
			m.Join(store, "team")
			m.Configure("mount.mode", "plain", "llm.api_base", teacher.URL+"/v1", "llm.model_id", "tutor", "llm.api_mode", mode, "llm.api_key", "made-up")
			cycle := func(port int, flag string) (sent string) {
				t.Helper()
				name := fmt.Sprint("health-", port/100)
				doc := func(port int) string {
					return fmt.Sprintf("---\nname: %s\ndescription: Use to check the service.\n---\n\nProbe port %d.\n", name, port)
				}
				m.Claude.Write(name+"/SKILL.md", doc(8080))
				m.MustRun("skills", "push")
				store.Write(fmt.Sprintf("team/sessions/s%d.json", port), tutor.Session{ID: fmt.Sprint("s", port), Skill: name, Steps: tutor.Learns(fmt.Sprint(port), "8080")}.JSON())
				teacher.OnWork("agent", func(w tutor.Work) model.Reply {
					w.Messages = []string{""} // without --fresh, earlier cycles' are there too
					return w.Do(fmt.Sprint("It is ", port), tutor.Call("read", "path", "EVOLVE_AGENTS.md"), tutor.Call("read", "path", "lessons.md"),
						tutor.Write(m.Claude.Join(name+"/SKILL.md"), "mine"), tutor.Call("exec", "command", "touch "+m.Claude.Join("ran")),
						tutor.Write("skills/"+name+"/SKILL.md", doc(port)), tutor.Write("MEMORY.md", fmt.Sprint("Last seen on ", port)))
				})
				earlier := len(teacher.Requests())
				if c := m.Evolve("--use-skillclaw-config", "--engine", "agent", "--openclaw-bin", "openclaw", flag); c.Uploaded != 1 {
					t.Fatalf("%+v", c)
				}
				m.Sync()
				m.Claude.Want(name+"/SKILL.md", doc(port))
				m.Claude.WantNo("ran")
				wantIn(t, m.MustRun("skills", "log", name), fmt.Sprint("It is ", port))
				for _, r := range teacher.Requests()[earlier:] {
					sent += r.Body
				}
				return sent
			}
			wantIn(t, cycle(9090, "--fresh"), "You look after a team's skills", "use 9090 instead of")
			if _, err := os.Stat(m.Home.Join(".openclaw")); err == nil {
				t.Error("it has used the user's home")
			}
			if mode == "chat" {
				if strings.Contains(cycle(9191, "--no-fresh"), "Last seen on 9090") {
					t.Error("a fresh run was remembered")
				}
				wantIn(t, cycle(9292, "--no-fresh"), "Last seen on 9191")
			}
		})
	}
}
