package nacos

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync"
	"time"

	"skillclaw/fs/skill"
)

const (
	callTimeout     = 20 * time.Second
	transferTimeout = 2 * time.Minute
	maxReply        = 16 << 20
	maxDownload     = skill.MaxSize + 4<<20 // the largest skill, and its zip's directory
	tries           = 3
	firstBackoff    = 200 * time.Millisecond

	formType = "application/x-www-form-urlencoded"
)

// client makes authenticated requests. Any goroutine may use it.
type client struct {
	opts Options
	http *http.Client

	mu      sync.Mutex
	token   string
	renewAt time.Time // zero if the token's life is not known
}

func newClient(opts Options) *client {
	// A redirect would carry the token, or a login's form, to wherever it points.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{opts: opts, token: opts.AccessToken, http: &http.Client{CheckRedirect: stay}}
}

type request struct {
	method, path string
	query        url.Values
	contentType  string
	body         []byte
	transfer     bool // it carries a skill, one way or the other
	safe         bool // repeating it does no harm
}

func (r request) route() string { return r.method + " " + r.path }

// do sends a request, and again with a new token if the token is refused.
func (c *client) do(ctx context.Context, req request) ([]byte, error) {
	token, err := c.authorize(ctx, "")
	if err != nil {
		return nil, err
	}
	reply, err := c.retry(ctx, req, token)
	if c.opts.Username == "" || !refused(err, http.StatusUnauthorized, http.StatusForbidden) {
		return reply, err
	}
	if token, err = c.authorize(ctx, token); err != nil {
		return nil, err
	}
	return c.retry(ctx, req, token)
}

// authorize returns a token other than stale, if need be by logging in.
func (c *client) authorize(ctx context.Context, stale string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	expired := !c.renewAt.IsZero() && time.Now().After(c.renewAt)
	if c.opts.Username == "" || c.token != stale && !expired {
		return c.token, nil
	}
	form := url.Values{"username": {c.opts.Username}, "password": {c.opts.Password}}
	req := request{method: http.MethodPost, path: "/v3/auth/user/login", contentType: formType, body: []byte(form.Encode()), safe: true}
	reply, err := c.retry(ctx, req, "")
	if first := err; errors.As(err, new(*refusal)) {
		// Any refusal may mean that the route is unknown, since a server can guard those too.
		req.path = "/v1/auth/login"
		if reply, err = c.retry(ctx, req, ""); lacksRoute(err) {
			err = first
		}
	}
	if err != nil {
		// Not wrapped: a refused login is not a refusal of the request that needed it.
		return "", fmt.Errorf("log in as %s: %s", c.opts.Username, err.Error())
	}
	type grant struct {
		Token string `json:"accessToken"`
		Life  int32  `json:"tokenTtl"` // in seconds
	}
	var login struct {
		grant
		Data grant `json:"data"`
	}
	err = json.Unmarshal(reply, &login)
	granted := cmp.Or(login.grant, login.Data)
	if err != nil || granted.Token == "" {
		return "", fmt.Errorf("log in as %s: the reply from %s to %s has no token", c.opts.Username, c.opts.Server, req.route())
	}
	c.token, c.renewAt = granted.Token, time.Time{}
	if granted.Life > 0 {
		c.renewAt = time.Now().Add(time.Duration(granted.Life) * time.Second / 10 * 9)
	}
	return c.token, nil
}

// retry sends a safe request until it is answered, and any other once.
func (c *client) retry(ctx context.Context, req request, token string) ([]byte, error) {
	for try, wait := 1, firstBackoff; ; try, wait = try+1, wait*2 {
		reply, err := c.send(ctx, req, token)
		if !req.safe || try == tries || !mayPass(err) {
			return reply, err
		}
		select {
		case <-time.After(wait/2 + rand.N(wait)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// mayPass reports whether a prompt second try might do better. After a timeout it would not be prompt.
func mayPass(err error) bool {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status >= 500 && r.status != http.StatusNotImplemented || r.status == http.StatusTooManyRequests
	}
	return err != nil && !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, skill.ErrTooLarge)
}

func (c *client) send(ctx context.Context, req request, token string) ([]byte, error) {
	timeout, limit := callTimeout, int64(maxReply)
	if req.transfer {
		timeout, limit = transferTimeout, maxDownload
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, req.method, c.opts.Server+req.path, bytes.NewReader(req.body))
	if err != nil {
		return nil, err
	}
	r.URL.RawQuery = req.query.Encode()
	if req.contentType != "" {
		r.Header.Set("Content-Type", req.contentType)
	}
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
		r.Header["accessToken"] = []string{token} // some servers read only this, spelled so
	}
	resp, err := c.http.Do(r)
	if err != nil {
		return nil, fmt.Errorf("can't reach Nacos at %s (%s): %w", c.opts.Server, req.route(), cmp.Or(errors.Unwrap(err), err))
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("read from Nacos at %s (%s): %w", c.opts.Server, req.route(), err)
	case resp.StatusCode/100 == 3:
		return nil, &refusal{req.route(), resp.StatusCode, 0, "a redirect, which is not followed; set sharing.nacos_server to the final address"}
	case resp.StatusCode != http.StatusOK:
		return nil, c.refusal(req, resp.StatusCode, reply, token)
	case int64(len(reply)) > limit:
		return nil, fmt.Errorf("the reply from Nacos to %s is too long: %w", req.route(), skill.ErrTooLarge)
	}
	return reply, nil
}
