package translate

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

type requestCase struct{ name, request, path, want string }

const (
	emptySchema = `{"type":"object","properties":{}}`
	toolUse     = `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"read","input":{"path":"x"}}]}`
	chatCall    = `{"role":"assistant","content":null,"tool_calls":[{"id":"a","type":"function","function":{"name":"read","arguments":"{\"path\":\"x\"}"}}]}`
)

var messagesRequests = []requestCase{
	{"only what a chat server knows",
		`{"model":"m","max_tokens":9,"temperature":0,"top_k":3,"stop_sequences":["x"],"stream":true,"metadata":{"user_id":"u"},
		"safeguards":[{"type":"t"}],"tools":[],"tool_choice":{"type":"any"},"messages":[{"role":"user","content":"Hi"}]}`, "@this",
		`{"model":"m","max_tokens":9,"temperature":0,"stop":["x"],"stream":true,"stream_options":{"include_usage":true},
		"messages":[{"role":"user","content":"Hi"}]}`},
	{"one system message, at the start",
		`{"system":[{"type":"text","text":"x-anthropic-billing-header: v=1"},{"type":"text","text":"A"},{"type":"text","text":"B"}],
		"messages":[{"role":"user","content":"Hi"},{"role":"system","content":"C"}]}`, "messages",
		`[{"role":"system","content":"A\n\nB"},{"role":"user","content":"Hi\n\n<system-reminder>\nC\n</system-reminder>"}]`},
	{"a result follows its call, and its image the result",
		`{"messages":[` + toolUse + `,{"role":"user","content":[{"type":"text","text":"Look"},{"type":"tool_result","tool_use_id":"a",
		"content":[{"type":"text","text":"ok"},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AA=="}}]}]}]}`, "messages",
		`[` + chatCall + `,{"role":"tool","tool_call_id":"a","content":"ok"},{"role":"user","content":[
		{"type":"text","text":"Attached to the result of tool call a:"},{"type":"image_url","image_url":{"url":"data:image/png;base64,AA=="}},
		{"type":"text","text":"Look"}]}]`},
	{"a failed tool",
		`{"messages":[` + toolUse + `,{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","is_error":true,"content":"no"}]}]}`,
		"messages.1.content", `"The tool reported an error.\n\nno"`},
	{"a call without a result, and a result without a call",
		`{"messages":[` + toolUse + `,{"role":"user","content":[{"type":"tool_result","tool_use_id":"b","content":"late"}]}]}`, "messages",
		`[` + chatCall + `,{"role":"tool","tool_call_id":"a","content":"[no result]"},{"role":"user","content":"Result of tool call b:\n\nlate"}]`},
	{"reasoning alone is no message",
		`{"messages":[{"role":"user","content":"A"},{"role":"assistant","content":[{"type":"thinking","thinking":"hm"}]},{"role":"user","content":"B"}]}`,
		"messages", `[{"role":"user","content":"A\n\nB"}]`},
	{"another vendor's reasoning",
		`{"messages":[{"role":"assistant","content":[{"type":"redacted_thinking","data":"x"},{"type":"thinking","thinking":"hm","signature":"Eq"},{"type":"text","text":"A"}]}]}`,
		"messages", `[{"role":"assistant","content":"A","reasoning_content":"hm"}]`},
	{"documents",
		`{"messages":[{"role":"user","content":[{"type":"document","source":{"type":"text","data":"T"}},
		{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"AA=="}},
		{"type":"document","source":{"type":"url","url":"https://example.com/a"}}]}]}`, "messages.0.content",
		`[{"type":"text","text":"T"},{"type":"file","file":{"filename":"document.pdf","file_data":"data:application/pdf;base64,AA=="}},
		{"type":"text","text":"[document https://example.com/a omitted: this model cannot receive it]"}]`},
	{"server tools and deferred ones are left out",
		`{"messages":[],"tools":[{"type":"web_search_20250305","name":"web_search"},{"name":"a","input_schema":{}},{"name":"b","defer_loading":true}]}`,
		"tools", `[{"type":"function","function":{"name":"a","parameters":` + emptySchema + `}}]`},
	{"deferred tools that nobody would load",
		`{"messages":[],"tools":[{"type":"tool_search_tool_regex_20251119"},{"name":"b","defer_loading":true}]}`, "tools.#.function.name", `["b"]`},
	{"tools that come and go",
		`{"tools":[{"name":"a"},{"name":"b","defer_loading":true},{"name":"c","defer_loading":true}],"messages":[` + toolUse + `,
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"tool_reference","tool_name":"c"}]}]},
		{"role":"system","content":[{"type":"tool_addition","tool":{"type":"tool_reference","name":"b"}},
		{"type":"tool_addition","tool":{"type":"tool_definition","definition":{"name":"d"}}},
		{"type":"tool_removal","tool":{"type":"tool_reference","name":"a"}}]}]}`, "tools.#.function.name", `["c","b","d"]`},
	{"a forced tool",
		`{"messages":[],"tools":[{"name":"a"}],"tool_choice":{"type":"tool","name":"a","disable_parallel_tool_use":true}}`,
		"[tool_choice,parallel_tool_calls]", `[{"type":"function","function":{"name":"a"}},false]`},
	{"any tool", `{"messages":[],"tools":[{"name":"a"}],"tool_choice":{"type":"any"}}`, "tool_choice", `"required"`},
	{"a schema", `{"messages":[],"output_config":{"format":{"type":"json_schema","schema":{"type":"object"}}}}`,
		"response_format", `{"type":"json_schema","json_schema":{"name":"answer","schema":{"type":"object"}}}`},
	{"effort", `{"messages":[],"thinking":{"type":"adaptive"},"output_config":{"effort":"max"}}`, "reasoning_effort", `"high"`},
	{"a budget", `{"messages":[],"thinking":{"type":"enabled","budget_tokens":1024}}`, "reasoning_effort", `"low"`},
	{"no thinking", `{"messages":[],"thinking":{"type":"disabled"},"output_config":{"effort":"low"}}`, "reasoning_effort", ``},
}

