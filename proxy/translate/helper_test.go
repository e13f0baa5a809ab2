package translate

import (
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestMain(m *testing.M) {
	// Before the flags are parsed, so that the command line can choose another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func answer(status int, body io.Reader) *http.Response {
	closer, ok := body.(io.ReadCloser)
	if !ok {
		closer = io.NopCloser(body)
	}
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: closer}
}

// answering returns a translator whose upstream gives one answer.
func answering(status int, body io.Reader) http.RoundTripper {
	return New(roundTrip(func(req *http.Request) (*http.Response, error) { return answer(status, body), req.Body.Close() }))
}

const hello = `{"choices":[{"message":{"content":"Hello"},"finish_reason":"stop"}]}`

// A server is a translator whose upstream records requests, and says hello unless it refuses.
type server struct {
	http.RoundTripper
	requests []string
	refuse   func(request string) (message string)
}

func newServer() *server {
	s := &server{refuse: func(string) string { return "" }}
	s.RoundTripper = New(roundTrip(func(req *http.Request) (*http.Response, error) {
		body, err := io.ReadAll(req.Body)
		s.requests = append(s.requests, string(body))
		if message := s.refuse(string(body)); message != "" {
			return answer(400, strings.NewReader(`{"error":{"message":`+string(encode(message))+`}}`)), err
		}
		return answer(200, strings.NewReader(hello)), err
	}))
	return s
}

func (s *server) last() string { return s.requests[len(s.requests)-1] }

func open(t tester, rt http.RoundTripper, method, path, body string) *http.Response {
	t.Helper()
	req, err := http.NewRequest(method, "http://upstream.test/v1/"+path, strings.NewReader(body))
	check(t, err)
	resp, err := rt.RoundTrip(req)
	check(t, err)
	return resp
}

func do(t tester, rt http.RoundTripper, method, path, body string) (int, string) {
	t.Helper()
	resp := open(t, rt, method, path, body)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	check(t, err)
	return resp.StatusCode, string(data)
}

func post(t tester, rt http.RoundTripper, path, body string) string {
	t.Helper()
	status, answer := do(t, rt, "POST", path, body)
	if status != 200 {
		t.Fatalf("status %d: %s", status, answer)
	}
	return answer
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// want compares the JSON at a gjson path. An empty string wants nothing there.
func want(t tester, document, path, expected string) {
	t.Helper()
	if got := gjson.Get(document, path).Raw; !reflect.DeepEqual(parse(t, got), parse(t, expected)) {
		t.Fatalf("%s is\n%s\nwant\n%s", path, got, expected)
	}
}

func parse(t tester, text string) (value any) {
	t.Helper()
	if text == "" {
		return struct{}{}
	}
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

var protocols = []string{"messages", "responses"}

// question is a request in either protocol, with tools.
func question(protocol string, stream bool) string {
	if protocol == "messages" {
		return `{"model":"m","stream":` + string(encode(stream)) + `,"messages":[{"role":"user","content":"Hi"}],
			"tools":[{"name":"read"},{"name":"list"}]}`
	}
	return `{"model":"m","stream":` + string(encode(stream)) + `,"input":"Hi","tools":[{"type":"function","name":"read"},
		{"type":"function","name":"list"},{"type":"custom","name":"exec"},{"type":"tool_search","execution":"client"},
		{"type":"namespace","name":"team","tools":[{"type":"function","name":"tell","parameters":{"properties":{"m":{"encrypted":true}}}}]}]}`
}

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func delta(members string) string { return `{"choices":[{"delta":{` + members + `}}]}` }

func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

var unsteady = regexp.MustCompile(`_[A-Z2-7]{26}|"created_at":\d+,`)

// steady removes what is different in every reply.
func steady(reply string) string { return unsteady.ReplaceAllString(reply, "") }
