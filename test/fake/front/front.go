// Package front is the HTTP server before each test object store. It counts requests and injects faults.
package front

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Server serves one bucket, by path, on loopback.
type Server struct {
	Endpoint, Bucket, Region     string
	AccessKeyID, SecretAccessKey string

	backend     http.Handler
	connections atomic.Int64

	mu       sync.Mutex
	requests []Request
	moved    map[string]int64 // bytes, by key
	faults   Faults
	changed  chan struct{} // closed when the faults change
}

// Request is a request that arrived, whatever became of it.
type Request struct {
	Method string // GET, HEAD, PUT (an append is one), DELETE or LIST
	Key    string // the prefix, for LIST
}

// Faults says how the server misbehaves. The zero value is good health.
type Faults struct {
	Down            bool          // cut every connection
	Hang            bool          // answer nothing until the faults change
	Latency         time.Duration // wait before each request
	IgnoreCondition bool          // let a conditional write overwrite
	RejectCondition bool          // answer a conditional write with NotImplemented
	PageSize        int           // cut listings into pages this short
	DropReplies     int           // carry out this many writes, and cut the connection instead of answering
	Refuse          int           // answer this many requests with Status and Code
	Status          int
	Code            string
}

// New returns a server that has its made-up names and is not yet listening.
func New(region string) *Server {
	return &Server{
		Bucket: "skills", Region: region, AccessKeyID: "made-up-key-id", SecretAccessKey: "made-up-secret-key",
		moved: map[string]int64{}, changed: make(chan struct{}),
	}
}

// Start serves backend until the test ends.
func (s *Server) Start(t testing.TB, backend http.Handler) {
	s.backend = backend
	server := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	server.Start()
	s.Endpoint = server.URL
	t.Cleanup(func() {
		s.Set(Faults{Down: true})
		server.CloseClientConnections()
		server.Close()
	})
}

// Set replaces the faults.
func (s *Server) Set(f Faults) {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.changed)
	s.faults, s.changed = f, make(chan struct{})
}

// Faults returns the faults that are still to come.
func (s *Server) Faults() Faults {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.faults
}

// Count returns the number of requests with this method, or any if it is empty, whose keys start with prefix.
func (s *Server) Count(method, prefix string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		if (method == "" || method == r.Method) && strings.HasPrefix(r.Key, prefix) {
			n++
		}
	}
	return n
}

// Take returns the requests so far, in order, and starts the count again.
func (s *Server) Take() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.requests
	s.requests = nil
	clear(s.moved)
	return taken
}

// Bytes returns how much of the objects whose keys start with prefix was written and read since the last Take.
func (s *Server) Bytes(prefix string) (n int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, size := range s.moved {
		if strings.HasPrefix(key, prefix) {
			n += size
		}
	}
	return n
}

// Connections returns how many were ever opened.
func (s *Server) Connections() int { return int(s.connections.Load()) }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	f, changed := s.admit(describe(r))
	var delay <-chan time.Time
	if !f.Hang {
		delay, changed = time.After(f.Latency), nil
	}
	select {
	case <-delay:
	case <-changed:
	case <-r.Context().Done():
	}
	conditional := r.Header.Get("If-None-Match") != "" && r.Method == http.MethodPut || r.URL.Query().Has("append")
	switch {
	case f.Down, f.Hang:
		panic(http.ErrAbortHandler)
	case f.Refuse > 0:
		Refuse(w, r, f.Status, f.Code)
	case f.RejectCondition && conditional:
		Refuse(w, r, http.StatusNotImplemented, "NotImplemented")
	case f.DropReplies > 0:
		s.backend.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	default:
		s.backend.ServeHTTP(w, r)
		s.weigh(r, w.Header())
	}
}

func (s *Server) weigh(r *http.Request, reply http.Header) {
	size := max(r.ContentLength, 0)
	if r.Method == http.MethodGet {
		size, _ = strconv.ParseInt(reply.Get("Content-Length"), 10, 64) // an object always has one
	}
	_, key := Split(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.moved[key] += size
}

// admit records a request, and returns the faults that fall to it.
func (s *Server) admit(r Request) (Faults, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	f := s.faults
	switch {
	case f.Refuse > 0:
		s.faults.Refuse--
	case f.DropReplies > 0 && r.Method == http.MethodPut:
		s.faults.DropReplies--
	default:
		f.DropReplies = 0
	}
	return f, s.changed
}

func describe(r *http.Request) Request {
	_, key := Split(r)
	switch query := r.URL.Query(); {
	case query.Has("append"):
		return Request{http.MethodPut, key}
	case r.Method == http.MethodGet && key == "":
		return Request{"LIST", query.Get("prefix")}
	}
	return Request{r.Method, key}
}

// Tamper applies the faults that change what a request asks for, and reports whether it did.
func (s *Server) Tamper(r *http.Request) bool {
	switch f := s.Faults(); {
	case f.IgnoreCondition && r.Header.Get("If-None-Match") != "":
		r.Header.Del("If-None-Match")
	case f.PageSize > 0 && describe(r).Method == "LIST":
		query := r.URL.Query()
		query.Set("max-keys", strconv.Itoa(f.PageSize))
		r.URL.RawQuery = query.Encode()
	default:
		return false
	}
	return true
}

// Split returns what a request's path names.
func Split(r *http.Request) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	return bucket, key
}

// Refuse answers with an error in the form that S3 and OSS share. Like some
// real services it quotes the credentials, which a client must not pass on.
func Refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	_, _ = io.Copy(io.Discard, r.Body) // a client that is cut off while sending may miss the answer
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>refused:\n%s</Message></Error>", code, r.Header.Get("Authorization"))
}
