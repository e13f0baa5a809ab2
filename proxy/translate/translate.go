// Package translate lets clients of Anthropic's Messages and OpenAI's Responses use a Chat Completions server.
//
// A request is read into a prompt, which keeps the rules that chat servers enforce. The answer, streamed or not, is
// gathered into a reply, whose blocks a dialect writes in the client's protocol as they grow.
package translate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// New returns a transport that speaks Messages and Responses to its caller and Chat Completions to next.
func New(next http.RoundTripper) http.RoundTripper {
	return &transport{next: next, store: newStore(maxStored)}
}

type transport struct {
	next    http.RoundTripper
	store   *store
	lessons lessons
}

// A dialect is the client's side of one exchange.
type dialect interface {
	// read translates the request. It keeps no part of it, so that an open stream is cheap.
	read(request object) (*prompt, *failure)
	// stream returns the writer of a streamed reply.
	stream(out *events) writer
	// whole returns the body for a reply that has ended.
	whole(r *reply) any
	// refusal returns the body for an error.
	refusal(f *failure) any
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	dir, last := path.Split(req.URL.Path)
	switch req.Method {
	case http.MethodPost:
		switch {
		case last == "messages":
			return t.complete(req, &messages{})
		case last == "responses":
			return t.complete(req, &responses{store: t.store})
		case last == "count_tokens" && path.Base(dir) == "messages":
			return countTokens(req)
		}
	case http.MethodGet, http.MethodDelete:
		if path.Base(dir) == "responses" && last != "" && last != "compact" {
			return t.store.serve(req, last), nil
		}
	}
	return t.next.RoundTrip(req)
}

func (t *transport) complete(req *http.Request, d dialect) (*http.Response, error) {
	p, f := readRequest(req, d)
	if f != nil {
		return respond(req, f.status, nil, d.refusal(f)), nil
	}
	upstream, f, err := t.ask(req, p)
	if err != nil {
		return nil, err
	}
	if f != nil {
		return respond(req, f.status, upstream.Header, d.refusal(f)), nil
	}
	r := newReply(p)
	if p.stream {
		return respondStream(req, upstream, r, d), nil
	}
	defer upstream.Body.Close()
	if f := r.readFrom(upstream.Body); f != nil {
		if err := req.Context().Err(); err != nil {
			return nil, err
		}
		return respond(req, f.status, upstream.Header, d.refusal(f)), nil
	}
	return respond(req, http.StatusOK, upstream.Header, d.whole(r)), nil
}

func countTokens(req *http.Request) (*http.Response, error) {
	d := &messages{counting: true}
	p, f := readRequest(req, d)
	if f != nil {
		return respond(req, f.status, nil, d.refusal(f)), nil
	}
	return respond(req, http.StatusOK, nil, members{"input_tokens": p.tokens()}), nil
}

func readRequest(req *http.Request, d dialect) (*prompt, *failure) {
	if req.Body == nil {
		return nil, invalid("the request has no body")
	}
	defer req.Body.Close()
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, invalid("reading the request: %v", err)
	}
	if !isObject(body) {
		return nil, invalid("the request is not a JSON object")
	}
	return d.read(objectOf(gjson.ParseBytes(body)))
}

// respond answers with JSON, and with the upstream's headers if it was asked.
func respond(req *http.Request, status int, header http.Header, value any) *http.Response {
	body, ok := value.(json.RawMessage)
	if !ok {
		body = encode(value)
	}
	resp := response(req, status, header, "application/json", io.NopCloser(bytes.NewReader(body)))
	resp.ContentLength = int64(len(body))
	resp.Header.Set("Content-Length", strconv.Itoa(len(body)))
	return resp
}

func response(req *http.Request, status int, upstream http.Header, contentType string, body io.ReadCloser) *http.Response {
	header := http.Header{"Content-Type": {contentType}}
	for name, values := range upstream {
		if !strings.HasPrefix(name, "Content-") && name != "Etag" {
			header[name] = values
		}
	}
	return &http.Response{
		Status:     fmt.Sprintf("%d %s", status, http.StatusText(status)),
		StatusCode: status,
		Proto:      "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header:        header,
		Body:          body,
		ContentLength: -1,
		Request:       req,
	}
}
