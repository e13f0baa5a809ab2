// Package search finds the skills that suit a task.
//
// An Index ranks by words, with BM25F. A Searcher keeps one in step with a
// library, in memory only while it is in use, and can add a model's embeddings.
package search

import (
	"context"
	"errors"
	"slices"

	"skillclaw/fs/skill"
)

// Doc is a skill to index.
type Doc struct {
	Name, Category string
	Hash           skill.Hash // of its SKILL.md
}

// Index is an inverted index of skills. Its zero value is empty.
// Searches may run together, but not with an Update.
type Index struct {
	docs  []Doc // by number; one that has left the library is zero until the next compaction
	ids   map[Doc]int
	terms map[string]*postings
	blobs skill.Blobs
}

// Update makes the index hold exactly these docs. It reads only those that are new to it, and returns their count.
// After an error, the next Update goes on from where this one stopped.
func (x *Index) Update(ctx context.Context, docs []Doc, blobs skill.Blobs) (read int, err error) {
	if x.blobs = blobs; x.ids == nil {
		x.ids, x.terms = make(map[Doc]int, len(docs)), map[string]*postings{}
	}
	kept := make([]bool, len(x.docs))
	var added []Doc
	for _, doc := range docs {
		if id, ok := x.ids[doc]; ok {
			kept[id] = true
		} else {
			added = append(added, doc)
		}
	}
	for id, keep := range kept {
		if !keep {
			delete(x.ids, x.docs[id])
			x.docs[id] = Doc{}
		}
	}
	if len(x.ids) < len(x.docs)*3/4 {
		x.compact()
	}
	w := newWriter(x)
	for _, doc := range added {
		if err := ctx.Err(); err != nil {
			return read, err
		}
		text, err := readText(doc, blobs)
		if errors.Is(err, skill.ErrNoBlob) {
			continue // purged since the library was listed
		} else if err != nil {
			return read, err
		}
		w.add(doc, text)
		read++
	}
	return read, nil
}

func (x *Index) live(id int) bool { return x.docs[id].Name != "" }

// compact leaves no trace of the documents that are gone.
func (x *Index) compact() {
	if len(x.ids) == len(x.docs) {
		return
	}
	renumbered, next := make([]int, len(x.docs)), 0
	for id, doc := range x.docs {
		if x.live(id) {
			renumbered[id], x.ids[doc] = next, next
			next++
		}
	}
	for term, old := range x.terms {
		var kept postings
		for id, weight := range old.all() {
			if x.live(id) {
				kept.add(renumbered[id], weight)
			}
		}
		if *old = kept; kept.Data == nil {
			delete(x.terms, term)
		}
	}
	x.docs = slices.DeleteFunc(x.docs, func(doc Doc) bool { return doc.Name == "" })
}
