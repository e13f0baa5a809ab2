package llm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"skillclaw/platform/config"
)

func TestEmbed(t *testing.T) {
	const malformed = "not with an embedding for each text"
	for _, c := range []struct {
		status      int
		reply, want string
	}{
		{200, `{"data":[{"index":1,"embedding":[2]},{"index":0,"embedding":[1]}]}`, "[[1] [2]]"},
		{200, `{"data":[{"embedding":[1]},{"embedding":[2]}]}`, "[[1] [2]]"},
		{200, `{"data":[{"embedding":[1]}]}`, malformed},
		{200, `{"data":[{"embedding":[1]},{"index":1,"embedding":[2,3]}]}`, malformed},
		{200, `{"data":[{"index":1,"embedding":[1]},{"index":1,"embedding":[2]}]}`, malformed},
		{200, `{"data":[{"embedding":[1]},{"index":9,"embedding":[2]}]}`, malformed},
		{200, `<html>`, malformed},
		{401, `{"error":{"message":"made-up-key is wrong"}}`, "401 (******** is wrong)"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.reply)
		}))
		t.Cleanup(server.Close)
		p, err := Open(config.LLM{APIBase: server.URL, APIKey: "made-up-key"}, config.OpenRouter{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(p.Embed(t.Context(), []string{"a", "b"})); !strings.Contains(got, c.want) {
			t.Errorf("%s gives %s, want %s", c.reply, got, c.want)
		}
	}
}
