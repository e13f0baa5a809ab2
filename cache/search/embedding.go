package search

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"skillclaw/fs/skill"
	"skillclaw/platform/secret"
)

const (
	vectorsFile  = "vectors"
	batchSize    = 10            // the most that some vendors take
	batchTimeout = idleAfter / 2 // so that work in hand never looks idle
)

// embedding is the work of getting the vectors that the library lacks.
type embedding struct {
	model   Model
	vectors *vectors // guarded by the Searcher's turn
	stop    context.CancelFunc
	done    chan struct{}
	left    atomic.Int64
	failed  atomic.Pointer[failure]
}

type failure struct {
	err error
	at  time.Time
}

func (e *embedding) fail(err error) { e.failed.Store(&failure{err, time.Now()}) }

// failure returns the model's last error, while that is recent.
func (e *embedding) failure() error {
	if f := e.failed.Load(); f != nil && time.Since(f.at) < retryAfter {
		return f.err
	}
	return nil
}

func (e *embedding) running() bool {
	select {
	case <-e.done:
		return false
	default:
		return true
	}
}

// embedLibrary returns the work in hand, or starts on the skills that have no vector.
func (s *Searcher) embedLibrary(x *Index, model Model) (*embedding, error) {
	e := &embedding{model: model, done: make(chan struct{})}
	switch last := s.embedding; {
	case last == nil || last.model.ID != model.ID:
		s.stopEmbedding()
		e.vectors = loadVectors(s.dir, model.ID)
	case last.running() || last.failure() != nil:
		return last, nil
	default:
		e.vectors = last.vectors
	}
	var missing []Doc
	for _, doc := range x.docs {
		if _, has := e.vectors.ByDoc[doc]; !has {
			if text, err := s.sendable(x, doc); err != nil {
				return nil, err
			} else if text != "" {
				missing = append(missing, doc)
			}
		}
	}
	ctx, stop := context.WithCancel(s.ctx)
	s.embedding, e.stop = e, stop
	e.left.Store(int64(len(missing)))
	s.tasks.Go(func() {
		defer close(e.done)
		defer stop()
		for batch := range slices.Chunk(missing, batchSize) {
			if err := s.embedBatch(ctx, e, batch); err != nil {
				e.fail(err)
				return
			}
			e.left.Add(-int64(len(batch)))
		}
	})
	return e, nil
}

// sendable returns what a model may be told of a skill, or "" if it is private or gone.
func (s *Searcher) sendable(x *Index, doc Doc) (string, error) {
	if _, live := x.ids[doc]; !live {
		return "", nil
	}
	if private, err := s.library.Private(s.ctx, doc.Name); private || err != nil {
		return "", err
	}
	text, err := readText(doc, x.blobs)
	if text.Private || errors.Is(err, skill.ErrNoBlob) {
		return "", nil
	}
	return shorten(strings.ReplaceAll(doc.Name, "-", " ") + ": " + secret.Redact(text.Description)), err
}

func (s *Searcher) embedBatch(ctx context.Context, e *embedding, batch []Doc) error {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	var docs []Doc
	texts, err := withIndex(ctx, s, func(x *Index) (texts []string, _ error) {
		for _, doc := range batch { // again, since a skill may have become private
			if text, err := s.sendable(x, doc); err != nil {
				return nil, err
			} else if text != "" {
				docs, texts = append(docs, doc), append(texts, text)
			}
		}
		return texts, nil
	})
	if err != nil || texts == nil {
		return err
	}
	embeddings, err := e.model.Embed(ctx, texts)
	if err != nil {
		return err
	}
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	for i, doc := range docs {
		v := quantize(embeddings[i])
		e.vectors.fit(v)
		e.vectors.ByDoc[doc], e.vectors.unsaved = v, true
	}
	return nil
}

// stopEmbedding ends the work, and saves the vectors of the skills that the library still has.
func (s *Searcher) stopEmbedding() {
	e := s.embedding
	if e == nil {
		return
	}
	s.embedding = nil
	e.stop()
	if e.vectors.unsaved && s.current {
		maps.DeleteFunc(e.vectors.ByDoc, func(doc Doc, _ vector) bool { _, live := s.index.ids[doc]; return !live })
		s.saved(save(filepath.Join(s.dir, vectorsFile), e.vectors))
	}
}

func loadVectors(dir, model string) *vectors {
	var saved vectors
	if load(filepath.Join(dir, vectorsFile), &saved) && saved.Model == model && saved.ByDoc != nil {
		return &saved
	}
	return &vectors{Model: model, ByDoc: map[Doc]vector{}}
}
