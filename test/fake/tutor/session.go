package tutor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"
)

// A Session is one that the tutor can read. Its zero fields have defaults.
type Session struct {
	ID, User, Task string
	Time           time.Time
	Skill          string // that it opens first
	Steps          []Step
}

// A Step is a command and what it printed.
type Step struct {
	Command, Output string
	Failed          bool
}

// Works returns the steps of a session that goes well.
func Works() []Step { return []Step{{Command: "make check", Output: "all passed"}} }

// Fails returns those of one that fails with a message.
func Fails(message string) []Step { return []Step{{"make check", message, true}} }

// Learns returns those of one that fails with an old value, and succeeds with a new one.
func Learns(right, wrong string) []Step {
	return []Step{
		{"check " + wrong, "refused: " + wrong, true},
		{"cat NOTICE", fmt.Sprintf("please use %s instead of %s", right, wrong), false},
		{"check " + right, "ok", false},
	}
}

// JSON is the session as the Python SkillClaw would store it, so that it is of whichever version was the latest at its time.
func (s Session) JSON() string {
	steps, turns := s.Steps, []Object{}
	if s.Skill != "" {
		steps = append([]Step{{Command: "cat " + s.Skill + "/SKILL.md", Output: "(the skill)"}}, steps...)
	}
	asked := cmp.Or(s.Task, "Check the service")
	for i, step := range steps {
		id := fmt.Sprint("call_", i)
		arguments, _ := json.Marshal(Object{"command": step.Command})
		turns = append(turns, Object{
			"prompt_text": asked, "tool_calls": []Object{{"id": id, "function": Object{"name": "bash", "arguments": string(arguments)}}},
			"tool_results": []Object{{"tool_call_id": id, "has_error": step.Failed, "content": step.Output}},
		})
	}
	if turns = append(turns, Object{"prompt_text": asked, "response_text": "Done."}); s.Skill != "" {
		turns[0]["read_skills"] = []string{s.Skill}
	}
	file, _ := json.Marshal(Object{
		"session_id": s.ID, "user_alias": cmp.Or(s.User, "ann"), "timestamp": cmp.Or(s.Time, time.Now()).UTC().Format(time.RFC3339Nano), "turns": turns,
	})
	return string(file)
}
