package translate

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// assemble puts a stream together as a strict client would, and returns the reply or the error event.
func assemble(t tester, protocol, stream string) string {
	t.Helper()
	var events []gjson.Result
	for text := range strings.SplitSeq(strings.TrimSuffix(stream, "\n\n"), "\n\n") {
		name, data, _ := strings.Cut(text, "\ndata: ")
		if !gjson.Valid(data) || strings.ContainsAny(data, "\r\n") || name != "event: "+gjson.Get(data, "type").Str {
			t.Fatalf("a malformed event: %q", text)
		}
		events = append(events, gjson.Parse(data))
	}
	if protocol == "messages" {
		return assembleMessage(t, events)
	}
	return assembleResponse(t, events)
}

func set(t tester, document, path, raw string) string {
	t.Helper()
	document, err := sjson.SetRaw(document, path, raw)
	check(t, err)
	return document
}

func assembleMessage(t tester, events []gjson.Result) string {
	t.Helper()
	want(t, events[0].Raw, "type", `"message_start"`)
	message, block, input, closed := events[0].Get("message").Raw, "", "", 0
	for i, e := range events {
		kind := e.Get("type").Str
		if strings.HasPrefix(kind, "content_block") && (int(e.Get("index").Int()) != closed || (block == "") != (kind == "content_block_start")) {
			t.Fatalf("out of order: %s", e.Raw)
		}
		switch kind {
		case "content_block_start":
			block, input = e.Get("content_block").Raw, ""
		case "content_block_delta":
			input += e.Get("delta.partial_json").Str
			for _, key := range []string{"text", "thinking", "signature"} {
				if more := e.Get("delta." + key); more.Exists() {
					block = set(t, block, key, string(encode(gjson.Get(block, key).Str+more.Str)))
				}
			}
		case "content_block_stop":
			if input != "" {
				block = set(t, block, "input", string(asObject([]byte(input))))
			}
			message, block, closed = set(t, message, "content.-1", block), "", closed+1
		case "message_delta":
			for key, value := range e.Get("delta").Map() {
				message = set(t, message, key, value.Raw)
			}
			message = set(t, message, "usage", e.Get("usage").Raw)
		case "error", "message_stop":
			if i != len(events)-1 || kind == "message_stop" && block != "" {
				t.Fatalf("too early: %s", e.Raw)
			}
			if kind == "error" {
				return e.Raw
			}
			return message
		}
	}
	t.Fatalf("the stream has no end")
	return ""
}

func assembleResponse(t tester, events []gjson.Result) string {
	t.Helper()
	want(t, events[0].Raw, "type", `"response.created"`)
	output, id, deltas, closed := "[]", "", "", 0
	for i, e := range events {
		want(t, e.Raw, "sequence_number", fmt.Sprint(i))
		kind := strings.TrimPrefix(e.Get("type").Str, "response.")
		if index := e.Get("output_index"); index.Exists() && (int(index.Int()) != closed || (id == "") != (kind == "output_item.added")) {
			t.Fatalf("out of order: %s", e.Raw)
		}
		switch kind {
		case "output_item.added":
			id, deltas = e.Get("item.id").Str, ""
		case "output_item.done":
			item := e.Get("item")
			whole := item.Get("content.0.text").Str + item.Get("summary.0.text").Str + item.Get("arguments").Str + item.Get("input").Str
			if item.Get("id").Str != id || deltas != whole {
				t.Fatalf("%s had the deltas %q, and ended as %s", id, deltas, item.Raw)
			}
			output, id, closed = set(t, output, "-1", item.Raw), "", closed+1
		case "completed", "incomplete", "failed":
			if i != len(events)-1 {
				t.Fatalf("too early: %s", e.Raw)
			}
			if kind != "failed" {
				want(t, e.Raw, "response.output", output)
			}
			want(t, e.Raw, "response.status", `"`+kind+`"`)
			return e.Get("response").Raw
		default:
			if e.Get("item_id").Exists() && e.Get("item_id").Str != id {
				t.Fatalf("not about %s: %s", id, e.Raw)
			}
			deltas += e.Get("delta").Str
		}
	}
	t.Fatalf("the stream has no end")
	return ""
}
