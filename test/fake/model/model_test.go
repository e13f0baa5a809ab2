package model_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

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
			want := []model.Request{{Path: c.path, Body: body}}
			if got := server.Requests(); !slices.Equal(got, want) {
				t.Errorf("recorded %v, want %v", got, want)
			}
		})
	}
}

func post(t *testing.T, url, body string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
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
