// Package model is a fake model server. It speaks enough of the Messages,
// Responses and Chat Completions protocols for real agents to finish a turn,
// answers "OK" to everything, and records what it was asked.
package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Answer is the text of every reply.
const Answer = "OK"

// A Request is one call for a completion.
type Request struct {
	Path string
	Body string
}

// A Server is a model that listens on loopback.
type Server struct {
	URL string // without "/v1"

	mu       sync.Mutex
	requests []Request
}

// Start returns a server that runs until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	s := new(Server)
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(messages))
	mux.Handle("POST /v1/responses", s.handler(responses))
	mux.Handle("POST /v1/chat/completions", s.handler(chat))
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

func (s *Server) record(r Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
}

func (s *Server) handler(answer protocol) http.HandlerFunc {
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
		s.record(Request{Path: r.URL.Path, Body: string(body)})

		reply := answer(asked.Model)
		contentType, text := "application/json", encode(reply.whole)
		if asked.Stream {
			contentType, text = "text/event-stream", reply.stream()
		}
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, text) // a client may hang up
	}
}

// stream renders the reply as server-sent events, named by their type if they have one.
func (r reply) stream() string {
	var text []byte
	for _, event := range r.events {
		if name, ok := event["type"]; ok {
			text = fmt.Appendf(text, "event: %s\n", name)
		}
		text = fmt.Appendf(text, "data: %s\n\n", encode(event))
	}
	return string(text) + r.trailer
}

func encode(o object) string {
	data, err := json.Marshal(o)
	if err != nil {
		panic(err) // replies hold only strings and numbers
	}
	return string(data)
}
