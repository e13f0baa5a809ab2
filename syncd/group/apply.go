package group

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"skillclaw/fs/skill"
)

// Outcome is how a result changed a space.
type Outcome struct {
	Changed    []string // skills, some perhaps twice
	Conflicts  []*Rejected
	Superseded []Pending // unsent versions that went with a rejected one
	Rollbacks  []Change
	Purges     []Purge
	Sent       bool // the log has taken something from the outbox
	Rejoined   bool // the store had lost commits, which are in the outbox again
}

// Finish takes in the result of an exchange. After an error the space is not to be used.
func (s *Space) Finish(r Result) (out Outcome, err error) {
	at := s.progress.Get(progressKey)
	if r.probed {
		at.Probed = true
		s.progress.Put(progressKey, at)
	}
	if r.diverged {
		return Outcome{Rejoined: true}, s.Rejoin(nil)
	}
	rejoined := at.Rejoining && r.Err == nil && r.atEnd
	if len(r.commits) == 0 && !rejoined {
		return out, nil
	}
	logged := map[string]bool{}
	for _, c := range r.commits {
		if err := s.take(c, logged, &out); err != nil {
			return out, err
		}
		at.Position = c.Position
	}
	at.Rejoining = at.Rejoining && !rejoined
	s.progress.Put(progressKey, at)
	s.drop(func(p *Pending) bool {
		if logged[p.ID] { // perhaps under another name, if another member offered it after a restore
			out.Sent, out.Changed = true, append(out.Changed, p.Skill, p.subject())
		}
		return logged[p.ID]
	})
	if at.Rejoining { // the rest of the log may have more of the outbox
		s.project()
		return out, nil
	}
	if rejoined {
		if err := s.squash(&out); err != nil {
			return out, err
		}
	}
	err = s.rebase(&out)
	return out, err
}

// take applies a commit, and adds the IDs that it accounts for to logged.
func (s *Space) take(c commit, logged map[string]bool, out *Outcome) error {
	if c.fault != nil {
		s.faults.Put("/", &Fault{c.Seq, "this commit is ignored: " + c.fault.Error()})
	}
	for _, data := range c.inline {
		if _, err := s.cache.PutBlob(data); err != nil {
			return err
		}
	}
	var number uint64
	for i := range c.changes {
		change := &c.changes[i]
		if refusal, err := s.vet(change, c.checked); err != nil {
			return err
		} else if refusal != nil {
			message := fmt.Sprintf("skill %.300q from %.100q is refused: %v", change.Skill, change.Author, refusal)
			s.faults.Put(faultKey(change), &Fault{change.Seq, message})
			continue
		}
		if s.faults.Len() > 0 {
			s.faults.Delete(faultKey(change))
		}
		number = max(number+1, firstNumber(change.Seq))
		if err := s.apply(change, number, out); err != nil {
			return err
		}
		if len(s.outbox) > 0 {
			logged[change.ID] = true
			for _, id := range change.Covers {
				logged[id] = true
			}
		}
	}
	return nil
}

func faultKey(c *Change) string { return fmt.Sprintf("%.300q", c.Skill) }

// vet returns why a change from the store can't be applied. Its error is for a failure to tell.
func (s *Space) vet(c *Change, checked bool) (refusal, err error) {
	old := s.heads.Get(c.subject())
	if old == nil && s.heads.Len() >= skill.MaxSkills {
		return skill.ErrTooManySkills, nil
	}
	if checked {
		return nil, nil
	}
	if err := c.check(); err != nil || c.Aside {
		return err, nil
	}
	if old == nil || old.Removed { // a removed skill's files may be gone
		return checkContents(nil, c.Files, s.cache)
	}
	return checkContents(old.Files, c.Files, s.cache)
}

func (s *Space) apply(c *Change, number uint64, out *Outcome) error {
	s.changes.Append(number, c)
	if c.Erases != nil {
		out.Purges = append(out.Purges, s.applyPurge(c))
		return nil
	}
	// A renamed skill takes its history along.
	numbers := s.numbersOf(c.Skill)
	if c.From != "" {
		numbers = slices.Concat(numbers, s.numbersOf(c.From))
		slices.Sort(numbers)
		numbers = slices.Compact(numbers)
		out.Changed = append(out.Changed, c.From)
	}
	effective := *c
	if s.heads.Get(c.subject()) == nil {
		if err := s.inherit(&effective, numbers); err != nil {
			return err
		}
	}
	numbers = append(numbers, number)
	s.versions.Put(c.Skill, &numbers)
	advance(effective, s.heads.Get(c.subject()), func(name string, h *Head) {
		if name == c.Skill && !c.Aside {
			h.Version = len(numbers)
		}
		s.heads.Put(name, h)
	})
	out.Changed = append(out.Changed, c.Skill)
	if c.Rollback {
		out.Rollbacks = append(out.Rollbacks, *c)
	}
	return nil
}

// inherit gives a skill's first readable version the settings of the purged ones before it.
func (s *Space) inherit(c *Change, earlier []uint64) error {
	for _, number := range slices.Backward(earlier) {
		old, err := s.changes.Get(number)
		if err != nil {
			return err
		}
		if c.Private = cmp.Or(c.Private, old.Private); c.Place == "" && old.Place != "" {
			if c.Place = old.Place; old.Skill != c.Skill {
				c.Place = path.Join(path.Dir(old.Place), c.Skill)
			}
		}
	}
	return nil
}
