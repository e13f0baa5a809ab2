package syncd

import (
	"context"
	"errors"

	"skillclaw/syncd/group"
	"skillclaw/syncd/upkeep"
)

// kept is a link as its keeper sees it.
type kept struct {
	engine *Engine
	link   *link
}

var errRejoining = errors.New("the log is being read again")

func (k kept) With(ctx context.Context, fn func(*group.Space) error) error {
	return k.engine.do(ctx, func() error {
		if k.link.space.Rejoining() {
			return errRejoining
		}
		if !k.engine.flush() {
			return k.engine.flushErr
		}
		return fn(k.link.space)
	})
}

func (k kept) CatchUp(ctx context.Context) error { return k.engine.catchUp(ctx, k.link) }

func (k kept) Active() bool { return k.link.active.Load() }

func (k kept) Report(ctx context.Context, problems []upkeep.Problem) error {
	return k.engine.do(ctx, func() error {
		if c := k.engine.choices; c.Greeting && k.link.space == k.engine.library.group {
			c.Greeting, c.dirty = false, true
		}
		if len(problems) == 0 {
			k.engine.undone.Delete(k.link.ID)
		} else {
			k.engine.undone.Put(k.link.ID, &problems)
		}
		return nil
	})
}

// undoneOf returns the chores that a link's keeper last failed at, in this process or an earlier one.
func (e *Engine) undoneOf(l *link) []upkeep.Problem {
	if problems := e.undone.Get(l.ID); problems != nil {
		return *problems
	}
	return nil
}

// Greet waits a little for the first import of a group that so far has only a mirror's own clients.
func (e *Engine) Greet(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, joinPatience)
	defer cancel()
	var unread bool
	err := e.until(ctx, func() func() (bool, error) {
		return func() (bool, error) {
			l := e.farthest()
			unread = len(l.Upkeep.Mirrors) > 0 && l.err == nil && l.space.Position().Seq == 0
			return !unread || l.joined, nil
		}
	})
	if err == nil && unread {
		_ = e.Exchange(ctx) // the keeper goes on with it, and reports a failure
	}
}

// Members lists the devices that use the group.
func (e *Engine) Members(ctx context.Context) ([]upkeep.Member, error) {
	if e.opts.Group == nil {
		return nil, ErrNotSharing
	}
	return e.farthest().keeper.Members(ctx)
}
