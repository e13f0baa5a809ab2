package translate

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

const (
	pingInterval = 10 * time.Second
	// After this much silence the pings stop, so that the client's own timeout can end a dead stream.
	patience = 15 * time.Minute
	// How long the end of the upstream's body is awaited, so that its connection can be used again.
	linger = 250 * time.Millisecond
)

// events are server-sent events that wait to be written.
type events struct{ buf []byte }

func (e *events) send(name string, event members) {
	event["type"] = name
	e.buf = fmt.Appendf(e.buf, "event: %s\ndata: %s\n\n", name, encode(event))
}

// A stream carries a reply to the client as it arrives.
type stream struct {
	client *io.PipeWriter

	mu      sync.Mutex // the pings come from a timer
	decoder decoder
	events  events
	pings   *time.Timer
	heard   time.Time
	over    bool
}

func respondStream(req *http.Request, upstream *http.Response, r *reply, d dialect) *http.Response {
	ctx, cancel := context.WithCancel(req.Context())
	body, client := io.Pipe()
	s := &stream{client: client, decoder: decoder{reply: r}, heard: time.Now()}
	r.out = d.stream(&s.events)
	context.AfterFunc(ctx, func() {
		client.CloseWithError(ctx.Err())
		upstream.Body.Close()
	})
	go func() {
		defer cancel()
		s.run(upstream.Body)
		client.CloseWithError(ctx.Err())
	}()
	resp := response(req, http.StatusOK, upstream.Header, "text/event-stream", streamBody{body, cancel})
	resp.Header.Set("Cache-Control", "no-cache")
	return resp
}

type streamBody struct {
	io.Reader
	cancel context.CancelFunc
}

func (b streamBody) Close() error {
	b.cancel()
	return nil
}

func (s *stream) run(upstream io.ReadCloser) {
	s.begin()
	defer s.pings.Stop()
	buf := make([]byte, 4<<10)
	for over := false; !over; {
		n, err := upstream.Read(buf)
		over = s.feed(buf[:n], err)
	}
	defer time.AfterFunc(linger, func() { upstream.Close() }).Stop()
	_, _ = io.CopyN(io.Discard, upstream, int64(len(buf))) // the client has its answer, whatever happens here
}

func (s *stream) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pings = time.AfterFunc(pingInterval, s.ping)
	s.decoder.reply.out.begin(s.decoder.reply)
	s.flush()
}

func (s *stream) feed(data []byte, err error) (over bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.heard) >= patience {
		s.pings.Reset(pingInterval)
	}
	s.heard = time.Now()
	if r := s.decoder.reply; s.decoder.feed(data, err) {
		s.over = true
		if f := s.decoder.failure; f != nil {
			r.out.fail(r, f)
		} else {
			r.out.end(r)
		}
	}
	s.flush()
	return s.over
}

func (s *stream) ping() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.over && time.Since(s.heard) < patience {
		s.decoder.reply.out.ping(s.decoder.reply)
		s.flush()
	}
}

func (s *stream) flush() {
	if len(s.events.buf) == 0 {
		return
	}
	if _, err := s.client.Write(s.events.buf); err != nil {
		s.over = true
	}
	s.events.buf = nil
	s.pings.Reset(pingInterval)
}
