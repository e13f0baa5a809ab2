package search

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"skillclaw/platform/secret"
)

// Model gives embeddings.
type Model struct {
	ID    string // the vectors of one ID are never compared with another's
	Embed func(ctx context.Context, texts []string) ([][]float32, error)
}

const (
	patience   = 2 * time.Second  // for which a search waits on a model
	retryAfter = 30 * time.Second // for which one that failed is left alone
)

// SearchWith ranks by meaning as well as by words. The model gets the query, and the name and description of
// each skill that is not private. If it fails or is slow, the hits are by words alone and the note says why.
func (s *Searcher) SearchWith(ctx context.Context, model Model, query string, limit int) (hits []Hit, note string, err error) {
	job, err := withIndex(ctx, s, func(x *Index) (*embedding, error) { return s.embedLibrary(x, model) })
	if err != nil {
		return nil, "", err
	}
	meaning, cause := job.await(ctx, query)
	type result struct {
		hits  []Hit
		cause error
	}
	r, err := withIndex(ctx, s, func(x *Index) (r result, err error) {
		q := x.parse(query)
		scores := x.score(q)
		if r.cause = cause; cause == nil && job.vectors.fit(meaning) {
			job.vectors.fuse(scores, x.docs, meaning)
		} else if cause == nil {
			r.cause = errors.New("the model's vectors have changed in length, so the skills will be embedded again")
		}
		r.hits, err = x.hits(q, scores, limit)
		return r, err
	})
	if r.cause != nil {
		note = "ranked by words alone: " + r.cause.Error()
	}
	return r.hits, note, err
}

// await returns the query's vector, once the library has its own.
func (e *embedding) await(caller context.Context, query string) (vector, error) {
	if err := e.failure(); err != nil {
		return vector{}, err
	}
	wait := patience
	if deadline, ok := caller.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2) // the rest is for ranking
	}
	ctx, cancel := context.WithTimeout(caller, wait)
	defer cancel()
	asked, err := e.model.Embed(ctx, []string{gist(query)})
	if err != nil {
		if ctx.Err() == nil || caller.Err() == nil && wait == patience { // a caller's hurry is no fault of the model's
			e.fail(err)
		}
		return vector{}, err
	}
	select {
	case <-e.done:
		return quantize(asked[0]), e.failure()
	case <-ctx.Done():
		return vector{}, fmt.Errorf("%d skills have yet to be embedded; a running daemon goes on with them", e.left.Load())
	}
}

// gist is the part of a query that states the task, without secrets.
func gist(query string) string {
	var kept []string
	for _, p := range passages(secret.Redact(query)) {
		if p.weight >= prominent {
			kept = append(kept, p.text)
		}
	}
	if kept == nil {
		return shorten(secret.Redact(query))
	}
	return shorten(strings.Join(kept, ". "))
}

// shorten fits a text to the 512 tokens that small models take.
func shorten(text string) string { return strings.ToValidUTF8(text[:min(len(text), 1200)], "") }
