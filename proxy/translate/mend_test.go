package translate

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestARefusedOptionIsMendedAndRemembered(t *testing.T) {
	const request = `{"model":"m","max_tokens":128000,"temperature":0.5,"messages":[{"role":"user","content":"Hi"}],
		"output_config":{"effort":"low","format":{"schema":{"type":"object"}}}}`
	type rule struct{ sent, message string }
	for _, c := range []struct {
		name       string
		rules      []rule
		path, want string
	}{
		{"DeepSeek", []rule{{"128000", "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"}}, "max_tokens", "8192"},
		{"MiniMax", []rule{{"128000", "model does not support max tokens > 40000 (2013)"}}, "max_tokens", "40000"},
		{"vLLM", []rule{{"128000", "'max_tokens' or 'max_completion_tokens' is too large: 128000. This model's maximum context length is 40960 tokens"}}, "max_tokens", ""},
		{"Kimi", []rule{{"128000", "Your request exceeded model token limit: 262144 (requested: 269030)"}}, "max_tokens", ""},
		{"OpenAI", []rule{
			{`"max_tokens"`, "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."},
			{"128000", "max_tokens is too large: 128000. This model supports at most 100000 completion tokens"},
			{"temperature", "Unsupported value: 'temperature' does not support 0.5 with this model."},
			{`"low"`, "To use function tools, use /v1/responses or set reasoning_effort to 'none'."},
		}, "{max_tokens,max_completion_tokens,temperature,reasoning_effort}", `{"max_completion_tokens":100000,"reasoning_effort":"none"}`},
		{"no reasoning", []rule{{"reasoning_effort", "Unrecognized request argument supplied: reasoning_effort"}}, "[reasoning_effort,temperature]", "[0.5]"},
		{"no schemas", []rule{{"response_format", "This response_format type is unavailable now"}}, "messages.0.content",
			`"Answer with one JSON object and nothing else. It must match this schema: {\"type\":\"object\"}"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newServer()
			s.refuse = func(request string) string {
				for _, r := range c.rules {
					if strings.Contains(request, r.sent) {
						return r.message
					}
				}
				return ""
			}
			post(t, s, "messages", request)
			mended := s.last()
			want(t, mended, c.path, c.want)

			s.requests = nil
			post(t, s, "messages", request)
			if len(s.requests) != 1 || s.last() != mended {
				t.Errorf("the second time, it sent %v", s.requests)
			}

			s.requests = nil
			post(t, s, "messages", strings.Replace(request, `"m"`, `"other"`, 1))
			want(t, s.requests[0], "[max_tokens,temperature,reasoning_effort]", `[128000,0.5,"low"]`)
		})
	}
}

func TestAnOptionThatHadToBeAddedIsRemembered(t *testing.T) {
	s := newServer()
	s.refuse = func(request string) string {
		if strings.Contains(request, `"none"`) {
			return ""
		}
		return "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
	}
	for range 2 {
		post(t, s, "messages", `{"model":"m","messages":[{"role":"user","content":"Hi"}]}`)
	}
	if len(s.requests) != 3 {
		t.Errorf("it sent %v", s.requests)
	}
}

func TestAChangeThatDidNotHelpIsForgotten(t *testing.T) {
	s := newServer()
	s.refuse = func(string) string { return "temperature, or something else" }
	for range 2 {
		s.requests = nil
		if status, _ := do(t, s, "POST", "messages", `{"messages":[],"temperature":1}`); status != 400 || len(s.requests) != 2 {
			t.Fatalf("status %d after %v", status, s.requests)
		}
	}
}

func TestARefusedHistoryIsMended(t *testing.T) {
	const request = `{"input":[{"role":"user","content":[{"type":"input_image","image_url":"data:,x"},{"type":"input_file","file_data":"data:,y"}]},
		{"role":"assistant","content":"A"},{"role":"user","content":"B"},{"type":"reasoning","summary":[{"text":"hm"}]},{"role":"assistant","content":"C"}]}`
	for _, c := range []struct{ message, refused, path, want string }{
		{"The `reasoning_content` in the thinking mode must be passed back to the API.", "messages.#(reasoning_content==~null)#|#(role==assistant)",
			"messages.#.reasoning_content", `[" ","hm"]`},
		{"property 'reasoning_content' is unsupported", "messages.3.reasoning_content", "messages.#.reasoning_content", `[]`},
		{"invalid part type: file", "messages.0.content.1.file", "messages.0.content.#.type", `["image_url","text"]`},
		{"unknown variant `image_url`, expected `text`", "messages.0.content.0.image_url", "messages.0.content",
			`"[image omitted: this model cannot receive it]\n\n[file omitted: this model cannot receive it]"`},
	} {
		s := newServer()
		s.refuse = func(request string) string {
			if gjson.Get(request, c.refused).Exists() {
				return c.message
			}
			return ""
		}
		post(t, s, "responses", request)
		want(t, s.last(), c.path, c.want)
	}
}
