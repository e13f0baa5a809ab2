package proxy

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// NewTransport returns the way to upstreams. It waits for a reply to start as long as the client does, or up to a limit that is not 0.
func NewTransport(limit time.Duration) *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.DisableCompression, t.MaxIdleConnsPerHost, t.ResponseHeaderTimeout = true, t.MaxIdleConns, limit
	// Every request shares one HTTP/2 connection, so after a sleep or a change of network even retries would hang on it.
	t.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: 15 * time.Second}
	dial := t.DialContext
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return wideConn{conn}, nil
	}
	return t
}

// wideConn sends a long request in a few writes. In net/http's 32 KB ones, it wakes a local model's server for each.
type wideConn struct{ net.Conn }

type wideBuffer [256 << 10]byte

var wideBuffers = sync.Pool{New: func() any { return new(wideBuffer) }}

func (c wideConn) ReadFrom(r io.Reader) (int64, error) {
	b := wideBuffers.Get().(*wideBuffer)
	defer wideBuffers.Put(b)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, r, b[:])
}
