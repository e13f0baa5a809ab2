package nacos_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"skillclaw/syncd/mirror/nacos"
	fake "skillclaw/test/fake/nacos"
)

func TestALoginIsSharedAndRenewed(t *testing.T) {
	bothServers(t, func(t *testing.T, older bool) {
		tm := newTeam(t, fake.Options{Username: "ann", Password: "p&ss", Namespace: "team", Older: older})
		ann := tm.join(nacos.Options{Username: "ann", Password: "p&ss", Namespace: "team"})
		for _, name := range []string{"a", "b", "c"} {
			ann.save(name, steps(name))
		}
		tm.Before("POST /upload", tm.ExpireToken)
		checked := make(chan error)
		go func() { checked <- ann.Check(t.Context()) }()
		tm.settle()
		check(t, <-checked)
		ann.wantProblems()
		tm.WantVersions("c", "0.0.1 online")
		if logins := tm.Requests("LOGIN /nacos/v3"); logins != 2 {
			t.Errorf("%d logins", logins)
		}
	})
}

func TestBadCredentialsAreNamedButNotShown(t *testing.T) {
	tm := newTeam(t, fake.Options{Username: "ann", Password: "right"})
	for want, opts := range map[string]nacos.Options{
		"log in as ann":              {Username: "ann", Password: "hunter2"},
		"sharing.nacos_access_token": {AccessToken: "hunter2"},
		"sharing.nacos_username":     {},
	} {
		err := tm.join(opts).Check(t.Context())
		if wantError(t, err, want); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error shows the secret: %v", err)
		}
	}
}

func TestOnlyReadsAreRetried(t *testing.T) {
	tm := newTeam(t, fake.Options{})
	ann := tm.join(nacos.Options{})
	ann.save("pdf", steps("pdf"))
	tm.Fail("GET /list", http.StatusServiceUnavailable, http.StatusTooManyRequests)
	tm.Fail("POST /upload", http.StatusBadGateway)
	_, err := ann.try()
	wantError(t, err, "502")
	if lists, uploads := tm.Requests("GET /list"), tm.Requests("POST /upload"); lists != 3 || uploads != 1 {
		t.Errorf("%d listings and %d uploads", lists, uploads)
	}
}

func checkAgainst(ctx context.Context, t *testing.T, opts nacos.Options, handler http.HandlerFunc) error {
	server := httptest.NewServer(handler)
	defer server.Close()
	opts.Server = server.URL
	m, err := nacos.New(opts, nil, "")
	check(t, err)
	return m.Check(ctx)
}

func TestCredentialsGoOnlyToTheServerAndNeverInAURL(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for _, opts := range []nacos.Options{{AccessToken: "hunter2"}, {Username: "ann", Password: "hunter2"}} {
		wantError(t, checkAgainst(t.Context(), t, opts, func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.String(), "hunter2") {
				t.Errorf("asked for %s", r.URL)
			}
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		}), "redirect")
	}
}

func TestAnotherKindOfServerIsNotAnEmptyRegistry(t *testing.T) {
	for _, reply := range []string{"<html>", "{}", `{"code":0,"data":{}}`} {
		wantError(t, checkAgainst(t.Context(), t, nacos.Options{}, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, reply)
		}), "ends in /nacos")
	}
	wantError(t, checkAgainst(t.Context(), t, nacos.Options{}, http.NotFound), "ends in /nacos")
}

func TestAServerThatHangsIsGivenUpOn(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	wantError(t, checkAgainst(ctx, t, nacos.Options{}, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), "can't reach Nacos")
}

func TestNewRefusesABadAddressWithoutShowingIt(t *testing.T) {
	for _, server := range []string{"", "host:8848", "ftp://host", "http://ann:hunter2@host", "http://host/?accessToken=hunter2"} {
		_, err := nacos.New(nacos.Options{Server: server}, nil, "")
		if wantError(t, err, "sharing.nacos_server"); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error shows the secret: %v", err)
		}
	}
}
