package syncd

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"skillclaw/fs/skill"
	"skillclaw/syncd/merge"
)

// The fewest bytes that count as taken from a personal skill. Less is a coincidence, such as a heading.
const (
	leastFile    = 128 // of a whole file
	leastProse   = 16  // of a whole file of prose
	leastBody    = 6   // of a body that is all the same
	leastCopy    = 20  // of most of a SKILL.md, in a new skill's own
	leastNote    = 40  // of most of a SKILL.md, anywhere else
	leastExcerpt = 400 // of a part of one
)

// lineage indexes what must not reach the group unasked: the personal skills,
// by name, and what folders hold or held of unknown origin, under no name.
type lineage struct {
	docs  relatives[string]
	files map[skill.Hash][]string
	err   error
}

// add does nothing to a nil lineage, which will be built whole when it is needed.
func (l *lineage) add(e *Engine, name string, files skill.Tree) {
	if l == nil || l.err != nil || files == nil {
		return
	}
	l.err = l.docs.add(e, files, name)
	for _, f := range files {
		if f.Path != skill.Entrypoint && telling(f) && !slices.Contains(l.files[f.Hash], name) {
			l.files[f.Hash] = append(l.files[f.Hash], name)
		}
	}
}

// telling reports whether two skills that both have a file are likely to be related.
func telling(f skill.File) bool {
	name := strings.ToUpper(path.Base(f.Path))
	return (f.Size >= leastFile || prose(f) && f.Size >= leastProse) && !slices.ContainsFunc([]string{"LICEN", "COPYING", "NOTICE", ".GIT"},
		func(common string) bool { return strings.HasPrefix(name, common) })
}

func prose(f skill.File) bool { return path.Ext(f.Path) == ".md" || path.Ext(f.Path) == ".txt" }

// loadLineage builds the lineage unless it is current.
func (e *Engine) loadLineage() error {
	if e.lineage != nil && e.lineage.err == nil {
		return nil
	}
	e.lineage = &lineage{files: map[skill.Hash][]string{}}
	for _, name := range slices.Sorted(e.library.personal.Names()) {
		if !e.library.isMerged(name) {
			e.lineage.add(e, name, e.library.personal.Head(name).Files)
		}
	}
	for _, record := range e.records.All() {
		for _, stray := range record.Strays {
			e.lineage.add(e, "", stray)
		}
	}
	for _, files := range e.exStrays.All() {
		e.lineage.add(e, "", *files)
	}
	return e.lineage.err
}

// personalFile returns a file in which next has gained something personal since
// base, or "". With no base, that makes next a copy, rename or merge of a personal skill.
func (e *Engine) personalFile(base, next skill.Tree) (string, error) {
	if err := e.loadLineage(); err != nil {
		return "", err
	}
	stillPersonal := func(name string) bool { return !e.library.isMerged(name) }
	for _, f := range next {
		old := base.Get(f.Path)
		if old.Hash == f.Hash {
			continue
		}
		if slices.ContainsFunc(e.lineage.files[f.Hash], stillPersonal) {
			return f.Path, nil
		}
		if e.lineage.docs.empty() || f.Size > skill.MaxDocumentSize || !prose(f) {
			continue
		}
		added, addedErr := e.outline(f)
		had, hadErr := e.outline(old)
		maps.DeleteFunc(added, func(line uint32, _ merge.Line) bool { return had.Has(line) })
		found, err := e.lineage.docs.like(e, added)
		if err := cmp.Or(addedErr, hadErr, err); err != nil {
			return "", err
		}
		whole := base == nil && f.Path == skill.Entrypoint
		if slices.ContainsFunc(found, func(r relative[string]) bool { return stillPersonal(r.item) && takenFrom(r.Likeness, whole) }) {
			return f.Path, nil
		}
	}
	return "", nil
}

// takenFrom reports whether text with this likeness to a SKILL.md came from it.
func takenFrom(like merge.Likeness, whole bool) bool {
	if whole {
		return like.Contains || like.OfLonger == 1 && like.Shared >= leastBody || like.OfShorter >= derived && like.Shared >= leastCopy
	}
	return like.OfShorter >= derived && like.Shared >= leastExcerpt || like.OfOther >= derived && like.Shared >= leastNote
}
