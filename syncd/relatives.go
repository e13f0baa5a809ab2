package syncd

import (
	"skillclaw/fs/skill"
	"skillclaw/syncd/merge"
)

// How much of their text two skills share.
const (
	unrelated = 0.3  // below this, one is not an edit of the other
	derived   = 0.5  // from this, of the shorter, one was made from the other
	most      = 0.75 // from this, of the longer, one is the other renamed
)

func (e *Engine) outline(doc skill.File) (merge.Outline, error) {
	if !doc.Exists() {
		return nil, nil
	}
	text, err := e.content(doc.Hash)
	return merge.NewOutline(text), err
}

// compare measures how alike two skills' SKILL.md files are.
func (e *Engine) compare(a, b skill.Tree) (merge.Likeness, error) {
	first, err := e.outline(a.Get(skill.Entrypoint))
	if err != nil {
		return merge.Likeness{}, err
	}
	second, err := e.outline(b.Get(skill.Entrypoint))
	return first.Compare(second), err
}

// relatives finds, among some skills, those whose SKILL.md is like a text.
type relatives[T any] struct {
	index merge.Index[relative[T]]
}

type relative[T any] struct {
	merge.Likeness
	item T
	doc  skill.File
}

func (r *relatives[T]) empty() bool { return r.index.Len() == 0 }

func (r *relatives[T]) add(e *Engine, files skill.Tree, item T) error {
	doc := files.Get(skill.Entrypoint)
	outline, err := e.outline(doc)
	r.index.Add(outline.Sketch(), relative[T]{item: item, doc: doc})
	return err
}

func (r *relatives[T]) like(e *Engine, outline merge.Outline) ([]relative[T], error) {
	found := r.index.Candidates(outline)
	for i := range found {
		other, err := e.outline(found[i].doc)
		if err != nil {
			return nil, err
		}
		found[i].Likeness = outline.Compare(other)
	}
	return found, nil
}
