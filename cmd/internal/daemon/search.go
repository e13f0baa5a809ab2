package daemon

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"skillclaw/cache"
	"skillclaw/cache/search"
	"skillclaw/cmd/internal/control"
	"skillclaw/fs/skill"
	"skillclaw/syncd"
)

// Search is the call behind `skills search`.
const Search control.Method[Query, Found] = "search"

// Query asks for the skills that suit a task.
type Query struct {
	Text  string
	Limit int
}

// Found answers a Query.
type Found struct {
	Hits []Hit
	Note string // why embeddings were not used
}

// Hit is a skill that a search found.
type Hit struct {
	syncd.Listing
	Strong bool `json:"strong"` // it matches well enough to be offered unasked
}

// searcher is the daemon's search.
type searcher struct {
	*search.Searcher
	engine   func() *syncd.Engine
	snapshot atomic.Pointer[syncd.Snapshot] // the last that the Searcher was given
}

func (d *Daemon) openSearch() {
	d.searcher = &searcher{engine: d.engine.Load}
	d.searcher.snapshot.Store(&syncd.Snapshot{})
	d.searcher.Searcher = search.New(d.searcher, cache.DerivedDir(d.opts.Home), d.log)
	Search.Handle(d.server, d.find)
}

// search returns the library's best skills for a few words or a whole prompt. The first call after
// a quiet minute loads the index; if ctx ends before that, the work goes on for the next call.
func (d *Daemon) search(ctx context.Context, query string, limit int) ([]Hit, error) {
	found, err := d.find(ctx, Query{query, limit})
	return found.Hits, err
}

func (d *Daemon) find(ctx context.Context, q Query) (Found, error) {
	hits, err := d.searcher.Search(ctx, q.Text, q.Limit)
	return Found{Hits: d.searcher.describe(hits)}, err
}

// Docs implements search.Library.
func (s *searcher) Docs(ctx context.Context) (docs []search.Doc, blobs skill.Blobs, changed bool, err error) {
	last := s.snapshot.Load()
	now, err := s.engine().Snapshot(ctx, last.Revision)
	if err != nil {
		return nil, nil, false, err
	}
	if changed = now.Revision != last.Revision; changed {
		s.snapshot.Store(&now)
	}
	for _, one := range s.snapshot.Load().Skills {
		docs = append(docs, search.Doc{Name: one.Name, Category: one.Category, Hash: one.Files.Get(skill.Entrypoint).Hash})
	}
	return docs, now.Blobs, changed, nil
}

func (s *searcher) describe(hits []search.Hit) []Hit {
	skills, described := s.snapshot.Load().Skills, []Hit{}
	for _, h := range hits {
		i, ok := slices.BinarySearchFunc(skills, h.Name, func(s syncd.Skill, name string) int { return strings.Compare(s.Name, name) })
		if !ok {
			continue
		}
		l := syncd.Listing{Name: h.Name, Description: h.Description, Version: skills[i].Version, Space: "group", Category: skills[i].Category}
		if skills[i].Personal {
			l.Space = "personal"
		}
		described = append(described, Hit{l, h.Strong})
	}
	return described
}
