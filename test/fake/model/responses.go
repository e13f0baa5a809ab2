package model

// output builds the items of a response, and the events that announce them.
type output struct {
	rendering
	items []object
}

func responses(c completion) rendering {
	response := object{
		"id": c.id("resp", 0), "object": "response", "created_at": created, "model": c.model,
		"status": "in_progress", "output": []object{},
	}
	o := output{items: []object{}}
	o.emit(object{"type": "response.created", "response": response})
	if c.Reasoning != "" {
		o.reasoning(c.id("rs", 0), c.Reasoning)
	}
	if c.Text != "" {
		o.message(c.id("msg", 0), c.Text)
	}
	for i, call := range c.Calls {
		item := object{"call_id": c.id("call", i), "name": call.Name}
		if call.Namespace != "" {
			item["namespace"] = call.Namespace
		}
		if call.Custom {
			o.call(item.with(object{"id": c.id("ctc", i)}), "custom_tool_call", "input", call.Arguments)
		} else {
			o.call(item.with(object{"id": c.id("fc", i)}), "function_call", "arguments", call.Arguments)
		}
	}
	usage := c.usage()
	o.whole = response.with(object{
		"status": "completed", "output": o.items,
		"usage": object{"input_tokens": usage.Input, "output_tokens": usage.Output, "total_tokens": usage.Input + usage.Output},
	})
	o.emit(object{"type": "response.completed", "response": o.whole})
	for i, event := range o.events {
		event["sequence_number"] = i
	}
	return o.rendering
}

func (o *output) reasoning(id, text string) {
	item := object{"id": id, "type": "reasoning", "summary": []object{}}
	at := o.open(item).with(object{"summary_index": 0})
	part := object{"type": "summary_text", "text": ""}
	o.emit(at.with(object{"type": "response.reasoning_summary_part.added", "part": part}))
	o.spell(at, "response.reasoning_summary_text", "text", text)
	part = part.with(object{"text": text})
	o.emit(at.with(object{"type": "response.reasoning_summary_part.done", "part": part}))
	o.close(item.with(object{"summary": []object{part}}))
}

func (o *output) message(id, text string) {
	item := object{"id": id, "type": "message", "role": "assistant", "status": "in_progress", "content": []object{}}
	at := o.open(item).with(object{"content_index": 0})
	part := object{"type": "output_text", "text": "", "annotations": []object{}}
	o.emit(at.with(object{"type": "response.content_part.added", "part": part}))
	o.spell(at, "response.output_text", "text", text)
	part = part.with(object{"text": text})
	o.emit(at.with(object{"type": "response.content_part.done", "part": part}))
	o.close(item.with(object{"status": "completed", "content": []object{part}}))
}

func (o *output) call(item object, kind, member, arguments string) {
	item = item.with(object{"type": kind, "status": "in_progress", member: ""})
	o.spell(o.open(item), "response."+kind+"_"+member, member, arguments)
	o.close(item.with(object{"status": "completed", member: arguments}))
}

// open announces an item, and returns the members by which events refer to it.
func (o *output) open(item object) object {
	o.emit(object{"type": "response.output_item.added", "output_index": len(o.items), "item": item})
	return object{"item_id": item["id"], "output_index": len(o.items)}
}

// spell sends text in deltas, and then whole.
func (o *output) spell(at object, event, member, text string) {
	for _, piece := range pieces(text) {
		o.emit(at.with(object{"type": event + ".delta", "delta": piece}))
	}
	o.emit(at.with(object{"type": event + ".done", member: text}))
}

func (o *output) close(item object) {
	o.emit(object{"type": "response.output_item.done", "output_index": len(o.items), "item": item})
	o.items = append(o.items, item)
}
