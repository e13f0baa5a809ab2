//go:build linux || darwin

package mount

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// pathBatch gathers paths, and hands them on together a little later.
type pathBatch struct {
	delay  time.Duration
	handle func(paths []string)
	quiet  bool // wait for a pause, rather than for the delay since the first path

	mu    sync.Mutex
	paths map[string]struct{}
	timer *time.Timer
}

func (b *pathBatch) add(p string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.paths == nil {
		b.paths, b.timer = map[string]struct{}{}, time.AfterFunc(b.delay, b.flush)
	} else if b.quiet {
		b.timer.Reset(b.delay)
	}
	b.paths[p] = struct{}{}
}

func (b *pathBatch) flush() {
	b.mu.Lock()
	paths := slices.Sorted(maps.Keys(b.paths))
	b.paths = nil
	b.mu.Unlock()
	if len(paths) > 0 {
		b.handle(paths)
	}
}
