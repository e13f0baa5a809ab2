package proxy

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

// lossyConn loses what is written once its network is gone, as after a laptop's sleep.
type lossyConn struct {
	net.Conn
	gone *atomic.Bool
}

func (c lossyConn) Write(p []byte) (int, error) {
	if c.gone.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestAConnectionThatDiedInSilenceIsGivenUp(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()

	transport := NewTransport(0)
	defer transport.CloseIdleConnections()
	transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	if pings := transport.HTTP2; pings != nil {
		pings.SendPingTimeout, pings.PingTimeout = pings.SendPingTimeout/100, pings.PingTimeout/10
	}
	var gone atomic.Bool
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		gone.Store(false) // a new connection takes the new network
		return lossyConn{conn, &gone}, err
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	ask := func() error {
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, nil)
		res, err := transport.RoundTrip(req)
		if err != nil {
			return err
		}
		return res.Body.Close()
	}
	if err := ask(); err != nil {
		t.Fatal(err)
	}
	gone.Store(true)
	if err := ask(); errors.Is(err, context.DeadlineExceeded) {
		t.Fatal("the request hangs")
	}
	if err := ask(); err != nil {
		t.Fatal("the client's next try:", err)
	}
}
