package translate

import (
	"cmp"
	"encoding/json"
)

// settings reads what a Messages request says about how to answer.
func (r messagesReader) settings(request object) *failure {
	r.copy("max_tokens", request["max_tokens"])
	if len(request["stop_sequences"].Array()) > 0 {
		r.copy("stop", request["stop_sequences"])
	}
	config := objectOf(request["output_config"])
	if effort := effort(objectOf(request["thinking"]), config["effort"].Str); effort != "" {
		r.set("reasoning_effort", effort)
	}
	if schema := cmp.Or(config["format"].Get("schema").Raw, request["output_format"].Get("schema").Raw); schema != "" {
		r.set("response_format", members{"type": "json_schema", "json_schema": members{"name": "answer", "schema": json.RawMessage(schema)}})
	}
	choice := objectOf(request["tool_choice"])
	if choice["disable_parallel_tool_use"].Bool() {
		r.set("parallel_tool_calls", false)
	}
	switch choice["type"].Str {
	case "any":
		r.set("tool_choice", "required")
	case "none":
		r.set("tool_choice", "none")
	case "tool":
		r.load(r.declared[choice["name"].Str])
		return r.force(tool{name: choice["name"].Str})
	}
	return nil
}

// effort says how hard to reason, in the three words that all servers know. It is empty if the client did not say.
func effort(thinking object, stated string) string {
	budget := thinking["budget_tokens"].Int()
	switch {
	case thinking["type"].Str == "disabled":
		return ""
	case stated == "low" || stated == "medium":
		return stated
	case stated != "" || budget >= 16384:
		return "high"
	case budget >= 4096:
		return "medium"
	case budget > 0:
		return "low"
	}
	return ""
}
