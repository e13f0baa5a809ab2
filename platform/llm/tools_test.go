package llm_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"skillclaw/platform/config"
	"skillclaw/platform/llm"
	"skillclaw/test/fake/model"
)

func double(in struct {
	N int `json:"n"`
}) (string, error) {
	if in.N < 0 {
		return "", fmt.Errorf("%w: negative", llm.ErrStop)
	}
	return fmt.Sprint("twice is ", 2*in.N), nil
}

func TestToolsWorkInEveryProtocol(t *testing.T) {
	for _, mode := range []string{"chat", "responses", "messages"} {
		server := model.Start(t)
		server.Script(model.Play(
			model.Reply{Reasoning: "a thought", Calls: []model.Call{{Name: "double", Arguments: `{"n": 21}`}, {Name: "halve", Arguments: `{}`}, {Name: "double", Arguments: `{"n": "x"}`}}},
			model.Reply{Text: "42"},
			model.Reply{Calls: []model.Call{{Name: "double", Arguments: `{"n": -1}`}}},
		))
		chat := newClient(t, config.LLM{APIBase: server.URL + "/v1", APIMode: mode}, llm.ClientOptions{}).Chat("sum", "Add.", llm.NewTool("double", "Doubles.", double))
		if answer, err := chat.Say(t.Context(), "Double 21."); answer != "42" || err != nil {
			t.Fatalf("%s: %q, %v", mode, answer, err)
		}
		for _, want := range []string{"a thought", "twice is 42", `there is no tool \"halve\"`, "can't be read"} {
			if body := server.Requests()[1].Body; !strings.Contains(body, want) {
				t.Errorf("%s: %q is not in %s", mode, want, body)
			}
		}
		if _, err := chat.Say(t.Context(), "Again."); !errors.Is(err, llm.ErrStop) {
			t.Errorf("%s: %v", mode, err)
		}
	}
}

func TestAChatThatNeverEndsIsStopped(t *testing.T) {
	server := model.Start(t)
	server.Script(func(model.Request) model.Reply {
		return model.Reply{Calls: []model.Call{{Name: "double", Arguments: `{"n": 1}`}}}
	})
	chat := newClient(t, config.LLM{APIBase: server.URL + "/v1"}, llm.ClientOptions{}).Chat("sum", "Add.", llm.NewTool("double", "Doubles.", double))
	if _, err := chat.Say(t.Context(), "Go."); !errors.Is(err, llm.ErrUnusable) || len(server.Requests()) != 60 {
		t.Errorf("%v after %d calls", err, len(server.Requests()))
	}
}

func TestARelayHidesTheKeyAndKeepsTheBudget(t *testing.T) {
	budget := llm.OpenBudget(filepath.Join(t.TempDir(), "spend.json"))
	budget.Limit(150)
	base := serve(t, func(_ http.ResponseWriter, r *http.Request, _ gjson.Result) string {
		return r.URL.Path + " " + r.Header.Get("Authorization")
	})
	relay, err := newClient(t, config.LLM{APIBase: base, APIKey: "real"}, llm.ClientOptions{Budget: budget}).Relay()
	if err != nil {
		t.Fatal(err)
	}
	post := func(key, model string) string {
		req, _ := http.NewRequest(http.MethodPost, relay.URL+"/chat/completions", strings.NewReader(fmt.Sprintf(`{"model": %q, "x": "%400s"}`, model, "")))
		req.Header.Set("Authorization", "Bearer "+key)
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer res.Body.Close()
		body, _ := io.ReadAll(res.Body)
		return string(body)
	}
	for _, c := range [][3]string{{"real", "m", "not found"}, {relay.Key, "dearer", "only requests for m"}, {relay.Key, "m", "/v1/chat/completions Bearer real"}, {relay.Key, "m", "tomorrow"}} {
		if got := post(c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("want %q, got %q", c[2], got)
		}
	}
	if err := relay.Close(); !errors.Is(err, llm.ErrBudget) {
		t.Error(err)
	}
}

func TestAFailureThatComesAs200IsNoAnswer(t *testing.T) {
	for mode, bodies := range map[string][]string{
		"chat":      {`{"error": {"message": "it broke"}}`, `{"choices": [{"finish_reason": "error", "message": {}}]}`, `{"choices": [{"finish_reason": "content_filter", "message": {}}]}`},
		"responses": {`{"error": {"message": "it broke"}}`, `{"status": "failed", "output": []}`},
		"messages":  {`{"error": {"message": "it broke"}}`, `{"content": [], "stop_reason": "refusal"}`},
	} {
		for _, body := range bodies {
			base := serve(t, func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) string {
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprint(w, body)
				return ""
			})
			_, err := newClient(t, config.LLM{APIBase: base, APIMode: mode}, llm.ClientOptions{}).Chat("sum", "Add.").Say(t.Context(), "Go.")
			if err == nil || strings.Contains(body, "it broke") != strings.Contains(err.Error(), "it broke") {
				t.Errorf("%s, %s: %v", mode, body, err)
			}
		}
	}
}
