package translate

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxAttempts  = 6
	maxErrorBody = 64 << 10
	maxErrorWait = 2 * time.Second
)

// ask sends the prompt. If the server refuses something that can be mended, it asks again.
// With a failure, the response's body is closed.
func (t *transport) ask(req *http.Request, p *prompt) (*http.Response, *failure, error) {
	server := req.URL.Host + path.Dir(req.URL.Path) + " " + p.model
	t.lessons.apply(server, p)
	var changes []change
	for attempt := 1; ; attempt++ {
		resp, err := t.send(req, p)
		if err != nil {
			return nil, nil, err
		}
		if resp.StatusCode/100 == 2 {
			t.lessons.learn(server, changes)
			return resp, nil, nil
		}
		f := readFailure(resp.StatusCode, errorBody(resp))
		if attempt == maxAttempts || !f.mendable() {
			return resp, f, nil
		}
		made := p.mendOptions(f)
		if len(made) == 0 && !p.mendMessages(f) {
			return resp, f, nil
		}
		changes = append(changes, made...)
	}
}

// errorBody returns what comes of it soon. If it is cut or stalls, the status still stands.
func errorBody(resp *http.Response) []byte {
	defer resp.Body.Close()
	defer time.AfterFunc(maxErrorWait, func() { resp.Body.Close() }).Stop()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody))
	return body
}

// clientHeaders are the starts of the names that belong to the client's protocol, or describe its body.
var clientHeaders = []string{
	"anthropic-", "x-api-key", "x-claude-", "x-stainless-", "openai-beta", "x-openai-", "x-codex-", "chatgpt-",
	"originator", "session-id", "session_id", "thread-id", "x-client-request-id", "content-", "expect",
}

func (t *transport) send(req *http.Request, p *prompt) (*http.Response, error) {
	out := req.Clone(req.Context())
	out.URL.Path, out.URL.RawPath = path.Join(path.Dir(req.URL.Path), "chat/completions"), ""
	query := out.URL.Query()
	query.Del("beta") // the rest is the upstream's own, such as Azure's api-version
	out.URL.RawQuery = query.Encode()

	out.Header = http.Header{}
	for name, values := range req.Header {
		lower := strings.ToLower(name)
		if lower != "x-app" && !slices.ContainsFunc(clientHeaders, func(s string) bool { return strings.HasPrefix(lower, s) }) {
			out.Header[name] = values
		}
	}
	out.Header.Set("Content-Type", "application/json")
	out.Header.Set("Accept-Encoding", "identity")
	out.Header.Set("Accept", "application/json")
	if p.stream {
		out.Header.Set("Accept", "text/event-stream, application/json")
	}

	// A transport keeps the request for as long as the reply streams, so the request must let go of its bytes.
	data := p.encode()
	var kept atomic.Pointer[[]byte]
	kept.Store(&data)
	defer kept.Store(nil)
	out.Body, out.ContentLength, out.TransferEncoding = &payload{rest: bytes.NewReader(data)}, int64(len(data)), nil
	out.GetBody = func() (io.ReadCloser, error) {
		if data := kept.Load(); data != nil {
			return &payload{rest: bytes.NewReader(*data)}, nil
		}
		return nil, errors.New("the request has been answered")
	}
	return t.next.RoundTrip(out)
}

// A payload is a request body that forgets its bytes once they are read, or it is closed.
type payload struct {
	mu   sync.Mutex
	rest *bytes.Reader
}

func (p *payload) Read(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, err := p.rest.Read(b)
	if p.rest.Len() == 0 {
		p.rest.Reset(nil)
	}
	return n, err
}

func (p *payload) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rest.Reset(nil)
	return nil
}
