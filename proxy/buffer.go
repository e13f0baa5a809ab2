package proxy

import (
	"bytes"
	"sync"
	"sync/atomic"
)

// Buffers are reused because each collection walks the whole library, and a request's worth of garbage would soon bring one on.
var (
	buffers = sync.Pool{New: func() any { return new(buffer) }}
	chunks  = &chunkPool{sync.Pool{New: func() any { return new(chunk) }}}
)

const largestReused = 4 << 20

// buffer goes back to its pool when the last of its holders drops it.
type buffer struct {
	bytes.Buffer
	holders atomic.Int32
}

// hold returns the function that drops it, to be called once.
func (b *buffer) hold() (drop func()) {
	b.holders.Add(1)
	return func() {
		if b.holders.Add(-1) == 0 && b.Cap() <= largestReused {
			b.Reset()
			buffers.Put(b)
		}
	}
}

// chunk is what a reply is copied through. Each open stream has one, and its events are small.
type chunk [4 << 10]byte

type chunkPool struct{ pool sync.Pool }

func (p *chunkPool) Get() []byte  { return p.pool.Get().(*chunk)[:] }
func (p *chunkPool) Put(b []byte) { p.pool.Put((*chunk)(b)) }
