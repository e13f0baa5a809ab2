package translate

import (
	"crypto/rand"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A call is a tool call that arrives in pieces.
type call struct {
	// As the upstream has them; any may be missing.
	index            int64
	upstreamID, name string

	// For the client, once the block is open.
	id   string
	tool tool

	// How far the arguments have come.
	started, object bool
	depth           int
	quoted, escaped bool
}

// whole reports whether the arguments are an object that has ended.
func (c *call) whole() bool { return c.object && c.depth <= 0 }

// scan follows the arguments' brackets, and returns the piece without white space that is outside them.
func (c *call) scan(piece string) string {
	if !c.started || c.whole() {
		piece = strings.TrimLeft(piece, " \t\r\n")
	}
	if !c.started && piece != "" {
		c.started, c.object = true, piece[0] == '{'
	}
	for i := 0; c.object && i < len(piece); i++ {
		switch b := piece[i]; {
		case c.escaped:
			c.escaped = false
		case c.quoted:
			c.escaped, c.quoted = b == '\\', b != '"'
		case b == '"':
			c.quoted = true
		case b == '{':
			c.depth++
		case b == '}':
			c.depth--
		}
	}
	if c.whole() {
		return strings.TrimRight(piece, " \t\r\n")
	}
	return piece
}

// A piece is one element of a chunk's tool_calls.
type piece struct {
	index               int64 // -1 if there is none
	id, name, arguments string
}

func readPiece(element gjson.Result) piece {
	o := objectOf(element)
	f := objectOf(o["function"])
	p := piece{index: -1, id: o.own("id"), name: f.own("name"), arguments: f["arguments"].String()}
	if o.has("index") {
		p.index = o["index"].Int()
	}
	return p
}

// addPiece adds to the call that the piece continues. In an unstreamed message, each is a call of its own.
func (r *reply) addPiece(p piece, streamed bool) *failure {
	if p.id+p.name == "" && p.arguments == "" {
		return nil
	}
	var b *block
	if streamed {
		b = r.continued(p)
	}
	if b == nil {
		b = r.add(callBlock)
		b.call.index = p.index
		r.calls = append(r.calls, b)
	}
	c := &b.call
	if c.upstreamID == "" {
		c.upstreamID = p.id
		r.size += len(p.id)
	}
	if !b.opened && p.name != c.name {
		c.name += p.name
		r.size += len(p.name)
	}
	if c.whole() && p.arguments == string(b.text) { // some servers end by repeating the call
		return nil
	}
	arguments := c.scan(p.arguments)
	if b.closed && arguments != "" {
		return broken("added to the arguments of a finished tool call")
	}
	r.write(b, arguments)
	return nil
}

// continued returns the call that a piece belongs to, or nil if it starts one. Servers omit and repeat indexes, ids
// and names, and some give each piece a new id, so no one field decides.
func (r *reply) continued(p piece) *block {
	b := r.nearest(p)
	if b == nil || p.name == "" || b.call.name == "" {
		return b
	}
	var same bool
	switch c := &b.call; {
	case p.id != "" && c.upstreamID != "" && p.id != c.upstreamID:
	case p.name != c.name: // it may be the rest of the name
		_, known := r.tools[c.name]
		_, completed := r.tools[c.name+p.name]
		same = !c.started && !known && completed
	case c.whole(): // it may be an echo
		same = p.id != "" && (p.arguments == "" || p.arguments == string(b.text))
	default:
		same = true
	}
	if !same {
		return nil
	}
	return b
}

// nearest returns, of the calls at a piece's index, the last with its id, or else the last.
func (r *reply) nearest(p piece) (last *block) {
	for _, b := range slices.Backward(r.calls) {
		switch c := &b.call; {
		case p.index >= 0 && c.index >= 0 && p.index != c.index:
		case p.id != "" && p.id == c.upstreamID:
			return b
		case last == nil:
			last = b
		}
	}
	return last
}

// identify settles what the client is told of a call. Agents pair results by id, so one that is missing or was
// used before is replaced.
func (r *reply) identify(c *call) {
	c.id = c.upstreamID
	if c.id == "" || slices.Contains(r.usedIDs, maphash.String(seed, c.id)) {
		c.id = "call_" + rand.Text()
	}
	r.usedIDs = append(r.usedIDs, maphash.String(seed, c.id))
	t, known := r.tools[c.name]
	if !known {
		t = tool{name: c.name}
	}
	c.tool = t
}
