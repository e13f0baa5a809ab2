package syncd

import (
	"context"
	"fmt"
	"slices"

	"skillclaw/fs/skill"
)

// Mediator is the engine of a patch that settles a Dispute.
const Mediator = "mediator"

// Dispute is a conflict between two edits of one version, which a model may try to combine.
type Dispute struct {
	Skill              string
	Version            int // of Theirs
	Base, Mine, Theirs skill.Tree
}

// Disputes returns those of this machine's conflicts that a model may see.
func (s Space) Disputes(ctx context.Context) ([]Dispute, error) {
	e := s.engine
	return look(ctx, e, func() (disputes []Dispute, _ error) {
		for _, c := range e.openConflicts() {
			f := e.servedAt(c.Folder)
			if f == nil || c.Mine == nil || f.entries.Get(c.Skill) == nil || !e.library.head(c.Skill).Live() {
				continue
			}
			base := f.entries.Get(c.Skill).Base
			head, err := e.spaceOf(c.Skill).head(c.Skill)
			if base == nil || Unchangeable(err) || !e.cached(base) {
				continue
			} else if err != nil {
				return nil, err
			}
			header, err := skill.ReadHeader(c.Mine, e.cache)
			if err != nil {
				return nil, err
			}
			if hold, err := e.screen(base, c.Mine); err != nil {
				return nil, err
			} else if hold == nil && !header.Private {
				disputes = append(disputes, Dispute{c.Skill, head.Version, base, c.Mine, head.Files})
			}
		}
		e.flush()
		return disputes, e.flushErr
	})
}

// spaceOf returns the space from which folders get a skill that exists.
func (e *Engine) spaceOf(name string) Space {
	_, space := e.library.get(name)
	spaces := e.Spaces()
	return spaces[slices.IndexFunc(spaces, func(s Space) bool { return s.link.space == space })]
}

// mediate ends a conflict with a version that combines its sides. As no log will have this machine's side, that is saved.
func (e *Engine) mediate(p Patch) error {
	found := slices.DeleteFunc(e.conflictsOf(p.Skill, ""), func(c *conflict) bool { return c.clash || !c.Mine.Equal(p.Settles) })
	if len(found) == 0 || e.library.head(p.Skill) == nil {
		return fmt.Errorf("%w: the conflict has changed or ended", ErrOutdated)
	}
	if _, err := e.discard(p.Skill, p.Settles); err != nil {
		return err
	}
	s, screen := e.spaceOf(p.Skill), e.screenSave
	if s.Personal {
		screen = e.screen
	}
	if err := s.queue(p, screen); err != nil {
		return err
	}
	return e.dismiss(found)
}
