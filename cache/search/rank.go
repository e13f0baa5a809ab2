package search

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"skillclaw/fs/skill"
)

// Hit is a skill that matches a query.
type Hit struct {
	Name, Description string
	Score             float64 // comparable within one search
	// Strong is set if the name and the description match enough of the query to offer the skill unasked.
	Strong bool
}

// Search returns the best matches for a query, which may be a few words or a whole prompt.
func (x *Index) Search(query string, limit int) ([]Hit, error) {
	q := x.parse(query)
	return x.hits(q, x.score(q), limit)
}

// score returns a score for each document, by number.
func (x *Index) score(q query) []float32 {
	type entry struct {
		id     int32
		weight byte
	}
	scores := make([]float32, len(x.docs))
	var found []entry
	for i, t := range q.terms {
		found = found[:0]
		if p := x.terms[t.text]; p != nil {
			for id, weight := range p.all() {
				if x.live(id) {
					found = append(found, entry{int32(id), weight})
				}
			}
		}
		q.terms[i].rarity = rarity(len(found), len(x.ids))
		unit := float32(t.weight * q.terms[i].rarity / math.MaxUint8)
		for _, e := range found {
			scores[e.id] += unit * float32(e.weight)
		}
	}
	return scores
}

// best returns the numbers of the documents with the highest scores, best first.
func (x *Index) best(scores []float32, limit int) []int {
	var ids []int
	var floor float32
	prune := func() {
		slices.SortFunc(ids, func(a, b int) int {
			if c := cmp.Compare(scores[b], scores[a]); c != 0 {
				return c
			}
			return strings.Compare(x.docs[a].Name, x.docs[b].Name)
		})
		if len(ids) > limit {
			ids, floor = ids[:limit], scores[ids[limit]]
		}
	}
	for id, score := range scores {
		if score > 0 && score >= floor {
			if ids = append(ids, id); len(ids)/2 > limit {
				prune()
			}
		}
	}
	prune()
	return ids
}

// hits returns the best by the scores, after any skill that the query names.
func (x *Index) hits(q query, scores []float32, limit int) ([]Hit, error) {
	if q.name != "" {
		for id, doc := range x.docs {
			if strings.EqualFold(doc.Name, q.name) {
				scores[id] = slices.Max(scores) + 1
			}
		}
	}
	var hits []Hit
	for _, id := range x.best(scores, max(limit, 0)) {
		doc := x.docs[id]
		text, err := readText(doc, x.blobs)
		if errors.Is(err, skill.ErrNoBlob) {
			continue
		} else if err != nil {
			return nil, err
		}
		hits = append(hits, Hit{doc.Name, text.Description, float64(scores[id]), q.coveredBy(doc.Name + " " + text.Description)})
	}
	return hits, nil
}
