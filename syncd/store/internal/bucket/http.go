package bucket

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// ParseEndpoint reads a service's address, which is https unless it says otherwise.
func ParseEndpoint(endpoint string) (*url.URL, error) {
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	u, err := url.Parse(strings.TrimRight(endpoint, "/"))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" {
		return nil, errors.New("endpoint must look like host or https://host:port") // not quoted: it may hold a password
	}
	u.Host = strings.ToLower(u.Host)
	return u, nil
}

// CheckKeys refuses a part of a set of keys, which would otherwise fall back to someone else's.
func CheckKeys(id, secret, token string) error {
	if (id == "") != (secret == "") {
		return errors.New("set both access_key_id and secret_access_key, or neither")
	}
	if id == "" && token != "" {
		return errors.New("session_token needs access_key_id and secret_access_key")
	}
	return nil
}

// NewClient returns the client that an API must use. The TLS configuration may be nil.
func NewClient(config *tls.Config) *http.Client {
	// HTTP/2 would keep using a connection on which a request has hung.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Client{
		Transport: watched{&http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			TLSClientConfig:       config,
			Protocols:             &protocols,
			TLSHandshakeTimeout:   time.Minute, // a handshake outlives the call that began it
			ExpectContinueTimeout: time.Second,
			IdleConnTimeout:       90 * time.Second,
			MaxIdleConnsPerHost:   32,
			DisableCompression:    true, // OSS drops the length and the tag of what it compresses
		}},
		// A redirect would carry the session token to another host, and turn a write into a GET that succeeds.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type progressKey struct{}

// watch returns a context that ends once the requests made with it have moved no byte for so long.
func watch(ctx context.Context, patience time.Duration) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(patience, func() {
		cancel(fmt.Errorf("no answer for %v; check the network and endpoint", patience))
	})
	return context.WithValue(ctx, progressKey{}, func() { timer.Reset(patience) }), func() {
		timer.Stop()
		cancel(nil)
	}
}

// watched is a transport that reports its progress to watch.
type watched struct{ http.RoundTripper }

const (
	maxErrorBody = 64 << 10 // the SDKs would read any amount

	// A larger upload asks first, since a server that refuses it midway may hang up before its answer is read.
	maxUnannounced = 128 << 10
)

func (w watched) RoundTrip(req *http.Request) (*http.Response, error) {
	moved, ok := req.Context().Value(progressKey{}).(func())
	if !ok {
		moved = func() {}
	}
	req = req.Clone(req.Context())
	if req.ContentLength == 0 {
		req.Body = nil // or it would be sent in chunks, with no length
	} else {
		req.Body = watchedBody{req.Body, moved}
	}
	if req.ContentLength > maxUnannounced {
		req.Header.Set("Expect", "100-continue")
		req.ProtoMajor, req.ProtoMinor = 1, 1 // the AWS SDK leaves 0.0, for which the transport would not wait
	}
	resp, err := w.RoundTripper.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	resp.Body = watchedBody{resp.Body, moved}
	if resp.StatusCode >= http.StatusMultipleChoices {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxErrorBody)
	}
	return resp, nil
}

type watchedBody struct {
	io.ReadCloser
	moved func()
}

func (b watchedBody) Read(p []byte) (int, error) {
	// A read of a chunked body may wait until p is full, and so hide slow progress.
	n, err := b.ReadCloser.Read(p[:min(len(p), 32<<10)])
	if n > 0 {
		b.moved()
	}
	return n, err
}
