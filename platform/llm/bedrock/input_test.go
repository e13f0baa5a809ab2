package bedrock_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	fake "skillclaw/test/fake/bedrock"
)

const (
	tools    = `"tools":[{"type":"function","function":{"name":"sh","description":""}}],`
	budgeted = `"model":"anthropic.claude-sonnet-4-20250514-v1:0","reasoning_effort":"high",`
	png      = `{"type":"image_url","image_url":{"url":"data:image/jpeg;base64,iVBORw0KGgo="}}`
	pdf      = `{"type":"file","file":{"file_data":"data:application/pdf;base64,JVBERi0xLjQ="}}`
	texts    = "messages.#.content.#.text"
	thinking = "additionalModelRequestFields"
)

func say(role, content string) string { return fmt.Sprintf(`{"role":%q,"content":%q}`, role, content) }

func calls(id, arguments string) string {
	return fmt.Sprintf(`{"role":"assistant","content":null,"tool_calls":[{"id":%q,"function":{"name":"sh","arguments":%q}}]}`, id, arguments)
}

func result(id, content string) string {
	return fmt.Sprintf(`{"role":"tool","tool_call_id":%q,"content":%q}`, id, content)
}

func thought(details string) string {
	return `{"role":"assistant","content":"So","reasoning_content":"Hm","reasoning_details":[` + details + `]}`
}

func messages(all ...string) string { return `"messages":[` + strings.Join(all, ",") + "]" }

func TestWhatBedrockGets(t *testing.T) {
	hi := say("user", "Hi")
	for name, c := range map[string][]string{
		"system messages keep their place": {
			messages(say("system", "A"), say("developer", "B"), hi, say("system", "C")),
			"system.#.text", `["A","B"]`, texts, `[["Hi","C"]]`},
		"blank text": {
			messages(say("system", ""), hi, say("assistant", " \n"), say("user", "Again")),
			"system", "", texts, `[["Hi","Again"]]`},
		"the assistant first and last": {messages(say("assistant", "Hello")), texts, `[["Begin."],["Hello"],["Continue."]]`},
		"a message between a call and its result": {
			tools + messages(hi, calls("a", ""), say("system", "Note"), result("a", "")),
			"messages.2.content.0.toolResult.content.0.text", `"(no output)"`, "messages.2.content.1.text", `"Note"`},
		"a call with no result, and a result with no call": {
			tools + messages(hi, calls("a", "ls -l"), result("z", "Lost")),
			"messages.1.content.0.toolUse.input", `{"input":"ls -l"}`, "messages.2.content.#.text", `["[Result of a tool]","Lost"]`},
		"one odd id, twice": {
			tools + messages(hi, calls("functions.sh:0", "{}"), result("functions.sh:0", "1"), calls("functions.sh:0", "{}"), result("functions.sh:0", "2")),
			"messages.#.content.0.toolResult.content.0.text", `["1","2"]`},
		"past calls when there may be no more": {
			tools + `"tool_choice":"none",` + messages(hi, calls("a", "{}"), result("a", "1")),
			"toolConfig", "", texts, `[["Hi"],["[Called sh with {}]"],["[Result of a tool]","1"]]`},
		"a schema keeps its order": {
			`"tools":[{"type":"web_search"},{"function":{"name":"f","parameters":{"properties":{"z":{},"a":{}}}}}],` + hello,
			"toolConfig.tools.#.toolSpec.inputSchema.json", `[{"properties":{"z":{},"a":{}},"type":"object"}]`},
		"attachments": {
			messages(`{"role":"user","content":[` + png + "," + pdf + "," + pdf + `,{"type":"image_url","image_url":{"url":"https://a.example/b.png"}}]}`),
			"messages.0.content.0.image.format", `"png"`, "messages.0.content.#.document.name", `["Document 1","Document 2"]`,
			"messages.0.content.5.text", `"[Left out, because Bedrock can't take it: the image at https://a.example/b.png]"`},
		"an image from a tool": {
			tools + messages(hi, calls("a", "{}"), `{"role":"tool","tool_call_id":"a","content":[`+png+`]}`),
			"messages.2.content.0.toolResult.content.0.image.format", `"png"`},
		"an agent's prompt is cached": {
			tools + messages(say("system", "A"), hi),
			"system.1.cachePoint.type", `"default"`, "messages.0.content.1.cachePoint.type", `"default"`},
		"sampling": {
			`"temperature":1.5,"top_p":0.5,"stop":"END","max_tokens":9,` + hello,
			"inferenceConfig.[temperature,topP,stopSequences,maxTokens]", `[1,["END"],9]`},
		"not Claude": {
			`"model":"amazon.nova-pro-v1:0","reasoning_effort":"high","temperature":0,"top_p":0.5,` + tools + hello,
			"inferenceConfig.[temperature,topP,maxTokens]", `[0,0.5]`, thinking, ""},
		"JSON is asked for": {
			`"response_format":{"type":"json_schema","json_schema":{"schema":{"title":"Verdict"}}},` + hello,
			`system.#(text%"*Verdict*")#|#`, "1"},
		"adaptive thinking": {
			`"model":"arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-7","reasoning":{"effort":"minimal"},"temperature":0,` + hello,
			thinking, `{"output_config":{"effort":"low"},"thinking":{"type":"adaptive"}}`},
		"a budget within the limit": {budgeted + `"temperature":0,` + hello, thinking + ".thinking.budget_tokens", "10000"},
		"no room to think":          {budgeted + `"max_tokens":512,` + hello, thinking, ""},
		"a forced call": {
			budgeted + tools + `"tool_choice":{"type":"function","function":{"name":"sh"}},` + hello,
			thinking, "", "toolConfig.toolChoice.tool.name", `"sh"`},
		"a client that drops signatures": {budgeted + tools + messages(hi, calls("a", "{}"), result("a", "1")), thinking, ""},
		"a signature beside its text": {
			messages(hi, thought(`{"type":"reasoning.text","signature":"`+fake.Sign("Hm")+`"}`), hi),
			"messages.1.content.0.reasoningContent.reasoningText.text", `"Hm"`},
		"reasoning that is unsigned, or another vendor's": {
			messages(hi, thought(`{"type":"reasoning.text","text":"Hm"},{"type":"reasoning.encrypted","data":"AAAA","format":"openai-responses-v1"}`), hi),
			"messages.1.content", `[{"text":"So"}]`},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			r.post(200, c[0])
			expect(t, r.last().Body, c[1:]...)
		})
	}
}

func TestBedrockTakesAnyOrderOfMessages(t *testing.T) {
	kinds := rapid.SampledFrom([]string{
		say("system", "S"), say("user", "U"), say("user", ""), say("assistant", "A"), say("assistant", ""),
		calls("a", "{}"), calls("b", "[1"), calls("", ""), result("a", "1"), result("b", ""), result("", "3"),
		thought(`{"type":"reasoning.text","text":"Hm","signature":"` + fake.Sign("Hm") + `"}`), `{"role":"user","content":[` + pdf + `]}`,
	})
	r := start(t)
	rapid.Check(t, func(rt *rapid.T) {
		settings := rapid.SampledFrom([]string{"", tools, budgeted + tools}).Draw(rt, "settings")
		body := "{" + settings + messages(rapid.SliceOfN(kinds, 0, 9).Draw(rt, "messages")...) + "}"
		if resp := r.open("POST", "/chat/completions", body); resp.StatusCode != 200 {
			rt.Fatalf("%s for %s", resp.Status, r.last().Body)
		}
	})
}
