package syncd

import (
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/syncd/merge"
)

// How much of their text two skills share.
const (
	unrelated   = 0.3  // below this, one is not an edit of the other
	derived     = 0.5  // from this, of the shorter, one was made from the other
	mostlyEqual = 0.75 // from this, of the longer, one is the other renamed
)

func (e *Engine) outline(doc skill.File) (merge.Outline, error) {
	if !doc.Exists() {
		return nil, nil
	}
	text, err := e.cache.Blob(doc.Hash)
	return merge.NewOutline(text), err
}

// compare measures how alike two skills' SKILL.md files are.
func (e *Engine) compare(a, b skill.Tree) (merge.Likeness, error) {
	if doc := a.Get(skill.Entrypoint); doc.Exists() && doc.Hash == b.Get(skill.Entrypoint).Hash {
		return merge.Likeness{OfShorter: 1, OfLonger: 1}, nil
	}
	first, err := e.outline(a.Get(skill.Entrypoint))
	if err != nil {
		return merge.Likeness{}, err
	}
	second, err := e.outline(b.Get(skill.Entrypoint))
	return first.Compare(second), err
}

// relatives finds, among some skills, those that are like another.
type relatives[T any] struct {
	index merge.Index[relative[T]]
}

type relative[T any] struct {
	merge.Likeness
	item T
	doc  skill.File
}

func (r *relatives[T]) add(e *Engine, files skill.Tree, item T) error {
	doc := files.Get(skill.Entrypoint)
	outline, err := e.outline(doc)
	r.index.Add(outline.Sketch(), relative[T]{item: item, doc: doc})
	return err
}

func (r *relatives[T]) like(e *Engine, files skill.Tree) ([]relative[T], error) {
	if r.index.Len() == 0 {
		return nil, nil
	}
	outline, err := e.outline(files.Get(skill.Entrypoint))
	if err != nil {
		return nil, err
	}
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

// lineage indexes the text that must not reach the group unasked.
type lineage struct {
	relatives[struct{}]
	err error
}

// add does nothing to a nil lineage, which will be built whole when it is needed.
func (l *lineage) add(e *Engine, files skill.Tree) {
	if l != nil && l.err == nil && files != nil {
		l.err = l.relatives.add(e, files, struct{}{})
	}
}

// derivesFromPersonal reports whether a skill seems to be a copy, rename or merge of something personal.
func (e *Engine) derivesFromPersonal(files skill.Tree) (bool, error) {
	if e.lineage == nil || e.lineage.err != nil {
		e.lineage = &lineage{}
		for _, name := range slices.Sorted(e.library.personal.Names()) {
			if !e.library.isMerged(name) {
				e.lineage.add(e, e.library.personal.Head(name).Files)
			}
		}
		for _, record := range e.records.All() {
			for _, stray := range record.Strays {
				e.lineage.add(e, stray)
			}
		}
	}
	found, err := e.lineage.like(e, files)
	if e.lineage.err != nil {
		err = e.lineage.err
	}
	return slices.ContainsFunc(found, func(r relative[struct{}]) bool { return r.OfShorter >= derived }), err
}
