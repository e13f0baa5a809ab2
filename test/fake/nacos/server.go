// Package nacos is a Nacos skill registry for tests. It has the real one's
// routes, errors and lifecycle, and changes what it stores in the same ways.
package nacos

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Options choose among the ways that a server can be set up.
type Options struct {
	Username, Password string // without them, anyone may do anything
	Namespace          string // the one that has skills; public if empty
	Review             bool   // a submitted version waits for Approve or Reject
	// Older is an earlier server: it has only the v1 login, returns a rejected
	// version to draft, and heeds updateLatestLabel.
	Older bool
	Loses string // the name of a file that is silently not stored

	YAML        bool     // front matter is parsed and written anew: sorted, requoted and without comments
	Lacks       []string // routes that it does not have
	Omits       []string // JSON fields that no reply has
	Success     int      // the code of a good reply
	TokenHeader string   // the only header that it takes a token from
}

// Unessential are the routes that a server may lack and still serve a plain client.
var Unessential = []string{"GET /version/download", "DELETE /", "POST /redraft", "DELETE /draft", "PUT /labels", "PUT /scope", "POST /online", "POST /offline"}

// Routes that are not under the administrators' path.
const (
	ClientDownload = "GET /nacos/v3/client/ai/skills"
	Login          = "LOGIN /nacos/v3/auth/user/login"
	LegacyLogin    = "LOGIN /nacos/v1/auth/login"
)

// Server is a running registry. Routes are named as in "POST /upload", "GET /list" and "GET /".
type Server struct {
	URL string // with the context path

	t    testing.TB
	opts Options

	mu       sync.Mutex
	skills   map[string]*skill
	clock    int64
	token    string
	down     bool
	requests map[string]int
	failures map[string][]int
	hooks    map[string]func()
}

// New starts a server that stops with the test.
func New(t testing.TB, opts Options) *Server {
	opts.Namespace = cmp.Or(opts.Namespace, "public")
	s := &Server{
		t: t, opts: opts, clock: 1_780_000_000_000, skills: map[string]*skill{},
		requests: map[string]int{}, failures: map[string][]int{}, hooks: map[string]func(){},
	}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/nacos"
	return s
}

// Requests counts the requests whose route starts with prefix.
func (s *Server) Requests(prefix string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for route, count := range s.requests {
		if strings.HasPrefix(route, prefix) {
			n += count
		}
	}
	return n
}

// Writes counts the requests that could change a skill.
func (s *Server) Writes() int {
	return s.Requests("POST") + s.Requests("PUT") + s.Requests("DELETE")
}

// Downloads counts the requests for a version's files.
func (s *Server) Downloads() int {
	return s.Requests("GET /version/download") + s.Requests(ClientDownload)
}

// Before runs do once, just before the next request to a route is served.
func (s *Server) Before(route string, do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks[route] = do
}

// Fail answers the next requests to a route with these statuses.
func (s *Server) Fail(route string, statuses ...int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures[route] = statuses
}

// SetDown makes the server drop every connection, or stop doing so.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// ExpireToken ends every login.
func (s *Server) ExpireToken() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = ""
}

// apiError is an error reply.
type apiError struct {
	status, code int
	message      string
}

func (e apiError) Error() string { return e.message }

func invalid(format string, args ...any) error {
	return apiError{http.StatusBadRequest, 20002, fmt.Sprintf(format, args...)}
}

func notFound(what string) error { return apiError{http.StatusNotFound, 20004, "not found: " + what} }

func conflict(message string) error { return apiError{http.StatusConflict, 20005, message} }

func routeOf(r *http.Request) string {
	if rest, ok := strings.CutPrefix(r.URL.Path, "/nacos/v3/admin/ai/skills"); ok {
		return r.Method + " " + cmp.Or(rest, "/")
	}
	if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/login") {
		return "LOGIN " + r.URL.Path
	}
	return r.Method + " " + r.URL.Path
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	route := routeOf(r)
	s.mu.Lock()
	hook := s.hooks[route]
	delete(s.hooks, route)
	s.mu.Unlock()
	if hook != nil {
		hook()
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		panic(http.ErrAbortHandler)
	}
	s.requests[route]++
	if slices.Contains(s.opts.Lacks, route) {
		http.NotFound(w, r)
		return
	}
	data, err := s.answer(route, r)
	if e, ok := errors.AsType[apiError](err); ok {
		w.WriteHeader(e.status)
		data = envelope{e.code, http.StatusText(e.status), e.message}
	}
	if archive, ok := data.([]byte); ok {
		_, _ = w.Write(archive)
		return
	}
	_ = json.NewEncoder(w).Encode(s.omit(data)) // the client may have gone
}

// omit returns a reply without the fields that this server leaves out.
func (s *Server) omit(reply any) (plain any) {
	text, err := json.Marshal(reply)
	if err := errors.Join(err, json.Unmarshal(text, &plain)); err != nil {
		s.t.Error(err)
	}
	var strip func(any)
	strip = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				strip(item)
			}
		case map[string]any:
			for key, item := range value {
				if strip(item); slices.Contains(s.opts.Omits, key) {
					delete(value, key)
				}
			}
		}
	}
	strip(plain)
	return plain
}

type envelope struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data"`
}

func (s *Server) answer(route string, r *http.Request) (any, error) {
	if statuses := s.failures[route]; len(statuses) > 0 {
		s.failures[route] = statuses[1:]
		return nil, apiError{statuses[0], 30000, "failed on purpose"}
	}
	if route == LegacyLogin || route == Login && !s.opts.Older {
		return s.login(r)
	}
	handle := routes[route]
	token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.Header.Get("accessToken"))
	if s.opts.TokenHeader != "" {
		token = strings.TrimPrefix(r.Header.Get(s.opts.TokenHeader), "Bearer ")
	}
	switch {
	case handle == nil:
		return nil, notFound(r.URL.Path)
	case s.opts.Username != "" && (token == "" || token != s.token):
		return nil, apiError{http.StatusForbidden, 10001, "token invalid: " + token}
	case cmp.Or(r.FormValue("namespaceId"), "public") != s.opts.Namespace:
		return nil, apiError{http.StatusForbidden, 10001, "no permission in this namespace"}
	}
	data, err := handle(s, r)
	if _, raw := data.([]byte); raw {
		return data, err
	}
	return envelope{s.opts.Success, "success", data}, err
}

func (s *Server) login(r *http.Request) (any, error) {
	if r.PostFormValue("username") != s.opts.Username || r.PostFormValue("password") != s.opts.Password {
		return nil, apiError{http.StatusForbidden, 10001, "unknown user or wrong password"}
	}
	s.token = cmp.Or(s.token, fmt.Sprint("token-", s.tick()))
	return map[string]any{"accessToken": s.token, "tokenTtl": 18000, "globalAdmin": false, "username": s.opts.Username}, nil
}

func (s *Server) tick() int64 {
	s.clock += 1000
	return s.clock
}
