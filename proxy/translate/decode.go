package translate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"skillclaw/proxy/wire"
)

// maxReply bounds one event, and all that a reply holds. It is some four million tokens.
const maxReply = 16 << 20

// A decoder reads an answer into a reply. It tells JSON from events by the first byte, as servers mislabel both.
type decoder struct {
	reply         *reply
	started, json bool
	body          []byte
	events        wire.Events
	done          bool
	failure       *failure
}

// readFrom reads a whole answer into a reply that is not streamed.
func (r *reply) readFrom(body io.Reader) *failure {
	d := decoder{reply: r}
	buf := make([]byte, 16<<10)
	for {
		n, err := body.Read(buf)
		if d.feed(buf[:n], err) {
			return d.failure
		}
	}
}

// feed takes what a Read returned, and reports whether the reply has ended or failed.
func (d *decoder) feed(data []byte, err error) (over bool) {
	if !d.started {
		data = bytes.TrimLeft(data, " \t\r\n") // which servers send to keep the connection
		d.started, d.json = len(data) > 0, startsObject(data)
	}
	if d.json {
		d.body = append(d.body, data...)
	} else {
		d.events.Feed(data, d.event)
	}
	switch {
	case d.done || d.failure != nil:
	case max(len(d.body), d.events.Held()) > maxReply:
		d.failure = tooLarge()
	case err == nil:
		return false
	default:
		d.endOfBody(err)
	}
	if d.failure == nil && !d.reply.answered {
		d.failure = broken("sent no completion")
	}
	if d.failure == nil {
		d.failure = d.reply.end()
	}
	return true
}

func tooLarge() *failure { return broken("sent more than %d MiB", maxReply>>20) }

// endOfBody accepts a stream without [DONE] only if it gave a reason to finish.
func (d *decoder) endOfBody(err error) {
	if d.json && json.Valid(d.body) {
		d.event(d.body)
		return
	}
	d.events.End(func(data []byte) {
		if string(data) == "[DONE]" || isObject(data) {
			d.event(data)
		}
	})
	switch {
	case d.done || d.failure != nil || d.reply.finish != "":
	case errors.Is(err, io.EOF):
		d.failure = broken("ended its answer before it was complete")
	default:
		d.failure = broken("broke off its answer: %v", err)
	}
}

func (d *decoder) event(data []byte) {
	switch data = bytes.TrimSpace(data); {
	case d.done || d.failure != nil || len(data) == 0:
	case string(data) == "[DONE]":
		d.done = true
	case !isObject(data):
		d.failure = broken("sent an event that is not JSON: %.200q", data)
	default:
		d.failure = d.reply.take(data)
	}
}

// take adds a chunk, or an unstreamed completion.
func (r *reply) take(data []byte) *failure {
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
	if !delta.IsObject() {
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
