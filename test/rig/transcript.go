package rig

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// A Step is a tool's call and its result.
type Step struct {
	Tool, Input, Output string // Input is a command, or for the tool Skill a name
	Failed              bool
}

// Transcript returns a session of one prompt, as Claude Code would have written it.
func Transcript(id, project string, at time.Time, prompt, answer string, steps ...Step) string {
	type object = map[string]any
	var rows strings.Builder
	n := 0
	add := func(role string, content any) {
		n++
		row, _ := json.Marshal(object{
			"type": role, "sessionId": id, "uuid": fmt.Sprint(id, "-", n), "parentUuid": map[bool]any{true: fmt.Sprint(id, "-", n-1)}[n > 1], "cwd": project,
			"timestamp": at.Add(time.Duration(n) * time.Second).UTC().Format(time.RFC3339), "message": object{"id": fmt.Sprint("msg_", id, n), "role": role, "content": content},
		})
		rows.WriteString(string(row) + "\n")
	}
	add("user", prompt)
	for i, s := range steps {
		call, field := fmt.Sprint("toolu_", id, i), map[bool]string{true: "skill", false: "command"}[s.Tool == "Skill"]
		add("assistant", []object{{"type": "tool_use", "id": call, "name": s.Tool, "input": object{field: s.Input}}})
		add("user", []object{{"type": "tool_result", "tool_use_id": call, "content": s.Output, "is_error": s.Failed}})
	}
	add("assistant", []object{{"type": "text", "text": answer}})
	return rows.String()
}
