package group

import (
	"fmt"
	"slices"

	"skillclaw/fs/skill"
)

// Pending is a change that the log does not have yet.
type Pending struct {
	Change
	Key       uint64     `json:"key"`
	BaseFiles skill.Tree `json:"base_files,omitempty"` // what it was made from; nil for a new skill
	Origin    string     `json:"origin,omitempty"`     // the folder that it came from
	Hold      *Hold      `json:"hold,omitempty"`       // set only on a skill's last pending change
	Accepted  bool       `json:"accepted,omitempty"`   // it was held, and a person let it go
	Imported  bool       `json:"imported,omitempty"`   // it is someone else's, from a mirror
}

// Hold is why a version may not leave this machine.
type Hold struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Screen looks at a version that is to leave this machine, and may hold it.
type Screen func(base, next skill.Tree) (*Hold, error)

// Rejected is a skill's unsent work that could not be merged with what the log got first.
type Rejected struct {
	Pending        // the last change, against the base of the first
	Was     string // its name here, if the log has renamed it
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
	if s == nil {
		return nil
	}
	return s.held[name]
}

// Queue makes c the skill's latest version. It takes the place of a held
// change, so that what was held never reaches the log as history.
func (s *Space) Queue(c Change, origin string, screen Screen) (err error) {
	if h := s.ahead[c.Skill]; h != nil && h.MovedTo != "" {
		// c would overtake a held rename that frees its name, so that one becomes a new skill.
		if held := s.Held(h.MovedTo); held != nil && held.From == c.Skill && c.From != held.Skill {
			held.From = ""
			held.setBase(nil)
			s.stored.Put(held.storeKey(), held)
			s.project()
		}
	}
	p := &Pending{Change: c, Origin: origin}
	if c.Aside {
		s.push(p)
		return nil
	}
	if h := s.Head(c.subject()); h.Live() {
		p.setBase(h.Files)
	}
	held := s.Held(c.subject())
	if held != nil {
		p.absorb(held)
	}
	if screen != nil {
		if p.Hold, err = screen(p.BaseFiles, p.Files); err != nil {
			return err
		}
		if file := s.restores(p); file != "" {
			p.Hold = &Hold{File: file, Reason: "this file was purged"}
		}
	}
	s.DropHeld(c.subject())
	if held != nil && p.From == "" && p.Files.Equal(p.BaseFiles) && (p.Private == nil || p.Removed) {
		return nil // only the held version is undone
	}
	s.push(p)
	s.overlay(p)
	return nil
}

// Import adds a version that was made from base, which need not be the latest. Call Rebase after the last.
func (s *Space) Import(c Change, base skill.Tree) {
	held := s.Held(s.Follow(c.Skill))
	s.DropHeld(s.Follow(c.Skill))
	p := &Pending{Change: c, Imported: true}
	p.setBase(base)
	s.push(p)
	s.overlay(p)
	if held != nil { // nothing may be built on it
		s.push(held)
		s.overlay(held)
	}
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
		p.Hold, p.Accepted = nil, true
		delete(s.held, name)
		s.stored.Put(p.storeKey(), p)
	}
	return p != nil
}

// Withdraw drops a skill's unsent changes, under its earlier names too, and returns the names affected.
func (s *Space) Withdraw(name string) []string {
	names := []string{name}
	gone := map[*Pending]bool{}
	for _, p := range slices.Backward(s.outbox) {
		if p.Skill == name && !p.Imported && !p.Aside {
			gone[p], name = true, p.subject()
			names = append(names, name)
		}
	}
	s.drop(func(p *Pending) bool { return gone[p] })
	s.project()
	return names
}

// Abandon drops every unsent version. Unsent purges stay.
func (s *Space) Abandon() {
	s.drop(func(p *Pending) bool { return p.Erases == nil })
	s.project()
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
	s.ahead, s.held = map[string]*Head{}, map[string]*Pending{}
	for _, p := range s.outbox {
		s.overlay(p)
	}
}

func (s *Space) overlay(p *Pending) {
	if p.Hold != nil {
		s.held[p.Skill] = p
	}
	advance(p.Change, s.Head(p.subject()), func(name string, h *Head) { s.ahead[name] = h })
}
