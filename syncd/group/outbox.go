package group

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"skillclaw/fs/skill"
	"skillclaw/syncd/merge"
)

// Pending is a change that the log does not have yet.
type Pending struct {
	Change
	Key       uint64     `json:"key"`
	BaseFiles skill.Tree `json:"base_files,omitempty"` // what it was made from; nil for a new skill
	Origin    string     `json:"origin,omitempty"`     // the folder that it came from
	Hold      *Hold      `json:"hold,omitempty"`       // set only on a skill's last pending change
}

// Hold is why a version may not leave this machine.
type Hold struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Rejected is a skill's unsent work that could not be merged with what the log got first.
type Rejected struct {
	Pending        // the last change, against the base of the first
	Reason  string // why
}

func (p *Pending) storeKey() string { return fmt.Sprintf("%020d", p.Key) }

func (p *Pending) setBase(base skill.Tree) {
	p.BaseFiles, p.Base = base, skill.Hash{}
	if base != nil {
		p.Base = base.Hash()
	}
}

// Outbox returns the unsent changes in order. Callers must not change them.
func (s *Space) Outbox() []*Pending { return s.outbox }

// Sendable reports whether the outbox has a change that is not held.
func (s *Space) Sendable() bool {
	return slices.ContainsFunc(s.outbox, func(p *Pending) bool { return p.Hold == nil })
}

// Held returns the skill's held change, or nil.
func (s *Space) Held(name string) *Pending {
	if s == nil || s.ahead[name] == nil {
		return nil
	}
	for _, p := range s.outbox {
		if p.Hold != nil && p.Skill == name {
			return p
		}
	}
	return nil
}

// Queue makes c the skill's latest version. It takes the place of a held
// change, so that what was held never reaches the log as history.
func (s *Space) Queue(c Change, origin string) (err error) {
	p := &Pending{Change: c, Origin: origin}
	if h := s.Head(c.subject()); h.Live() {
		p.setBase(h.Files)
	}
	held := s.Held(c.subject())
	if held != nil {
		p.setBase(held.BaseFiles)
		p.Place, p.From = cmp.Or(c.Place, held.Place), ""
		if held.BaseFiles != nil && held.subject() != c.Skill {
			p.From = held.subject()
		}
	}
	if s.Screen != nil {
		if p.Hold, err = s.Screen(p.BaseFiles, p.Files); err != nil {
			return err
		}
	}
	s.DropHeld(c.subject())
	if held != nil && p.From == "" && p.Files.Equal(p.BaseFiles) {
		return nil // only the held version is undone
	}
	s.push(p)
	s.overlay(p)
	return nil
}

// DropHeld forgets a skill's held change, if it has one.
func (s *Space) DropHeld(name string) {
	if held := s.Held(name); held != nil {
		s.drop(func(p *Pending) bool { return p == held })
		s.project()
	}
}

// Accept lets a skill's held change be sent. It reports whether there was one.
func (s *Space) Accept(name string) bool {
	p := s.Held(name)
	if p != nil {
		p.Hold = nil
		s.stored.Put(p.storeKey(), p)
	}
	return p != nil
}

// Withdraw drops a skill's unsent changes, under its earlier names too, and returns the names affected.
func (s *Space) Withdraw(name string) []string {
	names := []string{name}
	gone := map[*Pending]bool{}
	for _, p := range slices.Backward(s.outbox) {
		if p.Skill == name {
			gone[p], name = true, p.subject()
			names = append(names, name)
		}
	}
	s.drop(func(p *Pending) bool { return gone[p] })
	s.project()
	return names
}

func (s *Space) push(p *Pending) {
	s.lastKey++
	p.Key = s.lastKey
	s.outbox = append(s.outbox, p)
	s.stored.Put(p.storeKey(), p)
}

func (s *Space) drop(unwanted func(*Pending) bool) {
	s.outbox = slices.DeleteFunc(s.outbox, func(p *Pending) bool {
		if !unwanted(p) {
			return false
		}
		s.stored.Delete(p.storeKey())
		return true
	})
}

// project lays the whole outbox over the committed heads.
func (s *Space) project() {
	s.ahead = map[string]*Head{}
	for _, p := range s.outbox {
		s.overlay(p)
	}
}

func (s *Space) overlay(p *Pending) {
	advance(p.Change, s.Head(p.subject()), func(name string, h *Head) { s.ahead[name] = h })
}

// rebase replays the outbox on heads that have moved.
func (s *Space) rebase(out *Outcome) error {
	s.ahead = map[string]*Head{}
	rejected := map[string]*Rejected{}
	gone := map[*Pending]bool{}
	for _, p := range s.outbox {
		before := p.Change
		if r := rejected[p.subject()]; r != nil && p.From == "" {
			r.Files, r.Removed, r.Origin = p.Files, p.Removed, p.Origin
			gone[p] = true
			continue
		}
		needed, err := s.replay(p)
		if conflict := merge.Conflict(""); errors.As(err, &conflict) {
			rejected[before.Skill] = &Rejected{*p, string(conflict)}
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
	if err != nil || merged.Equal(head.Files) {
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
func (s *Space) Follow(name string) string {
	for range 100 { // a hostile log could make a ring of them
		h := s.Head(name)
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
