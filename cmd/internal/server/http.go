package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"skillclaw/evolve"
	"skillclaw/fs/skill"
	"skillclaw/platform/web"
)

// listen serves the routes until the function that it returns is called.
func (s *server) listen() (stop func(), _ error) {
	token := s.config.Evolve.ServerToken.Reveal()
	if token == "" && s.config.Evolve.ServerToken != "" {
		return nil, fmt.Errorf("the token is %s, and that variable is not set", s.config.Evolve.ServerToken)
	}
	host := s.host
	if token == "" && !web.IsLoopback(host) {
		if host != "" {
			s.log.Warn("listening on loopback only, since " + host + " needs EVOLVE_SERVER_TOKEN")
		}
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, fmt.Sprint(s.port)))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another --port", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	routes.HandleFunc("GET /status", s.status)
	routes.HandleFunc("POST /trigger", s.trigger)
	routes.Handle("GET /metrics", s.metrics.handler())
	server := &http.Server{Handler: guard(token, routes), ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn)}
	go func() { _ = server.Serve(listener) }() // until it is closed
	s.log.Info("listening", "address", listener.Addr())
	return func() { _ = server.Close() }, nil
}

// guard keeps out whoever may not spend the model's key, or learn the skills' names.
func guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case web.FromPage(r):
			refuse(w, http.StatusForbidden, "this server does not answer web pages")
		case token == "" && !web.FromHere(r):
			refuse(w, http.StatusForbidden, "without EVOLVE_SERVER_TOKEN, this server answers only its own machine, as 127.0.0.1 or localhost")
		case token != "" && r.URL.Path != "/health" && !web.SameKey(web.Credential(r.Header, "Authorization"), token):
			refuse(w, http.StatusUnauthorized, "give the server's token as a bearer token; on a client that is evolve.server_token")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller may have gone
}

func refuse(w http.ResponseWriter, status int, reason string) {
	reply(w, status, map[string]string{"detail": reason})
}

// trigger answers when its cycle is over. That goes on if the caller hangs up.
func (s *server) trigger(w http.ResponseWriter, r *http.Request) {
	cycle := s.want()
	select {
	case <-cycle.done:
		reply(w, http.StatusOK, cycle.report)
	case <-r.Context().Done():
	}
}

type registered struct {
	ID      string `json:"skill_id"`
	Version int    `json:"version"`
}

func (s *server) status(w http.ResponseWriter, r *http.Request) {
	overview, err := evolve.Open(s.library).Overview(r.Context(), 0)
	library, libraryErr := s.library.Snapshot(r.Context())
	if err = cmp.Or(err, libraryErr); err != nil {
		refuse(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	skills := map[string]registered{}
	for _, one := range library.Skills {
		skills[one.Name] = registered{skill.ID(one.Name), one.Version}
	}
	reply(w, http.StatusOK, struct {
		Running    bool                  `json:"running"`
		Pending    int                   `json:"pending_sessions"`
		Open       int                   `json:"open_proposals"`
		Failing    int                   `json:"failing"`
		Registered int                   `json:"registered_skills"`
		Skills     map[string]registered `json:"skills"`
	}{true, overview.Waiting, len(overview.Open), overview.Failing, len(skills), skills})
}
