package daemon

import (
	"context"
	"errors"
	"fmt"

	"skillclaw/cache"
	"skillclaw/cache/search"
	"skillclaw/cmd/internal/control"
	"skillclaw/platform/config"
	"skillclaw/platform/llm"
	"skillclaw/syncd"
)

// The calls that search the library.
const (
	Search control.Method[Query, Found] = "search"
	Missed control.Method[none, Misses] = "missed"
)

// Query asks for the skills that suit a task.
type Query struct {
	Text  string
	Limit int
}

// Found answers a Query.
type Found struct {
	Hits []Hit
	Note string // why embeddings were not used, though they are configured
}

// Hit is a skill that a search found.
type Hit struct {
	syncd.Listing
	Strong bool `json:"strong"` // it matches well enough to be offered unasked
}

// searcher is the daemon's search.
type searcher struct {
	*search.Searcher
	library *searched
}

func (d *Daemon) openSearch() {
	library := &searched{engine: d.engine.Load}
	d.searcher = &searcher{search.New(library, cache.DerivedDir(d.opts.Home), d.log), library}
	Search.Handle(d.server, d.find)
	Missed.Handle(d.server, d.missed)
}

// search returns the library's best skills for a few words or a whole prompt. The first call after
// a quiet minute loads the index; if ctx ends before that, the work goes on for the next call.
func (d *Daemon) search(ctx context.Context, query string, limit int) ([]Hit, error) {
	found, err := d.find(ctx, Query{query, limit})
	return found.Hits, err
}

func (d *Daemon) find(ctx context.Context, q Query) (found Found, err error) {
	var hits []search.Hit
	model, cause := d.embeddingModel()
	if model != nil {
		hits, found.Note, err = d.searcher.SearchWith(ctx, *model, q.Text, q.Limit)
	} else {
		hits, err = d.searcher.Search(ctx, q.Text, q.Limit)
	}
	if cause != nil {
		found.Note = "ranked by words alone: " + cause.Error()
	}
	found.Hits = d.searcher.library.describe(hits)
	return found, err
}

// embeddingModel returns nil unless embeddings are turned on. The configuration
// is read afresh, and again for each request, so that turning them off stops the sending.
func (d *Daemon) embeddingModel() (*search.Model, error) {
	provider, err := openEmbeddings(d.opts.Home)
	if provider == nil {
		return nil, err
	}
	id := func(p *llm.Provider) string { return p.Model + " at " + p.Base.Host + p.Base.Path }
	return &search.Model{ID: id(provider), Embed: func(ctx context.Context, texts []string) ([][]float32, error) {
		now, _ := openEmbeddings(d.opts.Home)
		if now == nil || id(now) != id(provider) {
			return nil, errors.New("skills.embedding has just changed")
		}
		return now.Embed(ctx, texts)
	}}, nil
}

func openEmbeddings(home string) (*llm.Provider, error) {
	cfg, _ := config.Load(home) // a faulty one must not hide the library
	switch {
	case cfg.Skills.RetrievalMode != "embedding":
		return nil, nil
	case cfg.Skills.Embedding.Model == "":
		return nil, errors.New("skills.retrieval_mode is embedding, but skills.embedding.model is not set")
	}
	provider, err := llm.Open(cfg.EmbeddingLLM(), cfg.OpenRouter, nil)
	if errors.Is(err, llm.ErrNoProvider) {
		return nil, errors.New("neither skills.embedding.api_base nor llm.api_base is set")
	} else if err != nil {
		return nil, fmt.Errorf("skills.embedding: %w", err)
	}
	return provider, nil
}
