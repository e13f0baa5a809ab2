package proxy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"skillclaw/proxy/wire"
)

// body is a request's, read so that its model can be seen and it can be recorded.
type body struct {
	buffer     *buffer
	decoded    []byte
	unreadable error       // why decoded is not all of it
	parts      net.Buffers // what is sent
	plain      bool        // parts have lost the client's content encoding
	tail       io.Reader   // follows them, if the body is too large to hold
	modelAt    gjson.Result

	mu      sync.Mutex // the transport sends on a goroutine of its own
	drop    func()
	readers []*reader
}

func readBody(r *http.Request) (*body, error) {
	b := &body{buffer: buffers.Get().(*buffer)}
	b.drop = b.buffer.hold()
	b.buffer.Grow(int(min(max(r.ContentLength, 0), wire.MaxBody)) + bytes.MinRead)
	if _, err := b.buffer.ReadFrom(io.LimitReader(r.Body, wire.MaxBody+1)); err != nil {
		b.drop()
		return nil, err
	}
	raw := b.buffer.Bytes()
	b.parts = net.Buffers{raw}
	b.decoded, b.unreadable = wire.Decode(r.Header.Get("Content-Encoding"), raw)
	if b.unreadable != nil {
		b.decoded = nil
	}
	if len(raw) > wire.MaxBody {
		b.tail, b.unreadable = r.Body, wire.ErrTooLarge
	}
	return b, nil
}

// mentions reports whether a name is anywhere in the body, which is much quicker to tell than where.
func (b *body) mentions(name string) bool { return bytes.Contains(b.decoded, []byte(name)) }

func (b *body) model() string {
	b.modelAt = gjson.GetBytes(b.decoded, "model")
	return b.modelAt.Str
}

// decode has the body sent without its content encoding.
func (b *body) decode() {
	if b.decoded != nil {
		b.parts, b.plain = net.Buffers{b.decoded}, true
	}
}

// ownFields are for SkillClaw, and a strict server refuses them.
var ownFields = []string{"session_id", "session_done", "turn_type"}

// setModel replaces the model that was last looked at, and no other byte unless the client has added ownFields.
func (b *body) setModel(name string) (err error) {
	data, at := b.decoded, b.modelAt
	if b.tail == nil && slices.ContainsFunc(ownFields, func(field string) bool { return b.mentions(field + `"`) }) {
		for _, field := range ownFields {
			if data, err = sjson.DeleteBytes(data, field); err != nil {
				return err
			}
		}
		at = gjson.GetBytes(data, "model")
	}
	quoted, err := json.Marshal(name)
	b.parts, b.plain = net.Buffers{data[:at.Index], quoted, data[at.Index+len(at.Raw):]}, true
	return err
}

// attach makes b the body of a request. A nil b leaves it as it is.
func (b *body) attach(out *http.Request) {
	if b == nil {
		return
	}
	if b.plain {
		out.Header.Del("Content-Encoding")
	}
	size := int64(0)
	for _, part := range b.parts {
		size += int64(len(part))
	}
	if out.Body, _ = b.open(); b.tail != nil { // it fails only after release
		out.Body = io.NopCloser(io.MultiReader(out.Body, b.tail))
		if out.ContentLength > 0 {
			out.ContentLength += size - int64(b.buffer.Len())
		}
		return
	}
	if out.ContentLength, out.TransferEncoding, out.GetBody = size, nil, b.open; size == 0 {
		out.Body = http.NoBody
	}
}

// open returns a reader of what is sent. The transport asks for another if a connection proves dead.
func (b *body) open() (io.ReadCloser, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.buffer == nil {
		return nil, http.ErrBodyReadAfterClose
	}
	r := &reader{parts: slices.Clone(b.parts), drop: b.buffer.hold()}
	b.readers = append(b.readers, r)
	return r, nil
}

// release lets the memory go as soon as the transport and the recorder have done with it.
func (b *body) release() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.buffer != nil {
		b.drop()
		b.buffer, b.decoded, b.parts, b.drop = nil, nil, nil, nil
	}
}

// finish is release, when nothing more is to be sent.
func (b *body) finish() {
	b.release()
	for _, r := range b.readers {
		_ = r.Close()
	}
}

// reader holds a buffer until it has read it, or is closed.
type reader struct {
	mu    sync.Mutex
	parts net.Buffers
	drop  func()
	err   error
}

func (r *reader) Read(p []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		if n, _ = r.parts.Read(p); len(r.parts) == 0 { // its only error is the end
			r.end(io.EOF)
		}
	}
	return n, r.err
}

func (r *reader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end(http.ErrBodyReadAfterClose)
	return nil
}

func (r *reader) end(err error) {
	if r.drop != nil {
		r.drop()
	}
	r.parts, r.drop, r.err = nil, nil, cmp.Or(r.err, err)
}
