package evolve

import (
	"context"
	"strings"
	"sync"

	"skillclaw/cache/search"
	"skillclaw/evolve/evidence"
	"skillclaw/fs/skill"
	"skillclaw/syncd"
)

// nearest finds the skills that lessons may belong in. Its index is a space's own, so that no personal skill
// bears on what is proposed to the group, and it lasts for one cycle.
type nearest struct {
	mu    sync.Mutex
	index search.Index
}

func (n *nearest) find(ctx context.Context, library syncd.Space, lessons []evidence.Item, most int) (found []syncd.Skill, _ error) {
	const mostLessons = 3
	var query strings.Builder
	for _, item := range lessons[:min(len(lessons), mostLessons)] {
		query.WriteString(item.From.Task + " " + item.Problem + " " + item.Fix + " ")
	}
	hits, err := n.search(ctx, library, query.String(), most)
	for _, hit := range hits {
		if s, err := library.Neighbour(ctx, hit.Name); err == nil {
			found = append(found, s)
		} else if !syncd.Unchangeable(err) {
			return nil, err
		}
	}
	return found, err
}

func (n *nearest) search(ctx context.Context, library syncd.Space, query string, limit int) ([]search.Hit, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	now, err := library.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	docs := make([]search.Doc, len(now.Skills))
	for i, s := range now.Skills {
		docs[i] = search.Doc{Name: s.Name, Category: s.Category, Hash: s.Files.Get(skill.Entrypoint).Hash}
	}
	if read, err := n.index.Update(ctx, docs, now.Blobs); err != nil {
		return nil, err
	} else if read == len(docs) {
		library.Release()
	}
	return n.index.Search(query, limit)
}

// drop frees the index.
func (n *nearest) drop() { n.index = search.Index{} }