var responsesRequests = []requestCase{
	{"only what a chat server knows",
		`{"model":"m","instructions":"A","max_output_tokens":9,"reasoning":{"effort":"low","summary":"auto"},"include":["x"],"store":false,
		"parallel_tool_calls":true,"tools":[{"type":"web_search"}],"input":[{"role":"developer","content":"B"},{"role":"user","content":"Hi"}]}`, "@this",
		`{"model":"m","stream":false,"max_tokens":9,"reasoning_effort":"low","messages":[{"role":"system","content":"A\n\nB"},{"role":"user","content":"Hi"}]}`},
	{"the items of one reply are one message",
		`{"input":[{"type":"reasoning","summary":[{"type":"summary_text","text":"hm"}]},{"role":"assistant","content":[{"type":"output_text","text":"A"}]},
		{"type":"function_call","call_id":"a","namespace":"team","name":"tell","arguments":"{\"m"},
		{"type":"custom_tool_call","call_id":"b","namespace":"functions","name":"exec","input":"1<2"},
		{"type":"function_call_output","call_id":"a","output":""},{"type":"custom_tool_call_output","call_id":"b","output":[{"type":"input_text","text":"true"}]}]}`, "messages",
		`[{"role":"assistant","content":"A","reasoning_content":"hm","tool_calls":[
		{"id":"a","type":"function","function":{"name":"team__tell","arguments":"{\"INVALID_JSON\":\"{\\\"m\"}"}},
		{"id":"b","type":"function","function":{"name":"exec","arguments":"{\"input\":\"1<2\"}"}}]},
		{"role":"tool","tool_call_id":"a","content":"[no output]"},{"role":"tool","tool_call_id":"b","content":"true"}]`},
	{"images and files",
		`{"input":[{"role":"user","content":[{"type":"input_image","image_url":"data:,x","detail":"original"},{"type":"input_file","filename":"a.pdf","file_data":"data:,y"}]}]}`,
		"messages.0.content", `[{"type":"image_url","image_url":{"url":"data:,x"}},{"type":"file","file":{"filename":"a.pdf","file_data":"data:,y"}}]`},
	{"tools that a search found",
		`{"tools":[{"type":"tool_search","execution":"client"}],"input":[{"type":"tool_search_call","call_id":"a","arguments":{"query":"q"}},
		{"type":"tool_search_output","call_id":"a","tools":[{"type":"namespace","name":"n","tools":[{"type":"function","name":"f","defer_loading":true}]}]}]}`,
		"[tools.#.function.name,messages.0.tool_calls.0.function.arguments,messages.1.content]",
		`[["tool_search","n__f"],"{\"query\":\"q\"}","Tools now available: n__f"]`},
	{"a message from another agent",
		`{"input":[{"type":"agent_message","author":"/root","content":[{"type":"input_text","text":"Go"}]}]}`, "messages", `[{"role":"user","content":"Go"}]`},
	{"a forced custom tool", `{"input":"Hi","tools":[{"type":"custom","name":"a"}],"tool_choice":{"type":"custom","name":"a"}}`,
		"[tool_choice.function.name,tools.0.function.parameters.required]", `["a",["input"]]`},
	{"allowed tools",
		`{"input":"Hi","tools":[{"type":"function","name":"a"},{"type":"function","name":"b","strict":true}],
		"tool_choice":{"type":"allowed_tools","mode":"required","tools":[{"type":"function","name":"b"}]}}`,
		"[tool_choice,tools.#.function]", `["required",[{"name":"b","strict":true,"parameters":` + emptySchema + `}]]`},
	{"a schema", `{"input":"Hi","text":{"format":{"type":"json_schema","name":"n","strict":true,"schema":{}}}}`,
		"response_format", `{"type":"json_schema","json_schema":{"name":"n","strict":true,"schema":{}}}`},
}

