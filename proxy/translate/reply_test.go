package translate

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tidwall/gjson"
)

// replies returns what a client gets for an answer, having checked that it is the same streamed and not.
func replies(t *testing.T, protocol, upstream string) string {
	t.Helper()
	whole := post(t, answering(200, strings.NewReader(upstream)), protocol, question(protocol, false))
	stream := post(t, answering(200, iotest.OneByteReader(strings.NewReader(upstream))), protocol, question(protocol, true))
	want(t, steady(assemble(t, protocol, stream)), "@this", steady(whole))
	return steady(whole)
}

func pieces(list ...string) string {
	var events []string
	for _, p := range list {
		events = append(events, delta(`"tool_calls":[`+p+`]`))
	}
	return sse(append(events, "[DONE]")...)
}

var callCases = []struct{ name, upstream, want string }{
	{"interleaved", pieces(
		`{"index":0,"id":"a","function":{"name":"read","arguments":"{\"p\":"}}`, `{"index":1,"id":"b","function":{"name":"list","arguments":"{\"p\""}}`,
		`{"index":0,"function":{"arguments":"\"}\""}}`, `{"index":1,"function":{"arguments":":2}"}}`, `{"index":0,"function":{"arguments":"}"}}`),
		`[["a","read",{"p":"}"}],["b","list",{"p":2}]]`},
	{"no index", pieces(`{"id":"a","function":{"name":"read","arguments":"{"}}`, `{"function":{"arguments":"}"}}`, `{"id":"b","function":{"name":"read"}}`),
		`[["a","read",{}],["b","read",{}]]`},
	{"one index and no ids", pieces(`{"index":0,"function":{"name":"read","arguments":"{\"p\":1}"}},{"index":0,"function":{"name":"read","arguments":"{\"p\":1}"}}`),
		`[["call","read",{"p":1}],["call","read",{"p":1}]]`},
	{"one id", pieces(`{"index":0,"id":"a","function":{"name":"read"}}`, `{"index":0,"id":"a","function":{"name":"list"}}`),
		`[["a","read",{}],["call","list",{}]]`},
	{"the id and name in every piece", pieces(`{"id":"a","function":{"name":"read","arguments":"{\"p\""}}`, `{"id":"a","function":{"name":"read","arguments":":1}"}}`,
		`{"id":"a","function":{"name":"read","arguments":""}}`, `{"id":"a","function":{"name":"read","arguments":"{\"p\":1}"}}`),
		`[["a","read",{"p":1}]]`},
	{"a new id in every piece", pieces(`{"index":0,"id":"a","function":{"name":"read"}}`, `{"index":0,"id":"b","function":{"name":"","arguments":"{\"p\":1}"}}`),
		`[["a","read",{"p":1}]]`},
	{"a name in pieces", pieces(`{"index":0,"id":"a","function":{"name":"re"}}`, `{"index":0,"function":{"name":"ad"}}`), `[["a","read",{}]]`},
	{"arguments as an object", pieces(`{"id":"a","function":{"name":"read","arguments":{"p":1}}}`), `[["a","read",{"p":1}]]`},
	{"invalid arguments", pieces(`{"id":"a","function":{"name":"read","arguments":"{\"p"}}`, `{"id":"b","function":{"name":"read","arguments":"[1]"}}`),
		`[["a","read",{"INVALID_JSON":"{\"p"}],["b","read",{"INVALID_JSON":"[1]"}]]`},
}

func TestCalls(t *testing.T) {
	for _, c := range callCases {
		t.Run(c.name, func(t *testing.T) {
			message := replies(t, "messages", c.upstream)
			want(t, message, "content.#.[id,name,input]", c.want)
			want(t, message, "stop_reason", `"tool_use"`)
			want(t, replies(t, "responses", c.upstream), "output.#.[call_id,name]", gjson.Get(c.want, "#.[0,1]").Raw)
		})
	}
}

