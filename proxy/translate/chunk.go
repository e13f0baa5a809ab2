package translate

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// take adds a chunk, or an unstreamed completion.
func (r *reply) take(data []byte, whole bool) *failure {
	chunk := objectOf(gjson.ParseBytes(data))
	choice := objectOf(chunk["choices"].Get("0"))
	switch {
	case chunk.has("error") && chunk["error"].String() != "", len(choice) == 0 && chunk["message"].Str != "":
		return readFailure(0, data)
	case choice.has("error"):
		return readFailure(0, []byte(choice["error"].Raw))
	}
	r.count(objectOf(choice["usage"])) // Kimi's place for it
	r.count(objectOf(chunk["usage"]))
	r.answered = r.answered || len(choice) > 0

	delta, streamed := choice["delta"], true
	if choice.has("message") && (whole || !delta.IsObject()) { // some servers always send both
		delta, streamed = choice["message"], false
	}
	if f := r.takeDelta(objectOf(delta), streamed); f != nil {
		return f
	}
	if r.size > maxReply {
		return tooLarge()
	}
	switch reason := choice.own("finish_reason"); reason {
	case "":
	case "error", "abort", "network_error", "insufficient_system_resource":
		return broken("gave up its answer: %s", reason)
	case "max_tokens", "model_length", "model_context_window_exceeded":
		r.finish = finishLength
	case "sensitive":
		r.finish = finishFiltered
	default:
		r.finish, r.stopSequence = reason, choice.own("stop_reason") // vLLM names the sequence
	}
	r.advance(false)
	return nil
}

func (r *reply) takeDelta(delta object, streamed bool) *failure {
	r.takeReasoning(delta)
	for _, b := range append(blocks(delta["content"]), blocks(delta["refusal"])...) {
		if text := b["text"].Str; text != "" {
			r.write(r.tail(textBlock), text)
		}
	}
	for _, element := range delta["tool_calls"].Array() {
		if r.size > maxReply {
			return tooLarge()
		}
		if f := r.addPiece(readPiece(element), streamed); f != nil {
			return f
		}
	}
	return nil
}

// takeReasoning takes the text once, though a server may give it in two or three places.
func (r *reply) takeReasoning(delta object) {
	var inDetails strings.Builder
	for _, element := range delta["reasoning_details"].Array() {
		var d detail
		if json.Unmarshal([]byte(element.Raw), &d) != nil {
			continue
		}
		inDetails.Write(d.Text)
		inDetails.Write(d.Summary)
		list := &r.tail(thinkingBlock).thought.Details
		before := len(*list)
		list.add(d)
		r.size += (len(*list)-before)*(blockCost+len(element.Raw)) + len(d.Text) + len(d.Summary) + len(d.Signature+d.ID+d.Format)
	}
	for _, field := range []string{reasoningContentField, reasoningField} {
		if text := delta[field].Str; text != "" {
			b := r.tail(thinkingBlock)
			b.thought.Field = field
			r.write(b, text)
			return
		}
	}
	if inDetails.Len() > 0 {
		r.write(r.tail(thinkingBlock), inDetails.String())
	}
}

func (r *reply) count(u object) {
	if u["prompt_tokens"].Int()+u["completion_tokens"].Int() <= 0 {
		return
	}
	input := u["prompt_tokens_details"]
	r.usage = usage{
		input: cmp.Or(int(u["prompt_tokens"].Int()), r.usage.input),
		// As OpenAI, DeepSeek and Kimi name it.
		cacheRead:  int(cmp.Or(input.Get("cached_tokens").Int(), u["prompt_cache_hit_tokens"].Int(), u["cached_tokens"].Int())),
		cacheWrite: int(input.Get("cache_write_tokens").Int()),
		output:     int(u["completion_tokens"].Int()),
		reasoning:  int(u["completion_tokens_details"].Get("reasoning_tokens").Int()),
	}
}
