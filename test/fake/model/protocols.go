package model

import "maps"

// A protocol words the Answer as coming from the named model.
type protocol func(model string) reply

// A reply is one answer in both its forms.
type reply struct {
	whole   object
	events  []object
	trailer string // follows the last event
}

type object map[string]any

// with returns a copy of o with the given fields replaced.
func (o object) with(fields object) object {
	changed := maps.Clone(o)
	maps.Copy(changed, fields)
	return changed
}

func messages(model string) reply {
	usage := object{"input_tokens": 1, "output_tokens": 1}
	stop := object{"stop_reason": "end_turn"}
	block := object{"type": "text", "text": ""}
	message := object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": model,
		"content": []object{}, "usage": usage,
	}
	return reply{
		whole: message.with(stop).with(object{"content": []object{block.with(object{"text": Answer})}}),
		events: []object{
			{"type": "message_start", "message": message},
			{"type": "content_block_start", "index": 0, "content_block": block},
			{"type": "content_block_delta", "index": 0, "delta": object{"type": "text_delta", "text": Answer}},
			{"type": "content_block_stop", "index": 0},
			{"type": "message_delta", "delta": stop, "usage": usage},
			{"type": "message_stop"},
		},
	}
}

func responses(model string) reply {
	part := object{"type": "output_text", "text": "", "annotations": []object{}}
	item := object{"id": "msg_1", "type": "message", "role": "assistant", "status": "in_progress", "content": []object{}}
	itemDone := item.with(object{"status": "completed", "content": []object{part.with(object{"text": Answer})}})
	response := object{"id": "resp_1", "object": "response", "model": model, "status": "in_progress", "output": []object{}}
	responseDone := response.with(object{
		"status": "completed",
		"output": []object{itemDone},
		"usage":  object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
	})
	inPart := object{"item_id": item["id"], "output_index": 0, "content_index": 0}
	return reply{
		whole: responseDone,
		events: []object{
			{"type": "response.created", "response": response},
			{"type": "response.output_item.added", "output_index": 0, "item": item},
			inPart.with(object{"type": "response.content_part.added", "part": part}),
			inPart.with(object{"type": "response.output_text.delta", "delta": Answer}),
			{"type": "response.output_item.done", "output_index": 0, "item": itemDone},
			{"type": "response.completed", "response": responseDone},
		},
	}
}

func chat(model string) reply {
	usage := object{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
	message := object{"role": "assistant", "content": Answer}
	chunk := object{"id": "chat_1", "object": "chat.completion.chunk", "model": model}
	return reply{
		whole: chunk.with(object{
			"object":  "chat.completion",
			"choices": []object{{"index": 0, "message": message, "finish_reason": "stop"}},
			"usage":   usage,
		}),
		events: []object{
			chunk.with(object{"choices": []object{{"index": 0, "delta": message}}}),
			chunk.with(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": "stop"}}, "usage": usage}),
		},
		trailer: "data: [DONE]\n\n",
	}
}
