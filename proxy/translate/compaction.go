package translate

import "bytes"

// When Codex takes its provider for OpenAI, it has the server compact a conversation: it ends the input with a
// compaction_trigger, and expects one opaque item to send in the conversation's place. Ours holds a summary.

const summaryRequest = "Your context is about to be cleared. Write the notes from which you will carry on: the task, " +
	"the user's requirements, what has been done and found, the exact names and paths that matter, and what is left. " +
	"Answer with the notes alone, and call no tool."

func (r responsesReader) askForSummary() {
	r.tell(textParts(summaryRequest))
	r.set("tool_choice", "none")
	delete(r.options, "response_format")
}

func (r responsesReader) recallSummary(sealed string) {
	var summary string
	if unseal(sealed, &summary) {
		r.tell(textParts("Your notes on the conversation so far:\n\n" + summary))
	} else {
		r.tell(omitted("earlier conversation"))
	}
}

// compaction returns no item unless there is a whole summary, so that the client keeps its history.
func (d *responses) compaction(r *reply) []members {
	var texts [][]byte
	for _, b := range r.written {
		if b.kind == textBlock {
			texts = append(texts, b.text)
		}
	}
	if len(texts) == 0 || responseStatus(r) != "completed" {
		return []members{}
	}
	return []members{{"type": "compaction", "id": "cmp_" + d.token, "encrypted_content": seal(string(bytes.Join(texts, nil)))}}
}

// A compactionWriter writes the one item in place of the blocks.
type compactionWriter struct{ *responsesWriter }

func (compactionWriter) open(*reply, *block)         {}
func (compactionWriter) grow(*reply, *block, string) {}
func (compactionWriter) close(*reply, *block)        {}

func (w compactionWriter) end(r *reply) {
	for i, item := range w.compaction(r) {
		w.send("output_item.added", members{"output_index": i, "item": item})
		w.send("output_item.done", members{"output_index": i, "item": item})
	}
	w.responsesWriter.end(r)
}
