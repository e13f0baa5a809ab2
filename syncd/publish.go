package syncd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"skillclaw/fs/skill"
	"skillclaw/platform/secret"
	"skillclaw/syncd/group"
	"skillclaw/syncd/merge"
)

// evolveAuthor is named on the versions that no person wrote.
const evolveAuthor = "evolve"

// Why a Space has no skill of a name to change.
var (
	ErrNoSkill   = errors.New("there is no such skill")
	ErrRetired   = errors.New("the skill was removed")
	ErrElsewhere = errors.New("the skill is the group's")
	ErrWithheld  = errors.New("the skill is private, or has a credential or a held version")
)

// ErrOutdated means that a patch no longer applies, and never will.
var ErrOutdated = errors.New("it no longer applies")

// Space is the personal space or the group's, as evolution reads and changes it. Neither shows a skill of the other.
type Space struct {
	Remote
	Personal bool

	engine *Engine
	link   *link
}

// Spaces returns the personal space, and then the group's if there is one.
func (e *Engine) Spaces() (spaces []Space) {
	for i, l := range e.links {
		spaces = append(spaces, Space{l.Remote, i == 0, e, l})
	}
	return spaces
}

// Blob returns a file of a skill that Skill or Snapshot has given.
func (s Space) Blob(hash skill.Hash) ([]byte, error) { return s.engine.cache.Stored.Blob(hash) }

// Release gives back the memory that reading many files has taken.
func (s Space) Release() { s.engine.cache.Stored.Release() }

// CatchUp returns when the space and its store have all of each other's changes.
func (s Space) CatchUp(ctx context.Context) error { return s.engine.catchUp(ctx, s.link) }

// Mirror is CatchUp for the space's mirrors too.
func (s Space) Mirror(ctx context.Context) error {
	if err := s.CatchUp(ctx); err != nil {
		return err
	}
	return s.link.keeper.Now(ctx)
}

// Snapshot returns the library, less what the space must not see: for the group, the personal skills.
func (s Space) Snapshot(ctx context.Context) (Snapshot, error) {
	all, err := s.engine.Snapshot(ctx, Revision{})
	all.Skills = slices.DeleteFunc(all.Skills, func(one Skill) bool { return one.Personal && !s.Personal })
	return all, err
}

// Skill returns the latest version of a skill, or of the one that has taken its place. Any model may be sent all of it.
func (s Space) Skill(ctx context.Context, name string) (Skill, error) {
	one, err := s.latest(ctx, name)
	for i := 0; i < len(one.Files) && s.Personal && err == nil; i++ { // the group's have been screened
		var data []byte
		if data, err = s.Blob(one.Files[i].Hash); len(secret.Find(data)) > 0 {
			return Skill{}, ErrWithheld
		}
	}
	return one, err
}

func (s Space) latest(ctx context.Context, name string) (Skill, error) {
	return call(ctx, s.engine, func() (Skill, error) {
		name = s.link.space.Follow(name)
		if head := s.link.space.Head(name); head != nil && head.Into != "" {
			name = s.link.space.Follow(head.Into)
		}
		head, err := s.head(name)
		if err != nil {
			return Skill{}, err
		}
		if !s.engine.flush() {
			return Skill{}, s.engine.flushErr
		}
		return Skill{Name: name, Version: head.Version, Personal: s.Personal, Files: head.Files}, nil
	})
}

// Withholds reports whether any of some skills is a personal one that no model may be sent.
func (s Space) Withholds(ctx context.Context, names []string) (bool, error) {
	return call(ctx, s.engine, func() (bool, error) {
		for _, name := range names {
			switch _, err := s.head(s.link.space.Follow(name)); {
			case errors.Is(err, ErrWithheld) && s.Personal:
				return true, nil
			case err != nil && !Unchangeable(err):
				return true, err
			}
		}
		return false, nil
	})
}

// Neighbour is Skill for one that is only to be read. The personal space may read the group's.
func (s Space) Neighbour(ctx context.Context, name string) (Skill, error) {
	one, err := s.Skill(ctx, name)
	if errors.Is(err, ErrElsewhere) {
		return s.engine.Spaces()[1].Skill(ctx, name)
	}
	return one, err
}

// head returns a skill that evolution may read and change.
func (s Space) head(name string) (*group.Head, error) {
	lib, space := s.engine.library, s.link.space
	head := space.Head(name)
	if _, shown := lib.get(name); s.Personal && shown != nil && shown != space {
		return nil, ErrElsewhere
	}
	switch {
	case head == nil:
		return nil, ErrNoSkill
	case head.Removed:
		return nil, ErrRetired
	}
	private, err := lib.isPrivate(head)
	if private || space.Held(name) != nil {
		return nil, ErrWithheld
	}
	return head, err
}

// History returns a skill's versions, oldest first.
func (s Space) History(ctx context.Context, name string) ([]group.Change, error) {
	return call(ctx, s.engine, func() ([]group.Change, error) { return s.link.space.History(s.link.space.Follow(name)) })
}

