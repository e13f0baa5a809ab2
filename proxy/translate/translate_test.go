package translate

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestOtherRequestsPassUntouched(t *testing.T) {
	for _, line := range []string{
		"POST /v1/chat/completions", "GET /v1/models", "POST /v1/responses/compact", "GET /v1/responses",
		"GET /v1/responses/resp_1/input_items", "POST /v1/messages/batches", "GET /v1/messages",
	} {
		method, path, _ := strings.Cut(line, " ")
		req, reply := httptest.NewRequest(method, path, nil), answer(418, http.NoBody)
		resp, err := New(roundTrip(func(got *http.Request) (*http.Response, error) {
			if got != req {
				t.Errorf("%s was changed", line)
			}
			return reply, nil
		})).RoundTrip(req)
		if err != nil || resp != reply {
			t.Errorf("%s: got %v, %v", line, resp, err)
		}
	}
}

func TestTheUpstreamSeesNothingOfTheClientsProtocol(t *testing.T) {
	const url = "https://upstream.test/api/v4/messages?api-version=1&beta=true"
	req := httptest.NewRequest("POST", url, strings.NewReader(question("messages", false)))
	for _, name := range []string{
		"Authorization", "X-Title", "Anthropic-Beta", "X-Api-Key", "X-Codex-Turn-Metadata", "X-Claude-Code-Session-Id", "Session-Id",
		"Accept-Encoding", "Content-Length",
	} {
		req.Header.Set(name, "1")
	}
	before := req.Header.Clone()
	_, err := New(roundTrip(func(out *http.Request) (*http.Response, error) {
		if got := out.URL.String(); got != "https://upstream.test/api/v4/chat/completions?api-version=1" {
			t.Errorf("sent to %s", got)
		}
		want(t, string(encode(out.Header)), "@this", `{"Authorization":["1"],"X-Title":["1"],
			"Content-Type":["application/json"],"Accept":["application/json"],"Accept-Encoding":["identity"]}`)
		// A transport asks for the body again when it finds its connection closed.
		again, err := out.GetBody()
		check(t, err)
		for _, body := range []io.Reader{out.Body, again} {
			if data, err := io.ReadAll(body); err != nil || int64(len(data)) != out.ContentLength {
				t.Errorf("read %d of %d bytes: %v", len(data), out.ContentLength, err)
			}
		}
		return answer(200, strings.NewReader(hello)), nil
	})).RoundTrip(req)
	check(t, err)
	if req.URL.String() != url || !reflect.DeepEqual(req.Header, before) {
		t.Errorf("the caller's request became %v %v", req.URL, req.Header)
	}
}

func TestAHugeRequestArrivesWhole(t *testing.T) {
	s, text := newServer(), strings.Repeat("字 <word> ", 250_000)
	post(t, s, "messages", `{"messages":[{"role":"user","content":"`+text+`"}]}`)
	if got := gjson.Get(s.last(), "messages.0.content").Str; got != text {
		t.Errorf("%d of %d bytes arrived", len(got), len(text))
	}
}

func TestCountTokens(t *testing.T) {
	picture := func(width, height int) string {
		var buf bytes.Buffer
		check(t, png.Encode(&buf, image.NewGray(image.Rect(0, 0, width, height))))
		return `[{"type":"image","source":{"type":"base64","data":"` + base64.StdEncoding.EncodeToString(buf.Bytes()) + `"}}]`
	}
	for _, c := range []struct {
		name, content, tools string
		least, most          int64
	}{
		{"English", `"` + strings.Repeat("word ", 1000) + `"`, "", 1000, 1400},
		{"Chinese", `"` + strings.Repeat("你好", 500) + `"`, "", 600, 1200},
		{"a small image", picture(200, 200), "", 50, 60},
		{"a large image", picture(3000, 2000), "", 1500, 1700},
		{"a tool", `""`, `{"name":"a","description":"` + strings.Repeat("word ", 100) + `"}`, 100, 160},
	} {
		s := newServer()
		body := post(t, s, "messages/count_tokens?beta=true", `{"tools":[`+c.tools+`],"messages":[{"role":"user","content":`+c.content+`}]}`)
		if n := gjson.Get(body, "input_tokens").Int(); n < c.least || n > c.most || len(s.requests) > 0 {
			t.Errorf("%s: %d tokens, and %d requests upstream", c.name, n, len(s.requests))
		}
	}
}
