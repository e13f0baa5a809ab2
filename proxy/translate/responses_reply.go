package translate

import (
	"bytes"
	"fmt"

	"github.com/tidwall/gjson"
)

func (d *responses) refusal(f *failure) any {
	d.store.remove(d.id())
	return f.forResponses()
}

func (d *responses) whole(r *reply) any { return d.finished(r) }

// finished returns the response, and stores it if the client may refer to it.
func (d *responses) finished(r *reply) members {
	response := d.response(r, responseStatus(r))
	response["output"] = d.output(r)
	response["usage"] = members{
		"input_tokens":          r.usage.input,
		"input_tokens_details":  members{"cached_tokens": r.usage.cacheRead},
		"output_tokens":         r.usage.output,
		"output_tokens_details": members{"reasoning_tokens": r.usage.reasoning},
		"total_tokens":          r.usage.input + r.usage.output,
	}
	switch r.finish {
	case finishLength:
		response["incomplete_details"] = members{"reason": "max_output_tokens"}
	case finishFiltered:
		response["incomplete_details"] = members{"reason": "content_filter"}
	}
	if d.stored {
		d.store.finish(d.id(), string(encode(response)))
	}
	return response
}

func (d *responses) output(r *reply) []members {
	if d.compacting {
		return d.compaction(r)
	}
	output := []members{}
	for _, b := range r.written {
		output = append(output, d.item(r, b, true))
	}
	return output
}

func responseStatus(r *reply) string {
	if r.finish == finishLength || r.finish == finishFiltered {
		return "incomplete"
	}
	return "completed"
}

// response does not repeat the request's tools and instructions, which would have to be kept for it.
func (d *responses) response(r *reply, status string) members {
	return members{
		"id": d.id(), "object": "response", "created_at": d.created, "model": r.model, "status": status,
		"previous_response_id": orNull(d.previous), "store": d.stored, "metadata": d.metadata,
		"output": []members{}, "usage": nil, "error": nil, "incomplete_details": nil,
	}
}

// itemID holds the response's token and the item's place, by which the store finds it.
func (d *responses) itemID(b *block) string {
	prefix := [...]string{textBlock: "msg", thinkingBlock: "rs", callBlock: "fc"}[b.kind]
	if b.kind == callBlock {
		prefix = [...]string{functionTool: "fc", customTool: "ctc", searchTool: "tsc"}[b.call.tool.kind]
	}
	return fmt.Sprintf("%s_%s_%d", prefix, d.token, b.index)
}

// item returns a block as an item: whole if it is done, and otherwise empty.
func (d *responses) item(r *reply, b *block, done bool) members {
	item := members{"id": d.itemID(b), "status": "in_progress"}
	parts := []members{}
	if done {
		item["status"] = "completed"
		if b.cut {
			item["status"] = responseStatus(r)
		}
		if b.kind != callBlock && len(b.text) > 0 {
			parts = append(parts, outputPart(b, b.text))
		}
	}
	switch b.kind {
	case textBlock:
		item["type"], item["role"], item["content"] = "message", "assistant", parts
	case thinkingBlock:
		item["type"], item["summary"] = "reasoning", parts
		if done {
			item["encrypted_content"] = seal(b.thought)
		}
	case callBlock:
		callItem(item, b, done)
	}
	return item
}

func outputPart(b *block, text []byte) members {
	if b.kind == thinkingBlock {
		return members{"type": "summary_text", "text": string(text)}
	}
	return members{"type": "output_text", "text": string(text), "annotations": []members{}, "logprobs": []members{}}
}

func callItem(item members, b *block, done bool) {
	t, input := b.call.tool, ""
	if done {
		input = callInput(b)
	}
	item["call_id"] = b.call.id
	switch t.kind {
	case searchTool:
		item["type"], item["execution"], item["arguments"] = "tool_search_call", "client", asObject([]byte(input))
		return
	case customTool:
		item["type"], item["input"] = "custom_tool_call", input
	case functionTool:
		item["type"], item["arguments"] = "function_call", input
	}
	item["name"] = t.name
	if t.namespace != "" {
		item["namespace"] = t.namespace
	}
	if t.encrypted {
		item["encrypted_function_args"] = []string{}
	}
}

// callInput returns a whole call's arguments, or its free text. A model may have written that without the wrapping.
func callInput(b *block) string {
	if b.call.tool.kind == customTool {
		if input := gjson.GetBytes(b.text, "input"); isObject(b.text) && input.Type == gjson.String {
			return input.Str
		}
	} else if len(bytes.TrimSpace(b.text)) == 0 {
		return "{}"
	}
	return string(b.text)
}
