package group

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"skillclaw/syncd/merge"
)

// rebase replays the outbox on heads that have moved.
func (s *Space) rebase(out *Outcome) error {
	s.ahead = map[string]*Head{}
	rejected := map[string]*Rejected{}
	gone := map[*Pending]bool{}
	for _, p := range s.outbox {
		before := p.Change
		if r := rejected[p.subject()]; r != nil {
			if !r.Removed {
				out.Superseded = append(out.Superseded, r.Pending)
			}
			if p.From == "" {
				r.Files, r.Removed, r.Origin = p.Files, p.Removed, p.Origin
				gone[p] = true
				continue
			}
			// It was renamed out of the way, and goes on as a skill of its own.
			out.Conflicts = slices.DeleteFunc(out.Conflicts, func(o *Rejected) bool { return o == r })
			delete(rejected, p.From)
			p.From = ""
			p.setBase(nil)
		}
		needed, err := s.replay(p)
		if conflict := merge.Conflict(""); errors.As(err, &conflict) {
			rejected[before.Skill] = &Rejected{*p, before.Skill, string(conflict)}
			out.Conflicts = append(out.Conflicts, rejected[before.Skill])
		} else if err != nil {
			return err
		}
		gone[p] = !needed
		if needed {
			s.overlay(p)
		}
		if !needed || p.Base != before.Base || p.Skill != before.Skill || p.From != before.From {
			s.stored.Put(p.storeKey(), p)
			out.Changed = append(out.Changed, before.Skill, before.subject(), p.Skill, p.subject())
		}
	}
	s.drop(func(p *Pending) bool { return gone[p] })
	return nil
}

// replay rewrites p against the current heads, and reports whether anything is left of it.
func (s *Space) replay(p *Pending) (needed bool, err error) {
	if p.From != "" {
		if needed, err := s.replayRename(p); needed || err != nil {
			return needed, err
		}
	} else if p.BaseFiles != nil {
		p.Skill = s.Follow(p.Skill)
	}
	head := s.Head(p.Skill)
	switch {
	case !head.Live() && p.Removed:
		return false, nil
	case head == nil || head.Removed && p.BaseFiles == nil:
		p.setBase(nil)
		return true, nil
	case head.Removed:
		return false, merge.Conflict("it was edited here and removed elsewhere")
	case head.Files.Equal(p.BaseFiles):
		return true, nil
	case p.Removed:
		return false, merge.Conflict("it was removed here and edited elsewhere")
	}
	merged, err := merge.Trees(p.BaseFiles, p.Files, head.Files, s.cache)
	if err != nil || merged.Equal(head.Files) && cmp.Or(p.Place, head.Place) == head.Place {
		return false, err
	}
	p.Files = merged
	p.setBase(head.Files)
	return true, nil
}

// replayRename keeps a rename if it still can be one. Otherwise it makes p an
// ordinary change under the new name, and the old skill stays as the log has it.
func (s *Space) replayRename(p *Pending) (bool, error) {
	from := s.Follow(p.From)
	p.From = ""
	if from == p.Skill {
		return false, nil // someone made the same rename
	}
	if old := s.Head(from); old.Live() && !s.Head(p.Skill).Live() {
		merged, err := merge.Trees(p.BaseFiles, p.Files, old.Files, s.cache)
		if err == nil {
			p.From, p.Files = from, merged
			p.setBase(old.Files)
		}
		if !errors.As(err, new(merge.Conflict)) {
			return err == nil, err
		}
	}
	p.setBase(nil)
	return false, nil
}

// Follow returns the name that a skill has after its renames.
func (s *Space) Follow(name string) string { return Follow(name, s.Head) }

// Follow returns the name that a skill has after the renames that head tells of.
func Follow(name string, head func(string) *Head) string {
	for range 100 { // a hostile log could make a ring of them
		h := head(name)
		if h == nil || h.MovedTo == "" {
			break
		}
		name = h.MovedTo
	}
	return name
}

// rejoin starts the log again from its beginning, with every change that we
// know of back in the outbox. Reading drops those that the store still has,
// and the rest are offered. Meanwhile the heads look as they did.
func (s *Space) rejoin() error {
	known := map[uint64]Change{}
	for name := range s.heads.All() {
		records, err := s.history.Get(name)
		if err != nil {
			return err
		}
		for _, r := range records {
			known[r.Order] = r.Change
		}
	}
	unsent := s.outbox
	s.outbox, s.ahead = nil, map[string]*Head{}
	s.stored.Clear()
	s.heads.Clear()
	s.history.Clear()
	s.faults.Clear()
	s.progress.Put(progressKey, &progress{})
	for _, order := range slices.Sorted(maps.Keys(known)) {
		p := &Pending{Change: known[order]}
		if h := s.Head(p.subject()); h.Live() {
			p.setBase(h.Files)
		}
		s.push(p)
		s.overlay(p)
	}
	for _, p := range unsent {
		s.push(p)
		s.overlay(p)
	}
	return nil
}
