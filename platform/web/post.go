package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Post tells a server's route that there is something to do, with a bearer token if there is one, and returns its answer.
// It tries three times, each for up to timeout.
func Post(ctx context.Context, server, route, token string, timeout time.Duration) ([]byte, error) {
	return ask(ctx, http.MethodPost, 3, server, route, token, timeout)
}

// Get is Post for a route that only tells something. It tries once.
func Get(ctx context.Context, server, route, token string, timeout time.Duration) ([]byte, error) {
	return ask(ctx, http.MethodGet, 1, server, route, token, timeout)
}

func ask(ctx context.Context, method string, tries int, server, route, token string, timeout time.Duration) (answer []byte, err error) {
	address, err := url.JoinPath(strings.TrimSuffix(server, route), route)
	if err != nil || !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
		return nil, errors.New("its address must start with http:// or https://")
	}
	for try := range tries {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Duration(try) * time.Second):
		}
		if answer, err = send(ctx, method, address, token, timeout); err == nil {
			break
		}
	}
	return answer, err
}

func send(ctx context.Context, method, address, token string, timeout time.Duration) ([]byte, error) {
	const largestAnswer = 16 << 20
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s answered %s", req.URL.Redacted(), reply.Status)
	}
	return io.ReadAll(io.LimitReader(reply.Body, largestAnswer))
}
