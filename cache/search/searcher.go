package search

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"skillclaw/fs/skill"
)

// Library is where a Searcher gets its skills. It is called by one goroutine at a time.
type Library interface {
	// Docs returns the skills and their contents. With ifChanged it may return nil for both, if nothing has changed since the last call.
	Docs(ctx context.Context, ifChanged bool) ([]Doc, skill.Blobs, error)
	// Private reports whether one of the skills that Docs last returned must not be sent to a model.
	Private(ctx context.Context, name string) (bool, error)
}

const (
	// idleAfter is how long the index stays in memory unused.
	idleAfter = time.Minute
	// saveAfter is how many skills may be read before that is slower than writing the index to disk.
	saveAfter = 200
)

// Searcher searches a library that changes. It holds nothing until it is asked, and is safe for concurrent use.
type Searcher struct {
	library Library
	dir     string
	log     *slog.Logger

	ctx   context.Context // of the work that outlives a search
	stop  context.CancelFunc
	tasks sync.WaitGroup

	turn      chan struct{} // a lock on what follows, for which a caller can stop waiting
	index     *Index        // nil while idle
	current   bool          // the index has all of the library's last answer
	unsaved   int
	embedding *embedding // the latest; nil while idle
	idle      *time.Timer
}

// New returns a Searcher that keeps its files in dir. Whoever purges a skill must remove dir afterwards.
func New(library Library, dir string, log *slog.Logger) *Searcher {
	s := &Searcher{library: library, dir: dir, log: log, turn: make(chan struct{}, 1)}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.idle = time.AfterFunc(idleAfter, func() {
		s.drop()
		debug.FreeOSMemory() // an idle process would not collect it for minutes
	})
	s.idle.Stop()
	return s
}

// Search ranks the library by words. If ctx ends first, the index is still built for the next search.
func (s *Searcher) Search(ctx context.Context, query string, limit int) ([]Hit, error) {
	return withIndex(ctx, s, func(x *Index) ([]Hit, error) { return x.Search(query, limit) })
}

// Prepare brings the index up to date, so that a search that is in a hurry finds it ready or saved.
func (s *Searcher) Prepare(ctx context.Context) error {
	_, err := withIndex(ctx, s, func(x *Index) (*Index, error) { return x, nil })
	return err
}

// withIndex calls fn, in turn, with an index that is up to date.
func withIndex[T any](ctx context.Context, s *Searcher, fn func(*Index) (T, error)) (zero T, _ error) {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return zero, ctx.Err()
	}
	var out T
	done := make(chan error, 1)
	go func() {
		defer func() { <-s.turn }()
		defer s.idle.Reset(idleAfter)
		err := s.refresh()
		if err == nil {
			out, err = fn(s.index)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return out, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

func (s *Searcher) refresh() error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	// The folder is made before the library is read, and never after. So if a purge
	// comes in between and removes it, what was read can't be saved.
	if os.Mkdir(s.dir, 0o700) == nil && s.index != nil {
		s.unsaved = len(s.index.ids) // a purge has taken the saved index
	}
	docs, blobs, err := s.library.Docs(s.ctx, s.current)
	if err != nil {
		s.current = false
	}
	if err != nil || blobs == nil {
		return err
	}
	if s.index == nil {
		s.index = loadIndex(s.dir)
	}
	read, err := s.index.Update(s.ctx, docs, blobs)
	s.current = err == nil
	if s.unsaved += read; s.current && s.unsaved >= saveAfter {
		s.unsaved = 0
		s.saved(s.index.save(s.dir))
	}
	return err
}

// saved logs a failure to save, which costs only time.
func (s *Searcher) saved(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.log.Warn("the search index was not saved", "error", err)
	}
}

func (s *Searcher) drop() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.stopEmbedding()
	if s.index != nil {
		if mapped, ok := s.index.blobs.(interface{ Release() }); ok {
			mapped.Release() // indexing has read every page of the cache
		}
	}
	s.index, s.current, s.unsaved = nil, false, 0
}

// Close ends the work in hand, and waits for it.
func (s *Searcher) Close() {
	s.stop()
	s.drop()
	s.tasks.Wait()
	s.idle.Stop()
}
