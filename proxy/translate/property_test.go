package translate

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
)

var anyText = rapid.StringOfN(rapid.RuneFrom([]rune("ab \n\"\\{}<字😀")), 0, 12, -1)

// cut splits a sequence anywhere.
func cut[T any](t *rapid.T, whole []T, longest int) (parts [][]T) {
	for len(whole) > 0 {
		n := rapid.IntRange(1, min(longest, len(whole))).Draw(t, "length")
		parts, whole = append(parts, whole[:n]), whole[n:]
	}
	return parts
}

// drawCalls returns some calls whole, and in the pieces that a server might stream.
func drawCalls(t *rapid.T) (whole, streamed []members) {
	indexes := rapid.SampledFrom([]string{"own", "same", "none"}).Draw(t, "indexes")
	ids := indexes != "own" || rapid.Bool().Draw(t, "ids")
	var queues [][]members
	for i := range rapid.IntRange(0, 3).Draw(t, "calls") {
		name := rapid.SampledFrom([]string{"read", "exec", "team__tell", "tool_search", "unknown"}).Draw(t, "name")
		valid := string(encode(members{"input": anyText.Draw(t, "input"), "more": members{}}))
		arguments := rapid.SampledFrom([]string{valid, " " + valid + "\n", "", valid[:len(valid)-1], "f(1)"}).Draw(t, "arguments")
		id := ""
		if ids {
			id = fmt.Sprint("id", i)
		}
		whole = append(whole, members{"id": id, "function": members{"name": name, "arguments": arguments}})
		queue := []members{{"id": id, "function": members{"name": name}}}
		for j, part := range cut(t, []rune(arguments), 40) {
			if j == 0 && rapid.Bool().Draw(t, "with the name") {
				queue[0]["function"] = members{"name": name, "arguments": string(part)}
			} else {
				queue = append(queue, members{"function": members{"arguments": string(part)}})
			}
		}
		for _, p := range queue {
			p["index"] = map[string]any{"own": i, "same": 0}[indexes]
		}
		queues = append(queues, queue)
	}
	for begun := 0; len(queues) > 0; {
		i := 0
		if indexes == "own" { // calls begin in order, and then interleave
			i = rapid.IntRange(0, min(begun, len(queues)-1)).Draw(t, "call")
		}
		begun = max(begun, i+1)
		streamed, queues[i] = append(streamed, queues[i][0]), queues[i][1:]
		if len(queues[i]) == 0 {
			queues, begun = slices.Delete(queues, i, i+1), begun-1
		}
	}
	return whole, streamed
}

func TestStreamedEqualsUnstreamedUnderAnyChunking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		message := members{}
		var events []string
		send := func(delta members) {
			events = append(events, string(encode(members{"choices": []members{{"delta": delta}}})))
		}
		for _, field := range []string{rapid.SampledFrom([]string{"reasoning", "reasoning_content"}).Draw(t, "field"), "content"} {
			text := anyText.Draw(t, field)
			message[field] = text
			for _, part := range cut(t, []rune(text), 12) {
				send(members{field: string(part)})
			}
		}
		calls, streamed := drawCalls(t)
		message["tool_calls"] = calls
		for _, several := range cut(t, streamed, 3) {
			send(members{"tool_calls": several})
		}
		reason := rapid.SampledFrom([]string{"", "stop", "tool_calls", "length"}).Draw(t, "reason")
		const usage = `"usage":{"prompt_tokens":9,"completion_tokens":5}`
		completion := `{"choices":[{"finish_reason":"` + reason + `","message":` + string(encode(message)) + `}],` + usage + `}`
		stream := sse(append(events, finish(reason), `{"choices":[],`+usage+`}`, "[DONE]")...)
		stream = strings.ReplaceAll(stream, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))

		for _, protocol := range protocols {
			var reads []io.Reader
			for _, part := range cut(t, []byte(stream), 400) {
				reads = append(reads, strings.NewReader(string(part)))
			}
			whole := post(t, answering(200, strings.NewReader(completion)), protocol, question(protocol, false))
			got := assemble(t, protocol, post(t, answering(200, io.MultiReader(reads...)), protocol, question(protocol, true)))
			want(t, steady(got), "@this", steady(whole))
			want(t, whole, `[content.#.name,output.#.call_id].@flatten.#`, fmt.Sprint(len(calls)))
		}
	})
}

// FuzzRequest checks that whatever is sent upstream keeps the rules of strict servers.
func FuzzRequest(f *testing.F) {
	for _, c := range slices.Concat(messagesRequests, responsesRequests) {
		f.Add(c.request)
	}
	f.Fuzz(func(t *testing.T, request string) {
		for _, path := range []string{"messages", "responses", "messages/count_tokens"} {
			s := newServer()
			if status, body := do(t, s, "POST", path, request); status != 200 {
				want(t, body, "error.type", map[int]string{400: `"invalid_request_error"`, 404: `"invalid_request_error"`}[status])
			} else if len(s.requests) > 0 {
				wantStrictOrder(t, s.last())
			}
		}
	})
}

func wantStrictOrder(t *testing.T, request string) {
	awaited, previous := map[string]bool{}, ""
	for i, m := range gjson.Get(request, "messages").Array() {
		role, id := m.Get("role").Str, m.Get("tool_call_id").Str
		if role == "tool" && !awaited[id] || role != "tool" && (len(awaited) > 0 || role == previous) || role == "system" && i > 0 {
			t.Fatalf("message %d is out of place in %s", i, request)
		}
		delete(awaited, id)
		for _, call := range m.Get("tool_calls").Array() {
			awaited[call.Get("id").Str] = true
			if !isObject([]byte(call.Get("function.arguments").Str)) {
				t.Fatalf("the arguments are no object in %s", call.Raw)
			}
		}
		previous = role
	}
	if len(awaited) > 0 || !gjson.Valid(request) {
		t.Fatalf("unfinished: %s", request)
	}
}

// FuzzAnswer checks that any answer gives a well-formed stream, with the outcome that it has unstreamed.
func FuzzAnswer(f *testing.F) {
	for _, c := range callCases {
		f.Add(c.upstream)
	}
	f.Add(hello)
	f.Add(sse(delta(`"reasoning":"a","reasoning_details":[{"type":"t","text":"a"}]`), delta(`"content":"b"`), finish("length"), `{"usage":{"prompt_tokens":1}}`))
	f.Add(sse(`{"error":{"code":429,"message":"Slow"}}`))
	f.Fuzz(func(t *testing.T, upstream string) {
		for _, protocol := range protocols {
			status, whole := do(t, answering(200, strings.NewReader(upstream)), "POST", protocol, question(protocol, false))
			streamed := assemble(t, protocol, post(t, answering(200, strings.NewReader(upstream)), protocol, question(protocol, true)))
			if status == 200 {
				want(t, steady(streamed), "@this", steady(whole))
			} else {
				want(t, streamed, "error.message", gjson.Get(whole, "error.message").Raw)
			}
		}
	})
}