func TestReplies(t *testing.T) {
	const counted = `{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":7,"completion_tokens_details":{"reasoning_tokens":2},`
	text := delta(`"content":"Hi"`)
	for _, c := range []struct{ name, protocol, upstream, path, want string }{
		{"JSON", "messages", "\n\n" + hello, "[type,role,model,content,stop_reason]", `["message","assistant","m",[{"type":"text","text":"Hello"}],"end_turn"]`},
		{"JSON", "responses", hello, "[object,status,output.0.role,output.0.content.0.text]", `["response","completed","assistant","Hello"]`},
		{"JSON with an empty delta", "messages", `{"choices":[{"delta":{},"message":{"content":"Hi"}}]}`, "content.#.text", `["Hi"]`},
		{"no [DONE]", "messages", ": wait\n\n" + sse(text) + "data: " + finish("stop"), "stop_reason", `"end_turn"`},
		{"a call in text", "messages", sse(delta(`"content":"<tool_call>{\"name\":\"read\"}</tool_call>"`), finish("tool_calls")),
			"[content.#.text,stop_reason]", `[["<tool_call>{\"name\":\"read\"}</tool_call>"],"end_turn"]`},
		{"blank lines around a call", "messages", sse(delta(`"content":"\n\n","tool_calls":[{"function":{"name":"read"}}]`), delta(`"content":"\n"`), "[DONE]"),
			"content.#.type", `["tool_use"]`},
		{"length", "messages", sse(text, finish("length")), "stop_reason", `"max_tokens"`},
		{"length", "responses", sse(text, finish("length")), "[status,incomplete_details.reason,output.0.status]", `["incomplete","max_output_tokens","incomplete"]`},
		{"a filter", "messages", sse(finish("content_filter")), "stop_reason", `"refusal"`},
		{"a refusal", "responses", sse(delta(`"refusal":"No"`), "[DONE]"), "output.0.content.0.text", `"No"`},
		{"a stop sequence", "messages", sse(`{"choices":[{"finish_reason":"stop","stop_reason":"END"}]}`), "[stop_reason,stop_sequence]", `["stop_sequence","END"]`},
		{"usage", "messages", sse(text, finish("stop"), counted+`"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":10}}}`), "usage",
			`{"input_tokens":30,"cache_read_input_tokens":60,"cache_creation_input_tokens":10,"output_tokens":7}`},
		{"usage", "responses", sse(text, finish("stop"), counted+`"prompt_cache_hit_tokens":60}}`), "usage",
			`{"input_tokens":100,"input_tokens_details":{"cached_tokens":60},"output_tokens":7,"output_tokens_details":{"reasoning_tokens":2},"total_tokens":107}`},
		{"usage in the choice", "messages", sse(`{"choices":[{"finish_reason":"stop","usage":{"prompt_tokens":9,"cached_tokens":5}}]}`), "usage.input_tokens", `4`},
		{"no usage", "messages", hello, "[usage].#(input_tokens>0).output_tokens", `2`},
		{"custom tools", "responses", pieces(`{"id":"a","function":{"name":"exec","arguments":"{\"input\":\"f(\\\"x\\\")\"}"}}`, `{"id":"b","function":{"name":"exec","arguments":"g()"}}`),
			"output.#.[type,input]", `[["custom_tool_call","f(\"x\")"],["custom_tool_call","g()"]]`},
		{"a namespace", "responses", pieces(`{"id":"a","function":{"name":"team__tell"}}`),
			"output.0.[type,namespace,name,arguments,encrypted_function_args]", `["function_call","team","tell","{}",[]]`},
		{"a search", "responses", pieces(`{"id":"a","function":{"name":"tool_search","arguments":"{\"query\":\"q\"}"}}`),
			"output.0.[type,execution,arguments]", `["tool_search_call","client",{"query":"q"}]`},
	} {
		t.Run(c.protocol+"/"+c.name, func(t *testing.T) { want(t, replies(t, c.protocol, c.upstream), c.path, c.want) })
	}
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	text := delta(`"content":"A"`)
	for _, c := range []struct{ upstream, want string }{
		{sse(delta(`"reasoning_content":"h"`), delta(`"reasoning_content":"m"`), text), `"reasoning_content":"hm"`},
		{sse(delta(`"reasoning":"hm"`), text), `"reasoning":"hm"`},
		{sse(delta(`"reasoning_details":[{"type":"reasoning.summary","summary":"hm"}]`), text), `"reasoning_details":[{"type":"reasoning.summary","summary":"hm","index":0}]`},
		{sse(delta(`"reasoning":"h","reasoning_details":[{"type":"reasoning.text","text":"h","format":"f"}]`),
			delta(`"reasoning":"m","reasoning_details":[{"type":"reasoning.text","text":"m"}]`), text,
			delta(`"reasoning_details":[{"type":"reasoning.text","signature":"s"},{"type":"reasoning.encrypted","data":"d","id":"i","index":1}]`)),
			`"reasoning":"hm","reasoning_details":[{"type":"reasoning.text","text":"hm","signature":"s","format":"f","index":0},
			{"type":"reasoning.encrypted","data":"d","id":"i","index":1}]`},
	} {
		s, expected := newServer(), `[{"role":"assistant","content":"A",`+c.want+`}]`
		message := replies(t, "messages", c.upstream+sse("[DONE]"))
		want(t, message, "content.0.thinking", `"hm"`)
		post(t, s, "messages", `{"messages":[`+message+`]}`)
		want(t, s.last(), "messages", expected)

		post(t, s, "responses", `{"input":`+gjson.Get(replies(t, "responses", c.upstream+sse("[DONE]")), "output").Raw+`}`)
		want(t, s.last(), "messages", expected)
	}
}

