package translate

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
)

// settings reads what a Responses request says about how to answer.
func (r responsesReader) settings(request object) *failure {
	r.copy("max_tokens", request["max_output_tokens"])
	r.copy("reasoning_effort", request["reasoning"].Get("effort"))
	r.copy("verbosity", request["text"].Get("verbosity"))
	r.copy("prompt_cache_key", request["prompt_cache_key"])
	r.copy("parallel_tool_calls", request["parallel_tool_calls"])

	switch format := objectOf(request["text"].Get("format")); format["type"].Str {
	case "json_object":
		r.set("response_format", members{"type": "json_object"})
	case "json_schema":
		schema := members{}
		for _, name := range []string{"name", "description", "schema", "strict"} {
			if format.has(name) {
				schema[name] = json.RawMessage(format[name].Raw)
			}
		}
		r.set("response_format", members{"type": "json_schema", "json_schema": schema})
	}

	switch choice := objectOf(request["tool_choice"]); choice["type"].Str {
	case "":
		r.mode(request["tool_choice"].Str)
	case "allowed_tools":
		r.mode(choice["mode"].Str)
		r.tools.offered = slices.DeleteFunc(r.tools.offered, func(f function) bool {
			return !slices.ContainsFunc(choice["tools"].Array(), func(t gjson.Result) bool { return toolOf(objectOf(t)).alias() == f.Name })
		})
	default:
		t := toolOf(choice)
		t.name = cmp.Or(t.name, choice["type"].Str)
		return r.force(t)
	}
	return nil
}

// mode sets tool_choice, unless it is the default.
func (r responsesReader) mode(mode string) {
	if mode == "none" || mode == "required" {
		r.set("tool_choice", mode)
	}
}
