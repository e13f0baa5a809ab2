package proxy

import (
	"errors"
	"io"
	"net/http"

	"skillclaw/proxy/capture"
)

// tap shows a reply to the recorder just before the client gets it.
type tap struct {
	io.ReadCloser
	exchange *capture.Exchange // nil if it is not recorded, or is over
	encoding string
}

func (t *tap) attach(res *http.Response) {
	if t.exchange != nil && res.StatusCode/100 == 2 {
		t.ReadCloser, t.encoding, res.Body = res.Body, res.Header.Get("Content-Encoding"), t
	}
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	if n > 0 && t.exchange != nil {
		t.exchange.Write(t.encoding, p[:n])
	}
	if err != nil {
		t.end(!errors.Is(err, io.EOF))
	}
	return n, err
}

func (t *tap) end(cut bool) {
	if t.exchange != nil {
		t.exchange.End(cut)
		t.exchange = nil
	}
}
