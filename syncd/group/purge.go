package group

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/syncd/store"
)

// Purge is content that the log says must be erased everywhere.
type Purge struct {
	ID     string       `json:"id"`
	Seq    uint64       `json:"seq"`
	Names  []string     `json:"names"` // the skill's, and its earlier ones
	Hashes []skill.Hash `json:"hashes"`
}

// Set returns the hashes as a set.
func (p Purge) Set() map[skill.Hash]bool {
	set := map[skill.Hash]bool{}
	for _, hash := range p.Hashes {
		set[hash] = true
	}
	return set
}

// Unneeded returns a purge without the files of the latest versions.
func (s *Space) Unneeded(p Purge) Purge {
	unneeded := p.Set()
	for _, head := range s.heads.All() {
		for _, f := range head.Files {
			if head.Live() {
				delete(unneeded, f.Hash)
			}
		}
	}
	p.Hashes = slices.DeleteFunc(slices.Clone(p.Hashes), func(hash skill.Hash) bool { return !unneeded[hash] })
	return p
}

// Mentions returns the committed versions that have one of the hashes, oldest first.
func (s *Space) Mentions(hashes map[skill.Hash]bool) ([]Change, error) {
	changes, err := s.since(0)
	return slices.DeleteFunc(changes, func(c Change) bool { return !HasAny(c.Files, hashes) }), err
}

// restores returns a file that a change would bring back after it was purged, or "".
func (s *Space) restores(p *Pending) string {
	for _, f := range p.Files {
		if p.BaseFiles.Get(f.Path).Hash != f.Hash && s.Purged(skill.Tree{f}) {
			return f.Path
		}
	}
	return ""
}

func (s *Space) applyPurge(c *Change) Purge {
	p := s.Unneeded(Purge{ID: c.ID, Seq: c.Seq, Names: []string{c.Skill}, Hashes: c.Erases})
	for name, head := range s.heads.All() {
		if head.MovedTo != "" && Follow(name, s.heads.Get) == c.Skill {
			p.Names = append(p.Names, name)
		}
	}
	s.purges.Put(fmt.Sprintf("%020d-%06d", c.Seq, s.purges.Len()), &p)
	return p
}

// Purges returns the log's purges, oldest first.
func (s *Space) Purges() (purges []Purge) {
	for _, key := range s.purges.Keys() {
		purges = append(purges, *s.purges.Get(key))
	}
	return purges
}

// Purged reports whether a version has a file that a purge erased.
func (s *Space) Purged(files skill.Tree) bool {
	for _, p := range s.purges.All() {
		if slices.ContainsFunc(files, func(f skill.File) bool { return slices.Contains(p.Hashes, f.Hash) }) {
			return true
		}
	}
	return false
}

// Erasure is where in the store a purge's content is.
type Erasure struct {
	commits map[uint64]map[skill.Hash]bool
	blobs   map[skill.Hash]bool
}

// Erasure finds a purge's content. What has been added again since then stays.
func (s *Space) Erasure(p Purge) (Erasure, error) {
	e, hashes := Erasure{map[uint64]map[skill.Hash]bool{}, map[skill.Hash]bool{}}, p.Set()
	changes, err := s.Mentions(hashes)
	for _, c := range changes {
		for _, f := range c.Files {
			switch {
			case !hashes[f.Hash]:
			case c.Seq > p.Seq:
				delete(e.blobs, f.Hash)
			default:
				if e.commits[c.Seq] == nil {
					e.commits[c.Seq] = map[skill.Hash]bool{}
				}
				if e.commits[c.Seq][f.Hash] = true; f.Size > maxInline {
					e.blobs[f.Hash] = true
				}
			}
		}
	}
	return e, err
}

// Erase takes purged content out of the commits, and deletes its blobs and every pack.
func (l Log) Erase(ctx context.Context, e Erasure) error {
	// The last goes first, so that no reader finds a file gone and then an unmarked version that needs it.
	for _, seq := range slices.Backward(slices.Sorted(maps.Keys(e.commits))) {
		if err := l.eraseInline(ctx, seq, e.commits[seq]); err != nil {
			return err
		}
	}
	for _, hash := range slices.SortedFunc(maps.Keys(e.blobs), compareHashes) {
		if err := l.Store.Delete(ctx, l.blobKey(hash)); err != nil {
			return err
		}
	}
	packs, err := l.listPacks(ctx)
	if err != nil {
		return err
	}
	return l.deletePacks(ctx, packs)
}

// Scrub is Erase for a log that is no longer followed, and has no packs. It reads every commit.
func (l Log) Scrub(ctx context.Context, hashes map[skill.Hash]bool) error {
	e := Erasure{map[uint64]map[skill.Hash]bool{}, hashes}
	for at := (Position{}); ; at.Seq++ {
		object, err := l.getCommit(ctx, at.Seq+1)
		if errors.Is(err, store.ErrNotFound) {
			return l.Erase(ctx, e)
		}
		if err != nil {
			return err
		}
		c, err := decode(at, object)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(c.changes, func(c Change) bool { return HasAny(c.Files, hashes) }) {
			e.commits[c.Seq] = hashes
		}
	}
}

// DropOld erases what a versioned bucket keeps of the objects that Erase changed.
func (l Log) DropOld(ctx context.Context, e Erasure) error {
	prefixes := []string{l.packPrefix()}
	for seq := range e.commits {
		prefixes = append(prefixes, l.commitKey(seq))
	}
	for hash := range e.blobs {
		prefixes = append(prefixes, l.blobKey(hash))
	}
	for _, prefix := range prefixes {
		if err := l.Store.DropOld(ctx, prefix); err != nil {
			return err
		}
	}
	return nil
}

// eraseInline is the one case in which a commit is replaced. Its first line stays, and so does the chain.
func (l Log) eraseInline(ctx context.Context, seq uint64, hashes map[skill.Hash]bool) error {
	object, err := l.Store.Get(ctx, l.commitKey(seq), maxCommitSize)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	line, b := split(object)
	marks := len(b.erased)
	for hash := range hashes {
		delete(b.inline, hash)
		b.erased[hash] = true
	}
	if len(b.erased) > marks {
		_, err = l.Store.Put(ctx, l.commitKey(seq), b.appendTo(slices.Clone(line)))
	}
	return err
}
