package translate

func (m *messages) refusal(f *failure) any { return f.forMessages() }

func (m *messages) whole(r *reply) any {
	content := []members{}
	for _, b := range r.written {
		content = append(content, contentBlock(b, b.text, true))
	}
	message := m.ending(r)
	m.head(message, r, content, r.usage)
	return message
}

func (m *messages) head(message members, r *reply, content []members, u usage) {
	message["id"], message["type"], message["role"], message["model"] = "msg_"+r.id, "message", "assistant", r.model
	message["content"], message["usage"] = content, messagesUsage(u)
}

// ending says why the reply stopped.
func (m *messages) ending(r *reply) members {
	reason, sequence := "end_turn", ""
	switch {
	case r.finish == finishLength:
		reason = "max_tokens"
	case r.finish == finishFiltered:
		reason = "refusal"
	case len(r.calls) > 0:
		reason = "tool_use"
	case r.stopSequence != "":
		reason, sequence = "stop_sequence", r.stopSequence
	}
	ending := members{"stop_reason": reason, "stop_sequence": orNull(sequence)}
	if len(m.safeguards) > 0 {
		// Nothing checked the calls, and a verdict that we made up would switch off the user's protection.
		var results []members
		for _, check := range m.safeguards {
			results = append(results, members{"type": check, "status": members{"type": "unsupported"}})
		}
		ending["safeguard_results"] = results
	}
	return ending
}

// messagesUsage counts cached tokens beside the input, not in it.
func messagesUsage(u usage) members {
	return members{
		"input_tokens":                max(0, u.input-u.cacheRead-u.cacheWrite),
		"cache_read_input_tokens":     u.cacheRead,
		"cache_creation_input_tokens": u.cacheWrite,
		"output_tokens":               u.output,
	}
}

func contentBlock(b *block, text []byte, done bool) members {
	switch b.kind {
	case thinkingBlock:
		signature := ""
		if done {
			signature = seal(b.thought)
		}
		return members{"type": "thinking", "thinking": string(text), "signature": signature}
	case callBlock:
		return members{"type": "tool_use", "id": b.call.id, "name": b.call.tool.name, "input": asObject(text)}
	}
	return members{"type": "text", "text": string(text)}
}

func (m *messages) stream(out *events) writer { return messagesWriter{m, out} }

type messagesWriter struct {
	*messages
	out *events
}

func (w messagesWriter) begin(r *reply) {
	message := members{"stop_reason": nil, "stop_sequence": nil}
	w.head(message, r, []members{}, usage{})
	w.out.send("message_start", members{"message": message})
}

func (w messagesWriter) ping(*reply) { w.out.send("ping", members{}) }

func (w messagesWriter) open(_ *reply, b *block) {
	w.out.send("content_block_start", members{"index": b.index, "content_block": contentBlock(b, nil, false)})
}

func (w messagesWriter) grow(_ *reply, b *block, text string) {
	switch {
	case b.kind == textBlock:
		w.delta(b, "text_delta", "text", text)
	case b.kind == thinkingBlock:
		w.delta(b, "thinking_delta", "thinking", text)
	case b.call.object:
		w.delta(b, "input_json_delta", "partial_json", text)
	}
}

func (w messagesWriter) close(_ *reply, b *block) {
	switch {
	case b.kind == thinkingBlock:
		w.delta(b, "signature_delta", "signature", seal(b.thought))
	case b.kind == callBlock && !b.call.object:
		w.delta(b, "input_json_delta", "partial_json", string(asObject(b.text)))
	}
	w.out.send("content_block_stop", members{"index": b.index})
}

func (w messagesWriter) delta(b *block, kind, key, text string) {
	w.out.send("content_block_delta", members{"index": b.index, "delta": members{"type": kind, key: text}})
}

func (w messagesWriter) end(r *reply) {
	w.out.send("message_delta", members{"delta": w.ending(r), "usage": messagesUsage(r.usage)})
	w.out.send("message_stop", members{})
}

func (w messagesWriter) fail(_ *reply, f *failure) { w.out.send("error", f.forMessages()) }
