package translate

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"skillclaw/proxy/wire"
)

// maxReply bounds one event, and all that a reply holds. It is some four million tokens.
const maxReply = 16 << 20

// A decoder reads an answer into a reply. It tells JSON from events by the first byte, as servers mislabel both.
type decoder struct {
	reply         *reply
	started, json bool
	body          []byte
	events        wire.Events
	done          bool
	failure       *failure
}

// readFrom reads a whole answer into a reply that is not streamed.
func (r *reply) readFrom(body io.Reader) *failure {
	d := decoder{reply: r}
	buf := make([]byte, 16<<10)
	for {
		n, err := body.Read(buf)
		if d.feed(buf[:n], err) {
			return d.failure
		}
	}
}

// feed takes what a Read returned, and reports whether the reply has ended or failed.
func (d *decoder) feed(data []byte, err error) (over bool) {
	if !d.started {
		data = bytes.TrimLeft(data, " \t\r\n") // which servers send to keep the connection
		d.started, d.json = len(data) > 0, startsObject(data)
	}
	if d.json {
		d.body = append(d.body, data...)
	} else {
		d.events.Feed(data, d.event)
	}
	switch {
	case d.done || d.failure != nil:
	case max(len(d.body), d.events.Held()) > maxReply:
		d.failure = tooLarge()
	case err == nil:
		return false
	default:
		d.endOfBody(err)
	}
	if d.failure == nil && !d.reply.answered {
		d.failure = broken("sent no completion")
	}
	if d.failure == nil {
		d.failure = d.reply.end()
	}
	return true
}

func tooLarge() *failure { return broken("sent more than %d MiB", maxReply>>20) }

// endOfBody accepts a stream without [DONE] only if it gave a reason to finish.
func (d *decoder) endOfBody(err error) {
	if d.json && json.Valid(d.body) {
		d.event(d.body)
		return
	}
	d.events.End(func(data []byte) {
		if string(data) == "[DONE]" || isObject(data) {
			d.event(data)
		}
	})
	switch {
	case d.done || d.failure != nil || d.reply.finish != "":
	case errors.Is(err, io.EOF):
		d.failure = broken("ended its answer before it was complete")
	default:
		d.failure = broken("broke off its answer: %v", err)
	}
}

func (d *decoder) event(data []byte) {
	switch data = bytes.TrimSpace(data); {
	case d.done || d.failure != nil || len(data) == 0:
	case string(data) == "[DONE]":
		d.done = true
	case !isObject(data):
		d.failure = broken("sent an event that is not JSON: %.200q", data)
	default:
		d.failure = d.reply.take(data, d.json)
	}
}
