package model

import (
	"cmp"
	"encoding/json"
)

func messages(c completion) (r rendering) {
	usage := object{"input_tokens": c.usage().Input, "output_tokens": c.usage().Output}
	message := object{
		"id": c.id("msg", 0), "type": "message", "role": "assistant", "model": c.model,
		"content": []object{}, "stop_reason": nil, "stop_sequence": nil, "usage": usage.with(object{"output_tokens": 1}),
	}
	r.emit(object{"type": "message_start", "message": message})

	content := []object{}
	add := func(empty, filled object, deltas ...object) {
		index := len(content)
		r.emit(object{"type": "content_block_start", "index": index, "content_block": empty})
		for _, delta := range deltas {
			r.emit(object{"type": "content_block_delta", "index": index, "delta": delta})
		}
		r.emit(object{"type": "content_block_stop", "index": index})
		content = append(content, empty.with(filled))
	}
	if c.Reasoning != "" {
		signature := c.id("sig", 0)
		add(object{"type": "thinking", "thinking": "", "signature": ""}, object{"thinking": c.Reasoning, "signature": signature},
			append(blockDeltas("thinking_delta", "thinking", c.Reasoning), object{"type": "signature_delta", "signature": signature})...)
	}
	if c.Text != "" {
		add(object{"type": "text", "text": ""}, object{"text": c.Text}, blockDeltas("text_delta", "text", c.Text)...)
	}
	stop := object{"stop_reason": "end_turn", "stop_sequence": nil}
	for i, call := range c.Calls {
		input := cmp.Or(call.Arguments, "{}")
		if call.Custom {
			input = encode(object{"input": call.Arguments})
		}
		add(object{"type": "tool_use", "id": c.id("toolu", i), "name": call.Name, "input": object{}},
			object{"input": json.RawMessage(input)}, blockDeltas("input_json_delta", "partial_json", input)...)
		stop["stop_reason"] = "tool_use"
	}

	r.emit(object{"type": "message_delta", "delta": stop, "usage": usage}, object{"type": "message_stop"})
	r.whole = message.with(stop).with(object{"content": content, "usage": usage})
	return r
}

func blockDeltas(kind, member, text string) (deltas []object) {
	for _, piece := range pieces(text) {
		deltas = append(deltas, object{"type": kind, member: piece})
	}
	return deltas
}
