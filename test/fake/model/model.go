// Package model is a fake model server. It speaks enough of the Messages,
// Responses and Chat Completions protocols for real agents to finish a task,
// answers "OK" unless it has a script, and records what it was asked.
package model

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Answer is the text of every reply that no script words.
const Answer = "OK"

// Name is the only model in the server's list, though it answers to any.
const Name = "fake"

const chatPath = "/v1/chat/completions"

// A Server is a model that listens on loopback.
type Server struct {
	URL string // without "/v1"

	mu       sync.Mutex
	script   func(Request) Reply
	chatOnly bool
	requests []Request
}

// Start returns a server that runs until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{script: Play()}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(messages))
	mux.Handle("POST /v1/responses", s.handler(responses))
	mux.Handle("POST "+chatPath, s.handler(chat))
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		send(w, object{"object": "list", "data": []object{{"id": Name, "object": "model", "created": created, "owned_by": Name}}})
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Script has answer word every reply from now on. Calls to it may overlap.
func (s *Server) Script(answer func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = answer
}

// ChatOnly makes the server answer 404 to Messages and Responses, as most local ones do.
func (s *Server) ChatOnly() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chatOnly = true
}

// Requests returns the calls that were answered so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// admit records a request and returns the script for it, unless its path is not served.
func (s *Server) admit(r Request) (script func(Request) Reply, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chatOnly && r.Path != chatPath {
		return nil, false
	}
	s.requests = append(s.requests, r)
	return s.script, true
}

func (s *Server) handler(render protocol) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var asked struct {
			Model  string `json:"model"`
			Stream bool   `json:"stream"`
		}
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = json.Unmarshal(body, &asked)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		request := Request{Path: r.URL.Path, Header: r.Header.Clone(), Body: string(body)}
		script, ok := s.admit(request)
		if !ok {
			http.NotFound(w, r)
			return
		}
		reply := render(completion{Reply: script(request), model: asked.Model, serial: rand.Text()[:12]})
		if asked.Stream {
			reply.stream(w)
		} else {
			send(w, reply.whole)
		}
	}
}
