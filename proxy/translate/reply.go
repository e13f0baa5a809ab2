package translate

import (
	"bytes"
	"crypto/rand"
	"hash/maphash"
)

// A reply is the upstream's answer as blocks. A chat server may grow several at once, but clients expect one after
// the other, so the first that is unfinished is written as it grows and the rest wait.
type reply struct {
	id, model string
	tools     map[string]tool
	usedIDs   []uint64 // hashes of the conversation's call ids
	out       writer   // nil if the client wants the reply whole

	written []*block
	waiting []*block // the first may be partly written
	calls   []*block
	size    int // roughly the bytes that all these hold

	answered     bool // some chunk had a choice
	finish       string
	stopSequence string
	usage        usage
}

// The reasons to finish that are not a natural end.
const (
	finishLength   = "length"
	finishFiltered = "content_filter"
)

// usage counts tokens. The input includes what was read from a cache or written to it.
type usage struct{ input, cacheRead, cacheWrite, output, reasoning int }

// A writer streams a reply in the client's protocol. Blocks are opened, grown and closed one at a time.
type writer interface {
	begin(r *reply)
	ping(r *reply)
	open(r *reply, b *block)
	grow(r *reply, b *block, text string)
	close(r *reply, b *block)
	end(r *reply)
	fail(r *reply, f *failure)
}

type blockKind int

const (
	textBlock blockKind = iota
	thinkingBlock
	callBlock
)

type block struct {
	kind    blockKind
	text    []byte // or a call's arguments
	thought thought
	call    call

	visible        bool // the text is more than white space
	opened, closed bool
	index          int  // among those written
	sent           int  // bytes of the text
	cut            bool // the end of the reply closed it
}

const blockCost = 1 << 10

func newReply(p *prompt) *reply {
	r := &reply{id: rand.Text(), model: p.model, tools: p.tools.byAlias, usage: usage{input: p.tokens()}}
	for _, t := range p.turns {
		for _, c := range t.calls {
			r.usedIDs = append(r.usedIDs, maphash.String(seed, c.ID))
		}
	}
	return r
}

func (r *reply) add(kind blockKind) *block {
	b := &block{kind: kind}
	r.waiting = append(r.waiting, b)
	r.size += blockCost
	return b
}

// tail returns the block to which text or reasoning is added.
func (r *reply) tail(kind blockKind) *block {
	if n := len(r.waiting); n > 0 && r.waiting[n-1].kind == kind {
		return r.waiting[n-1]
	}
	return r.add(kind)
}

func (r *reply) write(b *block, text string) {
	b.text = append(b.text, text...)
	b.visible = b.visible || len(bytes.TrimSpace(b.text[len(b.text)-len(text):])) > 0
	r.size += len(text)
}

// advance writes what can be written. At the end, that is everything.
func (r *reply) advance(end bool) {
	for len(r.waiting) > 0 {
		b := r.waiting[0]
		followed := len(r.waiting) > 1
		done := end || followed && (b.kind != callBlock || b.call.whole() && b.call.name != "")
		if !b.opened && b.worthOpening(done) {
			r.open(b)
		}
		if b.opened && b.sent < len(b.text) && r.out != nil {
			r.out.grow(r, b, string(b.text[b.sent:]))
			b.sent = len(b.text)
		}
		if !done {
			return
		}
		b.closed, b.cut = true, !followed
		if b.opened && r.out != nil {
			r.out.close(r, b)
		}
		r.waiting = r.waiting[1:]
	}
}

func (b *block) worthOpening(done bool) bool {
	switch b.kind {
	case thinkingBlock:
		return len(b.text) > 0 || done
	case callBlock: // by the time of its arguments, its id and name are settled
		return b.call.name != "" && (b.visible || done)
	}
	return b.visible // servers put blank lines around calls, and Anthropic refuses a block of them
}

func (r *reply) open(b *block) {
	b.opened, b.index = true, len(r.written)
	r.written = append(r.written, b)
	if b.kind == callBlock {
		r.identify(&b.call)
	}
	if r.out != nil {
		r.out.open(r, b)
	}
}

// end closes every block.
func (r *reply) end() *failure {
	for _, b := range r.calls {
		if b.call.name == "" {
			return broken("called a tool without naming it")
		}
	}
	r.advance(true)
	if r.usage.output == 0 {
		for _, b := range r.written {
			r.usage.output += textTokens(string(b.text))
		}
	}
	return nil
}