// Recall fetches the files of a version in a History, unless they are at hand.
func (s Space) Recall(ctx context.Context, history []group.Change, files skill.Tree) error {
	return s.link.log.Recall(ctx, history, files)
}

// Patch is a change that evolution makes to one skill.
type Patch struct {
	ID       string // a patch is applied once, whoever publishes it and however often
	Skill    string
	Base     skill.Tree     // what it was made from; nil for a new skill
	Files    skill.Tree     // nil retires the skill
	Contents skill.Contents // of the files that differ between the two
	Into     string         // the skill that takes a retired one's place
	Revives  bool           // the skill is retired, and comes back as it was
	Reason   string
	Evolved  group.Evolved

	// Settles is this machine's side of a conflict, which the patch resolves. The skill may then be in either space.
	Settles skill.Tree
}

// Publish merges a patch with the edits that came after its base, and returns when the log has it.
func (s Space) Publish(ctx context.Context, p Patch) error {
	e := s.engine
	if err := skill.CheckName(p.Skill); err != nil || p.Settles != nil && !s.Personal { // it may come from the group's store
		return fmt.Errorf("%w: it is malformed", ErrOutdated)
	}
	if p.Settles != nil {
		return e.act(ctx, p.Skill, func() error { return e.mediate(p) })
	}
	if err := s.CatchUp(ctx); err != nil {
		return err
	}
	err := e.act(ctx, p.Skill, func() error {
		if done, err := applied(s.link.space, p); done || err != nil {
			return err
		}
		return s.queue(p, nil)
	})
	if err == nil {
		err = s.CatchUp(ctx)
	}
	if err != nil {
		return err
	}
	return e.do(ctx, func() error {
		if done, err := applied(s.link.space, p); done || err != nil {
			return err
		}
		return fmt.Errorf("%w: someone changed the same part first", ErrOutdated)
	})
}

func applied(space *group.Space, p Patch) (bool, error) {
	history, err := space.History(space.Follow(p.Skill))
	return slices.ContainsFunc(history, func(c group.Change) bool { return c.ID == p.ID }), err
}

func (s Space) queue(p Patch, screen group.Screen) error {
	c := s.engine.change(s.link.space.Follow(p.Skill), p.Reason)
	c.ID, c.Author, c.Evolved, c.Rollback = p.ID, evolveAuthor, &p.Evolved, p.Evolved.Undoes != ""
	head, err := s.head(c.Skill)
	switch {
	case p.Revives && errors.Is(err, ErrRetired):
		c.Files, err = s.link.space.Head(c.Skill).Files, nil
		if !s.engine.cached(c.Files) {
			err = merge.Conflict("its files are gone")
		}
	case p.Base == nil && !p.Revives && errors.Is(err, ErrNoSkill):
		c.Files, err = s.merge(p, nil)
	case err != nil:
	case p.Base == nil:
		err = merge.Conflict("there is such a skill already")
	case p.Files != nil:
		c.Files, err = s.merge(p, head.Files)
	case head.Files.Equal(p.Base):
		c.Removed, c.Into = true, p.Into
	default:
		err = merge.Conflict("the skill has been edited since")
	}
	if errors.As(err, new(merge.Conflict)) || Unchangeable(err) {
		return fmt.Errorf("%w: %w", ErrOutdated, err)
	} else if err != nil {
		return err
	}
	return s.engine.queueScreened(s.link.space, c, "", screen)
}

// Unchangeable reports whether an error of Skill is its answer, and not a failure to tell.
func Unchangeable(err error) bool {
	return errors.Is(err, ErrNoSkill) || errors.Is(err, ErrRetired) || errors.Is(err, ErrElsewhere) || errors.Is(err, ErrWithheld)
}

// merge returns what a patch makes of a skill's latest files.
func (s Space) merge(p Patch, latest skill.Tree) (skill.Tree, error) {
	e := s.engine
	if s.link.space.Purged(p.Base) || s.link.space.Purged(p.Files) {
		return nil, merge.Conflict("the version that it was made from was purged")
	}
	for _, data := range p.Contents {
		if _, err := e.cache.PutBlob(data); err != nil {
			return nil, err
		}
	}
	files, err := merge.Trees(p.Base, p.Files, latest, e.cache)
	switch {
	case err != nil:
		return nil, err
	case files.Equal(latest) && p.Settles == nil && p.Evolved.Merged == nil:
		return nil, merge.Conflict("the skill has this change already")
	case !e.cached(files):
		return nil, merge.Conflict("its files are gone")
	}
	hold, err := e.screen(latest, files)
	if hold != nil {
		return nil, merge.Conflict(hold.Reason)
	}
	return files, cmp.Or(err, merge.Check(files, e.cache))
}

// LastBusy returns when an agent was last seen at work, or the zero time.
func (e *Engine) LastBusy(ctx context.Context) (time.Time, error) {
	return call(ctx, e, func() (time.Time, error) { return e.busyAt, nil })
}
