package bedrock_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	fake "skillclaw/test/fake/bedrock"
)

// gather returns a stream's message as a simple client keeps it, with its finish_reason and usage, and its last line.
func gather(stream string) (answer, last string) {
	answer = `{"message":{"role":"assistant"}}`
	extend := func(path string, piece gjson.Result) {
		if piece.Str != "" {
			answer, _ = sjson.Set(answer, path, gjson.Get(answer, path).Str+piece.Str)
		}
	}
	for event := range strings.SplitSeq(strings.TrimSpace(stream), "\n\n") {
		last = strings.TrimPrefix(event, "data: ")
		delta := gjson.Get(last, "choices.0.delta")
		extend("finish_reason", gjson.Get(last, "choices.0.finish_reason"))
		extend("message.content", delta.Get("content"))
		extend("message.reasoning_content", delta.Get("reasoning_content"))
		for _, call := range delta.Get("tool_calls").Array() {
			for _, field := range []string{"id", "function.name", "function.arguments"} {
				extend(fmt.Sprintf("message.tool_calls.%s.%s", call.Get("index").Raw, field), call.Get(field))
			}
		}
		for _, d := range delta.Get("reasoning_details").Array() {
			answer, _ = sjson.SetRaw(answer, "message.reasoning_details.-1", d.Raw)
		}
		if usage := gjson.Get(last, "usage"); usage.Exists() {
			answer, _ = sjson.SetRaw(answer, "usage", usage.Raw)
		}
	}
	return answer, last
}

// ask returns an answer in one shape, however it came.
func (r rig) ask(streamed bool, fields string) string {
	r.t.Helper()
	if !streamed {
		return gjson.Get(r.post(200, fields), "{choices.0.message,choices.0.finish_reason,usage}").Raw
	}
	answer, last := gather(r.post(200, fields+`,"stream":true,"stream_options":{"include_usage":true}`))
	if last != "[DONE]" {
		r.t.Errorf("the stream ends in %s", last)
	}
	return answer
}

func TestAnAnswerGoesBackAsItCame(t *testing.T) {
	long := "mcp__" + strings.Repeat("server.", 10) + "list"
	settings := `"model":"us.anthropic.claude-sonnet-4-5-20250929-v1:0","reasoning_effort":"low",
		"tools":[{"function":{"name":"sh"}},{"function":{"name":"` + long + `"}}],`
	learn := start(t)
	learn.post(200, settings+hello)
	alias := gjson.Get(learn.last().Body, "toolConfig.tools.1.toolSpec.name").Str

	for _, streamed := range []bool{false, true} {
		r := start(t, fake.Reply{Stop: "tool_use", Blocks: []fake.Block{
			{Reasoning: "First, look."}, {Redacted: []byte{0, 255}}, {Reasoning: " Then list."}, {Text: "Looking at 两个."},
			{ID: "a", Tool: "sh", Input: `{"id":9007199254740993}`}, {ID: "b", Tool: alias},
		}})
		answer := r.ask(streamed, settings+hello)
		expect(t, answer,
			"message.content", `"Looking at 两个."`,
			"message.reasoning_content", `"First, look. Then list."`,
			"message.tool_calls.#.id", `["a","b"]`,
			"message.tool_calls.#.function.name", `["sh","`+long+`"]`,
			"message.tool_calls.#.function.arguments", `["{\"id\":9007199254740993}","{}"]`,
			"finish_reason", `"tool_calls"`,
			"usage.[prompt_tokens,prompt_tokens_details.cached_tokens,completion_tokens,total_tokens]", "[240,200,5,245]")

		r.ask(streamed, settings+`"messages":[{"role":"user","content":"Hello"},`+gjson.Get(answer, "message").Raw+`,
			{"role":"tool","tool_call_id":"b","content":"2"},{"role":"tool","tool_call_id":"a","content":"1"}]`)
		expect(t, r.last().Body,
			"additionalModelRequestFields.thinking.type", `"enabled"`,
			"messages.1.content.#.reasoningContent.reasoningText.text", `["First, look."," Then list."]`,
			"messages.1.content.1.reasoningContent.redactedContent", `"AP8="`,
			"messages.1.content.#.toolUse|#.[name,input]", `[["sh",{"id":9007199254740993}],["`+alias+`",{}]]`,
			"messages.2.content.#.toolResult|#.[toolUseId,content.0.text]", `[["a","1"],["b","2"]]`)
	}
}

func TestStopReasons(t *testing.T) {
	for stop, want := range map[string]string{
		"end_turn": "stop", "stop_sequence": "stop", "max_tokens": "length", "model_context_window_exceeded": "length",
		"guardrail_intervened": "content_filter", "content_filtered": "content_filter",
	} {
		for _, streamed := range []bool{false, true} {
			expect(t, start(t, fake.Reply{Stop: stop}).ask(streamed, hello), "finish_reason", `"`+want+`"`)
		}
	}
}

func TestABrokenStreamEndsInAnError(t *testing.T) {
	half := []fake.Block{{Text: "Half of it"}}
	for kind, reply := range map[string]fake.Reply{
		"rate_limit_error": {Blocks: half, Exception: "ThrottlingException"},
		"server_error":     {Blocks: half, Cut: true},
	} {
		answer, last := gather(start(t, reply).post(200, hello+`,"stream":true`))
		expect(t, answer, "message.content", `"Half of it"`, "finish_reason", "")
		expect(t, last, "error.type", `"`+kind+`"`)
	}
}

func TestUsageIsStreamedOnlyOnRequest(t *testing.T) {
	answer, _ := gather(start(t).post(200, hello+`,"stream":true`))
	expect(t, answer, "message.content", `"OK"`, "usage", "")
}
