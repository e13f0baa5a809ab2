package model_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"skillclaw/proxy/wire"
	"skillclaw/test/fake/model"
)

func TestAnswersAndRecords(t *testing.T) {
	for _, c := range []struct {
		path   string
		stream bool
		want   string
	}{
		{"/v1/messages", false, `"stop_reason":"end_turn"`},
		{"/v1/messages", true, "event: message_stop\n"},
		{"/v1/responses", false, `"status":"completed"`},
		{"/v1/responses", true, "event: response.completed\n"},
		{"/v1/chat/completions", false, `"object":"chat.completion"`},
		{"/v1/chat/completions", true, "data: [DONE]\n"},
	} {
		t.Run(fmt.Sprintf("%s,stream=%t", c.path[1:], c.stream), func(t *testing.T) {
			server := model.Start(t)
			body := fmt.Sprintf(`{"model":"m","stream":%t}`, c.stream)

			reply := post(t, server.URL+c.path, body)
			for _, want := range []string{c.want, `"` + model.Answer + `"`} {
				if !strings.Contains(reply, want) {
					t.Errorf("reply lacks %q:\n%s", want, reply)
				}
			}
			got := server.Requests()
			if len(got) != 1 || got[0].Path != c.path || got[0].Body != body || got[0].Header.Get("X-Test") != t.Name() {
				t.Errorf("recorded %v", got)
			}
		})
	}
}

func TestScriptedReplyIsTheSameInEveryForm(t *testing.T) {
	server := model.Start(t)
	server.Script(func(model.Request) model.Reply {
		return model.Reply{Reasoning: "Hmm, é.", Text: "Looking.", Calls: []model.Call{{Name: "a", Arguments: `{"n":1}`}, {Name: "b", Arguments: `{"n":2}`}}}
	})
	const want = `Hmm, é.Looking.{"n":1}{"n":2}`
	ids := map[string]bool{}
	for _, c := range []struct {
		protocol            wire.Protocol
		path, whole, deltas string
	}{
		{wire.Messages, "/v1/messages", "@this", "[delta.thinking,delta.text,delta.partial_json]"},
		{wire.Responses, "/v1/responses", "output", "[delta]"},
		{wire.Chat, "/v1/chat/completions", "choices.0.message", "choices.0.delta.[reasoning_content,content,tool_calls.0.function.arguments]"},
	} {
		var whole string
		for _, element := range gjson.Get(post(t, server.URL+c.path, `{}`), c.whole).Array() {
			for _, m := range c.protocol.Read(element) {
				whole += m.Reasoning + strings.Join(m.Text, "")
				for _, call := range m.Calls {
					whole += call.Arguments
					ids[call.ID] = true
				}
			}
		}
		var deltas []string
		new(wire.Events).Feed([]byte(post(t, server.URL+c.path, `{"stream":true}`)), func(data []byte) {
			if piece := gjson.GetBytes(data, c.deltas+"|0").Str; piece != "" {
				deltas = append(deltas, piece)
			}
		})
		if whole != want || strings.Join(deltas, "") != want || len(deltas) != 12 {
			t.Errorf("%s gave %q, and streamed %q", c.protocol, whole, deltas)
		}
	}
	if len(ids) != 6 {
		t.Errorf("six calls have the ids %v", ids)
	}
}

func TestPlayGoesByTheHistory(t *testing.T) {
	play := model.Play(model.Reply{Text: "first"}, model.Reply{Text: "second"})
	for _, c := range []struct{ path, body, want string }{
		{"/v1/messages", `{"tools":[{}],"messages":[{"role":"user"}]}`, "first"},
		{"/v1/messages", `{"tools":[],"messages":[{"role":"user"}]}`, model.Answer},
		{"/v1/chat/completions", `{"tools":[{}],"messages":[{"role":"assistant"},{"role":"tool"},{"role":"assistant"}]}`, model.Answer},
		{"/v1/responses", `{"input":[{"type":"additional_tools","tools":[{}]},{"type":"reasoning"},{"type":"function_call","call_id":"1"}]}`, "second"},
	} {
		if got := play(model.Request{Path: c.path, Body: c.body}).Text; got != c.want {
			t.Errorf("%s got %q, want %q", c.body, got, c.want)
		}
	}
}

func TestChatOnly(t *testing.T) {
	server := model.Start(t)
	server.ChatOnly()
	for path, want := range map[string]string{"/v1/messages": "404", "/v1/responses": "404", "/v1/chat/completions": model.Answer} {
		if got := post(t, server.URL+path, `{}`); !strings.Contains(got, want) {
			t.Errorf("%s gave %s", path, got)
		}
	}
	if got := call(t, http.MethodGet, server.URL+"/v1/models", ""); gjson.Get(got, "data.0.id").Str != model.Name {
		t.Errorf("the list of models is %s", got)
	}
}

func post(t *testing.T, url, body string) string {
	t.Helper()
	return call(t, http.MethodPost, url, body)
}

func call(t *testing.T, method, url, body string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("X-Test", t.Name())
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = resp.Body.Close() }()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(reply)
}
