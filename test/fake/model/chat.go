package model

func chat(c completion) (r rendering) {
	chunk := object{"id": c.id("chatcmpl", 0), "object": "chat.completion.chunk", "created": created, "model": c.model}
	emit := func(delta object) {
		r.emit(chunk.with(object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}}))
	}
	emit(object{"role": "assistant", "content": ""})

	message := object{"role": "assistant", "content": nil}
	spell := func(member, text string) {
		for _, piece := range pieces(text) {
			emit(object{member: piece})
			message[member] = text
		}
	}
	spell("reasoning_content", c.Reasoning)
	spell("content", c.Text)

	finish := "stop"
	var calls []object
	for i, call := range c.Calls {
		kind, member := "function", "arguments"
		if call.Custom {
			kind, member = "custom", "input"
		}
		head := object{"id": c.id("call", i), "type": kind}
		emit(object{"tool_calls": []object{head.with(object{"index": i, kind: object{"name": call.Name, member: ""}})}})
		for _, piece := range pieces(call.Arguments) {
			emit(object{"tool_calls": []object{{"index": i, kind: object{member: piece}}}})
		}
		calls = append(calls, head.with(object{kind: object{"name": call.Name, member: call.Arguments}}))
		message["tool_calls"], finish = calls, "tool_calls"
	}

	u := c.usage()
	usage := object{"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Input + u.Output}
	r.emit(
		chunk.with(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}}),
		chunk.with(object{"choices": []object{}, "usage": usage}),
	)
	r.trailer = "data: [DONE]\n\n"
	r.whole = chunk.with(object{
		"object":  "chat.completion",
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
		"usage":   usage,
	})
	return r
}
