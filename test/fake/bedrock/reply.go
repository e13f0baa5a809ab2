package bedrock

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
)

// usage is what every answer is said to have cost.
var usage = object{"inputTokens": 10, "cacheReadInputTokens": 200, "cacheWriteInputTokens": 30, "outputTokens": 5, "totalTokens": 245}

func (r Reply) whole(w http.ResponseWriter, _ *http.Request) {
	var content []object
	for _, b := range r.Blocks {
		content = append(content, b.whole())
	}
	writeJSON(w, http.StatusOK, object{
		"output":     object{"message": object{"role": "assistant", "content": content}},
		"stopReason": cmp.Or(r.Stop, "end_turn"), "usage": usage, "metrics": object{"latencyMs": 1},
	})
}

func (b Block) whole() object {
	switch {
	case b.Tool != "":
		return object{"toolUse": object{"toolUseId": b.ID, "name": b.Tool, "input": json.RawMessage(cmp.Or(b.Input, "{}"))}}
	case b.Reasoning != "":
		return object{"reasoningContent": object{"reasoningText": object{"text": b.Reasoning, "signature": Sign(b.Reasoning)}}}
	case b.Redacted != nil:
		return object{"reasoningContent": object{"redactedContent": b.Redacted}}
	}
	return object{"text": b.Text}
}

func (r Reply) stream(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	if r.Exception == "" || len(r.Blocks) > 0 {
		frame(w, "event", "messageStart", object{"role": "assistant"})
	}
	for i, b := range r.Blocks {
		if b.Tool != "" { // no other block has a start
			frame(w, "event", "contentBlockStart", object{"contentBlockIndex": i, "start": object{"toolUse": object{"toolUseId": b.ID, "name": b.Tool}}})
		}
		for _, delta := range b.deltas() {
			frame(w, "event", "contentBlockDelta", object{"contentBlockIndex": i, "delta": delta})
		}
		frame(w, "event", "contentBlockStop", object{"contentBlockIndex": i})
	}
	if r.Hold != nil {
		select {
		case <-r.Hold:
		case <-req.Context().Done():
		}
	}
	switch {
	case r.Exception != "":
		frame(w, "exception", strings.ToLower(r.Exception[:1])+r.Exception[1:], object{"message": r.Message})
	case !r.Cut:
		frame(w, "event", "messageStop", object{"stopReason": cmp.Or(r.Stop, "end_turn")})
		frame(w, "event", "metadata", object{"usage": usage, "metrics": object{"latencyMs": 1}})
	}
}

func (b Block) deltas() (deltas []object) {
	if b.Tool != "" {
		deltas = append(deltas, object{"toolUse": object{"input": ""}})
	}
	for piece := range slices.Chunk([]rune(b.Text+b.Input+b.Reasoning), 5) {
		switch text := string(piece); {
		case b.Tool != "":
			deltas = append(deltas, object{"toolUse": object{"input": text}})
		case b.Reasoning != "":
			deltas = append(deltas, object{"reasoningContent": object{"text": text}})
		default:
			deltas = append(deltas, object{"text": text})
		}
	}
	if b.Reasoning != "" {
		deltas = append(deltas, object{"reasoningContent": object{"signature": Sign(b.Reasoning)}})
	}
	if b.Redacted != nil {
		deltas = append(deltas, b.whole())
	}
	return deltas
}

// frame sends an event or an exception at once.
func frame(w http.ResponseWriter, kind, name string, body object) {
	body["p"] = "abcdefgh"           // Bedrock pads each frame, to hide the length of a token
	payload, _ := json.Marshal(body) // only strings and numbers
	m := eventstream.Message{Payload: payload}
	m.Headers.Set(":message-type", eventstream.StringValue(kind))
	m.Headers.Set(":"+kind+"-type", eventstream.StringValue(name))
	m.Headers.Set(":content-type", eventstream.StringValue("application/json"))
	if eventstream.NewEncoder().Encode(w, m) == nil { // a client may hang up
		_ = http.NewResponseController(w).Flush()
	}
}
