package group

import (
	"errors"
	"fmt"

	"skillclaw/fs/skill"
)

// Outcome is how a result changed a space.
type Outcome struct {
	Changed    []string // skills, some perhaps twice
	Conflicts  []*Rejected
	Superseded []Pending // unsent versions that went with a rejected one
	Rejoined   bool      // the store had lost commits, which are in the outbox again
}

// Finish takes in the result of an exchange. After an error the space is not to be used.
func (s *Space) Finish(x *Exchange, r Result) (Outcome, error) {
	at := s.progress.Get(progressKey)
	if r.probed {
		at.Probed = true
		s.progress.Put(progressKey, at)
	}
	if r.diverged {
		return Outcome{Rejoined: true}, s.rejoin()
	}
	var out Outcome
	if len(r.commits) == 0 {
		return out, nil
	}
	sent := map[string]bool{}
	for _, c := range r.commits {
		if err := s.take(c, x.commitKey(c.Seq), sent, &out); err != nil {
			return out, err
		}
		at.Position = c.Position
	}
	s.progress.Put(progressKey, at)
	s.drop(func(p *Pending) bool { return sent[p.ID] })
	return out, s.rebase(&out)
}

func (s *Space) take(c commit, key string, applied map[string]bool, out *Outcome) error {
	if c.fault != nil {
		s.faults.Put("/", &Fault{key, "this commit is ignored: " + c.fault.Error()})
	}
	for _, data := range c.inline {
		if _, err := s.cache.PutBlob(data); err != nil {
			return err
		}
	}
	for _, change := range c.changes {
		if !c.own {
			refusal, err := s.vet(change)
			if err != nil {
				return err
			}
			if refusal != nil {
				message := fmt.Sprintf("skill %q from %q is refused: %v", change.Skill, change.Author, refusal)
				s.faults.Put(fmt.Sprintf("%.300q", change.Skill), &Fault{key, message})
				continue
			}
		}
		if err := s.apply(change); err != nil {
			return err
		}
		s.faults.Delete(fmt.Sprintf("%.300q", change.Skill))
		applied[change.ID] = true
		out.Changed = append(out.Changed, change.Skill, change.subject())
	}
	return nil
}

// vet returns why a change from the store can't be applied. Its error is for a failure to tell.
func (s *Space) vet(c Change) (refusal, err error) {
	old := s.heads.Get(c.subject())
	if err := c.check(); err != nil {
		return err, nil
	}
	if old == nil && (c.Removed || c.From != "") {
		return fmt.Errorf("there is no skill %q", c.subject()), nil
	}
	if old == nil && s.heads.Len() >= skill.MaxSkills {
		return skill.ErrTooManySkills, nil
	}
	for _, f := range c.Files {
		if old != nil && old.Files.Get(f.Path) == f {
			continue
		}
		data, err := s.cache.Blob(f.Hash)
		switch {
		case errors.Is(err, skill.ErrNoBlob) || err == nil && int64(len(data)) != f.Size:
			return fmt.Errorf("%s is missing or fails its hash", f.Path), nil
		case err != nil:
			return nil, err
		case f.Path == skill.Entrypoint:
			if clean, err := skill.Normalize(data); err != nil || len(clean) != len(data) || skill.Sum(clean) != f.Hash {
				return errors.New("its SKILL.md is not UTF-8 with LF and no BOM"), nil
			}
			if _, err := skill.ParseHeader(data); err != nil {
				return &skill.FileError{Path: f.Path, Err: err}, nil
			}
		}
	}
	return nil, nil
}

func (s *Space) apply(c Change) error {
	old := s.heads.Get(c.subject())
	if c.From != "" {
		versions, err := s.inherit(c.From, c.Skill)
		if err != nil {
			return err
		}
		renamed := *old
		renamed.Version = versions
		old = &renamed
	}
	advance(c, old, s.heads.Put)
	at := s.progress.Get(progressKey)
	at.Applied++
	s.history.Append(c.Skill, logged{c, at.Applied})
	return nil
}

// inherit carries a renamed skill's history to its new name, and returns its length there.
func (s *Space) inherit(from, to string) (int, error) {
	old, err := s.history.Get(from)
	if err != nil {
		return 0, err
	}
	own, err := s.history.Get(to)
	if err != nil {
		return 0, err
	}
	has := map[uint64]bool{}
	for _, r := range own {
		has[r.Order] = true
	}
	for _, r := range old {
		if !has[r.Order] {
			has[r.Order] = true
			s.history.Append(to, r)
		}
	}
	return len(has), nil
}
