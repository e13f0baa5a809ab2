// Package bedrock is a fake of Amazon Bedrock's Converse API. It streams real
// event-stream frames, and refuses what Bedrock and Claude are known to refuse.
package bedrock

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The only credentials that the server takes, and the most tokens that its models give.
const (
	AccessKeyID = "AKIAFAKEBEDROCK"
	APIKey      = "made-up-bedrock-key"
	MaxTokens   = 20_000
)

// A Reply is what the server does with one valid call.
type Reply struct {
	Blocks []Block
	Stop   string // end_turn, if empty

	Exception string // its name; it comes in place of the answer, or after the Blocks of a stream
	Status    int    // if set, the Exception comes as a response of its own, even to a call for a stream
	Message   string // of the Exception

	Cut  bool            // a stream ends after its Blocks, with no word
	Hold <-chan struct{} // a stream waits for it after its Blocks
}

// A Block is a piece of an answer: text, a call, reasoning, or redacted reasoning.
type Block struct {
	Text            string
	ID, Tool, Input string
	Reasoning       string // signed with Sign
	Redacted        []byte
}

// Sign returns the signature that the server gives reasoning, and expects back with it.
func Sign(reasoning string) string { return "signed:" + reasoning }

// A Request is one call, valid or not.
type Request struct {
	Model  string
	Header http.Header
	Body   string
}

// A Server is a Bedrock that listens on loopback.
type Server struct {
	URL string

	mu       sync.Mutex
	replies  []Reply
	requests []Request
}

// Start returns a server that runs until the test ends. It gives the replies in turn, and then "OK".
func Start(t testing.TB, replies ...Reply) *Server {
	t.Helper()
	s := &Server{replies: replies}
	mux := http.NewServeMux()
	mux.Handle("POST /model/{model}/converse", s.handler(Reply.whole))
	mux.Handle("POST /model/{model}/converse-stream", s.handler(Reply.stream))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests returns the calls so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) handler(write func(Reply, http.ResponseWriter, *http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // what is cut short is not valid
		reply := s.choose(Request{Model: r.PathValue("model"), Header: r.Header, Body: string(body)})
		if reply.Status == 0 {
			write(reply, w, r)
			return
		}
		w.Header().Set("X-Amzn-Errortype", reply.Exception+":http://internal.amazon.com/coral/com.amazon.bedrock/")
		writeJSON(w, reply.Status, object{"message": reply.Message})
	}
}

func (s *Server) choose(r Request) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	auth := r.Header.Get("Authorization")
	signed := strings.HasPrefix(auth, "AWS4-HMAC-SHA256 Credential="+AccessKeyID+"/") && strings.Contains(auth, "/bedrock/aws4_request")
	if !signed && auth != "Bearer "+APIKey {
		return Reply{Status: http.StatusForbidden, Exception: "AccessDeniedException", Message: "Authentication failed"}
	}
	if err := validate(r.Model, r.Body); err != nil {
		return Reply{Status: http.StatusBadRequest, Exception: "ValidationException", Message: err.Error()}
	}
	if len(s.replies) == 0 {
		return Reply{Blocks: []Block{{Text: "OK"}}}
	}
	reply := s.replies[0]
	s.replies = s.replies[1:]
	return reply
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client may hang up
}