func TestRequests(t *testing.T) {
	for protocol, cases := range map[string][]requestCase{"messages": messagesRequests, "responses": responsesRequests} {
		for _, c := range cases {
			t.Run(protocol+"/"+c.name, func(t *testing.T) {
				s := newServer()
				post(t, s, protocol, c.request)
				want(t, s.last(), c.path, c.want)
			})
		}
	}
}

func TestWhatCannotBeTranslatedIsRefused(t *testing.T) {
	for _, c := range []struct{ path, request string }{
		{"messages", `{"messages":[`},
		{"messages", `{}`},
		{"messages", `{"messages":` + strings.Repeat("[", 1<<20)},
		{"messages", `{"messages":[],"tools":[{"type":"web_search_20250305","name":"web_search"}]}`},
		{"messages/count_tokens", `[]`},
		{"responses", `{}`},
		{"responses", `{"input":"Hi","background":true}`},
		{"responses", `{"input":"Hi","tools":[{"type":"web_search"}],"tool_choice":{"type":"web_search"}}`},
	} {
		s := newServer()
		status, body := do(t, s, "POST", c.path, c.request)
		if status != 400 || len(s.requests) > 0 {
			t.Errorf("%.80s: status %d, and %d requests upstream", c.request, status, len(s.requests))
		}
		want(t, body, "error.type", `"invalid_request_error"`)
	}
}

// session returns the requests of a real agent's conversation.
func session(t tester, agent string) []string {
	data, err := os.ReadFile("testdata/" + agent + ".jsonl")
	check(t, err)
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

func TestThePrefixOfARealSessionStaysTheSame(t *testing.T) {
	for agent, protocol := range map[string]string{"claude-code": "messages", "codex": "responses"} {
		s, prefix, tools := newServer(), "", ""
		for i, request := range session(t, agent) {
			post(t, s, protocol, strings.Replace(request, "cc_version=", "cc_version="+strings.Repeat("1", i), 1))
			messages, offered := gjson.Get(s.last(), "messages").Raw, gjson.Get(s.last(), "tools").Raw
			if !strings.HasPrefix(messages, prefix) || offered == "" || i > 0 && offered != tools {
				t.Fatalf("%s, turn %d:\n%s\ndoes not continue\n%s", agent, i, s.last(), prefix)
			}
			prefix, tools = strings.TrimSuffix(messages, "]"), offered
		}
	}
}

func TestAnUnfitToolNameComesBackAsItWas(t *testing.T) {
	long := "mcp__" + strings.Repeat("x", 70)
	for i, name := range []string{long + "a", long + "b", "files.read"} {
		request := `{"messages":[],"tools":[{"name":"` + long + `a"},{"name":"` + long + `b"},{"name":"files.read"}]}`
		s := newServer()
		post(t, s, "messages", request)
		alias := gjson.Get(s.last(), "tools.#.function.name").Array()[i].Str
		if len(alias) > 64 || strings.Contains(alias, ".") {
			t.Errorf("%s went upstream as %s", name, alias)
		}
		reply := `{"choices":[{"message":{"tool_calls":[{"function":{"name":"` + alias + `"}}]}}]}`
		want(t, post(t, answering(200, strings.NewReader(reply)), "messages", request), "content.0.name", `"`+name+`"`)
	}
}
