package group

import (
	"cmp"
	"slices"

	"skillclaw/fs/skill"
)

// Rejoin starts the log again from its beginning, with every change that we
// know of back in the outbox. Reading drops those that the store still has,
// and the rest are offered. Meanwhile the heads look as they did.
//
// A screen is for a move to a store that is trusted less than the last one.
func (s *Space) Rejoin(screen Screen) error {
	known, err := s.since(0)
	if err != nil {
		return err
	}
	unsent := s.outbox
	s.outbox = nil
	s.stored.Clear()
	s.heads.Clear()
	s.changes.Clear()
	s.versions.Clear()
	s.purges.Clear()
	s.faults.Clear()
	s.project()
	s.progress.Put(progressKey, &progress{Rejoining: true})
	for _, c := range known {
		c.Seq = 0
		if c.Aside { // if a purged version was a rename, the skill's next one is new here
			c.From = ""
		}
		if err := s.Queue(c, "", screen); err != nil {
			return err
		}
	}
	for _, p := range unsent {
		if screen == nil {
			s.push(p)
			s.overlay(p)
		} else if err := s.Queue(p.Change, p.Origin, screen); err != nil {
			return err
		}
	}
	return nil
}

// Return readies a space that was out of use, and whose files a purge in another may have erased meanwhile.
func (s *Space) Return() error {
	for _, head := range s.heads.All() {
		if whole, err := s.hasAll(head.Files); err != nil {
			return err
		} else if !whole && head.Live() {
			return s.Rejoin(nil)
		}
	}
	return nil
}

// squash drops the versions that can't be offered again, because their content
// was purged or never fetched. The skill's next version takes their place.
func (s *Space) squash(out *Outcome) error {
	dropped := map[string]*Pending{} // by the name that the skill then had
	gone := map[*Pending]bool{}
	for _, p := range s.outbox {
		if p.Aside {
			continue
		}
		if earlier := dropped[p.subject()]; earlier != nil {
			delete(dropped, p.subject())
			p.absorb(earlier)
			p.Covers = slices.Concat(earlier.Covers, []string{earlier.ID}, p.Covers)
			s.stored.Put(p.storeKey(), p)
		}
		whole, err := s.hasAll(p.Files)
		if err != nil {
			return err
		}
		if !whole {
			dropped[p.Skill], gone[p] = p, true
			out.Changed = append(out.Changed, p.Skill, p.subject())
		}
	}
	s.drop(func(p *Pending) bool { return gone[p] })
	return nil
}

// absorb makes p do the work of the skill's change before it, too.
func (p *Pending) absorb(earlier *Pending) {
	p.setBase(earlier.BaseFiles)
	p.Place, p.Private, p.From = cmp.Or(p.Place, earlier.Place), cmp.Or(p.Private, earlier.Private), ""
	if earlier.BaseFiles != nil && earlier.subject() != p.Skill {
		p.From = earlier.subject()
	}
}

func (s *Space) hasAll(files skill.Tree) (bool, error) {
	for _, f := range files {
		if has, err := s.cache.Has(f.Hash); !has {
			return false, err
		}
	}
	return true, nil
}