func TestAnIDFromAnEarlierTurnIsReplaced(t *testing.T) {
	rt := answering(200, strings.NewReader(pieces(`{"id":"a","function":{"name":"read"}}`)))
	want(t, steady(post(t, rt, "messages", `{"messages":[`+toolUse+`]}`)), "content.0.id", `"call"`)
}

func TestNoSafetyVerdictIsMadeUp(t *testing.T) {
	reply := post(t, newServer(), "messages", `{"stream":true,"messages":[],"safeguards":[{"type":"dangerous_tool_use"}]}`)
	want(t, assemble(t, "messages", reply), "safeguard_results", `[{"type":"dangerous_tool_use","status":{"type":"unsupported"}}]`)
}

func TestCompaction(t *testing.T) {
	const request = `{"stream":true,"input":[{"role":"user","content":"Hi"},{"type":"compaction_trigger"}]}`
	s := newServer()
	response := assemble(t, "responses", post(t, s, "responses", request))
	want(t, s.last(), "messages.0.content", string(encode("Hi\n\n"+summaryRequest)))
	want(t, response, "output.#.type", `["compaction"]`)
	post(t, s, "responses", `{"input":`+gjson.Get(response, "output").Raw+`}`)
	want(t, s.last(), "messages.0.content", `"Your notes on the conversation so far:\n\nHello"`)

	cut := answering(200, strings.NewReader(sse(delta(`"content":"Hal"`), finish("length"))))
	want(t, assemble(t, "responses", post(t, cut, "responses", request)), "output", `[]`)
}

func TestArgumentsAsDeepAsJSONAllowsAreStreamed(t *testing.T) {
	arguments := `{\"a\":` + strings.Repeat("[", 9999) + strings.Repeat("]", 9999) + `}`
	rt := answering(200, strings.NewReader(pieces(`{"function":{"name":"tool_search","arguments":"`+arguments+`"}}`)))
	if stream := post(t, rt, "responses", question("responses", true)); !strings.Contains(stream, "event: response.completed") {
		t.Errorf("the stream ends %q", stream[len(stream)-100:])
	}
}
