package group

import (
	"cmp"
	"errors"
	"slices"

	"skillclaw/syncd/merge"
)

// Rebase replays the outbox on the committed heads.
func (s *Space) Rebase() (out Outcome, err error) {
	err = s.rebase(&out)
	return out, err
}

// mergedSuffix makes the ID of the change that merges an imported version, the same for every importer.
const mergedSuffix = "-merged"

func (s *Space) rebase(out *Outcome) error {
	s.ahead, s.held = map[string]*Head{}, map[string]*Pending{}
	rejected := map[string]*Rejected{}
	unsent, renumber := s.outbox, false
	s.outbox = nil
	keep := func(p *Pending, changed bool) {
		switch {
		case renumber:
			s.stored.Delete(p.storeKey())
			s.push(p)
		case changed:
			s.stored.Put(p.storeKey(), p)
			fallthrough
		default:
			s.outbox = append(s.outbox, p)
		}
		s.overlay(p)
	}
	for _, p := range unsent {
		before := p.Change
		if p.Aside || p.Source != (Source{}) && s.fits(p) {
			keep(p, true)
			continue
		}
		if p.Source != (Source{}) {
			// The log keeps the version as it was imported, since its author may go on from there.
			merged := &Pending{Change: p.Change, BaseFiles: p.BaseFiles, Imported: true}
			merged.ID, merged.Source, merged.Reason = p.ID+mergedSuffix, Source{}, p.Reason+", and merged"
			p.Aside, p.Place = true, ""
			p.setBase(nil)
			keep(p, true)
			p, renumber = merged, true
		}
		if r := rejected[p.subject()]; r != nil && !p.Imported && !out.supersede(r, p, rejected) {
			s.stored.Delete(p.storeKey())
			continue
		}
		needed, err := s.replay(p)
		if file := s.restores(p); needed && file != "" && p.Hold == nil && !p.Accepted {
			needed, err = false, merge.Conflict(file+" was purged")
		}
		if conflict := merge.Conflict(""); errors.As(err, &conflict) {
			out.Conflicts = append(out.Conflicts, &Rejected{*p, before.Skill, string(conflict)})
			if !p.Imported {
				rejected[before.Skill] = out.Conflicts[len(out.Conflicts)-1]
			}
		} else if err != nil {
			return err
		}
		changed := !needed || p.Base != before.Base || p.Skill != before.Skill || p.From != before.From
		if changed {
			out.Changed = append(out.Changed, before.Skill, before.subject(), p.Skill, p.subject())
		}
		if needed {
			keep(p, changed)
		} else {
			s.stored.Delete(p.storeKey())
		}
	}
	return s.dropKnown(out)
}

// supersede takes a change that follows a rejected one of its skill, and reports whether it goes on.
func (out *Outcome) supersede(r *Rejected, p *Pending, rejected map[string]*Rejected) bool {
	if !r.Removed {
		out.Superseded = append(out.Superseded, r.Pending)
	}
	if p.From == "" {
		r.Files, r.Removed, r.Origin = p.Files, p.Removed, p.Origin
		return false
	}
	// It was renamed out of the way, and goes on as a skill of its own.
	out.Conflicts = slices.DeleteFunc(out.Conflicts, func(o *Rejected) bool { return o == r })
	delete(rejected, p.From)
	p.From = ""
	p.setBase(nil)
	return true
}

// dropKnown drops the conflicts of new skills that turn out to be versions of the log's.
func (s *Space) dropKnown(out *Outcome) (err error) {
	out.Conflicts = slices.DeleteFunc(out.Conflicts, func(r *Rejected) (known bool) {
		if err == nil && r.BaseFiles == nil && !r.Removed && !r.Imported {
			known, err = s.Had(r.Skill, r.Files)
		}
		return known
	})
	return err
}

// fits reports whether an imported version can be the latest as it is, and then makes it follow the head.
func (s *Space) fits(p *Pending) bool {
	head := s.Head(p.Skill)
	switch {
	case head == nil || head.Removed && p.BaseFiles == nil:
		p.setBase(nil)
	case head.Live() && (head.Files.Equal(p.BaseFiles) || head.Files.Equal(p.Files)):
		p.setBase(head.Files)
	default:
		return false
	}
	return true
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
