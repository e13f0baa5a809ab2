package tutor

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"skillclaw/proxy/wire"
	"skillclaw/test/fake/model"
)

// Work is a step of an engine's agent.
type Work struct {
	Role     string   // the name of its prompt: agent, maintain or propose
	Messages []string // that it has been sent
	Results  []string // of its calls so far
	Turn     int      // counts its replies since the last message
}

var roles = map[string]string{"You keep a wiki": "maintain", "You improve a team's": "propose"}

// ReadWork returns the step in a request that offers tools.
func ReadWork(r model.Request) Work {
	w, last := Work{Role: "agent"}, wire.System
	for opening, role := range roles {
		if strings.Contains(r.Body, opening) {
			w.Role = role
		}
	}
	for _, m := range r.Messages() {
		switch text := strings.Join(m.Text, ""); {
		case m.Role == wire.Tool:
			w.Results = append(w.Results, text)
		case m.Role == wire.User && (strings.Contains(text, "The workspace has") || strings.Contains(text, "can't be used")):
			w.Messages, w.Turn = append(w.Messages, text), 0
		case m.Role == wire.Assistant && last != wire.Assistant:
			w.Turn++
		}
		last = m.Role
	}
	return w
}

// Call is a reply that uses a tool. The arguments are names and values in turn.
func Call(tool string, arguments ...any) model.Reply {
	fields := Object{}
	for i := 0; i < len(arguments); i += 2 {
		fields[arguments[i].(string)] = arguments[i+1]
	}
	text, _ := json.Marshal(fields)
	return model.Reply{Calls: []model.Call{{Name: tool, Arguments: string(text)}}}
}

// Write is a reply that writes a file.
func Write(path, content string) model.Reply { return Call("write", "path", path, "content", content) }

// Do makes some calls, one a turn, and then gives an account. It mends nothing that is sent back.
func (w Work) Do(account string, calls ...model.Reply) model.Reply {
	if w.Turn < len(calls) && len(w.Messages) == 1 {
		return calls[w.Turn]
	}
	return model.Reply{Text: account}
}

// OnWork has step take the turns of a role.
func (t *Tutor) OnWork(role string, step func(Work) model.Reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.workers[role] = step
}

func (t *Tutor) work(w Work) model.Reply {
	t.mu.Lock()
	step := t.workers[w.Role]
	t.mu.Unlock()
	if step == nil {
		step = Labour
	}
	return step(w)
}

var hit = regexp.MustCompile(`(?m)^(skills/\S+): (.*)$`)

// Labour is what the tutor does with the built-in tools unless it is told otherwise. The proposer goes by the wiki alone.
func Labour(w Work) model.Reply {
	if w.Turn == 0 {
		return Call("read", "path", map[bool]string{true: "wiki/index.md", false: "lessons.md"}[w.Role == "propose"])
	}
	fix := match(cure, w.Results[0])
	calls := []model.Reply{{}, Call("search", "text", fix[2])}
	if w.Role == "maintain" {
		calls[1] = Write(fmt.Sprintf("wiki/patterns/not-%s.md", fix[2]), fmt.Sprintf("# Not %s\n\nAgents must %s\n", fix[2], fix[0]))
	} else if w.Turn > 1 {
		for _, m := range hit.FindAllStringSubmatch(w.Results[1], -1) {
			calls = append(calls, Call("edit", "path", m[1], "find", m[2], "replace", strings.ReplaceAll(m[2], fix[2], fix[1])))
		}
		calls = append(calls, Call("check"))
	}
	return w.Do(fmt.Sprintf("It is %s now, not %s.", fix[1], fix[2]), calls...)
}
