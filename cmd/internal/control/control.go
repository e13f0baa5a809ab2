// Package control is how commands talk to the daemon: one JSON request and one reply for each connection.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// Method is a call that the daemon answers. Both sides share the value, so they agree on its types.
type Method[In, Out any] string

// None is the input or output of a method that has none.
type None struct{}

type request struct {
	Method string
	Input  json.RawMessage
}

type reply struct {
	Output json.RawMessage
	Error  string
}

// Dialer connects to a daemon.
type Dialer func() (net.Conn, error)

// Alive reports whether there is a daemon. A connection alone may be to one that is dying.
func (dial Dialer) Alive() bool {
	conn, err := dial()
	if err != nil {
		return false
	}
	defer conn.Close()
	err = awaitGreeting(conn, 2*time.Second)
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

// awaitGreeting reads the byte with which a daemon answers at once, however long a call will take.
func awaitGreeting(conn net.Conn, limit time.Duration) error {
	_ = conn.SetReadDeadline(time.Now().Add(limit))
	_, err := conn.Read(make([]byte, 1))
	_ = conn.SetReadDeadline(time.Time{})
	return err
}

// Call makes the call. Ending ctx ends it in the daemon too.
func (m Method[In, Out]) Call(ctx context.Context, dial Dialer, in In) (out Out, err error) {
	input, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	conn, err := dial()
	if err != nil {
		return out, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if errors.Is(awaitGreeting(conn, 10*time.Second), os.ErrDeadlineExceeded) {
		return out, errors.New("the daemon does not answer; if it was suspended, resume it with `kill -CONT`")
	}
	var r reply
	if err = json.NewEncoder(conn).Encode(request{string(m), input}); err == nil {
		err = json.NewDecoder(conn).Decode(&r)
	}
	switch {
	case ctx.Err() != nil:
		return out, ctx.Err()
	case err != nil:
		return out, fmt.Errorf("the daemon did not answer (%w); see `skillclaw logs`", err)
	case r.Error != "":
		return out, errors.New(r.Error)
	}
	return out, json.Unmarshal(r.Output, &out)
}

// Server holds a daemon's handlers.
type Server map[string]func(context.Context, json.RawMessage) (any, error)

// Handle makes fn the answer to the method.
func (m Method[In, Out]) Handle(s Server, fn func(context.Context, In) (Out, error)) {
	s[string(m)] = func(ctx context.Context, input json.RawMessage) (any, error) {
		var in In
		if err := json.Unmarshal(input, &in); err != nil {
			return nil, err
		}
		return fn(ctx, in)
	}
}

// Answer serves one connection and closes it.
func (s Server) Answer(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	var req request
	if _, err := conn.Write([]byte{'\n'}); err != nil || json.NewDecoder(conn).Decode(&req) != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, conn) // until the caller hangs up
		cancel()
	}()
	var r reply
	var err error
	if r.Output, err = s.call(ctx, req); err != nil {
		r.Error = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(r)
}

func (s Server) call(ctx context.Context, req request) (json.RawMessage, error) {
	handle := s[req.Method]
	if handle == nil {
		return nil, errors.New("the running daemon is older than this command; run `skillclaw stop` and start it again")
	}
	out, err := handle(ctx, req.Input)
	if err != nil {
		return nil, err
	}
	return json.Marshal(out)
}
