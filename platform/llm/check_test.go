package llm_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"skillclaw/platform/config"
	"skillclaw/platform/llm"
	"skillclaw/test/fake/bedrock"
	"skillclaw/test/fake/model"
)

func check(t *testing.T, c config.LLM, next http.RoundTripper) error {
	t.Helper()
	p, err := llm.Open(c, config.OpenRouter{}, next)
	if err != nil {
		t.Fatal(err)
	}
	return p.Check(t.Context())
}

func answer(status int, body string) (*http.Response, error) {
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestCheckSpeaksEachProtocol(t *testing.T) {
	for mode, path := range map[string]string{"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"} {
		server := model.Start(t)
		err := check(t, config.LLM{APIBase: server.URL + "/v1", APIMode: mode, ModelID: "m"}, nil)
		if got := server.Requests(); err != nil || len(got) != 1 || got[0].Path != path {
			t.Errorf("%s: %v, after %v", mode, err, got)
		}
	}
}

func TestCheckOnBedrock(t *testing.T) {
	c := config.LLM{Provider: "bedrock", APIBase: bedrock.Start(t).URL, APIKey: bedrock.APIKey}
	if err := check(t, c, nil); err != nil {
		t.Error(err)
	}
	c.ModelID = "sonnet"
	if err := check(t, c, nil); err == nil || !strings.Contains(err.Error(), "identifier is invalid.); check that model_id is offered") {
		t.Errorf("got %v", err)
	}
}

func TestCheckOfAReasoningModel(t *testing.T) {
	err := check(t, config.LLM{Provider: "openai"}, transport(func(r *http.Request) (*http.Response, error) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"max_tokens"`) {
			return answer(400, `{"error":{"message":"Use 'max_completion_tokens' instead."}}`)
		}
		return answer(200, `{"choices":[{}]}`)
	}))
	if err != nil {
		t.Error(err)
	}
}

func TestCheckSaysWhy(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{401, `{"error":{"message":"Bad key\n\u001bhunter2"}}`, "401 (Bad key ********); check api_key"},
		{404, "404 page not found", "add /v1 to api_base"},
		{429, `[{"error":{"message":"No quota"}}]`, "(No quota); check the account's credit"},
		{200, "<html>", "not as a model that speaks chat"},
		{200, `{"base_resp":{"status_msg":"login fail"}}`, "(login fail)"},
		{0, "", "can't reach https://h/chat/completions: no route"},
	} {
		err := check(t, config.LLM{APIBase: "https://h?key=hunter2", APIKey: "hunter2", ModelID: "m"}, transport(func(*http.Request) (*http.Response, error) {
			if c.status == 0 {
				return nil, errors.New("no route")
			}
			return answer(c.status, c.body)
		}))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%d %s\n got %v\nwant %s", c.status, c.body, err, c.want)
		}
	}
}
