package translate

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/tidwall/gjson"
)

func TestARefusalKeepsItsStatusAndMessage(t *testing.T) {
	for _, c := range []struct {
		status              int
		body, kind, message string
	}{
		{429, `{"error":{"message":"Slow down: context length 9"}}`, "rate_limit_error", "Slow down: context length 9"},
		{401, `{"error":"Bad key"}`, "authentication_error", "Bad key"},
		{400, `{"object":"error","message":"No such role"}`, "invalid_request_error", "No such role"},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"why"}}}`, "invalid_request_error", "Provider returned error: why"},
		{404, `{"detail":"Not here"}`, "not_found_error", "Not here"},
		{502, "<h1>Down</h1>\n", "api_error", "<h1>Down</h1>"},
		{503, ``, "overloaded_error", "Service Unavailable"},
	} {
		for _, protocol := range protocols {
			asked := 0
			resp := open(t, New(roundTrip(func(*http.Request) (*http.Response, error) {
				asked++
				resp := answer(c.status, strings.NewReader(c.body))
				resp.Header.Set("Retry-After", "7")
				return resp, nil
			})), "POST", protocol, question(protocol, true))
			body, err := io.ReadAll(resp.Body)
			check(t, err)
			if resp.StatusCode != c.status || resp.Header.Get("Retry-After") != "7" || asked != 1 {
				t.Errorf("%s: status %d and %v after %d requests", c.body, resp.StatusCode, resp.Header, asked)
			}
			want(t, string(body), "error.message", string(encode(c.message)))
			if protocol == "messages" {
				want(t, string(body), "[type,error.type]", `["error","`+c.kind+`"]`)
			}
		}
	}
}

func TestARefusalWhoseBodyStallsStillArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		body, _ := io.Pipe()
		if status, _ := do(t, answering(429, body), "POST", "messages", question("messages", true)); status != 429 {
			t.Errorf("status %d", status)
		}
	})
}

func TestOverflowIsWordedSoThatAgentsCompact(t *testing.T) {
	for _, message := range []string{
		"This model's maximum context length is 65536 tokens. However, you requested 70000 tokens",
		"Range of input length should be [1, 129024]",
		"Your request exceeded model token limit: 262144 (requested: 269030)",
		"the request exceeds the available context size",
	} {
		s := newServer()
		s.refuse = func(string) string { return message }
		_, body := do(t, s, "POST", "messages", `{"messages":[],"max_tokens":128000}`)
		want(t, body, "error.message", `"prompt is too long: `+message+`"`)
		_, body = do(t, s, "POST", "responses", question("responses", true))
		want(t, body, "error.[code,message]", `["context_length_exceeded","`+message+`"]`)
	}
}

type endless string

func (e endless) Read(b []byte) (int, error) { return copy(b, e), nil }

func TestABrokenAnswerIsNeverASuccess(t *testing.T) {
	text := sse(delta(`"content":"Hal"`))
	after := func(start string, rest io.Reader) func() io.Reader {
		return func() io.Reader { return io.MultiReader(strings.NewReader(start), rest) }
	}
	only := func(body string) func() io.Reader { return after(body, strings.NewReader("")) }
	filler := strings.Repeat("x", 4000)
	for _, c := range []struct {
		name          string
		upstream      func() io.Reader
		message, code string
	}{
		{"nothing", only(""), "before it was complete", "server_error"},
		{"no choice", only(sse("[DONE]")), "no completion", "server_error"},
		{"an early end", only(text), "before it was complete", "server_error"},
		{"half an event", only(text + `data: {"choi`), "before it was complete", "server_error"},
		{"half a body", only(hello[:30]), "before it was complete", "server_error"},
		{"a cut", after(text, iotest.ErrReader(errors.New("reset"))), "reset", "server_error"},
		{"garbage", only(text + sse("<html>", "[DONE]")), "not JSON", "server_error"},
		{"an error", only(text + sse(`{"error":{"code":429,"message":"Slow"}}`, "[DONE]")), "Slow", "rate_limit_exceeded"},
		{"an error in the choice", only(sse(`{"choices":[{"error":{"message":"Oops"}}]}`, "[DONE]")), "Oops", "server_error"},
		{"an error as the body", only(`{"error":{"message":"Over the context window"}}`), "Over", overflowCode},
		{"an error as the reason", only(text + sse(finish("error"), "[DONE]")), "gave up", "server_error"},
		{"a nameless call", only(pieces(`{"id":"a"}`)), "without naming", "server_error"},
		{"late arguments", only(pieces(`{"index":0,"function":{"name":"read","arguments":"{}"}}`, `{"index":1,"function":{"name":"read"}}`,
			`{"index":0,"function":{"arguments":"{\"p\":1}"}}`)), "finished tool call", "server_error"},
		{"an endless line", after("data: ", endless(filler)), "MiB", "server_error"},
		{"an endless body", after("{", endless(filler)), "MiB", "server_error"},
		{"endless arguments", after("", endless(sse(delta(`"tool_calls":[{"function":{"arguments":"`+filler+`"}}]`)))), "MiB", "server_error"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, protocol := range protocols {
				status, whole := do(t, answering(200, c.upstream()), "POST", protocol, question(protocol, false))
				streamed := assemble(t, protocol, post(t, answering(200, c.upstream()), protocol, question(protocol, true)))
				for _, body := range []string{whole, streamed} {
					if status < 400 || !strings.Contains(gjson.Get(body, "error.message").Str, c.message) {
						t.Errorf("%s: status %d, %s", protocol, status, body)
					}
				}
				if protocol == "responses" {
					want(t, streamed, "error.code", `"`+c.code+`"`)
				}
			}
		})
	}
}
