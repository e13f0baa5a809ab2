//go:build agents && linux

package agents

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"skillclaw/proxy/wire"
	"skillclaw/test/fake/model"
)

// What is said in the tests' sessions.
const (
	skill    = "deploy-app"
	task     = "Deploy the app."
	failing  = "ls /no/such/dir" // with exit code 2
	finished = "Deployed."
	subtask  = "Count the files."
)

// work scripts the task: the model reads the skill, runs two commands of which one fails, and ends.
func (a agent) work(r model.Request) model.Reply {
	return model.Play(
		model.Reply{Text: "A skill fits.", Calls: []model.Call{a.readSkill(r)}},
		model.Reply{Calls: []model.Call{a.shell(r, failing), a.shell(r, "echo fine")}},
		model.Reply{Text: finished},
	)(r)
}

// delegate returns a script in which the model hands the subtask to a subagent, which runs the failing command.
// The parent ends only after that, since Codex and Hermes would not wait. Closing cancel lets it go.
func (a agent) delegate(cancel <-chan struct{}) func(model.Request) model.Reply {
	ran := make(chan struct{})
	done := sync.OnceFunc(func() { close(ran) })
	return func(r model.Request) model.Reply {
		if !isSubagents(r) {
			if r.Turns() > 0 {
				select {
				case <-ran:
				case <-cancel:
				}
			}
			return model.Play(model.Reply{Calls: []model.Call{a.spawn(r)}}, model.Reply{Text: finished})(r)
		}
		if !r.HasTools() || strings.Contains(r.Body, failing) {
			done()
			return model.Reply{Text: "None."}
		}
		return model.Reply{Calls: []model.Call{a.shell(r, failing)}}
	}
}

func isSubagents(r model.Request) bool {
	return r.Header.Get("X-Codex-Parent-Thread-Id") != "" || slices.ContainsFunc(r.Messages(), func(m wire.Message) bool {
		return m.Role == wire.User && slices.Contains(m.Text, subtask)
	})
}

type arguments map[string]any

func call(name string, args arguments) model.Call {
	data, _ := json.Marshal(args) // they are strings and booleans
	return model.Call{Name: name, Arguments: string(data)}
}

func (a agent) readSkill(r model.Request) model.Call { return a.load(r, skill) }

func (a agent) load(r model.Request, skill string) model.Call {
	switch a.name {
	case "claude":
		return call("Skill", arguments{"skill": skill})
	case "hermes":
		return call("skill_view", arguments{"name": skill})
	}
	return a.shell(r, "cat "+a.skills.Join(skill+"/SKILL.md"))
}

func (a agent) shell(r model.Request, command string) model.Call {
	switch {
	case a.name == "claude":
		return call("Bash", arguments{"command": command})
	case a.name == "hermes":
		return call("terminal", arguments{"command": command})
	case writesScripts(r): // and this one hides the exit code from the wire
		return model.Call{Name: "exec", Custom: true, Arguments: fmt.Sprintf("text((await tools.exec_command({cmd: %q})).output);", command)}
	}
	return call("exec_command", arguments{"cmd": command})
}

func (a agent) spawn(r model.Request) (c model.Call) {
	switch {
	case a.name == "claude":
		return call("Agent", arguments{"description": "count", "prompt": subtask, "subagent_type": "general-purpose", "run_in_background": false})
	case a.name == "hermes":
		return call("delegate_task", arguments{"goal": subtask})
	case writesScripts(r):
		c = call("spawn_agent", arguments{"task_name": "count", "message": subtask, "fork_turns": "all"})
		c.Namespace = "collaboration"
	default:
		c = call("spawn_agent", arguments{"message": subtask, "fork_context": true})
		c.Namespace = "multi_agent_v1"
	}
	return c
}

// writesScripts reports whether Codex has its own default model, whose tools differ from those of a model that it doesn't know.
func writesScripts(r model.Request) bool { return strings.Contains(r.Body, `"additional_tools"`) }
