package translate

func (d *responses) stream(out *events) writer {
	w := &responsesWriter{responses: d, out: out}
	if d.compacting {
		return compactionWriter{w}
	}
	return w
}

type responsesWriter struct {
	*responses
	out      *events
	sequence int
}

func (w *responsesWriter) send(name string, event members) {
	event["sequence_number"] = w.sequence
	w.sequence++
	w.out.send("response."+name, event)
}

// about sends an event about what is in an item.
func (w *responsesWriter) about(b *block, name string, event members) {
	event["item_id"], event["output_index"] = w.itemID(b), b.index
	switch b.kind {
	case textBlock:
		event["content_index"] = 0
	case thinkingBlock:
		event["summary_index"] = 0
	}
	w.send(name, event)
}

func (w *responsesWriter) begin(r *reply) {
	w.send("created", members{"response": w.response(r, "in_progress")})
	w.ping(r)
}

// ping is an event, because Codex does not count a comment as a sign of life.
func (w *responsesWriter) ping(r *reply) {
	w.send("in_progress", members{"response": w.response(r, "in_progress")})
}

func (w *responsesWriter) open(r *reply, b *block) {
	w.send("output_item.added", members{"output_index": b.index, "item": w.item(r, b, false)})
	switch {
	case b.kind == textBlock:
		w.about(b, "content_part.added", members{"part": outputPart(b, nil)})
	case b.kind == thinkingBlock && len(b.text) > 0:
		w.about(b, "reasoning_summary_part.added", members{"part": outputPart(b, nil)})
	}
}

func (w *responsesWriter) grow(_ *reply, b *block, text string) {
	switch {
	case b.kind == textBlock:
		w.about(b, "output_text.delta", members{"delta": text, "logprobs": []members{}})
	case b.kind == thinkingBlock:
		w.about(b, "reasoning_summary_text.delta", members{"delta": text})
	case b.call.tool.kind == functionTool && b.call.object:
		w.about(b, "function_call_arguments.delta", members{"delta": text})
	}
}

func (w *responsesWriter) close(r *reply, b *block) {
	switch {
	case b.kind == textBlock:
		w.about(b, "output_text.done", members{"text": string(b.text), "logprobs": []members{}})
		w.about(b, "content_part.done", members{"part": outputPart(b, b.text)})
	case b.kind == thinkingBlock && len(b.text) > 0:
		w.about(b, "reasoning_summary_text.done", members{"text": string(b.text)})
		w.about(b, "reasoning_summary_part.done", members{"part": outputPart(b, b.text)})
	case b.kind == callBlock:
		w.closeCall(b, callInput(b))
	}
	w.send("output_item.done", members{"output_index": b.index, "item": w.item(r, b, true)})
}

func (w *responsesWriter) closeCall(b *block, input string) {
	switch b.call.tool.kind {
	case customTool: // only the whole arguments show whether the text is wrapped
		w.about(b, "custom_tool_call_input.delta", members{"delta": input})
		w.about(b, "custom_tool_call_input.done", members{"input": input})
	case functionTool:
		if !b.call.object {
			w.about(b, "function_call_arguments.delta", members{"delta": input})
		}
		w.about(b, "function_call_arguments.done", members{"name": b.call.tool.name, "arguments": input})
	}
}

func (w *responsesWriter) end(r *reply) {
	w.send(responseStatus(r), members{"response": w.finished(r)})
}

func (w *responsesWriter) fail(r *reply, f *failure) {
	w.store.remove(w.id())
	response := w.response(r, "failed")
	response["error"] = members{"code": f.streamCode(), "message": f.message}
	w.send("failed", members{"response": response})
}
